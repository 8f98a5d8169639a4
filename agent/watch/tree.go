package watch

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"simmer/agent/fswatch"
	"simmer/providers/host"
	"simmer/runner/repo"
)

const (
	quietFor   = 15 * time.Millisecond // a save is several events
	mostSettle = 2 * time.Second
	mostGit    = 10 * time.Second // a git that was killed leaves its lock for good
	pollEvery  = time.Second
)

// A tree is a repo under watch. Its paths on disk have their links followed.
type tree struct {
	root, stateDir string
	log            *slog.Logger
	folders        *fswatch.Watcher
	names          map[string]string // the repo's name for each watched folder and linked file
	outside        map[string]bool
	reads          map[string]repo.ReadKind // nil while the repo does not compile
	polling        bool

	wake    chan struct{}
	lost    atomic.Bool
	mu      sync.Mutex
	touched map[string]bool // true for what came or went
}

// An edit is a burst of changes that may matter to the compile.
type edit struct {
	began time.Time
	paths []string
	saved bool // one is a file that the last compile read
}

func resolve(name string) string {
	name, _ = filepath.Abs(name) // it fails only with no working folder, and then so does the compile
	if behind, err := filepath.EvalSymlinks(name); err == nil {
		return behind
	}
	return name
}

func watchTree(o Options) (*tree, error) {
	if info, err := os.Stat(o.repo); err != nil || !info.IsDir() {
		return nil, fmt.Errorf(`cannot watch %s: there is no such folder; point --repo at one, or start one with "simmer init DIR"`, o.repo)
	}
	t := &tree{
		root: resolve(o.repo), stateDir: resolve(o.stateDir), log: o.Console.Log,
		outside: map[string]bool{}, touched: map[string]bool{}, wake: make(chan struct{}, 1),
	}
	for _, name := range o.outside {
		if name != "" {
			t.outside[resolve(name)] = true
		}
	}
	t.folders = fswatch.New(fswatch.Options{Limit: o.Limit, Changed: t.changed, Lost: func(error) {
		t.lost.Store(true)
		t.ring()
	}})
	t.survey()
	return t, nil
}

func (t *tree) changed(name string, moved bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.touched[name] = t.touched[name] || moved
	t.ring()
}

func (t *tree) ring() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

func (t *tree) watch(folder string) {
	if err := t.folders.Watch(folder); err != nil && !t.polling {
		t.log.Warn("looking for saves each second instead", "error", err)
		t.polling = true
	}
}

// survey watches every folder of the repo.
func (t *tree) survey() {
	t.names = map[string]string{}
	t.descend(t.root, ".")
	for name := range t.outside {
		t.watch(filepath.Dir(name))
	}
}

func (t *tree) descend(folder, name string) {
	if t.names[folder] != "" || folder == t.stateDir {
		return
	}
	// The watch comes first, so that nothing can appear unseen after the listing.
	t.names[folder] = name
	t.watch(folder)
	entries, _ := os.ReadDir(folder) // the compile complains, if it matters
	for _, entry := range entries {
		onDisk, inRepo := filepath.Join(folder, entry.Name()), path.Join(name, entry.Name())
		switch {
		case slices.Contains([]string{".git", ".hg", ".jj", ".svn"}, entry.Name()):
		case entry.IsDir():
			t.descend(onDisk, inRepo)
		case entry.Type()&fs.ModeSymlink != 0:
			behind := resolve(onDisk)
			if info, err := os.Stat(behind); err != nil || host.Within(behind, t.root) || host.Within(t.root, behind) {
				continue
			} else if info.IsDir() {
				t.descend(behind, inRepo)
				continue
			}
			t.names[behind] = inRepo
			t.watch(filepath.Dir(behind))
		}
	}
}

func (t *tree) note(reads []repo.Read) {
	t.reads = make(map[string]repo.ReadKind, len(reads))
	for _, r := range reads {
		t.reads[r.Path] = r.Kind
	}
}

// next waits for an edit, or for ctx to end.
func (t *tree) next(ctx context.Context) edit {
	for {
		var poll <-chan time.Time
		if t.polling || t.gone() {
			poll = time.After(pollEvery)
		}
		select {
		case <-ctx.Done():
			return edit{}
		case <-poll:
			t.survey()
			return edit{began: time.Now()}
		case <-t.wake:
		}
		began := time.Now()
		t.settle(ctx, began)
		if e, matters := t.gather(began); matters {
			return e
		}
	}
}

// gone reports whether the repo itself has been removed, so that no watch can tell of its return.
func (t *tree) gone() bool {
	_, err := os.Stat(t.root)
	return err != nil
}

// settle waits for the events to stop, and for git to finish, since half a checkout may well compile.
func (t *tree) settle(ctx context.Context, began time.Time) {
	for quiet := false; ctx.Err() == nil; {
		waited := time.Since(began)
		if (quiet || waited > mostSettle) && (waited > mostGit || !t.gitIsBusy()) {
			return
		}
		select {
		case <-t.wake:
			quiet = false
		case <-time.After(quietFor):
			quiet = true
		}
	}
}

func (t *tree) gitIsBusy() bool {
	for folder := t.root; ; folder = filepath.Dir(folder) {
		git := filepath.Join(folder, ".git")
		if _, err := os.Stat(git); err == nil {
			if text, err := os.ReadFile(git); err == nil { // a worktree's or a submodule's
				if git = strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:")); !filepath.IsAbs(git) {
					git = filepath.Join(folder, git)
				}
			}
			lock, err := os.Stat(filepath.Join(git, "index.lock"))
			return err == nil && time.Since(lock.ModTime()) < mostGit
		}
		if folder == "/" {
			return false
		}
	}
}

func (t *tree) gather(began time.Time) (e edit, matters bool) {
	t.mu.Lock()
	touched := t.touched
	t.touched = map[string]bool{}
	t.mu.Unlock()
	e.began, matters = began, t.lost.Swap(false)
	reshaped := matters
	if matters {
		t.log.Warn("some file events were lost, so the whole repo is read again")
		t.folders.Forget("/")
	}
	for _, onDisk := range slices.Sorted(maps.Keys(touched)) {
		name, moved := t.names[onDisk], touched[onDisk]
		if info, err := os.Lstat(onDisk); moved && (name != "" || err == nil && !info.Mode().IsRegular()) {
			t.folders.Forget(onDisk)
			reshaped = true
		}
		if folder := t.names[filepath.Dir(onDisk)]; folder != "" {
			name = path.Join(folder, filepath.Base(onDisk))
		}
		kind, read := t.reads[name]
		_, listed := t.reads[path.Dir(name)]
		switch {
		case t.outside[onDisk]:
			name, e.saved = onDisk, true
		case read && kind != repo.Listed || name == "simmer.yaml" || name == "simmer.lock":
			e.saved = true
		case name == "" || onDisk == t.stateDir || scratch(path.Base(name)):
			continue
		case t.reads != nil && (!moved || !listed && !read) && path.Base(path.Dir(name)) != "facts.d":
			continue
		}
		e.paths = append(e.paths, name)
	}
	if reshaped {
		t.survey()
	}
	return e, matters || e.paths != nil
}

// scratch reports whether a name is one that editors and tools use on the way to a save.
func scratch(name string) bool {
	for _, pattern := range []string{".*.sw?", "4913", "*.tmp", "*___jb_*___", ".goutputstream-*", ".simmer-*", ".DS_Store", ".git"} {
		if is, _ := path.Match(pattern, name); is {
			return true
		}
	}
	return repo.EditorsOwn(name)
}
