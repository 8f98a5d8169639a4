package converge

import (
	"context"
	"errors"
	"slices"

	"simmer/providers"
	"simmer/runner/plan"
)

// plain reports whether nothing depends on exactly when, or by itself, a step changes.
func plain(s *plan.Step) bool {
	return len(s.Actions) == 1 && len(s.OnlyIf)+len(s.NotIf)+len(s.Notifies)+len(s.Parts)+len(s.Hides)+len(s.Throttles)+s.Retries == 0 &&
		len(s.Overrides) == 0 &&
		!s.IgnoreFailure && !s.Sensitive && s.Owner == "" && !s.Props.HasDeferred() && !s.Extra.HasDeferred()
}

// together does the work of a turn that has some to do, and of the steps that directly
// follow it, in one transaction, if their provider can. It reports false if the turn is
// still to be taken by itself, as it is after a failure, which then gets its own resource.
func (t *turn) together(ctx context.Context) (bool, error) {
	provider := t.run.providers.Find(t.of.Provider)
	_, tried := t.run.carried[t.of]
	if provider.Join == nil || t.run.dry || t.run.opts.InTurn || t.run.blocked != nil || t.joined || tried || !plain(t.of) {
		return false, nil
	}
	all, pending := *t.of, []*plan.Step{}
	previous := t.of
	for _, s := range t.following {
		if t.run.notifier.ordered.waitsAt(previous) { // that action comes between the two
			break
		}
		previous = s
		if s.Provider != all.Provider || s.Type != all.Type || s.Timeout != all.Timeout ||
			!plain(s) || !slices.Equal(s.Actions, all.Actions) || !s.Extra.Equal(all.Extra) {
			break
		}
		props := provider.Join(all.Actions[0], all.Props.Map(), s.Props.Map())
		if props == nil {
			break
		}
		neighbour := t.run.newTurn(s, s.Actions[0], t.whole)
		neighbour.silent = true
		proposals, err := neighbour.provider.inspect(ctx)
		if err != nil {
			break
		}
		if counts(proposals) || slices.ContainsFunc(proposals, asksAgain) {
			all.Props, pending = props.Value(), append(pending, s)
		}
	}
	if len(pending) == 0 {
		return false, nil
	}
	own := t.of
	t.of, t.joined = &all, true
	err := t.provide(ctx)
	t.of = own
	if err != nil && (ctx.Err() != nil || t.mustPrepare() || errors.Is(err, errPostponedFirst)) {
		t.joined = false
		return true, err
	}
	if t.run.carried == nil {
		t.run.carried = map[*plan.Step]string{}
	}
	for _, s := range pending {
		t.run.carried[s] = t.record.Resource
	}
	if err != nil {
		why, _ := newDescriber(t).explain(err)
		t.emit(Event{Kind: Retrying, Text: why + "; taking them one at a time"})
		t.run.carried[own] = t.record.Resource
	}
	return err == nil, nil
}

// creditCarried counts a turn that has nothing left to do as changed, if that is because
// an earlier step did it.
func (t *turn) creditCarried() {
	by, was := t.run.carried[t.of]
	if !was {
		return
	}
	delete(t.run.carried, t.of)
	change := Change{Summary: t.record.Action + " " + t.of.Name, Op: "run", Note: "in one transaction with " + by}
	t.emit(Event{Kind: Changing, Change: &change})
	t.record.Changes = append(t.record.Changes, change)
	t.markChanged()
}

func asksAgain(p providers.Proposal) bool { return p.Round != nil }
