package converge

import (
	"context"
	"fmt"
	"slices"

	"simmer/runner/plan"
	"simmer/runner/state"
)

// inherit heads the queue with what earlier runs left owed. It never drops a notification:
// one that this plan cannot act on is replaced by its cause's present ones, or else kept.
func (q *notifier) inherit(ctx context.Context) {
	for _, owed := range q.log.Owed() {
		switch {
		case q.meansAnother(ctx, owed):
			q.keep(owed, "it is kept for a run that can")
		case q.canTake(q.index.find(owed.Target), owed.Action):
			q.adopt(owed)
		case !q.targetHasGone(ctx, owed):
			q.keep(owed, "it is kept for a run that can")
		case !q.replace(owed):
			q.keep(owed, `do it by hand if it is needed, and then run "simmer dismiss"`)
		}
	}
}

// meansAnother reports whether a notification was raised in another plan, where its target
// is not the same as the step of that name here.
func (q *notifier) meansAnother(ctx context.Context, owed state.Notification) bool {
	s := q.index.find(owed.Target)
	if s == nil || owed.Origin == "" || owed.Origin == q.origins.id {
		return false
	}
	return slices.ContainsFunc(q.origins.otherPlans(ctx), func(p *otherPlan) bool {
		return p.id == owed.Origin && p.hasStep(s.Key) && p.steps[s.Key] != s.Digest()
	})
}

// adopt queues a notification as this plan's own, so that it is one with any that the run raises.
func (q *notifier) adopt(owed state.Notification) {
	own := owed
	own.Origin = q.origins.id
	if own != owed {
		var records []state.Notification
		for _, cause := range q.log.Causes(owed) {
			records = append(records, state.Notification{Target: own.Target, Action: own.Action, Cause: cause, Origin: own.Origin})
		}
		q.report.fail(q.log.Replace(owed, records, nil))
	}
	q.enqueue(own)
}

func (q *notifier) enqueue(owed state.Notification) {
	p := q.track(owed)
	q.fallDue(p)
	cause := owed.Cause + " in an earlier run"
	if q.isInOrder(owed.Target, owed.Action) {
		q.ordered.add(p, cause)
	} else {
		q.add(p, cause)
	}
}

func (q *notifier) keep(owed state.Notification, remedy string) {
	q.fallDue(q.track(owed)) // so that a cause which changes nothing does not withdraw it
	q.report.warn(fmt.Sprintf("an earlier run owes %s of %s, which this plan cannot do; %s", owed.Action, owed.Target, remedy))
}

func (q *notifier) canTake(s *plan.Step, action string) bool {
	if s == nil {
		return false
	}
	if _, expanded := s.Parts[action]; expanded {
		return true
	}
	return q.providers.Find(s.Provider).Owner(action) != nil
}

// targetHasGone reports whether no plan of this machine has the target any more.
func (q *notifier) targetHasGone(ctx context.Context, owed state.Notification) bool {
	if q.origins.whole != q.plan || q.plan.LeftOut != nil || q.origins.id == "" {
		return false
	}
	return !slices.ContainsFunc(q.origins.otherPlans(ctx), func(p *otherPlan) bool { return p.hasStep(owed.Target) })
}

// replace owes what the causes of a notification would send today, and reports
// whether that has settled it. A cause that has gone, or notifies nobody, leaves it owed.
func (q *notifier) replace(owed state.Notification) bool {
	var replacements []state.Notification
	var unanswered []string
	for _, cause := range q.log.Causes(owed) {
		present := q.notificationsOf(cause)
		if len(present) == 0 {
			unanswered = append(unanswered, cause)
		}
		replacements = append(replacements, present...)
	}
	if len(replacements) == 0 {
		return false
	}
	if err := q.log.Replace(owed, replacements, unanswered); err != nil {
		q.report.fail(err)
		return false
	}
	for _, replacement := range replacements {
		q.enqueue(replacement)
	}
	return len(unanswered) == 0
}

// notificationsOf returns what a change of the resources with an id leaves owed.
func (q *notifier) notificationsOf(id string) (owed []state.Notification) {
	for s := range q.plan.All() {
		if s.Notifies == nil || q.masks.Hide(s.ID) != id {
			continue
		}
		for _, n := range s.Notifies {
			if outlasts(n) && q.canTake(q.index.find(n.Target), n.Action) {
				owed = append(owed, q.raisedBy(id, n))
			}
		}
	}
	return owed
}
