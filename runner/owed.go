package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// Owed returns the notifications that a state directory holds, without waiting for a run.
func Owed(ctx context.Context, stateDir string) ([]state.Notification, error) {
	dir, err := state.Open(ctx, stateDir, state.Options{DryRun: true})
	if err != nil {
		return nil, err
	}
	owed := dir.Notifications.Owed()
	for i := range owed {
		owed[i] = shown(owed[i])
	}
	return owed, dir.Close()
}

// shown returns a debt for people: without its origin, or the password in a target such as execute[curl URL].
func shown(debt state.Notification) state.Notification {
	debt.Target, debt.Origin = plan.Masker{}.Hide(debt.Target), ""
	return debt
}

// Dismiss drops the owed notifications of the targets, or with none of them all, and returns them.
func Dismiss(ctx context.Context, stateDir string, o state.Options, targets []string) (dismissed []state.Notification, err error) {
	dir, err := state.Open(ctx, stateDir, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	var known []string
	for _, debt := range dir.Notifications.Owed() {
		known = append(known, shown(debt).Target)
	}
	for _, target := range targets {
		if !slices.Contains(known, target) {
			return nil, diag.New(diag.Pos{}, "not owed", "Nothing is owed to %s.", target).
				WithHint(diag.Suggest(target, known)).WithHint(`"simmer status" lists what is.`)
		}
	}
	for _, debt := range dir.Notifications.Owed() {
		if len(targets) > 0 && !slices.Contains(targets, shown(debt).Target) {
			continue
		}
		if err := dir.Notifications.Clear(debt); err != nil {
			return dismissed, fmt.Errorf("cannot dismiss %s of %s: %w", debt.Action, shown(debt).Target, err)
		}
		dismissed = append(dismissed, shown(debt))
	}
	return dismissed, nil
}
