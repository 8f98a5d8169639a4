package converge

import (
	"context"
	"fmt"
	"slices"

	"simmer/runner/plan"
	"simmer/runner/state"
)

// An outbox records and sends the notifications of one turn.
type outbox struct {
	run   *run
	turn  *turn
	outer *outbox // that of the expanded resource that the turn is a part of

	sentBefore bool                   // its before notifications have been sent
	owing      bool                   // its other notifications are on disk
	raised     []*pendingNotification // its records of them
}

// owes returns what a change by the turn leaves owed. An action does not owe itself,
// or a resource that notifies itself would run again in every later run.
func (o *outbox) owes(ctx context.Context) (owed []state.Notification) {
	t := o.turn
	for _, n := range t.of.Notifies {
		itself := t.answers != nil && n.Target == t.of.Key && n.Action == t.record.Action
		if outlasts(n) && !itself {
			owed = append(owed, o.run.notifier.raisedBy(t.record.Resource, n))
		}
	}
	return append(owed, o.run.notifier.owedInOwnPlan(ctx, t.of, t.record.Resource)...)
}

// raiseNotifications puts on disk all that the coming change will owe, for the resources
// that the turn is a part of too.
func (o *outbox) raiseNotifications(ctx context.Context) error {
	var owed []state.Notification
	for u := o; u != nil && !u.owing; u = u.outer {
		owed = append(owed, u.owes(ctx)...)
	}
	if err := o.run.state.Notifications.Owe(owed...); err != nil {
		return fmt.Errorf("cannot record its notifications, so nothing was changed: %w", err)
	}
	for u := o; u != nil && !u.owing; u = u.outer {
		u.owing = true
		for _, owed := range u.owes(ctx) {
			p := o.run.notifier.track(owed)
			p.open++
			u.raised = append(u.raised, p)
		}
	}
	return nil
}

// notify sends the notifications of a turn that has changed, and reports whether its order may go on.
func (o *outbox) notify(ctx context.Context) bool {
	t := o.turn
	q, id := o.run.notifier, t.record.Resource
	for _, n := range timed(t.of, plan.Immediately) {
		if o.run.control.stopping(ctx) || !o.run.answer(ctx, t.whole, n.Target, n.Action, id, q.track(q.raisedBy(id, n))) {
			return false
		}
	}
	for _, n := range timed(t.of, plan.Delayed) {
		t.delay(q.track(q.raisedBy(id, n)))
	}
	for _, n := range timed(t.of, plan.InOrder) {
		o.sendInOrder(q.track(q.raisedBy(id, n)))
	}
	return true
}

// notifyAgain is notify for a part that changed in an earlier try. It sends only what is still owed.
func (o *outbox) notifyAgain(ctx context.Context) bool {
	t := o.turn
	q, id := o.run.notifier, t.record.Resource
	for _, n := range slices.Concat(timed(t.of, plan.Immediately), timed(t.of, plan.Delayed), timed(t.of, plan.InOrder)) {
		switch p := q.track(q.raisedBy(id, n)); {
		case p.due == 0 || !slices.Contains(q.log.Causes(p.Notification), id):
		case n.Timing == plan.Delayed:
			t.delay(p)
		case n.Timing == plan.InOrder:
			o.sendInOrder(p)
		case !o.run.answer(ctx, t.whole, n.Target, n.Action, id, p):
			return false
		}
	}
	return true
}

func (o *outbox) mustNotifyBefore() bool {
	for ; o != nil; o = o.outer {
		if !o.sentBefore && len(timed(o.turn.of, plan.Before)) > 0 {
			return true
		}
	}
	return false
}

// notifyBefore runs the before notifications, the outermost resource's first.
func (o *outbox) notifyBefore(ctx context.Context) error {
	if o == nil || o.sentBefore {
		return nil
	}
	t := o.turn
	if err := o.outer.notifyBefore(ctx); err != nil {
		return err
	}
	o.sentBefore = true
	for _, n := range timed(t.of, plan.Before) {
		if o.run.notifier.sentOnce[n.Once] {
			continue
		}
		o.run.notifier.sentOnce[n.Once] = n.Once != 0
		if !o.run.answer(ctx, t.whole, n.Target, n.Action, t.record.Resource, nil) {
			target := o.run.masks.Hide(n.Target)
			return o.run.throttles.stoppedBy(fmt.Sprintf("%s of %s, which must come first, did not succeed", n.Action, target))
		}
	}
	return nil
}
