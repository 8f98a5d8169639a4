package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"simmer/internal/atomicfile"
	"simmer/runner/history"
	"simmer/runner/state"
)

// Files is a state directory, for what an agent keeps there across restarts.
type Files string

func (f Files) path(name string) string { return filepath.Join(string(f), "agent", name) }

// Used reports whether a run or an agent has kept state in f.
func (f Files) Used() bool {
	_, runs := os.Stat(filepath.Join(string(f), "lock"))
	_, agents := os.Stat(f.path(""))
	return runs == nil || agents == nil
}

// prepare makes the agent's folder. That only its owner may enter is what guards the socket.
func (f Files) prepare() error {
	err := state.MakeFolder(string(f), "agent")
	if err == nil {
		err = os.Chmod(f.path(""), 0o700)
	}
	return f.explain(err)
}

func (f Files) explain(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; run as its owner, or name another with --state-dir", err)
	}
	if err != nil {
		return fmt.Errorf("cannot use the state directory %s: %w", f, err)
	}
	return nil
}

type stored[T any] struct {
	Format int `json:"format"`
	Value  *T  `json:"value"`
}

// save stores v, or for nil removes the file.
func save[T any](f Files, name string, v *T) error {
	if v == nil {
		if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
			return f.explain(err)
		}
		return nil
	}
	data, err := json.Marshal(stored[T]{Format, v})
	if err == nil {
		err = f.prepare()
	}
	if err != nil {
		return err
	}
	return atomicfile.WriteText(f.path(name), 0o600, string(data)+"\n")
}

var errDamaged = errors.New("it is damaged, or from a later simmer")

func load[T any](f Files, name string) (*T, error) {
	data, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, f.explain(err)
	}
	var s stored[T]
	if json.Unmarshal(data, &s) != nil || s.Format != Format || s.Value == nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.path(name), errDamaged)
	}
	return s.Value, nil
}

// SetPin stores a pinned revision, or for "" removes it.
func (f Files) SetPin(revision string) error {
	if revision == "" {
		return save[string](f, "pin", nil)
	}
	return save(f, "pin", &revision)
}

// Pin returns the pinned revision, or "".
func (f Files) Pin() (string, error) {
	pin, err := load[string](f, "pin")
	if errors.Is(err, errDamaged) {
		err = fmt.Errorf("%w; delete it to follow the newest revision", err)
	}
	if pin == nil {
		return "", err
	}
	return *pin, nil
}

// SetStatus stores a status, for when the agent has gone.
func (f Files) SetStatus(s Status) error { return save(f, "status", &s) }

// Status returns how things stand with no agent: its last word, and any later run.
func (f Files) Status() (Status, error) {
	s := Status{Format: Format, State: Stopped}
	last, err := load[Status](f, "status")
	if last != nil {
		s.Node, s.Source, s.Revision, s.Caption = last.Node, last.Source, last.Revision, last.Caption
		s.Stale, s.StaleSince, s.SourceDown = last.Stale, last.StaleSince, last.SourceDown
		s.LastRun, s.LastSuccess, s.Failures = last.LastRun, last.LastSuccess, last.Failures
	} else if err != nil && !errors.Is(err, errDamaged) {
		return s, err
	}
	s.Pin, err = f.Pin()
	if err != nil {
		return s, err
	}
	pauses, err := f.Pauses()
	if err != nil {
		return s, err
	}
	s.SetPauses(pauses)
	_, err = os.Lstat(f.path(socketName))
	s.Died = err == nil // an agent that stops removes its socket
	store := history.Store{StateDir: string(f)}
	records, _, _ := store.Find(history.Query{Limit: 1, OnlyPlans: true}) // the status stands without them
	if r := store.Unrecorded(); r != nil {
		records = append(records, r)
	}
	ranSinceDue := func(r *history.Record) bool { return !r.DryRun() && r.Began.After(last.NextRun) }
	if last != nil && !slices.ContainsFunc(records, ranSinceDue) {
		s.NextRun, s.Schedule = last.NextRun, last.Schedule
	}
	for _, r := range records {
		if r.Cause == "drift" || r.DryRun() || s.LastRun != nil && !r.Began.After(s.LastRun.Began) {
			continue
		}
		s.LastRun, s.Node, s.Revision, s.Stale, s.StaleSince, s.SourceDown = r.Brief(), r.Node, r.Revision, r.Stale, time.Time{}, false
		s.Caption = r.Caption
		s.Failures++
		if r.OK() {
			s.LastSuccess, s.Failures = r.Began, 0
		}
	}
	return s, nil
}
