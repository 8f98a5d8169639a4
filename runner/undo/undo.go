// Package undo takes back what runs have done to files. From a run's journal and
// backups it makes a plan, a step for each path, which converge carries out like any
// other: with dry runs, diffs, backups and notifications.
package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"simmer/providers/host"
	"simmer/runner/converge"
	"simmer/runner/state"
)

// A Result is the record of an undo or a restore.
type Result struct {
	*converge.Result
	Undoes int `json:"undoes,omitempty"` // the run that was taken back
	Paths  int `json:"paths"`            // how many were put back or deleted
	// Earlier is the last run before that one which changed files, if one is kept.
	Earlier  int            `json:"-"`
	Restored []state.Backup `json:"-"`
	Left     []Left         `json:"left,omitempty"`
}

// Left is something that was not taken back: a path, or what a command did.
type Left struct {
	Resource string `json:"resource"`
	Path     string `json:"path,omitempty"`
	Command  string `json:"command,omitempty"`
	Reason   string `json:"reason"`
}

// Run takes back the run with a number, or for zero the last that changed something.
// If that is an undo which did not get through, it goes on with it.
func Run(ctx context.Context, id int, o converge.Options, held ...Held) (*Result, error) {
	return takeBack(ctx, o, "undo", func(dir *state.Dir) (*task, error) { return planUndo(dir, id, held) })
}

// ChangesFiles reports whether the run that Run would take back changed any, or the firewall. It takes no lock.
func ChangesFiles(ctx context.Context, id int, stateDir string) (bool, error) {
	dir, err := state.Open(ctx, stateDir, state.Options{DryRun: true})
	if err != nil {
		return false, err
	}
	run, err := choose(dir, id)
	return err == nil && len(run.Paths)+len(run.Live) > 0, errors.Join(err, dir.Close())
}

func planUndo(dir *state.Dir, id int, held []Held) (*task, error) {
	run, err := choose(dir, id)
	if err != nil {
		return nil, err
	}
	t := newTask(dir, run)
	t.result.Undoes = run.ID
	t.addChanges(run, "/")
	t.commands, t.live, t.held = run.Commands, run.Live, held
	if err := t.resume(run.ID); err != nil {
		return nil, err
	}
	earlier, err := lastRun(dir, func(other *state.Run) bool {
		return other.ID < run.ID && len(other.Paths) > 0 && !other.TakesBack
	})
	if earlier != nil {
		t.result.Earlier = earlier.ID
	}
	return t, err
}

func choose(dir *state.Dir, id int) (*state.Run, error) {
	if id == 0 {
		last, err := lastRun(dir, func(run *state.Run) bool { return len(run.Paths)+len(run.Commands)+len(run.Live) > 0 })
		if err != nil {
			return nil, err
		}
		if last == nil {
			return nil, errors.New(`cannot undo: no run that changed something is on record; "simmer restore --list" shows older backups`)
		}
		ends, err := dir.RunEnds()
		if err != nil || last.Undoes == 0 || ends[last.ID].Finished {
			return last, err
		}
		id = last.Undoes
	}
	run, err := dir.Run(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(`cannot undo run %d: it changed nothing, or its journal is no longer kept; `+
			`see "simmer history" and "simmer restore --list"`, id)
	}
	return run, err
}

// lastRun returns the newest run that fits and did more than groundwork, or nil.
func lastRun(dir *state.Dir, fits func(*state.Run) bool) (*state.Run, error) {
	ids, err := dir.RunIDs()
	if err != nil {
		return nil, err
	}
	ends, err := dir.RunEnds()
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Backward(ids) {
		if end := ends[id]; end.Groundwork && end.Finished {
			continue
		}
		run, err := dir.Run(id)
		if err != nil {
			return nil, err
		}
		if fits(run) {
			return run, nil
		}
	}
	return nil, nil
}

// addChanges has the task take back what a run did at and below a path.
func (t *task) addChanges(run *state.Run, under string) {
	for _, change := range run.Paths {
		if !host.Within(change.Path, under) {
			continue
		}
		it := &item{path: change.Path, was: change.Was, change: *change}
		if change.Was != host.Absent {
			it.backup, it.missing = t.backupOf(run, change)
		}
		t.add(it)
	}
}

var errNotKept = errors.New("its resource keeps no backup")

func (t *task) backupOf(run *state.Run, change *state.PathChange) (state.Backup, error) {
	if change.Version == 0 {
		return state.Backup{}, errNotKept
	}
	b, err := t.dir.Backups.Get(change.Path, change.Version)
	switch {
	case err != nil:
		return b, err
	case b.Run != run.ID: // the number has been used again
		return b, state.ErrNoBackup
	case b.MetaOnly && !change.MetaOnly:
		return b, errNotKept
	}
	return b, nil
}

// resume accepts the states in which unfinished undos of a run have left its paths.
func (t *task) resume(id int) error {
	ids, err := t.dir.RunIDs()
	if err != nil {
		return err
	}
	ends, err := t.dir.RunEnds()
	if err != nil {
		return err
	}
	for _, later := range ids {
		if later <= id || ends[later].Finished {
			continue
		}
		attempt, err := t.dir.Run(later)
		if err != nil {
			return err
		}
		for _, change := range attempt.Paths {
			if it := t.byPath[change.Path]; it != nil && attempt.Undoes == id {
				it.change.States = append(it.change.States, change.States...)
			}
		}
	}
	return nil
}
