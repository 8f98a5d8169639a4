package converge

import (
	"context"
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/command"
	"simmer/resources"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// This file is the run as an inspector and a stepRunner: what it does for steps outside their order.

func (r *run) inspectEarly(ctx context.Context, s *plan.Step, action string) ([]providers.Proposal, error) {
	return r.silentTurn(s, action).provider.inspect(ctx)
}

func (r *run) resolveEarly(ctx context.Context, s *plan.Step, deferred value.Value) (value.Value, error) {
	return r.silentTurn(s, "").querier().resolve(ctx, deferred)
}

// noteAbsence finds out, before the turn's first change, whether the owned parts that
// it is or is inside are there already. One is not if removing it would do nothing.
func (t *turn) noteAbsence(ctx context.Context) {
	for u := t; u != nil && !t.run.dry; u = u.whole {
		if u.of.Owner != "" && !u.probed && !slices.Contains(u.of.Removal, u.record.Action) {
			changes, judged, err := t.run.foresee(ctx, u.of, u.of.Removal)
			u.probed, u.wasAbsent = true, judged && err == nil && len(changes) == 0
		}
	}
	if !t.probed && t.recordsMaking() {
		t.probed, t.wasAbsent = true, t.isAbsent(ctx)
	}
}

// isAbsent reports whether the thing of a turn that recordsMaking is yet to be made.
func (t *turn) isAbsent(ctx context.Context) bool {
	if slices.Contains(t.of.Builtin().Removes, t.record.Action) {
		return false
	}
	if subject := t.subject(); subject.Fixed() && subject.Role == claim.Owns {
		have, err := t.run.machine.Stat(subject.Name)
		return err == nil && !have.Exists()
	}
	s := t.run.pruner.removalOf(t.of, t.sensitive) // it has no deferred text, whose commands would run again
	if s == nil {
		return false
	}
	changes, judged, err := t.run.foresee(ctx, s, s.Removal)
	return judged && err == nil && len(changes) == 0
}

// foresee returns what a step's actions would propose now. It reports whether that
// tells anything, which a command or a message that always runs does not.
func (r *run) foresee(ctx context.Context, s *plan.Step, actions []string) (changes []providers.Change, judged bool, err error) {
	for _, action := range actions {
		parts, expanded := s.Parts[action]
		logs := s.Provider == "log" && !r.plan.Scripted(s)
		if action == resources.Nothing || !expanded && (logs || command.Runs(r.providers.Find(s.Provider))) {
			continue
		}
		for _, part := range parts {
			more, told, partErr := r.foresee(ctx, part, part.Actions)
			changes, judged = append(changes, more...), judged || told
			if err == nil {
				err = partErr
			}
		}
		if expanded && !slices.Contains(s.Super, action) {
			continue
		}
		proposals, err := r.inspectEarly(ctx, s, action)
		if err != nil {
			return changes, true, err
		}
		for _, p := range proposals {
			if !p.Parts && p.Doubt == "" && p.Check == nil && !p.Change.Incidental {
				changes = append(changes, p.Change)
			}
		}
		judged = true
	}
	return changes, judged, err
}

func (r *run) usePlan(ctx context.Context, earlier *plan.Plan, s *plan.Step) (restore func(), err error) {
	registry, err := r.opts.Providers(ctx, earlier)
	if err != nil {
		return nil, err
	}
	secrets := needed(earlier.Secrets, s)
	if err := r.masks.decrypt(ctx, secrets); err != nil {
		return nil, err
	}
	if err := r.masks.generate(r.state.Generated, secrets); err != nil {
		return nil, err
	}
	r.masks.addPlan(earlier)
	if earlier.Throttles != nil {
		r.throttles.retired = earlier
	}
	current := r.providers
	r.providers = registry
	return func() { r.providers = current }, nil
}

func (r *run) explain(s *plan.Step, err error) string {
	text, _ := newDescriber(r.silentTurn(s, "")).explain(err)
	return text
}

func (r *run) remove(ctx context.Context, s *plan.Step, action string) (record *Step, ok bool) {
	removal := *s
	removal.Owner, removal.IgnoreFailure = "", false
	t := r.newTurn(&removal, action, nil)
	t.record.Pruned = true
	return t.record, r.take(ctx, t)
}

// prunes reports whether the turn is the removal of an orphan, or a part of one.
func (t *turn) prunes() bool {
	for t.whole != nil {
		t = t.whole
	}
	return t.record.Pruned
}
