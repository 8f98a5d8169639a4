package files

import (
	"context"
	"fmt"
	"slices"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

func createDirectory(ctx context.Context, t *providers.Turn) error {
	path, existed, err := alignDirectory(ctx, t)
	if err != nil || !existed || !t.Props.Get("purge").Bool() {
		return err
	}
	return purge(ctx, t, path)
}

// alignDirectory returns the folder's path, past a link at its end, and whether
// it was there already.
func alignDirectory(ctx context.Context, t *providers.Turn) (path string, existed bool, err error) {
	path, have, err := inspect(t, "path")
	if err != nil {
		return "", false, err
	}
	meta, err := WantedMeta(ctx, t, "owner", "group", "mode")
	if err != nil {
		return "", false, err
	}
	owners := meta
	meta, _ = withSymbolicMode(t, owners, have, host.Folder)
	switch have.Kind {
	case host.Folder:
		alignMeta(t, path, have, meta)
		return path, true, nil
	case host.Absent:
		if t.Props.Get("recursive").Bool() {
			err = MakeParents(t, path)
		}
		makeFolder(t, path, meta)
		return path, false, err
	case host.Symlink:
		// A link to a folder, such as /var/run, will do while nothing must change through it.
		found, behind, err := t.Host.FollowSafely(path)
		if err != nil {
			return "", false, err
		}
		if behind.Kind == host.Folder {
			meta, _ = withSymbolicMode(t, owners, behind, host.Folder)
			if _, to := drift(t.Host, behind, meta); to != "" {
				return "", false, fmt.Errorf("cannot set %s on %s: it is a link; declare %s instead", to, path, found)
			}
			return path, true, nil
		}
	}
	return "", false, inTheWay(path, have, host.Folder, "remove it first")
}

func makeFolder(t *providers.Turn, path string, meta host.Meta) {
	_, to := drift(t.Host, host.Info{}, meta)
	t.Propose(providers.Change{Summary: "create folder " + path, To: to, Op: host.Mkdir{Path: path, Meta: meta}})
}

// MakeParents proposes to make the missing folders above path.
func MakeParents(t *providers.Turn, path string) error {
	var missing []string
	for {
		path, _ = host.Split(path)
		have, err := t.Host.Stat(path)
		if err != nil {
			return err
		}
		if have.Exists() {
			break
		}
		if _, name := host.Split(path); name != ".." {
			missing = append(missing, path)
		}
	}
	for _, path := range slices.Backward(missing) {
		makeFolder(t, path, host.Meta{})
	}
	return nil
}

func deleteDirectory(_ context.Context, t *providers.Turn) error {
	path, have, err := inspect(t, "path")
	if err != nil || !have.Exists() {
		return err
	}
	if have.Kind != host.Folder {
		return inTheWay(path, have, host.Folder, fmt.Sprintf(`use %s(..., action = "delete")`, remover(have.Kind)))
	}
	// The compiler has checked all but deferred text.
	if written := t.Props.Get("path").Str(); t.Props.Get("recursive").Bool() && resources.EndsInEmptyName(written) {
		return fmt.Errorf(`cannot delete all of %s: its path %q may have lost its last name; check what is joined to it, or leave out the "/" at its end`, path, written)
	}
	remove := host.Remove{Path: path, Recursive: t.Props.Get("recursive").Bool(), Backups: folderBackups(t)}
	names, err := t.Host.List(path)
	if err != nil {
		return err
	}
	summary := "delete folder " + path
	if len(names) > 0 {
		if !remove.Recursive {
			return fmt.Errorf("cannot remove %s: it is not empty; set recursive = True to remove all that it holds", path)
		}
		summary += " with all that it holds"
	}
	t.Propose(providers.Change{Summary: summary, Op: remove})
	return nil
}

func folderBackups(t *providers.Turn) int {
	if backups := t.Props.Get("files_backup"); !backups.IsNull() {
		return int(backups.Int())
	}
	return host.DefaultBackups
}

func remover(kind host.Kind) string {
	if kind == host.Symlink {
		return "link"
	}
	return "file"
}
