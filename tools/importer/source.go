// Package importer has what the importers share: it reads a source tree, writes the new repo without
// losing anyone's edits, and reports what is left to do. Each language has a package below it.
package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"simmer/internal/diag"
)

// These are listed in docs/reference/limits.md.
const (
	maxEntries = 200_000   // files and folders
	maxDepth   = 64        // folders inside each other
	maxHeld    = 256 << 20 // bytes of all the files that are kept in memory
)

// ReadSource returns the files under dir in name order, and what kept any from being read.
// It follows the links that stay inside dir, and passes over version control's folders, and .chef with its keys.
func ReadSource(dir string) (files []File, faults diag.List, err error) {
	top, err := realPath(dir)
	if err == nil {
		_, err = os.ReadDir(top)
	}
	if err != nil {
		return nil, nil, diag.New(diag.Pos{}, "missing source", "%s is not a folder that can be read.", dir).
			WithHint("Name the folder of a repo, or of one cookbook or module.")
	}
	r := reader{top: top}
	r.folder("", []string{top})
	if r.excess != "" {
		return nil, nil, diag.New(diag.Pos{}, "limit exceeded", "%s holds more than %s.", dir, r.excess).
			WithHint("Name a folder that holds only the repo, or import its cookbooks or modules in parts.")
	}
	return r.files, r.faults, nil
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// within reports whether name is top, or lies under it.
func within(name, top string) bool {
	return name == top || strings.HasPrefix(name, strings.TrimSuffix(top, "/")+"/")
}

type reader struct {
	top    string
	files  []File
	faults diag.List
	// closed holds the permissions that the folders around the file at hand deny. Its copy must not grant them.
	closed fs.FileMode

	entries, held int
	excess        string // the limit that has ended the reading
}

// folder reads the folder name. above holds where it and each folder around it really is.
func (r *reader) folder(name string, above []string) {
	entries, err := os.ReadDir(above[len(above)-1])
	if err != nil {
		r.skip(name, "It cannot be read: "+cause(err)+".", "Give yourself leave to read it.")
	}
	for _, e := range entries {
		r.entries++
		switch {
		case r.entries > maxEntries:
			r.excess = fmt.Sprintf("%d files and folders", maxEntries)
			return
		case r.held > maxHeld:
			return
		}
		if !slices.Contains([]string{".git", ".hg", ".svn", ".kitchen", ".chef"}, e.Name()) {
			r.entry(path.Join(name, e.Name()), above)
		}
	}
}

func (r *reader) entry(name string, above []string) {
	where, err := filepath.EvalSymlinks(filepath.Join(above[len(above)-1], path.Base(name)))
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(where)
	}
	switch {
	case err != nil:
		r.skip(name, "It leads nowhere: "+cause(err)+".", "Mend the link, or remove it.")
	case !within(where, r.top):
		r.skip(name, "It is a link that leads out of the source.", "Put a copy in its place.")
	case slices.Contains(above, where):
		r.skip(name, "It is a link to a folder that holds it.", "Remove the link.")
	case info.IsDir() && len(above) > maxDepth:
		r.skip(name, fmt.Sprintf("Folders are nested more than %d deep.", maxDepth), "Move it further up.")
	case info.IsDir():
		outer := r.closed
		for _, class := range []fs.FileMode{0o070, 0o007} {
			if info.Mode()&class&0o011 == 0 {
				r.closed |= class
			}
		}
		r.folder(name, append(slices.Clip(above), where))
		r.closed = outer
	case !info.Mode().IsRegular():
		r.skip(name, "It is neither a file nor a folder.", "Remove it.")
	default:
		r.file(name, where, info)
	}
}

func (r *reader) file(name, where string, info fs.FileInfo) {
	f := File{Name: name, Mode: info.Mode().Perm() &^ r.closed}
	var err error
	if info.Size() > mostHeldOf(name) {
		f.large = &largeFile{path: where}
		f.large.hash, err = hashOf(os.Open(where))
	} else {
		f.Data, err = os.ReadFile(where)
	}
	if err != nil {
		r.skip(name, "It cannot be read: "+cause(err)+".", "Give yourself leave to read it.")
		return
	}
	r.files = append(r.files, f)
	r.held += len(f.Data)
	if r.held > maxHeld {
		r.excess = fmt.Sprintf("%d MiB in data files and in files of up to %d MiB", maxHeld>>20, maxCode>>20)
	}
}

func (r *reader) skip(name, why, remedy string) {
	r.faults.Add(diag.New(diag.Pos{File: name}, "file is not imported", "%s", why).WithHint(remedy))
}

// cause returns an error's text without the path, which the diagnostic has already.
func cause(err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err.Error()
	}
	return err.Error()
}
