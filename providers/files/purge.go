package files

import (
	"context"
	"errors"
	"path"
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/providers/packages"
)

// purge proposes to remove the entries of a folder that the plan does not manage.
func purge(ctx context.Context, t *providers.Turn, folder string) error {
	found, _, err := t.Host.Follow(folder)
	if err != nil {
		return err
	}
	if found == "/" {
		return errors.New("cannot purge " + folder + ": it is the root folder")
	}
	names, err := t.Host.List(folder)
	if err != nil {
		return err
	}
	match := t.Props.Get("match")
	for _, name := range names {
		full := host.Join(folder, name)
		if (match.IsNull() || Matches(match, name)) && !Matches(t.Props.Get("keep"), name) && !spared(ctx, t, full) {
			t.Propose(providers.Change{Summary: "purge " + full, Op: host.Remove{Path: full, Recursive: true, Backups: host.DefaultBackups}})
		}
	}
	return nil
}

// spared reports whether a purge must leave path: a plan manages it, or it is a package's on its way in.
func spared(ctx context.Context, t *providers.Turn, path string) bool {
	return t.Manages(ctx, path) || packages.InTransit(t.Host, path)
}

// Matches reports whether a relative path, or its last name, fits one of patterns.
func Matches(patterns value.Value, name string) bool {
	return slices.ContainsFunc(patterns.Strings(), func(pattern string) bool {
		whole, _ := path.Match(pattern, name) // the compiler has checked the pattern
		last, _ := path.Match(pattern, path.Base(name))
		return whole || last
	})
}
