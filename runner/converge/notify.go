package converge

import (
	"context"
	"fmt"
	"slices"

	"simmer/providers"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// A pendingNotification is one action of one step that notifications ask for. It is on disk for
// as long as it is due or has an open cause.
type pendingNotification struct {
	state.Notification
	// open counts the causes that have begun to change and have not ended. An
	// action that runs in the meantime does not answer what they do afterwards.
	open int
	// due is when a cause last ended with a change that no action has answered, by
	// the notifier's clock, or zero.
	due     int
	queued  bool // it has had its one place in this run's queue
	waiting bool // and its turn there has not come yet
}

// A notifier holds a run's notifications, and keeps the state directory's log of them.
type notifier struct {
	plan      *plan.Plan
	index     *stepIndex
	origins   *origins
	providers *providers.Registry
	log       *state.NotificationLog
	report    *reporter
	masks     *masking
	dry       bool

	pending  map[state.Notification]*pendingNotification // by Key
	delayed  []*pendingNotification
	ordered  orderedQueue
	sentOnce map[int]bool // by plan.Notification.Once
	clock    int
	started  map[claim.ID]int // the clock when the run last started each service
	draining bool             // the delayed queue is running, in which whatever waits for a slot stays owed
}

// track returns the run's one record of a notification.
func (q *notifier) track(n state.Notification) *pendingNotification {
	key := n.Key()
	if q.pending[key] == nil {
		q.pending[key] = &pendingNotification{Notification: n}
	}
	return q.pending[key]
}

func (q *notifier) fallDue(p *pendingNotification) {
	q.clock++
	p.due = q.clock
}

func (q *notifier) add(p *pendingNotification, cause string) {
	if !p.queued {
		p.queued, p.waiting, p.Cause = true, true, cause
		q.delayed = append(q.delayed, p)
	}
}

// drain runs the delayed queue, past its own failures.
func (r *run) drain(ctx context.Context) {
	r.notifier.delayPassed()
	r.notifier.draining = true
	defer func() { r.notifier.draining = false }()
	for i := 0; i < len(r.notifier.delayed) && !r.control.stopping(ctx); i++ {
		p := r.notifier.delayed[i]
		p.waiting = false
		r.answer(ctx, nil, p.Target, p.Action, p.Cause, p)
	}
}

// answer takes a notified action. If its target is a part of within, or of a turn that
// within is a part of, it counts toward that turn. Any other whole around it takes a turn for it.
func (r *run) answer(ctx context.Context, within *turn, target, action, cause string, p *pendingNotification) bool {
	s := r.index.find(target)
	if s == nil {
		r.report.warn(fmt.Sprintf("%s cannot have %s %s, which this run leaves out", cause, target, action))
		return true
	}
	within, outermost := r.around(within, s)
	t := r.newTurn(s, action, within)
	if outermost != s {
		t = r.newTurn(outermost, r.actionHolding(outermost, s), within)
		t.entry = &entry{target, action}
	}
	t.record.NotifiedBy, t.answers = cause, p
	return r.take(ctx, t)
}

// answered clears a notification whose action, begun when the clock showed since, has succeeded.
func (q *notifier) answered(p *pendingNotification, since int) {
	if p.due <= since && !p.waiting {
		p.due = 0
		q.release(p)
	}
}

func (q *notifier) release(p *pendingNotification) {
	if p.due == 0 && p.open == 0 {
		q.report.fail(q.log.Clear(p.Notification))
	}
}

// timed returns the notifications of s that have a timing and an action, in the order declared.
func timed(s *plan.Step, timing plan.Timing) (found []plan.Notification) {
	for _, n := range s.Notifies {
		if n.Timing == timing && n.Action != resources.Nothing {
			found = append(found, n)
		}
	}
	return found
}

// raisedBy returns the record of a notification that the resource with an id sends.
func (q *notifier) raisedBy(id string, n plan.Notification) state.Notification {
	return state.Notification{Target: n.Target, Action: n.Action, Cause: id, Origin: q.origins.id}
}

// outlasts reports whether a notification is owed once its cause has changed.
func outlasts(n plan.Notification) bool {
	return n.Timing != plan.Before && n.Action != resources.Nothing
}

// owedInOwnPlan returns the notifications that the step has in the node's own plan and lacks in
// this variant of it, as when a recipe that is left out subscribes to the step.
func (q *notifier) owedInOwnPlan(ctx context.Context, s *plan.Step, id string) (owed []state.Notification) {
	if q.origins.ownPlan == nil || q.dry {
		return nil
	}
	for _, other := range q.origins.otherPlans(ctx) {
		for _, n := range other.notifies[s.Key] {
			sent := slices.ContainsFunc(s.Notifies, func(own plan.Notification) bool { return own.Target == n.Target && own.Action == n.Action })
			if !sent && outlasts(n) {
				owed = append(owed, state.Notification{Target: n.Target, Action: n.Action, Cause: id, Origin: other.id})
			}
		}
	}
	return owed
}

// endChange makes the notifications that a turn raised due if it changed anything, even
// if it then failed, and otherwise withdraws them.
func (q *notifier) endChange(raised []*pendingNotification, changed bool) {
	for _, p := range raised {
		p.open--
		if changed {
			q.fallDue(p)
		}
		q.release(p)
	}
}
