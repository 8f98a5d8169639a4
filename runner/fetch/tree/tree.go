// Package tree hashes, copies, packs and unpacks folders of files. Of a file it keeps
// the name, the bytes and whether it is executable, and so no owner or time.
package tree

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// Seal is the file at the top of a signed folder that holds the folder's hash.
const Seal = "simmer.release"

// These limits are listed in docs/operating/sources.md.
const (
	maxEntries = 200_000
	maxDepth   = 64
)

// A Tree is the files of an fs.FS as a compile sees them: a link is what it leads to.
// It leaves out .git, links that lead nowhere, and at the top hidden names and the Seal.
type Tree struct {
	FS fs.FS
	// Skip, which may be nil, leaves out more.
	Skip func(fs.FileInfo) bool
	// Limit, if it is set, is the most bytes to read. Links can make a small folder vast.
	Limit int64
}

// A visitor gets each folder, with no body, and each file, in byte order.
type visitor func(name string, info fs.FileInfo, body io.Reader) error

func (t Tree) walk(visit visitor) error {
	entries, size := 0, int64(0)
	var descend func(dir string) error
	descend = func(dir string) error {
		found, err := fs.ReadDir(t.FS, dir)
		for i := 0; i < len(found) && err == nil; i++ {
			name := path.Join(dir, found[i].Name())
			if path.Base(name) == ".git" || name[0] == '.' || name == Seal || name == Seal+".sig" {
				continue
			}
			entries++
			if entries > maxEntries || strings.Count(name, "/") > maxDepth {
				return fmt.Errorf("it has more than %d files, or folders %d deep; look for a link to a folder above it", maxEntries, maxDepth)
			}
			var info fs.FileInfo
			switch info, err = fs.Stat(t.FS, name); {
			case errors.Is(err, fs.ErrNotExist):
				err = nil
			case err != nil || t.Skip != nil && t.Skip(info):
			case info.IsDir():
				if err = visit(name, info, nil); err == nil {
					err = descend(name)
				}
			default:
				size += info.Size()
				if t.Limit > 0 && size > t.Limit {
					return TooLarge(t.Limit)
				}
				err = t.file(name, info, visit)
			}
		}
		return err
	}
	return descend(".")
}

func (t Tree) file(name string, info fs.FileInfo, visit visitor) error {
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%q is not a file, folder or link", name)
	}
	f, err := t.FS.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(visit(name, info, f), f.Close())
}

func plainMode(mode fs.FileMode) fs.FileMode {
	if mode.IsDir() || mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

// Hash returns a "sha256:..." hash of the tree. It is part of the formats of
// simmer.lock and of the Seal.
func (t Tree) Hash() (string, error) {
	all := sha256.New()
	err := t.walk(func(name string, info fs.FileInfo, body io.Reader) error {
		if body == nil {
			_, err := fmt.Fprintf(all, "folder %s\x00", name)
			return err
		}
		one := sha256.New()
		_, err := io.Copy(one, body)
		_, _ = fmt.Fprintf(all, "%o %x %s\x00", plainMode(info.Mode()), one.Sum(nil), name)
		return err
	})
	return fmt.Sprintf("sha256:%x", all.Sum(nil)), err
}

// Copy makes the folder dir, and fills it. The tree must have a Limit.
func (t Tree) Copy(dir string) error {
	return fill(dir, t.Limit, func(w *writer) error {
		return t.walk(func(name string, info fs.FileInfo, body io.Reader) error { return w.add(name, info.Mode(), body) })
	})
}

// Pack writes a .tar.gz, which is the same whenever the Hash is.
func (t Tree) Pack(w io.Writer) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	err := t.walk(func(name string, info fs.FileInfo, body io.Reader) error {
		h := &tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: int64(plainMode(info.Mode())), ModTime: time.Unix(0, 0)}
		if body != nil {
			h.Typeflag, h.Name, h.Size = tar.TypeReg, name, info.Size()
		}
		err := archive.WriteHeader(h)
		if err == nil && body != nil {
			_, err = io.Copy(archive, body)
		}
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), zipped.Close())
}
