package sandbox

import (
	"bytes"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Changes lists what differs in an overlay from the folder that it is of, in order. A file that was only written again is not among it.
func (s *Sandbox) Changes() ([]Change, error) {
	var all []Change
	for _, l := range s.layers {
		c := comparison{layer: l}
		if err := fs.WalkDir(l.upper.FS(), ".", c.visit); err != nil {
			return nil, err
		}
		all = append(all, c.changes...)
	}
	all = slices.DeleteFunc(all, func(c Change) bool { return slices.Contains(ownFolders, c.Path) })
	slices.SortFunc(all, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return all, nil
}

// A comparison finds the changes of one layer.
type comparison struct {
	layer
	changes []Change
	opaque  []string // the folders that hide all that was in their place
}

func (c *comparison) add(name, change string, info fs.FileInfo) {
	kind := "other"
	switch {
	case info.IsDir():
		kind = "folder"
	case info.Mode().IsRegular():
		kind = "file"
	case info.Mode()&fs.ModeSymlink != 0:
		kind = "link"
	}
	c.changes = append(c.changes, Change{path.Join(c.path, name), change, kind})
}

// was returns what stood at a name, or nil. Nothing stood beneath what was no folder.
func (c *comparison) was(name string) fs.FileInfo {
	if name != "." {
		if parent := c.was(path.Dir(name)); parent == nil || !parent.IsDir() {
			return nil
		}
	}
	info, _ := c.before.Lstat(name)
	return info
}

func (c *comparison) visit(name string, e fs.DirEntry, err error) error {
	var now fs.FileInfo
	if err == nil {
		now, err = e.Info()
	}
	if err != nil {
		return nil //nolint:nilerr // A process that was left running has taken it away.
	}
	old := c.was(name)
	isWhiteout := now.Mode()&fs.ModeCharDevice != 0 && now.Sys().(*syscall.Stat_t).Rdev == 0
	switch {
	case isWhiteout && old != nil:
		c.add(name, "removed", old)
	case isWhiteout:
	case old == nil:
		c.add(name, "added", now)
	case c.differs(name, old, now):
		c.add(name, "changed", now)
	}
	if old != nil && old.IsDir() && (!now.IsDir() || c.isOpaque(name)) {
		c.addHidden(name)
	}
	return nil
}

func (c *comparison) isOpaque(name string) bool {
	if slices.ContainsFunc(c.opaque, func(folder string) bool { return within(name, folder) }) {
		return true
	}
	f, err := c.upper.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	mark := make([]byte, 1)
	for _, attribute := range []string{"trusted.overlay.opaque", "user.overlay.opaque"} {
		if n, _ := unix.Fgetxattr(int(f.Fd()), attribute, mark); n == 1 && mark[0] == 'y' {
			c.opaque = append(c.opaque, name)
			return true
		}
	}
	return false
}

// addHidden adds what was in a folder, and has not been made again.
func (c *comparison) addHidden(folder string) {
	entries, _ := fs.ReadDir(c.before.FS(), folder) // what cannot be listed cannot be named
	upper, _ := c.upper.Lstat(folder)
	for _, e := range entries {
		name := path.Join(folder, e.Name())
		old, err := e.Info()
		if _, absent := c.upper.Lstat(name); err != nil || absent == nil && upper.IsDir() {
			continue
		}
		c.add(name, "removed", old)
		if old.IsDir() {
			c.addHidden(name)
		}
	}
}

func (c *comparison) differs(name string, old, now fs.FileInfo) bool {
	a, b := old.Sys().(*syscall.Stat_t), now.Sys().(*syscall.Stat_t)
	switch {
	case old.Mode() != now.Mode() || a.Uid != b.Uid || a.Gid != b.Gid:
		return true
	case now.Mode()&fs.ModeSymlink != 0:
		from, _ := c.before.Readlink(name)
		to, _ := c.upper.Readlink(name)
		return from != to
	case now.Mode().IsRegular():
		return old.Size() != now.Size() || !bytes.Equal(digest(c.before, name), digest(c.upper, name))
	}
	return false
}

// digest returns the hash of as much of a file as can be read.
func digest(root *os.Root, name string) []byte {
	hash := sha256.New()
	if f, err := root.Open(name); err == nil {
		_, _ = io.Copy(hash, f)
		_ = f.Close()
	}
	return hash.Sum(nil)
}
