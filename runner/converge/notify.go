package converge

import (
	"context"
	"fmt"
	"slices"

	"simmer/resources"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// A debt is one action of one step that notifications ask for. It is on disk for
// as long as it is due or has an open cause.
type debt struct {
	state.Debt
	// open counts the causes that have begun to change and have not ended. An
	// action that runs in the meantime does not answer what they do afterwards.
	open int
	// due is when a cause last ended with a change that no action has answered, by
	// the queue's clock, or zero.
	due     int
	queued  bool // it has had its one place in this run's queue
	waiting bool // and its turn there has not come yet
}

// A queue holds the run's notifications.
type queue struct {
	debts   map[state.Debt]*debt
	delayed []*debt
	clock   int
}

func (q *queue) debt(d state.Debt) *debt {
	key := d.Key()
	if q.debts[key] == nil {
		if q.debts == nil {
			q.debts = map[state.Debt]*debt{}
		}
		q.debts[key] = &debt{Debt: d}
	}
	return q.debts[key]
}

func (q *queue) fallDue(d *debt) {
	q.clock++
	d.due = q.clock
}

func (q *queue) add(d *debt, cause string) {
	if !d.queued {
		d.queued, d.waiting, d.Cause = true, true, cause
		q.delayed = append(q.delayed, d)
	}
}

// drain runs the delayed queue, past its own failures.
func (r *run) drain(ctx context.Context) {
	r.throttling.draining = true
	defer func() { r.throttling.draining = false }()
	for i := 0; i < len(r.queue.delayed) && !r.stopping(ctx); i++ {
		d := r.queue.delayed[i]
		d.waiting = false
		r.answer(ctx, nil, d.Target, d.Action, d.Cause, d)
	}
}

// answer takes a notified action. If its target is a part of within, or of a turn that
// within is a part of, it counts toward that turn.
func (r *run) answer(ctx context.Context, within *turn, target, action, cause string, d *debt) bool {
	s := r.step(target)
	if s == nil {
		r.warn(fmt.Sprintf("%s cannot have %s %s, which this run leaves out", cause, target, action))
		return true
	}
	for within != nil && within.of != r.wholes[s] {
		within = within.whole
	}
	t := r.newTurn(s, action, within)
	for whole := r.wholes[s]; whole != nil && within == nil; whole = r.wholes[whole] {
		t.sensitive = t.sensitive || whole.Sensitive || whole.Hides != nil
		t.excused = t.excused || whole.IgnoreFailure
	}
	t.record.NotifiedBy, t.answers = cause, d
	return r.take(ctx, t)
}

// repay clears a debt whose action, begun when the clock showed since, has succeeded.
func (r *run) repay(d *debt, since int) {
	if d.due <= since && !d.waiting {
		d.due = 0
		r.release(d)
	}
}

func (r *run) release(d *debt) {
	if d.due == 0 && d.open == 0 {
		r.fail(r.state.Clear(d.Debt))
	}
}

// notifications calls use for each of the step's that has a timing and an action,
// in the order declared, until it returns false.
func (t *turn) notifications(timing plan.Timing, use func(plan.Notification) bool) bool {
	for _, n := range t.of.Notifies {
		if n.Timing == timing && n.Action != resources.Nothing && !use(n) {
			return false
		}
	}
	return true
}

func (t *turn) debtOf(n plan.Notification) state.Debt {
	return state.Debt{Target: n.Target, Action: n.Action, Cause: t.record.Resource, Origin: t.origins.id}
}

// owes returns what a change by the turn leaves owed. An action does not owe itself,
// or a resource that notifies itself would run again in every later run.
func (t *turn) owes(ctx context.Context) (owed []state.Debt) {
	for _, n := range t.of.Notifies {
		itself := t.answers != nil && n.Target == t.of.Key && n.Action == t.record.Action
		if n.Timing != plan.Before && n.Action != resources.Nothing && !itself {
			owed = append(owed, t.debtOf(n))
		}
	}
	return append(owed, t.owesOwnPlan(ctx)...)
}

// owesOwnPlan returns the notifications that the step has in the node's own plan and lacks in
// this variant of it, as when a recipe that is left out subscribes to the step.
func (t *turn) owesOwnPlan(ctx context.Context) (owed []state.Debt) {
	if t.Provenance.OwnPlan == nil || t.dry {
		return nil
	}
	for _, other := range t.origins.otherPlans(ctx) {
		for _, n := range other.notifies[t.of.Key] {
			sent := slices.ContainsFunc(t.of.Notifies, func(own plan.Notification) bool { return own.Target == n.Target && own.Action == n.Action })
			if !sent && n.Timing != plan.Before && n.Action != resources.Nothing {
				owed = append(owed, state.Debt{Target: n.Target, Action: n.Action, Cause: t.record.Resource, Origin: other.id})
			}
		}
	}
	return owed
}

// openDebts puts on disk all that the coming change will owe, for the resources
// that the turn is a part of too.
func (t *turn) openDebts(ctx context.Context) error {
	var owed []state.Debt
	for u := t; u != nil && !u.owing; u = u.whole {
		owed = append(owed, u.owes(ctx)...)
	}
	if err := t.state.Owe(owed...); err != nil {
		return fmt.Errorf("cannot record its notifications, so nothing was changed: %w", err)
	}
	for u := t; u != nil && !u.owing; u = u.whole {
		u.owing = true
		for _, owed := range u.owes(ctx) {
			d := t.queue.debt(owed)
			d.open++
			u.raised = append(u.raised, d)
		}
	}
	return nil
}

// closeDebts makes the turn's debts due if it changed anything, even if it then
// failed, and otherwise withdraws them.
func (t *turn) closeDebts() {
	for _, d := range t.raised {
		d.open--
		if t.record.changed {
			t.queue.fallDue(d)
		}
		t.release(d)
	}
}

// notify sends the notifications of a turn that has changed.
func (t *turn) notify(ctx context.Context) bool {
	return t.notifications(plan.Immediately, func(n plan.Notification) bool {
		return !t.stopping(ctx) && t.answer(ctx, t.whole, n.Target, n.Action, t.record.Resource, t.queue.debt(t.debtOf(n)))
	}) && t.notifications(plan.Delayed, func(n plan.Notification) bool {
		t.queue.add(t.queue.debt(t.debtOf(n)), t.record.Resource)
		return true
	})
}

func (t *turn) mustWarn() bool {
	for ; t != nil; t = t.whole {
		if !t.warned && !t.notifications(plan.Before, func(plan.Notification) bool { return false }) {
			return true
		}
	}
	return false
}

// sendWarnings runs the before notifications, the outermost resource's first.
func (t *turn) sendWarnings(ctx context.Context) (err error) {
	if t == nil || t.warned {
		return nil
	}
	if err := t.whole.sendWarnings(ctx); err != nil {
		return err
	}
	t.warned = true
	t.notifications(plan.Before, func(n plan.Notification) bool {
		if !t.answer(ctx, t.whole, n.Target, n.Action, t.record.Resource, nil) {
			err = t.stoppedBy(fmt.Sprintf("%s of %s, which must come first, did not succeed", n.Action, t.masks.Hide(n.Target)))
		}
		return err == nil
	})
	return err
}
