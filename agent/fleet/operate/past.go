package operate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/internal/terminal"
)

// mostPast is how many rollouts etcd keeps beside the last. Their keys are used in turn.
const mostPast = 20

// archive returns the write that keeps r, which is being replaced, as it stands.
func archive(f *fleet.Fleet, r Rollout) etcd.Op {
	r.Behind, r.Held, r.Steward = 0, 0, "" // these would not stay true
	r.Failures = r.Failures[:min(len(r.Failures), fleet.MostFailures)]
	return etcd.Put(f.Key(fleet.Past, strconv.Itoa(r.ID%mostPast)), fleet.Encode(r), 0)
}

// readPast returns the rollouts that can be read, newest first.
func readPast(f *fleet.Fleet, keys fleet.Copy) (past []*Rollout) {
	for _, r := range fleet.ByNode[Rollout](f, keys, fleet.Past) {
		past = append(past, r)
	}
	slices.SortFunc(past, func(a, b *Rollout) int { return b.ID - a.ID })
	return past
}

// Rollouts returns the last rollout and those before it, newest first.
func (v *Survey) Rollouts() []*Rollout {
	if v.Rollout == nil {
		return append([]*Rollout{}, v.Past...)
	}
	return append([]*Rollout{v.Rollout}, v.Past...)
}

// Sum adds up r's stages.
func (r *Rollout) Sum() (sum Stage) {
	for _, s := range r.Stages {
		sum.Nodes += s.Nodes
		sum.Converging += s.Converging
		sum.Soaking += s.Soaking
		sum.Passed += s.Passed
		sum.Failed += s.Failed
		sum.RolledBack += s.RolledBack
	}
	return sum
}

// Destination says where r took its nodes.
func (r *Rollout) Destination() string {
	switch {
	case !r.Rollback:
		return r.Captioned(short(r.Revision))
	case r.Revision == "":
		return "back to each node's earlier revision"
	}
	return "back to " + r.Captioned(short(r.Revision))
}

// Rollouts prints a line for each rollout.
func (p Printer) Rollouts(list []*Rollout) {
	rows := [][]string{{"ROLLOUT", "STATE", "STARTED", "BY", "NODES", "REVISION"}}
	for _, r := range list {
		nodes := r.Sum().String()
		if r.Selection != "" {
			nodes += ", of " + r.Selection
		}
		started := r.Started.At.Local().Format(time.DateTime)
		rows = append(rows, []string{fmt.Sprint(r.ID), r.State, started, cmp.Or(r.Started.By, "-"), cmp.Or(nodes, "-"), r.Destination()})
	}
	p.table(rows, func(i int) terminal.Style { return list[i].style() })
}

// PastRollout prints one of Survey.Rollouts, without the names that only the last one has.
func (p Printer) PastRollout(r *Rollout) {
	p.heading(r)
	rows := [][]string{{"STAGE", "PROGRESS"}}
	for i, stage := range r.Stages {
		rows = append(rows, []string{fmt.Sprint(i + 1), stage.String()})
	}
	p.line("", "")
	p.table(rows, nil)
	p.failures(r)
	if more := r.Sum().Failed - len(r.Failures); more > 0 {
		p.line("", "  and %d more", more)
	}
}
