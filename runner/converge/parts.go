package converge

import (
	"context"
	"fmt"
	"slices"

	"simmer/runner/plan"
)

// An entry is a notification from outside a resource to one of its parts. The resource takes a
// turn for that part alone, so that its guards, retries and notifications hold.
type entry struct{ target, action string }

// A queued is a delayed notification that waits for the end of the resource whose part it is for.
type queued struct {
	*pendingNotification
	cause string
	taken bool
}

// runParts takes parts in order, and then the delayed notifications among them, as Chef does.
func (t *turn) runParts(ctx context.Context, parts []*plan.Step) error {
	t.record.Parts = nil // those of an earlier try
	t.delayed = slices.DeleteFunc(t.delayed, func(q *queued) bool { return q.due == 0 })
	for _, q := range t.delayed {
		q.taken = false
	}
	ok := true
	if t.entry != nil {
		ok = t.run.answer(ctx, t, t.entry.target, t.entry.action, t.record.NotifiedBy, t.answers)
	}
	for i := 0; t.entry == nil && ok && i < len(parts) && ctx.Err() == nil; i++ {
		ok = t.run.declared(ctx, parts[i:], t)
	}
	refusal := t.run.throttles.refusal
	for i := 0; i < len(t.delayed) && ctx.Err() == nil && !t.run.control.stopping(ctx); i++ {
		q := t.delayed[i]
		q.taken = true
		if !t.run.answer(ctx, t, q.Target, q.Action, q.cause, q.pendingNotification) && ok {
			ok, refusal = false, t.run.throttles.refusal
		}
	}
	t.run.throttles.refusal = refusal
	return t.partsError(ctx, ok)
}

func (t *turn) partsError(ctx context.Context, ok bool) error {
	for _, record := range t.record.Parts {
		if record.Status == Failed && !record.Ignored {
			return fmt.Errorf("its part %s failed", record.Resource)
		}
	}
	left := slices.ContainsFunc(t.delayed, func(q *queued) bool { return !q.taken })
	switch {
	case ok && ctx.Err() != nil:
		return context.Cause(ctx)
	case (!ok || left) && t.run.control.stopping(ctx):
		return heldUp{errInterrupted.Error()}
	case ok:
		return nil
	}
	return t.run.throttles.stoppedBy("a resource that one of its parts notified has failed")
}

// around returns the innermost of t and the turns that it is a part of which is running and holds
// s, or nil. It also returns the step inside that turn, or in the main order, that is or holds s.
func (r *run) around(t *turn, s *plan.Step) (whole *turn, outermost *plan.Step) {
	for outermost = s; r.index.wholeOf(outermost) != nil; outermost = r.index.wholeOf(outermost) {
		for u := t; u != nil; u = u.whole {
			if !u.ended && u.of == r.index.wholeOf(outermost) {
				return u, outermost
			}
		}
	}
	return nil, outermost
}

// actionHolding returns the action of whole that has part among its parts, at any depth.
func (r *run) actionHolding(whole, part *plan.Step) string {
	for r.index.wholeOf(part) != whole {
		part = r.index.wholeOf(part)
	}
	actions := whole.PartActions()
	return actions[slices.IndexFunc(actions, func(action string) bool { return slices.Contains(whole.Parts[action], part) })]
}

// delay queues a notification that the turn sends: for the end of the resource that holds
// its target if that is running, and otherwise for the end of the run.
func (t *turn) delay(p *pendingNotification) {
	var whole *turn
	if t.whole != nil {
		if target := t.run.index.find(p.Target); target != nil {
			whole, _ = t.run.around(t.whole, target)
		}
	}
	switch {
	case whole == nil:
		t.run.notifier.add(p, t.record.Resource)
	case !slices.ContainsFunc(whole.delayed, func(q *queued) bool { return q.pendingNotification == p }):
		whole.delayed = append(whole.delayed, &queued{pendingNotification: p, cause: t.record.Resource})
	}
}

// isRetried reports whether the turn is a part of a resource that is being tried again.
func (t *turn) isRetried() bool {
	return t.whole != nil && (t.whole.record.Tries > 1 || t.whole.isRetried())
}
