package files

import (
	"context"
	"fmt"
	"path"
	"slices"

	"simmer/internal/glob"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/access"
	"simmer/providers/host"
	"simmer/providers/packages"
)

// purge proposes to remove the entries of a folder that the plan does not manage.
func purge(ctx context.Context, t *providers.Turn, folder string) error {
	if err := checkPurge(t, folder); err != nil {
		return err
	}
	names, err := t.Host.List(folder)
	if err != nil {
		return err
	}
	match := t.Props.Get("match")
	var purged []string
	for _, name := range names {
		full := host.Join(folder, name)
		if (match.IsNull() || Matches(match, name)) && !Matches(t.Props.Get("keep"), name) && !Spared(ctx, t, full) {
			t.Propose(providers.Change{Summary: "purge " + full, Op: host.Remove{Path: full, Recursive: true, Backups: folderBackups(t)}})
			purged = append(purged, full)
		}
	}
	return access.CheckPurge(ctx, t, folder, purged)
}

// checkPurge refuses to empty a folder that the system keeps its own files in.
func checkPurge(t *providers.Turn, folder string) error {
	found, _, err := t.Host.Follow(folder)
	if err != nil {
		return err
	}
	if found == "/" {
		return fmt.Errorf("cannot purge %s: it is the root folder", folder)
	}
	system, err := t.Host.IsSystemFolder(found)
	if err == nil && system && t.Props.Get("match").IsNull() {
		return fmt.Errorf("cannot purge %s: it is a system folder; check its path, or name what may go with match", folder)
	}
	return err
}

// Spared reports whether a purge must leave path: a plan manages it, or it is a package's on its way in.
func Spared(ctx context.Context, t *providers.Turn, path string) bool {
	return t.Manages(ctx, path) || packages.InTransit(t.Host, path)
}

// Matches reports whether a relative path, or its last name, fits one of patterns.
func Matches(patterns value.Value, name string) bool {
	return slices.ContainsFunc(patterns.Strings(), func(pattern string) bool {
		whole, _ := glob.Match(pattern, name) // the compiler has checked the pattern
		last, _ := glob.Match(pattern, path.Base(name))
		return whole || last
	})
}
