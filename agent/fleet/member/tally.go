package member

import (
	"maps"
	"slices"
	"time"

	"simmer/agent/fleet"
)

// A tally is the steward's side of a rollout, as a state machine: it is told what the nodes
// report and what time it is, and decides the next fleet.Progress. It does no I/O.
type tally struct {
	course fleet.Course
	nodes  []fleet.Standing // in name order
	moved  time.Time        // when a stage last opened, or a node last got further
}

// newTally counts a node whose Target cannot be read, and is nil, into the first stage,
// since it may belong there.
func newTally(c fleet.Course, targets map[string]*fleet.Target, now time.Time) *tally {
	t := &tally{course: c, moved: now}
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		switch target := targets[name]; {
		case target == nil:
			t.nodes = append(t.nodes, fleet.Standing{Node: name})
		case c.Includes(target) && target.Stage < len(c.Stages):
			t.nodes = append(t.nodes, fleet.Standing{Node: name, Stage: target.Stage})
		}
	}
	return t
}

// observe brings the standings up to date. A node that is no longer targeted drops out,
// since an operator may forget one that is holding up its stage.
func (t *tally) observe(targeted, alive map[string]bool, reports map[string]*fleet.Report, now time.Time) {
	t.nodes = slices.DeleteFunc(t.nodes, func(n fleet.Standing) bool { return !targeted[n.Node] })
	phases := []string{fleet.Converging, fleet.Soaking, fleet.Passed, fleet.Failed}
	for i := range t.nodes {
		n := &t.nodes[i]
		n.Silent = !alive[n.Node]
		r := reports[n.Node]
		if r == nil || r.Rollout != t.course.ID || n.Report.Phase == fleet.Failed {
			continue
		}
		n.Report = *r
		// Only a node's furthest counts, or one that goes round in circles would never time out.
		if rank := slices.Index(phases, r.Phase) + 1; rank > n.Furthest {
			n.Furthest, t.moved = rank, now
		}
	}
}

// deadline returns when the nodes that the open stages wait for are overdue.
func (t *tally) deadline() time.Time {
	return t.moved.Add(fleet.Seconds(t.course.Timeout + t.course.Soak))
}

// decide returns the next Progress, and whether that is news. It holds only after advance.
func (t *tally) decide(now time.Time) (next fleet.Progress, news bool) {
	if !now.Before(t.deadline()) {
		for i, n := range t.nodes {
			t.nodes[i].Overdue = n.Overdue || n.Stage <= t.course.Progress.Stage && n.Pending()
		}
		t.moved = now
	}
	return t.course.Judge(t.nodes, now)
}

// advance takes in that a decision has been stored.
func (t *tally) advance(next fleet.Progress, now time.Time) { t.course.Progress, t.moved = next, now }
