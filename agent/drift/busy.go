package drift

import (
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"simmer/providers/host"
	"simmer/providers/packages"
	"simmer/runner/converge"
)

// A postponed repair is tried again after as long as it has waited so far, within these bounds.
const (
	shortestDelay = 100 * time.Millisecond
	longestDelay  = 5 * time.Second
)

// mostProbed bounds the files of one folder that are checked for a writer.
const mostProbed = 1000

// A postponement is a repair that waits for another program to finish its work.
type postponement struct {
	reason string
	since  time.Time
	until  time.Time
}

// postpone puts off t's repair if that could spoil another program's work, and reports whether it has.
// s is the dry run of t.
func (k *Tracker) postpone(t *target, s *converge.Step, installing func() string, now time.Time) bool {
	reason := installing()
	if reason == "" {
		reason = writerOf(t, s)
	}
	if reason == "" {
		delete(k.postponed, t)
		return false
	}
	p, known := k.postponed[t]
	if !known {
		p.since = now
		k.log.Debug("a repair waits", "resource", s.Resource, "reason", reason)
	}
	p.reason, p.until = reason, now.Add(min(max(now.Sub(p.since), shortestDelay), longestDelay))
	k.postponed[t] = p
	return true
}

func packageActivity(now time.Time) string { return packages.Activity(host.NewView(host.OS()), now) }

// writerOf names a file that is open for writing and that the repair would replace or remove, or returns "".
func writerOf(t *target, s *converge.Step) string {
	paths := replacedPaths(s)
	if s.Status == converge.Failed { // it may have met half a file
		paths = slices.Concat(paths, t.paths)
	}
	for _, path := range paths {
		if open := firstOpen(path); open != "" {
			return "another program is still writing " + open
		}
	}
	return ""
}

func replacedPaths(s *converge.Step) (paths []string) {
	for _, c := range s.Changes {
		if c.Op != "metadata" {
			paths = append(paths, c.Paths...)
		}
	}
	for _, part := range s.Parts {
		paths = append(paths, replacedPaths(part)...)
	}
	return paths
}

// firstOpen returns the first file at or below path that is open for writing, or "".
func firstOpen(path string) (open string) {
	probed := 0
	_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error { // what cannot be read is passed over
		probed++
		if openForWriting(path) {
			open = path
		}
		if open != "" || probed == mostProbed {
			return fs.SkipAll
		}
		return nil
	})
	return open
}
