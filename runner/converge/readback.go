package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// An attempt is what one inspection's proposals have come to.
type attempt struct {
	tried []string // the counted changes that were begun, as stateOf gives them
	gains int      // the turn's own before it
}

// stateOf tells a change from one that a partial success has left in its place.
func stateOf(c providers.Change) string { return c.Summary + "\x00" + c.From + "\x00" + c.To }

// readBack inspects the resource again once its changes have been tried, and returns the
// turn's error. A tool's exit status proves nothing either way: the turn fails if anything
// is still to do, and its notifications are owed if any change took effect.
func (t *turn) readBack(ctx context.Context, a attempt, failure error) error {
	_, commandFailed := errors.AsType[*host.CommandError](failure)
	if t.run.dry || len(a.tried) == 0 || failure != nil && !commandFailed || t.alwaysActs() {
		return failure
	}
	left, err := t.provider.remaining(ctx)
	tookEffect := err != nil || slices.ContainsFunc(a.tried, func(tried string) bool {
		return !slices.ContainsFunc(left, func(c providers.Change) bool { return stateOf(c) == tried })
	})
	switch {
	case failure != nil:
		if tookEffect {
			t.markChanged()
		}
		return failure
	case err != nil:
		return fmt.Errorf("cannot inspect it again after its changes: %w", err)
	case len(left) == 0:
		return nil
	case !tookEffect: // the run that does make the change will notify
		t.addGains(a.gains - t.gains)
	}
	return t.unsettled(left)
}

// alwaysActs reports whether the turn's action is declared to have no state that could be read back.
func (t *turn) alwaysActs() bool {
	action := t.record.Action
	return t.of.AlwaysActs(action) || t.run.providers.Find(t.of.Provider).AlwaysActs(action)
}

// remaining returns the changes that a second run would make.
func (pp *providerProxy) remaining(ctx context.Context) ([]providers.Change, error) {
	pp.readingBack = true
	defer func() { pp.readingBack = false }()
	proposals, err := pp.inspect(ctx)
	if err != nil {
		return nil, err
	}
	return pp.changesIn(ctx, proposals, 0)
}

func (pp *providerProxy) changesIn(ctx context.Context, proposals []providers.Proposal, depth int) ([]providers.Change, error) {
	var changes []providers.Change
	for _, p := range pp.turn.yielder.withoutNeedless(ctx, proposals) {
		switch {
		case p.Counts() && !p.Change.Always:
			changes = append(changes, p.Change)
		case p.Round == nil || len(changes) > 0: // a later round may need the changes before it
		case depth == maxRounds:
			return nil, errEndlessRounds
		default:
			more, err := p.Round(ctx)
			if err != nil {
				return nil, err
			}
			if changes, err = pp.changesIn(ctx, more, depth+1); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// unsettled returns the error of a turn whose changes have left others to make.
func (t *turn) unsettled(left []providers.Change) error {
	const named = 3
	var items []string
	for _, change := range left[:min(len(left), named)] {
		c := newDescriber(t).describeBriefly(change)
		switch {
		case c.From != "":
			c.Summary += " (" + c.From + " -> " + c.To + ")"
		case c.To != "":
			c.Summary += " (" + c.To + ")"
		}
		items = append(items, c.Summary)
	}
	if len(left) > named {
		items = append(items, fmt.Sprintf("and %d more", len(left)-named))
	}
	text := "it is not as declared after its changes; still to do: " + strings.Join(items, ", ")
	switch settler := t.of.SettledBy(); {
	case settler != "":
		text += fmt.Sprintf("\nThe command did not make the path that %q names. Correct that, or use a guard.", settler)
	case t.run.plan.Scripted(t.of):
		text += fmt.Sprintf("\nIf the action is meant to act in every run, give its provider always = [%q].", t.record.Action)
	}
	return errors.New(text)
}
