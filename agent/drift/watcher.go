package drift

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"simmer/agent/fswatch"
)

// A watcher turns what the kernel says of folders into the targets that may have drifted.
type watcher struct {
	folders *fswatch.Watcher
	wake    chan struct{}
	lost    atomic.Pointer[error]

	mu    sync.Mutex
	index pathIndex
	seen  batch
}

// A pathIndex says whom a change concerns. Its keys are paths with no link among their folders.
type pathIndex struct {
	entries map[string][]*target // the paths that they manage
	ways    map[string][]*target // the folders and links on the way there
	insides map[string][]*target // the folders whose every entry matters
}

// A batch is the events since the last one was taken.
type batch struct {
	// suspects has true for those whose paths may look the same, though they are not.
	suspects map[*target]bool
	moved    map[string]bool // among the ways
	lost     error
}

func newWatcher(limit int) *watcher {
	w := &watcher{wake: make(chan struct{}, 1)}
	w.take()
	w.folders = fswatch.New(fswatch.Options{Changed: w.changed, Lost: w.lose, Limit: limit})
	return w
}

func (w *watcher) changed(path string, moved bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	suspect := func(targets []*target, inside bool) {
		for _, t := range targets {
			w.seen.suspects[t] = w.seen.suspects[t] || inside
		}
		if len(targets) > 0 {
			w.notify()
		}
	}
	suspect(w.index.entries[path], false)
	if !moved {
		return
	}
	suspect(w.index.insides[filepath.Dir(path)], true)
	if beyond := w.index.ways[path]; beyond != nil {
		w.seen.moved[path] = true
		suspect(beyond, false)
	}
}

func (w *watcher) lose(err error) {
	w.lost.Store(&err)
	w.notify()
}

func (w *watcher) notify() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *watcher) take() batch {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.seen
	if lost := w.lost.Swap(nil); lost != nil {
		seen.lost = *lost
	}
	w.seen = batch{suspects: map[*target]bool{}, moved: map[string]bool{}}
	return seen
}

// A route is the way to a folder, as far as it exists.
type route struct {
	real  string // "" if it is not there
	steps []string
}

// watchTargets watches every folder on the way to the targets' paths, so that one that is deleted
// and made again is noticed. It returns the first reason that some are not watched.
func (w *watcher) watchTargets(targets []*target) (err error) {
	// Events wait meanwhile, and so are judged by the new index.
	w.mu.Lock()
	defer w.mu.Unlock()
	s := pathIndex{map[string][]*target{}, map[string][]*target{}, map[string][]*target{}}
	routes, wanted := map[string]route{}, map[string]bool{}
	var find func(folder string) route
	find = func(folder string) route {
		r, known := routes[folder]
		if known {
			return r
		}
		r.real = folder
		if folder != "/" {
			if r = find(filepath.Dir(folder)); r.real != "" {
				entry := filepath.Join(r.real, filepath.Base(folder))
				r = route{steps: append(r.steps[:len(r.steps):len(r.steps)], entry)}
				routes[folder] = r // for links that lead in a circle
				if to, err := os.Readlink(entry); err == nil {
					if !filepath.IsAbs(to) {
						to = filepath.Join(filepath.Dir(entry), to)
					}
					behind := find(filepath.Clean(to))
					r.real, r.steps = behind.real, append(r.steps, behind.steps...)
				} else if info, err := os.Stat(entry); err == nil && info.IsDir() {
					r.real = entry
				}
			}
		}
		routes[folder] = r
		if r.real != "" {
			wanted[r.real] = true
			err = cmp.Or(err, w.folders.Watch(r.real))
		}
		return r
	}
	add := func(index map[string][]*target, path string, t *target) {
		if known := index[path]; len(known) == 0 || known[len(known)-1] != t {
			index[path] = append(known, t)
		}
	}
	reach := func(folder string, t *target) string {
		r := find(folder)
		for _, step := range r.steps {
			add(s.ways, step, t)
		}
		return r.real
	}
	for _, t := range targets {
		for _, path := range t.paths {
			if folder := reach(filepath.Dir(path), t); folder != "" {
				add(s.entries, filepath.Join(folder, filepath.Base(path)), t)
			}
			if slices.Contains(t.purged, path) {
				add(s.insides, reach(path, t), t)
			}
			if t.follows {
				if behind, err := filepath.EvalSymlinks(path); err == nil {
					reach(filepath.Dir(behind), t)
					add(s.entries, behind, t)
				}
			}
		}
	}
	w.index = s
	w.folders.Drop(func(folder string) bool { return !wanted[folder] })
	return err
}
