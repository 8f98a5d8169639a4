package runner

import (
	"context"
	"errors"
	"slices"

	"simmer/internal/diag"
	"simmer/runner/converge"
	"simmer/runner/state"
)

// Unmanaged returns what simmer has created and no plan manages, as the last whole run found it.
func Unmanaged(ctx context.Context, stateDir string) ([]converge.Orphan, error) {
	dir, err := state.Open(ctx, stateDir, state.Options{DryRun: true})
	if err != nil {
		return nil, err
	}
	parts, err := dir.Parts(state.UnmanagedLog)
	return described(parts), errors.Join(err, dir.Close())
}

func described(parts []*state.Part) (all []converge.Orphan) {
	for _, part := range parts {
		all = append(all, converge.Orphan{Resource: part.Step.ID, Owner: part.Step.Owner, Source: part.Step.Source, Status: "found"})
	}
	return all
}

// DismissUnmanaged forgets that simmer created the targets or their parts, or with no targets all that is unmanaged.
func DismissUnmanaged(ctx context.Context, stateDir string, o state.Options, targets []string) (_ []converge.Orphan, err error) {
	dir, err := state.Open(ctx, stateDir, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	parts, err := dir.Parts(state.UnmanagedLog)
	if err != nil {
		return nil, err
	}
	var known []string
	var kept, dismissed []*state.Part
	for _, part := range parts {
		names := []string{part.Step.ID}
		if part.Step.Owner != "" {
			names = append(names, part.Step.Owner)
		}
		known = append(known, names...)
		if len(targets) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(targets, name) }) {
			dismissed = append(dismissed, part)
		} else {
			kept = append(kept, part)
		}
	}
	for _, target := range targets {
		if !slices.Contains(known, target) {
			return nil, diag.New(diag.Pos{}, "not listed", "%s is not among what simmer no longer manages.", target).
				WithHint(diag.Suggest(target, known)).WithHint(`"simmer status" lists what is.`)
		}
	}
	if len(dismissed) == 0 {
		return nil, nil
	}
	return described(dismissed), dir.SetParts(state.UnmanagedLog, kept)
}
