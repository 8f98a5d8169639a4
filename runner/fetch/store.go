package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"simmer/internal/atomicfile"
	"simmer/runner/fetch/tree"
	"simmer/runner/state"
)

// format is the version of the store's layout and records, of simmer.lock and of releases.
const format = 1

const (
	spareRevisions = 3
	unusedFor      = 90 * 24 * time.Hour
	lockPolling    = 20 * time.Millisecond
)

// A store is the folder "sources" of the state directory. docs/operating/sources.md gives its layout.
type store string

func (s store) path(names ...string) string {
	return filepath.Join(string(s), filepath.Join(names...))
}

func (s store) create() error { return state.MakeFolder(filepath.Split(string(s))) }

// locked runs work while no other simmer changes the store. The folder "tmp" is work's own.
func (s store) locked(ctx context.Context, work func() error) error {
	lock := flock.New(s.path("lock"), flock.SetFlag(os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW))
	err := s.create()
	taken := false
	if err == nil {
		taken, err = lock.TryLock() // even if ctx has ended, so that the last good revision can be used
	}
	if err != nil {
		return fmt.Errorf("cannot use the state directory: %w; run as its owner, or name another with --state-dir", err)
	}
	if !taken {
		if _, err := lock.TryLockContext(ctx, lockPolling); err != nil {
			return down(fmt.Errorf("another simmer is fetching: %w", cmp.Or(context.Cause(ctx), err)))
		}
	}
	defer func() { _ = lock.Unlock() }()
	if err := os.RemoveAll(s.path("tmp")); err != nil { // a killed simmer may have left it
		return err
	}
	if err := os.Mkdir(s.path("tmp"), 0o700); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(s.path("tmp")) }()
	return work()
}

// scratch returns a path that is free until the lock is released.
func (s store) scratch() string {
	for n := 0; ; n++ {
		if name := s.path("tmp", fmt.Sprint(n)); !exists(name) {
			return name
		}
	}
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// install has build make a file or folder, and then moves it to dest, unless that is
// there. So whatever has such a name is whole.
func (s store) install(dest string, build func(tmp string) error) error {
	if touch(dest) {
		return nil
	}
	room := s.scratch()
	tmp := filepath.Join(room, "new")
	err := errors.Join(os.Mkdir(room, 0o700), os.MkdirAll(filepath.Dir(dest), 0o700))
	if err == nil {
		err = build(tmp)
	}
	if err == nil {
		err = os.Rename(tmp, dest)
	}
	touch(dest)
	tree.SyncFolder(filepath.Dir(dest))
	return err
}

// touch notes that something is in use, and reports whether it is there.
func touch(name string) bool {
	now := time.Now()
	return os.Chtimes(name, now, now) == nil || exists(name)
}

// hold keeps a file or folder from being pruned until the result is closed.
func hold(name string) (*flock.Flock, error) {
	lock := flock.New(name, flock.SetFlag(os.O_RDONLY))
	return lock, lock.RLock()
}

// prune removes the entries of dir that nobody holds and that drop chooses. Rank 0 is the
// one used last. What cannot be removed waits for the next time.
func (s store) prune(dir string, drop func(rank int, info fs.FileInfo) bool) {
	entries, _ := os.ReadDir(dir)
	var infos []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for rank, info := range infos {
		if !drop(rank, info) {
			continue
		}
		lock := flock.New(filepath.Join(dir, info.Name()), flock.SetFlag(os.O_RDONLY))
		if taken, _ := lock.TryLock(); taken {
			_ = os.Rename(lock.Path(), s.scratch()) // half a folder must not keep its name
			_ = lock.Unlock()
		}
	}
}

// pruneUnused drops the sources, cookbooks and inputs that have long been out of use.
func (s store) pruneUnused() {
	for _, dir := range []string{"repos", "cookbooks", "inputs"} {
		s.prune(s.path(dir), func(_ int, info fs.FileInfo) bool { return time.Since(info.ModTime()) > unusedFor })
	}
}

// decode reads JSON whose "format" this simmer knows.
func decode(data []byte, into any) error {
	var head struct{ Format int }
	switch err := json.Unmarshal(data, &head); {
	case head.Format > format:
		return fmt.Errorf("it has format %d, and this simmer reads up to %d; upgrade simmer", head.Format, format)
	case err != nil || head.Format < 1 || json.Unmarshal(data, into) != nil:
		return errors.New("it is cut off or damaged")
	}
	return nil
}

func encode(v any) string {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		panic(err) // our own records hold only text, numbers and times
	}
	return string(data) + "\n"
}

// readRecord leaves into alone if the file is absent.
func readRecord(file string, into any) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := decode(data, into); err != nil {
		return fmt.Errorf("cannot read %s: %w, or remove it to start afresh", file, err)
	}
	return nil
}

// writeRecord leaves a file alone that would not change, so a full disk stops no steady run.
func writeRecord(file string, v any) error { return writeText(file, encode(v)) }

func writeText(file, text string) error {
	if old, err := os.ReadFile(file); err == nil && string(old) == text {
		touch(file)
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteText(file, 0o600, text)
}
