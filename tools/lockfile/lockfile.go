// Package lockfile brings a repo's simmer.lock up to date.
package lockfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"simmer/internal/atomicfile"
	"simmer/runner"
	"simmer/runner/fetch"
)

// Options say what may change.
type Options struct {
	Update bool `flag:"update" is:"flag-only" help:"take the newest versions that fit, of the named cookbooks or else of all"`
	Check  bool `flag:"check" is:"flag-only" help:"write nothing, and fail if simmer.lock would change"`
}

// Write pins the cookbooks of r's repo, with the named ones chosen anew, and says what has changed.
func Write(ctx context.Context, r runner.Runner, names []string, o Options) (*fetch.Lock, []string, error) {
	dir := r.Settings().Job.Repo
	if _, err := os.Stat(filepath.Join(dir, "simmer.yaml")); err != nil {
		return nil, nil, fmt.Errorf("there is nothing to lock: %w", err)
	}
	old, keep, err := read(dir, names, o.Update)
	if err != nil {
		return nil, nil, err
	}
	src, err := r.OpenSource()
	if err != nil {
		return nil, nil, err
	}
	lock, err := src.Resolve(ctx, dir, keep)
	if err != nil {
		return nil, nil, err
	}
	changes := lock.Changes(old)
	switch {
	case len(changes) == 0:
		return lock, []string{fetch.LockFile + " is up to date."}, nil
	case o.Check:
		const outdated = fetch.LockFile + ` is out of date; "simmer lock" would change:`
		return nil, nil, errors.New(outdated + "\n" + strings.Join(changes, "\n"))
	}
	return lock, changes, atomicfile.WriteText(filepath.Join(dir, fetch.LockFile), 0o644, lock.Encode())
}

// read returns the lock that is there, and the part of it that is to stay.
func read(dir string, names []string, update bool) (old, keep *fetch.Lock, err error) {
	old, err = fetch.ReadLock(dir)
	switch all := update && len(names) == 0; {
	case all && err != nil: // to update all is how a damaged file is replaced
		return &fetch.Lock{}, &fetch.Lock{}, nil
	case all:
		return old, &fetch.Lock{}, nil
	case err != nil:
		return nil, nil, err
	}
	keep, err = old.Without(names...)
	return old, keep, err
}
