package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A writer fills a new folder, and nothing outside it.
type writer struct {
	root        *os.Root
	limit, size int64
	entries     int
	links       [][2]string // name and target
}

// An Add takes a folder, a file with its body, or a link whose body is its target.
type Add func(name string, mode fs.FileMode, body io.Reader) error

// Build makes the folder dir from what write adds, with the checks of Unpack.
func Build(dir string, limit int64, write func(Add) error) error {
	return fill(dir, limit, func(w *writer) error { return write(w.add) })
}

// fill makes dir, has write add to it, and syncs it.
func fill(dir string, limit int64, write func(*writer) error) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	w := &writer{root: root, limit: limit}
	if err := write(w); err != nil {
		return err
	}
	if err := w.link(); err != nil {
		return err
	}
	return filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			SyncFolder(name)
		}
		return err
	})
}

// SyncFolder makes a folder's names durable, on the file systems that can.
func SyncFolder(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}

// TooLarge is the error for more than limit bytes.
func TooLarge(limit int64) error {
	return fmt.Errorf("it is larger than %g MiB; raise --fetch-limit if that is expected", float64(limit)/(1<<20))
}

// add is an Add.
func (w *writer) add(given string, mode fs.FileMode, body io.Reader) error {
	name := path.Clean(given)
	w.entries++
	switch {
	case !filepath.IsLocal(name):
		return fmt.Errorf("its entry %q leads outside it", given)
	case w.entries > maxEntries || strings.Count(name, "/") > maxDepth:
		return fmt.Errorf("it has more than %d entries, or folders %d deep", maxEntries, maxDepth)
	case mode.IsDir():
		return w.root.MkdirAll(name, 0o755)
	}
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch mode.Type() {
	case 0:
		return w.file(name, mode, body)
	case fs.ModeSymlink:
		target, err := io.ReadAll(body)
		w.links = append(w.links, [2]string{name, string(target)})
		return err
	}
	return fmt.Errorf("its entry %q is not a file, folder or link", given)
}

func (w *writer) file(name string, mode fs.FileMode, body io.Reader) error {
	f, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, plainMode(mode))
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("it has two entries named %q", name)
	} else if err != nil {
		return err
	}
	n, err := io.Copy(f, io.LimitReader(body, w.limit-w.size+1))
	w.size += n
	if w.size > w.limit {
		err = TooLarge(w.limit)
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// link makes the links last, so that nothing is written through one, and checks them
// when all are there, since one may lead through another.
func (w *writer) link() error {
	for _, link := range w.links {
		if err := w.root.Symlink(link[1], link[0]); err != nil {
			return err
		}
	}
	for _, link := range w.links {
		if _, err := w.root.Stat(link[0]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("its link %q leads outside it or in a circle, to %q", link[0], link[1])
		}
	}
	return nil
}
