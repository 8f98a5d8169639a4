package files

import (
	"context"
	"fmt"

	"simmer/internal/glob"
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
	match, keep := purgeable(t), Patterns(t, "keep")
	var purged []string
	for _, name := range names {
		full := host.Join(folder, name)
		if match.Matches(name) && !keep.Matches(name) && !Spared(ctx, t, full) {
			t.Propose(providers.Change{Summary: "purge " + full, Op: host.Remove{Path: full, Recursive: true, Backups: folderBackups(t)}})
			purged = append(purged, full)
		}
	}
	return access.CheckPurge(ctx, t, folder, purged)
}

// Patterns returns those of a property.
func Patterns(t *providers.Turn, prop string) glob.Set {
	return glob.NewSet(t.Props.Get(prop).Strings())
}

// purgeable returns the patterns of "match", which if it is unset fit every name.
func purgeable(t *providers.Turn) glob.Set {
	if t.Props.Get("match").IsNull() {
		return glob.NewSet([]string{"*"})
	}
	return Patterns(t, "match")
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
