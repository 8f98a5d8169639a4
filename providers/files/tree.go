package files

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"simmer/internal/glob"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
)

// A tree is one turn of a remote_directory.
type tree struct {
	*providers.Turn
	root        string
	files       *value.Map
	executables []string // in byte order
	fileMeta    host.Meta
	folderMeta  host.Meta
	backups     int
	overwrite   bool
	purge       bool
	match, keep glob.Set
	folders     map[string]bool // those seen so far, and whether each was there already
}

func createTree(ctx context.Context, t *providers.Turn) error {
	root, existed, err := alignDirectory(ctx, t)
	if err != nil {
		return err
	}
	tr := &tree{
		match: purgeable(t), keep: Patterns(t, "keep"),
		Turn: t, root: root, files: t.Props.Get("files").Map(), executables: t.Props.Get("executables").Strings(),
		backups:   int(t.Props.Get("files_backup").Int()),
		overwrite: t.Action == "create" && t.Props.Get("overwrite").Bool(),
		purge:     t.Props.Get("purge").Bool(),
		folders:   map[string]bool{".": existed},
	}
	if tr.fileMeta, err = WantedMeta(ctx, t, "files_owner", "files_group", "files_mode"); err != nil {
		return err
	}
	if tr.folderMeta, err = WantedMeta(ctx, t, "owner", "group", "mode"); err != nil {
		return err
	}
	for name, content := range tr.files.All() {
		switch {
		case !fs.ValidPath(name):
			err = fmt.Errorf("cannot copy %q: it is not a path inside %s", name, root)
		case content.IsNull():
			_, err = tr.folder(name)
		default:
			err = tr.file(name, content)
		}
		if err != nil {
			return err
		}
	}
	if tr.purge && existed {
		if err := checkPurge(t, root); err != nil {
			return err
		}
		return tr.purgeFolder(ctx, ".")
	}
	return nil
}

// look makes sure of name's folder, and describes what will be at name by then.
func (tr *tree) look(name string) (string, host.Info, error) {
	full := host.Join(tr.root, name)
	existed, err := tr.folder(path.Dir(name))
	if err != nil || !existed {
		return full, host.Info{}, err
	}
	have, err := tr.Host.Stat(full)
	return full, have, err
}

// folder brings a folder into line, and reports whether it was there already.
func (tr *tree) folder(name string) (bool, error) {
	if existed, seen := tr.folders[name]; seen {
		return existed, nil
	}
	full, have, err := tr.look(name)
	if err != nil {
		return false, err
	}
	tr.folders[name] = have.Kind == host.Folder
	if have.Kind == host.Folder {
		if tr.overwrite {
			alignMeta(tr.Turn, full, have, tr.folderMeta)
		}
		return true, nil
	}
	if err := tr.clear(full, have, host.Folder); err != nil {
		return false, err
	}
	makeFolder(tr.Turn, full, tr.folderMeta)
	return false, nil
}

func (tr *tree) file(name string, content value.Value) error {
	full, have, err := tr.look(name)
	if err != nil || have.Exists() && !tr.overwrite {
		return err
	}
	if have.Kind == host.Folder {
		if err := tr.clear(full, have, host.Regular); err != nil {
			return err
		}
		have = host.Info{}
	}
	write := host.Write{Path: full, Content: tr.Content(content), Meta: tr.fileMeta, Backups: tr.backups}
	if write.Meta.Mode != nil || have.Kind == host.Regular {
		_, err = alignFile(tr.Turn, have, write)
		return err
	}
	change := writeChange(tr.Turn, have, write)
	write.Meta.Mode = new(tr.usualMode(name))
	change.Op, change.UsualMode = write, true
	tr.Propose(change)
	return nil
}

// usualMode is that of a new file where the recipe gives none.
func (tr *tree) usualMode(name string) uint32 {
	if _, executable := slices.BinarySearch(tr.executables, name); executable {
		return 0o755
	}
	return 0o644
}

// clear takes away something of the wrong kind, which only purge allows.
func (tr *tree) clear(full string, have host.Info, want host.Kind) error {
	if have.Exists() && !tr.purge {
		return inTheWay(full, have, want, "remove it, or set purge = True")
	}
	if have.Exists() {
		tr.remove(full)
	}
	return nil
}

func (tr *tree) remove(full string) {
	tr.Propose(providers.Change{Summary: "purge " + full, Op: host.Remove{Path: full, Recursive: true, Backups: tr.backups}})
}

func (tr *tree) purgeFolder(ctx context.Context, folder string) error {
	names, err := tr.Host.List(host.Join(tr.root, folder))
	if err != nil {
		return err
	}
	for _, name := range names {
		name = path.Join(folder, name)
		full := host.Join(tr.root, name)
		descend, ours := tr.folders[name]
		if _, copied := tr.files.Lookup(name); copied && !ours {
			continue
		}
		if !ours {
			if tr.keep.Matches(name) {
				continue
			}
			if !tr.holdsKept(name) && !Spared(ctx, tr.Turn, full) {
				if tr.match.Matches(name) {
					tr.remove(full)
				}
				continue
			}
			have, err := tr.Host.Stat(full)
			if err != nil {
				return err
			}
			descend = have.Kind == host.Folder
		}
		if descend {
			if err := tr.purgeFolder(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdsKept reports whether name is a folder with something inside that a remote_directory keeps.
func (tr *tree) holdsKept(name string) bool {
	full := host.Join(tr.root, name)
	if tr.Props.Get("keep").IsNull() || tr.Type != "remote_directory" && tr.Type != "template_directory" {
		return false
	}
	if have, err := tr.Host.Stat(full); err != nil || have.Kind != host.Folder {
		return err != nil // the caller meets the error too
	}
	names, err := tr.Host.List(full)
	return err != nil || slices.ContainsFunc(names, func(inner string) bool {
		return tr.keep.Matches(path.Join(name, inner)) || tr.holdsKept(path.Join(name, inner))
	})
}
