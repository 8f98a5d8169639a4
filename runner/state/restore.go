package state

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/providers/host"
)

// keepAll has a restore back up what it replaces without pushing out the older
// versions, one of which may turn out to be the right one.
const keepAll = math.MaxInt32

// Restore puts back a version of path, or the newest if version is zero, with its
// owner, mode and extended attributes. What it replaces is backed up in turn. A
// folder comes back with all that was removed along with it, and a file with the
// folders that it needs. It returns what it restored, even after an error.
func (d *Dir) Restore(ctx context.Context, path string, version int) (restored []Backup, err error) {
	chosen, err := d.choose(path, version)
	if err != nil {
		return nil, err
	}
	wanted, err := d.missingParents(path)
	if err != nil {
		return nil, err
	}
	if wanted = append(wanted, chosen); chosen.Kind == host.Folder {
		all, err := d.AllBackups()
		if err != nil {
			return nil, err
		}
		for i, b := range all {
			// Of several versions from one run, the last is the one that was removed.
			superseded := i+1 < len(all) && all[i+1].Path == b.Path && all[i+1].Time.Equal(b.Time)
			if b.Path != chosen.Path && host.Within(string(b.Path), path) && b.Time.Equal(chosen.Time) && !superseded {
				wanted = append(wanted, b)
			}
		}
	}
	for _, b := range wanted {
		if err := d.putBack(ctx, b); err != nil {
			return restored, err
		}
		restored = append(restored, b)
	}
	return restored, nil
}

func (d *Dir) choose(path string, version int) (Backup, error) {
	backups, err := d.Backups(path)
	if err != nil {
		return Backup{}, err
	}
	if len(backups) == 0 {
		all, _ := d.AllBackups() // only for the suggestion
		var paths []string
		for _, b := range all {
			paths = append(paths, string(b.Path))
		}
		remedy := `"simmer restore --list" shows what there is`
		if near := diag.Nearest(path, paths); near != "" {
			remedy = "did you mean " + near + "?"
		}
		return Backup{}, fmt.Errorf("cannot restore %s: %s holds no backup of it; %s", path, d.path, remedy)
	}
	if version == 0 {
		return backups[len(backups)-1], nil
	}
	var kept []string
	for _, b := range backups {
		if kept = append(kept, fmt.Sprint(b.Version)); b.Version == version {
			return b, nil
		}
	}
	return Backup{}, fmt.Errorf("cannot restore version %d of %s: the versions kept are %s", version, path, strings.Join(kept, ", "))
}

// missingParents returns the backups of the absent folders above path, outermost first.
func (d *Dir) missingParents(path string) (parents []Backup, err error) {
	for folder, _ := host.Split(path); ; folder, _ = host.Split(folder) {
		if there, err := d.Machine.Exists(folder); there || err != nil {
			slices.Reverse(parents)
			return parents, err
		}
		backups, err := d.Backups(folder)
		if err != nil {
			return nil, err
		}
		if len(backups) == 0 || backups[len(backups)-1].Kind != host.Folder {
			return nil, fmt.Errorf("cannot restore %s: the folder %s is gone; make it first", path, folder)
		}
		parents = append(parents, backups[len(backups)-1])
	}
}

func (d *Dir) putBack(ctx context.Context, b Backup) error {
	path, meta := string(b.Path), host.Meta{Mode: &b.Mode}
	if os.Geteuid() == 0 { // nobody else may give a file away
		meta.UID, meta.GID = &b.UID, &b.GID
	}
	var op host.Op
	switch b.Kind {
	case host.Folder:
		op = host.Mkdir{Path: path, Meta: meta}
		if have, err := d.Machine.Stat(path); err != nil {
			return err
		} else if have.Exists() {
			op = host.SetMeta{Path: path, Kind: host.Folder, Meta: meta}
		}
	case host.Symlink:
		meta.Mode = nil
		op = host.Link{Path: path, Target: string(b.Target), Meta: meta, Backups: keepAll}
	default:
		op = host.Write{Path: path, Content: d.content(b), Meta: meta, Xattrs: append([]host.Xattr{}, b.Xattrs...), Backups: keepAll}
	}
	_, err := d.Machine.Apply(ctx, op, restoring{d}, nil)
	return err
}

// restoring is the journal of a restore. What comes back is not simmer's own work,
// so it is struck from the record of what simmer created, and is never pruned.
type restoring struct{ *Dir }

func (r restoring) Creating(path string, _ host.Kind, _ string) error { return r.Gone(path) }
func (r restoring) Replaced(path string, _ host.Kind, _ string) error { return r.Gone(path) }
