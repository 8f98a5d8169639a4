package fleet

import (
	"cmp"
	"fmt"
	"time"

	"simmer/internal/terminal"
)

// MostFailures is how many a Progress names. Every agent reads it.
const MostFailures = 10

// A Standing is what a steward knows of one node of a rollout.
type Standing struct {
	Node   string
	Stage  int
	Report Report
	Silent bool
	// Furthest counts the phases that it has been through.
	Furthest int
	// Overdue says that its stage timed out while waiting for it.
	Overdue bool
}

// Pending reports whether the node's stage cannot pass without more word from it. One
// that passed and then fell silent may have been cut off by the new revision.
func (s Standing) Pending() bool {
	return s.Report.Phase != Failed && (s.Report.Phase != Passed || s.Silent)
}

// Judge returns a running rollout's next Progress, and whether that is news. nodes are
// those of its stages, in name order.
func (c Course) Judge(nodes []Standing, now time.Time) (next Progress, news bool) {
	next = Progress{Rollout: c.ID, State: Running, Stage: c.Progress.Stage, Since: now.UTC()}
	pending, passed := 0, 0
	for _, n := range nodes {
		reason := n.Report.Detail
		switch {
		case n.Stage > next.Stage:
			continue
		case n.Report.Phase == Failed:
		case !n.Pending():
			if n.Stage == next.Stage {
				passed++
			}
			continue
		case !n.Overdue:
			pending++
			continue
		case n.Silent:
			reason = "it has fallen silent"
		default:
			reason = fmt.Sprintf("it got no further in %v: %s", Seconds(c.Timeout), cmp.Or(reason, n.Report.Phase, "it has not begun"))
		}
		next.Failed++
		if n.Report.Phase != Failed {
			next.TimedOut = max(next.TimedOut, n.Stage+1)
		}
		if len(next.Failures) < MostFailures {
			next.Failures = append(next.Failures, Failure{n.Node, Clip(reason)})
		}
	}
	last := next.Stage >= len(c.Stages)-1
	switch {
	case next.Failed > c.MaxFailures && (!c.Rollback || last && pending == 0):
		next.State, next.Reason = Halted, fmt.Sprintf("%s failed, and --max-failures is %d", terminal.Count(next.Failed, "node"), c.MaxFailures)
	case pending > 0:
		return c.Progress, false
	case passed == 0 && !c.Rollback: // or to allow a canary's failure, or to forget it, would wave a revision through
		next.State, next.Reason = Halted, fmt.Sprintf("no node of stage %d passed", next.Stage+1)
	case last:
		next.State = Done
	default:
		next.Stage++
	}
	return next, true
}
