package converge

import (
	"context"
	"slices"

	"simmer/runner/plan"
)

// An orderedNotification is an in_order notification that waits for its target's place.
type orderedNotification struct {
	*pendingNotification
	cause string
	taken bool
}

// An orderedQueue holds a run's in_order notifications until the order reaches their targets.
type orderedQueue struct {
	index *stepIndex

	all []*orderedNotification
	// byStep has each under its target, and under the wholes around that, whose parts may not run.
	byStep map[*plan.Step][]*orderedNotification
	// unreached holds the steps of the main order that failed, or that it held up or never came to.
	unreached map[*plan.Step]bool
}

func (o *orderedQueue) add(p *pendingNotification, cause string) {
	target := o.index.find(p.Target)
	isWaiting := func(n *orderedNotification) bool { return n.pendingNotification == p && !n.taken }
	if slices.ContainsFunc(o.byStep[target], isWaiting) {
		return
	}
	if o.byStep == nil {
		o.byStep = map[*plan.Step][]*orderedNotification{}
	}
	n := &orderedNotification{pendingNotification: p, cause: cause}
	o.all = append(o.all, n)
	for s := target; s != nil; s = o.index.wholeOf(s) {
		o.byStep[s] = append(o.byStep[s], n)
	}
}

// waitsAt reports whether some notification is to be taken at the place of s.
func (o *orderedQueue) waitsAt(s *plan.Step) bool {
	return slices.ContainsFunc(o.byStep[s], func(n *orderedNotification) bool { return !n.taken })
}

func (o *orderedQueue) noteUnreached(s *plan.Step) {
	if o.unreached == nil {
		o.unreached = map[*plan.Step]bool{}
	}
	o.unreached[s] = true
}

// isHeldUp reports whether the main order has not got past the target of p. What the target
// depends on may then be missing or broken, so the notification stays owed.
func (o *orderedQueue) isHeldUp(p *pendingNotification) bool {
	for s := o.index.find(p.Target); s != nil; s = o.index.wholeOf(s) {
		if o.unreached[s] {
			return true
		}
	}
	return false
}

// sendInOrder queues a notification that the turn sends, for its target's place if the main order is still running.
func (o *outbox) sendInOrder(p *pendingNotification) {
	q, t := o.run.notifier, o.turn
	switch {
	case !q.draining:
		q.ordered.add(p, t.record.Resource)
	case !q.ordered.isHeldUp(p):
		t.delay(p)
	}
}

// answerInOrder takes the notifications that wait at the place of s, each once, and reports
// whether the order may go on.
func (r *run) answerInOrder(ctx context.Context, s *plan.Step, whole *turn) bool {
	queue := &r.notifier.ordered
	var answered []*pendingNotification
	for i := 0; i < len(queue.byStep[s]); i++ { // an answer may add to them
		n := queue.byStep[s][i]
		if n.taken || slices.Contains(answered, n.pendingNotification) {
			continue
		}
		n.taken, answered = true, append(answered, n.pendingNotification)
		if r.control.stopping(ctx) || !r.answer(ctx, whole, n.Target, n.Action, n.cause, n.pendingNotification) {
			return false
		}
	}
	return true
}

// delayPassed moves to the delayed queue the notifications that came after their target's place.
func (q *notifier) delayPassed() {
	for _, n := range q.ordered.all {
		if !n.taken && !q.ordered.isHeldUp(n.pendingNotification) {
			n.taken = true
			q.add(n.pendingNotification, n.cause)
		}
	}
}

// isInOrder reports whether the node's plan asks for an action in order. What an earlier run
// left owed has no timing of its own.
func (q *notifier) isInOrder(target, action string) bool {
	for s := range q.origins.whole.All() {
		for _, n := range s.Notifies {
			if n.Timing == plan.InOrder && n.Target == target && n.Action == action {
				return true
			}
		}
	}
	return false
}
