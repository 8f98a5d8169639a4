package packages

import (
	"context"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// A marker is a manager that knows which packages came only as dependencies, and may clear
// those away once nothing needs them.
type marker interface {
	// automatic reports whether e, which meets w, is such a package.
	automatic(ctx context.Context, w want, e entry) (bool, error)
	// markCommand returns the command that records packages as wanted for themselves.
	markCommand(names []string) []string
}

// markInstalled proposes to mark those of the resource's packages that are there already,
// if m is a marker.
func markInstalled(ctx context.Context, m manager, r request) error {
	marks, ok := m.(marker)
	if !ok {
		return nil
	}
	changes, err := r.marks(ctx, marks, m.installed)
	for _, change := range changes {
		r.Propose(change)
		if d, ok := m.(dnf); ok {
			r.Next(d.noteReasons)
		}
	}
	return err
}

// marks returns the change, if one is needed, that marks the resource's installed packages
// as wanted. It changes none of their files, so it notifies nobody.
func (r request) marks(ctx context.Context, m marker, find finder) ([]providers.Change, error) {
	if r.hasOption("--mark-auto", "--asdeps", "--oneshot", "-1", "--virtual") { // they ask for the opposite
		return nil, nil
	}
	var unmarked []entry
	for _, w := range r.wants {
		have, err := find(ctx, w.name)
		if err != nil {
			return nil, err
		}
		automatic, err := allAutomatic(ctx, m, w, have)
		if err != nil {
			return nil, err
		}
		if !automatic {
			continue
		}
		for _, e := range have {
			if p, ok := m.(portage); ok {
				e.name = p.markName(w, e)
			}
			unmarked = append(unmarked, e)
		}
	}
	if len(unmarked) == 0 {
		return nil, nil
	}
	return []providers.Change{{
		Summary: "mark " + strings.Join(names(unmarked), ", ") + " as wanted", Incidental: true,
		Op: host.Run{Command: r.command(m.markCommand(names(unmarked))), Quiet: true},
	}}, nil
}

// allAutomatic is false if any of have is marked, since one provider of a virtual package is enough.
func allAutomatic(ctx context.Context, m marker, w want, have []entry) (bool, error) {
	for _, e := range have {
		if automatic, err := m.automatic(ctx, w, e); err != nil || !automatic {
			return false, err
		}
	}
	return true, nil
}

func (r request) hasOption(flags ...string) bool {
	return slices.ContainsFunc(r.options, func(word string) bool { return slices.Contains(flags, word) })
}
