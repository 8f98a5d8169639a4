package converge

import (
	"context"
	"fmt"
	"slices"

	"simmer/resources"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// inherit heads the queue with what earlier runs left owed. It never drops a notification:
// one that this plan cannot act on is replaced by its cause's present ones, or else kept.
func (r *run) inherit(ctx context.Context) {
	for _, owed := range r.state.Owed() {
		switch {
		case r.meansAnother(ctx, owed):
			r.keepOwed(owed, "it is kept for a run that can")
		case r.canTake(r.step(owed.Target), owed.Action):
			r.adoptOwed(owed)
		case !r.targetHasGone(ctx, owed):
			r.keepOwed(owed, "it is kept for a run that can")
		case !r.replaceOwed(owed):
			r.keepOwed(owed, `do it by hand if it is needed, and then run "simmer dismiss"`)
		}
	}
}

// meansAnother reports whether a notification was raised in another plan, where its target
// is not the same as the step of that name here.
func (r *run) meansAnother(ctx context.Context, owed state.Debt) bool {
	s := r.step(owed.Target)
	if s == nil || owed.Origin == "" || owed.Origin == r.origins.id {
		return false
	}
	return slices.ContainsFunc(r.origins.otherPlans(ctx), func(p *otherPlan) bool {
		return p.id == owed.Origin && p.hasStep(s.Key) && p.steps[s.Key] != s.Digest()
	})
}

// adoptOwed queues a notification as this plan's own, so that it is one with any that the run raises.
func (r *run) adoptOwed(owed state.Debt) {
	own := owed
	own.Origin = r.origins.id
	if own != owed {
		var records []state.Debt
		for _, cause := range r.state.Causes(owed) {
			records = append(records, state.Debt{Target: own.Target, Action: own.Action, Cause: cause, Origin: own.Origin})
		}
		r.fail(r.state.Replace(owed, records, nil))
	}
	r.enqueueOwed(own)
}

func (r *run) enqueueOwed(owed state.Debt) {
	d := r.queue.debt(owed)
	r.queue.fallDue(d)
	r.queue.add(d, owed.Cause+" in an earlier run")
}

func (r *run) keepOwed(owed state.Debt, remedy string) {
	r.queue.fallDue(r.queue.debt(owed)) // so that a cause which changes nothing does not withdraw it
	r.warn(fmt.Sprintf("an earlier run owes %s of %s, which this plan cannot do; %s", owed.Action, owed.Target, remedy))
}

func (r *run) canTake(s *plan.Step, action string) bool {
	if s == nil {
		return false
	}
	if _, expanded := s.Parts[action]; expanded {
		return true
	}
	return r.providers.Find(s.Provider).Owner(action) != nil
}

// targetHasGone reports whether no plan of this machine has the target any more.
func (r *run) targetHasGone(ctx context.Context, owed state.Debt) bool {
	if r.origins.whole != r.plan || r.plan.LeftOut != nil || r.origins.id == "" {
		return false
	}
	return !slices.ContainsFunc(r.origins.otherPlans(ctx), func(p *otherPlan) bool { return p.hasStep(owed.Target) })
}

// replaceOwed owes what the causes of a notification would send today, and reports
// whether that has settled it. A cause that has gone, or notifies nobody, leaves it owed.
func (r *run) replaceOwed(owed state.Debt) bool {
	var replacements []state.Debt
	var unanswered []string
	for _, cause := range r.state.Causes(owed) {
		present := r.notificationsOf(cause)
		if len(present) == 0 {
			unanswered = append(unanswered, cause)
		}
		replacements = append(replacements, present...)
	}
	if len(replacements) == 0 {
		return false
	}
	if err := r.state.Replace(owed, replacements, unanswered); err != nil {
		r.fail(err)
		return false
	}
	for _, replacement := range replacements {
		r.enqueueOwed(replacement)
	}
	return len(unanswered) == 0
}

// notificationsOf returns what a change of the resources with an id leaves owed.
func (r *run) notificationsOf(id string) (owed []state.Debt) {
	for s := range r.plan.All() {
		if s.Notifies == nil || r.masks.Hide(s.ID) != id {
			continue
		}
		for _, n := range s.Notifies {
			if n.Timing != plan.Before && n.Action != resources.Nothing && r.canTake(r.step(n.Target), n.Action) {
				owed = append(owed, state.Debt{Target: n.Target, Action: n.Action, Cause: id, Origin: r.origins.id})
			}
		}
	}
	return owed
}
