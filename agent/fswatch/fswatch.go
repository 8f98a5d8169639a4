// Package fswatch watches a changing set of folders. It watches no file by itself, since
// a file that is replaced by a rename would take its watch with it.
package fswatch

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"simmer/providers/host"
)

// Options say what a Watcher does. Each function is called from a goroutine of its
// own, and must not call the Watcher.
type Options struct {
	// Changed is told of an entry of a watched folder. moved says that it came or went.
	Changed func(path string, moved bool)
	// Lost is told that changes have been missed. It must not block.
	Lost  func(error)
	Limit int // the most folders to watch; zero leaves that to the system
}

// A Watcher is for one goroutine to use.
type Watcher struct {
	Options
	kernel    *fsnotify.Watcher
	watched   map[string]bool
	listeners sync.WaitGroup
}

// New returns a Watcher that watches nothing yet.
func New(o Options) *Watcher { return &Watcher{Options: o, watched: map[string]bool{}} }

// Watch adds a folder, whose path must be absolute and hold no link. One that is not
// there is no error: its parent tells when it comes.
func (w *Watcher) Watch(folder string) (err error) {
	if w.watched[folder] {
		return nil
	}
	if w.Limit > 0 && len(w.watched) >= w.Limit {
		return fmt.Errorf("cannot watch more than %d folders; raise --watch-limit", w.Limit)
	}
	if w.kernel == nil {
		if w.kernel, err = fsnotify.NewWatcher(); err != nil {
			return fmt.Errorf("cannot watch files: %w; raise the sysctl fs.inotify.max_user_instances", err)
		}
		w.listen(w.kernel)
	}
	switch err := w.kernel.Add(folder); {
	case err == nil:
		w.watched[folder] = true
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("cannot watch %s: the system's watches have run out; raise the sysctl fs.inotify.max_user_watches", folder)
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("cannot watch %s: %w", folder, err)
	}
	return nil
}

// Drop stops watching the folders for which gone is true.
func (w *Watcher) Drop(gone func(folder string) bool) {
	for folder := range w.watched {
		if gone(folder) {
			delete(w.watched, folder)
			_ = w.kernel.Remove(folder) // the kernel drops a deleted folder by itself
		}
	}
}

// Forget stops watching a path that came or went, and all under it: those watches are
// of folders that are now elsewhere, or nowhere.
func (w *Watcher) Forget(path string) {
	w.Drop(func(folder string) bool { return host.Within(folder, path) })
}

// listen reads errors apart from events, since fsnotify sends some while it holds the
// lock that Watch needs.
func (w *Watcher) listen(kernel *fsnotify.Watcher) {
	w.listeners.Go(func() {
		for e := range kernel.Events {
			w.Changed(filepath.Clean(e.Name), e.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename))
		}
	})
	w.listeners.Go(func() {
		for err := range kernel.Errors {
			if !errors.Is(err, syscall.EINVAL) { // a folder was moved and then deleted
				w.Lost(err)
			}
		}
	})
}

// Close ends the watching, and returns once no function of the Options is running.
func (w *Watcher) Close() {
	if w.kernel != nil {
		_ = w.kernel.Close() // nothing was written
		w.listeners.Wait()
	}
	w.kernel, w.watched = nil, map[string]bool{}
}
