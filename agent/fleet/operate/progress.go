package operate

import (
	"strings"
	"time"

	"simmer/agent/fleet"
	"simmer/internal/git"
)

// A Rollout is one as people follow it. Its JSON is that of "fleet rollout status --json".
type Rollout struct {
	ID       int    `json:"id"`
	Revision string `json:"revision,omitempty"`
	git.Caption
	Rollback bool `json:"rollback"`
	// State is "running", "done", "halted" or "aborted", and Reason says why it halted.
	State  string    `json:"state"`
	Reason string    `json:"reason,omitempty"`
	Stage  int       `json:"stage"` // the last that was opened, from 1
	Since  time.Time `json:"since"` // when that was, or when it ended
	Stages []Stage   `json:"stages"`
	// Later counts the nodes that were silent or paused at the start, and follow once it is done.
	Later int `json:"later"`
	// Behind counts those of them that have yet to, and Held those of these that are paused or frozen.
	Behind   int       `json:"behind"`
	Held     int       `json:"held"`
	Failures []Failure `json:"failures"`

	Selection    string     `json:"selection,omitempty"`
	Soak         float64    `json:"soak"`
	MaxFailures  int        `json:"max_failures"`
	AutoRollback bool       `json:"auto_rollback"`
	Steward      string     `json:"steward,omitempty"`
	Started      fleet.Act  `json:"started"`
	Aborted      *fleet.Act `json:"aborted,omitempty"`
}

// A Stage counts its nodes, by how far each has come. The rest have not begun.
type Stage struct {
	Nodes      int `json:"nodes"`
	Converging int `json:"converging"`
	Soaking    int `json:"soaking"`
	Passed     int `json:"passed"`
	Failed     int `json:"failed"`
	RolledBack int `json:"rolled_back"` // of those that have failed
}

// A Failure is a node that counts against a rollout.
type Failure struct {
	fleet.Failure
	// Rollback, with --auto-rollback, is "running", "done", "failed", "impossible" or "unsupported".
	// RollbackDetail says the same in words.
	Rollback       string `json:"rollback,omitempty"`
	RollbackDetail string `json:"rollback_detail,omitempty"`
}

// unsupported is the Rollback of a node whose agent does not know of it.
const unsupported = "unsupported"

// A Part is one node's in a rollout.
type Part struct {
	Stage    int    `json:"stage"` // from 1; zero for one that follows later
	Revision string `json:"revision"`
	// Phase is "converging", "soaking", "passed" or "failed", or empty before its turn.
	Phase    string `json:"phase,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Rollback string `json:"rollback,omitempty"` // as in a Failure
}

// Succeeded reports whether r is done. A rollback is not, while it leaves running nodes on what it was to undo.
func (r *Rollout) Succeeded() bool { return r.State == fleet.Done && (!r.Rollback || r.Held == 0) }

func (v *Survey) describeRollout() {
	c, p := v.course, v.course.Progress
	if c.Rollout == nil {
		return
	}
	r := &Rollout{
		ID: c.ID, Revision: c.Revision, Rollback: c.Rollback, State: p.State, Reason: p.Reason, Stage: p.Stage + 1, Since: p.Since,
		Stages: make([]Stage, len(c.Stages)), Failures: []Failure{}, Caption: c.Caption, AutoRollback: c.AutoRollback,
		Selection: c.Selection, Soak: c.Soak, MaxFailures: c.MaxFailures, Steward: c.Steward, Started: c.Started, Aborted: c.Aborted,
	}
	v.Rollout = r
	for _, n := range v.all {
		t := v.targets[n.Name]
		if !c.Includes(t) {
			continue
		}
		n.Part = &Part{Revision: t.To}
		r.AutoRollback = r.AutoRollback || t.AutoRollback
		if t.Stage < 0 || t.Stage >= len(r.Stages) {
			r.Later++
			if n.Revision != t.To {
				r.Behind++
				if n.held() {
					r.Held++
				}
			}
			continue
		}
		part, stage := n.Part, &r.Stages[t.Stage]
		// One that has begun to change things goes on after the rollout has ended.
		begun := c.Reached(t) && n.Pin == t.To
		part.Stage = t.Stage + 1
		if c.Active() && c.Invites(t) || begun && n.Revision != t.To {
			part.Phase = fleet.Converging
		}
		if report := v.reports[n.Name]; report != nil && report.Rollout == c.ID && (c.Active() || begun || report.Phase != fleet.Converging) {
			part.Phase, part.Detail = report.Phase, oneLine(report.Detail)
		}
		// A node that has timed out says nothing of that itself.
		if reason, named := p.ReasonFor(n.Name); named {
			part.Phase, part.Detail = fleet.Failed, oneLine(reason)
		}
		stage.Nodes++
		switch part.Phase {
		case fleet.Converging:
			stage.Converging++
		case fleet.Soaking:
			stage.Soaking++
		case fleet.Passed:
			stage.Passed++
		case fleet.Failed:
			stage.Failed++
			failure := Failure{Failure: fleet.Failure{Node: n.Name, Reason: part.Detail}}
			failure.Rollback, failure.RollbackDetail = v.rollbackOf(n, t)
			r.Failures, part.Rollback = append(r.Failures, failure), failure.Rollback
			if part.Rollback == fleet.RolledBack {
				stage.RolledBack++
			}
		}
	}
}

// rollbackOf says how far a node that has failed has come with its automatic rollback, if it has one.
func (v *Survey) rollbackOf(n *Node, t *fleet.Target) (state, words string) {
	var report fleet.Report
	if r := v.reports[n.Name]; r != nil && r.Rollout == t.Rollout {
		report = *r
	}
	home, detail := short(t.Home), oneLine(report.RollbackDetail)
	switch {
	case !t.AutoRollback:
		return "", ""
	case !t.CanRollBack():
		return fleet.NoRollback, "not rolled back, since it has no earlier revision"
	case report.Phase == fleet.Failed && report.Rollback == "":
		return unsupported, "not rolled back, since its agent is too old; upgrade it"
	case report.Rollback == fleet.RolledBack:
		return fleet.RolledBack, "rolled back to " + home
	case report.Rollback == fleet.RollbackFailed:
		return fleet.RollbackFailed, "its rollback to " + home + " has failed: " + detail
	case n.Is(Silent):
		detail = "it is silent"
	case n.held():
		detail = "it is paused or frozen"
	}
	return fleet.RollingBack, strings.TrimSuffix("yet to roll back to "+home+": "+detail, ": ")
}

// rollingBack counts the nodes that have failed, and can be expected to end their rollback soon.
func (v *Survey) rollingBack() int {
	return len(where(v.all, func(n *Node) bool {
		r := v.reports[n.Name]
		return n.Part != nil && r != nil && r.Rollback == fleet.RollingBack && !n.Is(Silent) && !n.held() && !n.Is(Waiting)
	}))
}
