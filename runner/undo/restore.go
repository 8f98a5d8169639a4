package undo

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/converge"
	"simmer/runner/state"
)

// Restore puts back a version of an absolute path, or for zero the newest, whatever has
// happened to the path since. A folder comes back with what the same run took from it or
// replaced in it, and a file with the folders that it needs. A path that a run created,
// and that has no backup, is taken away again.
func Restore(ctx context.Context, path string, version int, o converge.Options) (*Result, error) {
	return takeBack(ctx, o, "restore", func(dir *state.Dir) (*task, error) { return planRestore(dir, path, version) })
}

// Backups returns those of a path and of all below it. A version other than zero
// selects that one of the path itself. A link at the end of the path is not followed.
func Backups(dir *state.Dir, path string, version int) ([]state.Backup, error) {
	all, err := dir.Backups.Under("/")
	real := dir.Machine.Names(path)[0]
	return slices.DeleteFunc(all, func(b state.Backup) bool {
		of := string(b.Path)
		if version != 0 {
			return b.Version != version || of != path && of != real
		}
		return !host.Within(of, path) && !host.Within(of, real)
	}), err
}

func planRestore(dir *state.Dir, path string, version int) (*task, error) {
	for _, name := range dir.Machine.Names(path) {
		wanted, err := selectBackups(dir, name, version)
		if err != nil {
			return nil, fmt.Errorf("cannot restore %s: %w", path, err)
		}
		if len(wanted) > 0 {
			return restoring(dir, wanted)
		}
	}
	real := dir.Machine.Names(path)[0]
	creator, err := lastRun(dir, func(run *state.Run) bool { return changeOf(run, real) != nil })
	switch {
	case err != nil:
		return nil, err
	case creator == nil || version != 0:
		return nil, noBackup(dir, path)
	case changeOf(creator, real).Was != host.Absent:
		_, why := (&task{dir: dir}).backupOf(creator, changeOf(creator, real))
		return nil, fmt.Errorf("cannot restore %s: run %d changed it, and %w", path, creator.ID, why)
	}
	t := newTask(dir, creator)
	t.addChanges(creator, real)
	return t, nil
}

func changeOf(run *state.Run, path string) *state.PathChange {
	for _, change := range run.Paths {
		if change.Path == path {
			return change
		}
	}
	return nil
}

func noBackup(dir *state.Dir, path string) error {
	all, _ := dir.Backups.Under("/") // only for the suggestion
	var paths []string
	for _, b := range all {
		paths = append(paths, string(b.Path))
	}
	remedy := `"simmer restore --list" shows what there is`
	if near := diag.Nearest(path, paths); near != "" {
		remedy = "did you mean " + near + "?"
	}
	return fmt.Errorf("cannot restore %s: there is no backup of it; %s", path, remedy)
}

// selectBackups returns what a restore of path puts back, all from one run, the topmost first.
func selectBackups(dir *state.Dir, path string, version int) ([]state.Backup, error) {
	own, found, err := ownBackup(dir, path, version)
	if err != nil {
		return nil, err
	}
	if found && own.Kind != host.Folder {
		return []state.Backup{own}, nil
	}
	all, err := dir.Backups.Under(path)
	if err != nil {
		return nil, err
	}
	below := slices.DeleteFunc(all, func(b state.Backup) bool { return string(b.Path) == path })
	if !found && (version != 0 || len(below) == 0) {
		return nil, nil
	}

	// The run is the last that changed the folder or took something from it that is
	// still missing, or else the last that changed anything in it.
	when := own.Time
	for _, b := range below {
		if version != 0 || !b.Time.After(when) {
			continue
		}
		have, err := dir.Machine.Stat(string(b.Path))
		if err != nil {
			return nil, err
		}
		if !have.Exists() {
			when = b.Time
		}
	}
	if when.IsZero() {
		when = slices.MaxFunc(below, func(a, b state.Backup) int { return a.Time.Compare(b.Time) }).Time
	}
	var wanted []state.Backup
	if found && own.Time.Equal(when) {
		wanted = append(wanted, own)
	}
	for _, b := range below {
		// The first release kept several versions from one run. The first is from before it.
		if b.Time.Equal(when) && (len(wanted) == 0 || wanted[len(wanted)-1].Path != b.Path) {
			wanted = append(wanted, b)
		}
	}
	return wanted, nil
}

func ownBackup(dir *state.Dir, path string, version int) (b state.Backup, found bool, err error) {
	versions, err := dir.Backups.Versions(path)
	if err != nil || len(versions) == 0 {
		return b, false, err
	}
	if version == 0 {
		version = versions[len(versions)-1]
	}
	if !slices.Contains(versions, version) {
		kept := strings.ReplaceAll(strings.Trim(fmt.Sprint(versions), "[]"), " ", ", ")
		return b, false, fmt.Errorf("it has no version %d; the versions kept are %s", version, kept)
	}
	b, err = dir.Backups.Get(path, version)
	return b, err == nil, err
}

// restoring returns the task that puts backups in place.
func restoring(dir *state.Dir, wanted []state.Backup) (*task, error) {
	run, err := notifyingRun(dir, wanted)
	if err != nil {
		return nil, err
	}
	changes := map[string]*state.PathChange{}
	for _, change := range run.Paths {
		changes[change.Path] = change
	}
	t := newTask(dir, run)
	add := func(b state.Backup) {
		it := &item{path: string(b.Path), was: b.Kind, backup: b, forced: true}
		if change := changes[it.path]; change != nil {
			it.change.Causes, it.change.InPlace = change.Causes, change.InPlace
		}
		it.change.MetaOnly = b.MetaOnly && b.Kind != host.Folder
		t.add(it)
	}
	for _, b := range wanted {
		add(b)
	}
	for i := 0; i < len(t.items); i++ { // it grows by the folders that are missing
		folder, _ := host.Split(t.items[i].path)
		there, err := dir.Machine.Exists(folder)
		if err != nil {
			return nil, err
		}
		if there || t.byPath[folder] != nil {
			continue
		}
		b, found, err := ownBackup(dir, folder, 0)
		if err != nil {
			return nil, err
		}
		if !found || b.Kind != host.Folder {
			return nil, fmt.Errorf("cannot restore %s: the folder %s is gone; make it first", t.items[i].path, folder)
		}
		add(b)
	}
	for _, m := range run.Managers {
		covers := m.Covers(dir.Machine.View)
		for _, it := range t.items {
			if covers(it.path) {
				it.change.Causes = append(slices.Clip(it.change.Causes), m.Cause)
			}
		}
	}
	return t, nil
}

// notifyingRun returns the run that says whom to notify of a restore: the last converge that
// changed or managed one of the paths. It is empty if no journal of one is kept.
func notifyingRun(dir *state.Dir, wanted []state.Backup) (*state.Run, error) {
	paths := map[string]bool{}
	for _, b := range wanted {
		paths[string(b.Path)] = true
	}
	changes := func(change *state.PathChange) bool { return paths[change.Path] }
	covered := map[state.Manager]bool{} // most runs have the same ones
	manages := func(m state.Manager) bool {
		m.Cause = nil
		if _, known := covered[m]; !known {
			covers := m.Covers(dir.Machine.View)
			covered[m] = slices.ContainsFunc(wanted, func(b state.Backup) bool { return covers(string(b.Path)) })
		}
		return covered[m]
	}
	run, err := lastRun(dir, func(run *state.Run) bool {
		return !run.TakesBack && (slices.ContainsFunc(run.Paths, changes) || slices.ContainsFunc(run.Managers, manages))
	})
	if run == nil {
		run = &state.Run{}
	}
	return run, err
}

// deferNotifications leaves a restore's notifications to the next converge, if no journal names them.
func (t *task) deferNotifications(turn *providers.Turn) error {
	if t.run.ID != 0 || t.deferred || !turn.Proposed() {
		return nil
	}
	var paths []state.Name
	for _, it := range t.items {
		paths = append(paths, state.Name(it.path))
	}
	if err := t.dir.NoteRestored(paths); err != nil {
		return err
	}
	t.deferred = true
	turn.Log(slog.LevelWarn, "no run that managed this path is on record, so its notifications wait for the next converge")
	return nil
}
