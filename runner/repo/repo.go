// Package repo is how a compile reads files. It bounds each read, lists folders
// in byte order, and records all it was asked, absences too, so that a caller
// can tell whether anything the compile saw has changed.
package repo

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/value"
)

// A Repo reads one tree of files, each at most once. Paths are slash-separated
// and relative to its root, or else absolute. Its errors are diagnostics.
type Repo struct {
	FS fs.FS
	// Parser reads its data files, and holds the warnings about them.
	Parser datafile.Reader

	files    map[string][]byte
	listings map[string][]Entry
	reads    []Read
}

// An Entry is one name in a folder. Links count as what they lead to.
type Entry struct {
	Name  string
	IsDir bool
}

// New returns a Repo that reads fsys.
func New(fsys fs.FS) *Repo {
	return &Repo{FS: fsys, files: map[string][]byte{}, listings: map[string][]Entry{}}
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func unreadable(name string, err error) *diag.Diagnostic {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return diag.New(diag.Pos{File: name}, "cannot read file", "The system said: %v.", err).
		WithHint("Check that it exists, that any link leads somewhere, and that this user may read it.")
}

// List returns the entries of dir in byte order, or none if it is absent.
func (r *Repo) List(dir string) ([]Entry, error) {
	if entries, ok := r.listings[dir]; ok {
		return entries, nil
	}
	r.reads = append(r.reads, Read{Path: dir, Kind: Listed})
	entries, err := list(r.FS, dir)
	if err == nil {
		r.listings[dir] = entries
	}
	return entries, err
}

func list(fsys fs.FS, dir string) ([]Entry, error) {
	fsys, at := locate(fsys, dir)
	found, err := fs.ReadDir(fsys, at)
	if err != nil && !absent(err) {
		return nil, unreadable(dir, err)
	}
	entries := make([]Entry, len(found))
	for i, e := range found {
		entries[i] = Entry{Name: e.Name(), IsDir: e.IsDir()}
		if e.Type()&fs.ModeSymlink != 0 {
			info, err := fs.Stat(fsys, path.Join(at, e.Name()))
			entries[i].IsDir = err == nil && info.IsDir()
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// Find looks name up in the listings of its folders. So it tells upper case from
// lower on every file system, and an absent folder is asked for only once.
func (r *Repo) Find(name string) (e Entry, found bool, err error) {
	if name == "." {
		return Entry{Name: name, IsDir: true}, true, nil
	}
	dir, base := path.Dir(name), path.Base(name)
	if _, listed := r.listings[dir]; !listed && !path.IsAbs(name) {
		if !fs.ValidPath(name) {
			return e, false, nil
		}
		if parent, found, err := r.Find(dir); !found || !parent.IsDir {
			return e, false, err
		}
	}
	entries, err := r.List(dir)
	i, found := slices.BinarySearchFunc(entries, base, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return e, false, err
	}
	return entries[i], true, nil
}

// Entries is List for a folder that is often absent: it asks the parent first.
func (r *Repo) Entries(dir string) ([]Entry, error) {
	if e, _, err := r.Find(dir); !e.IsDir {
		return nil, err
	}
	return r.List(dir)
}

// First returns the first of stem plus each suffix that is a file, or "".
func (r *Repo) First(stem string, suffixes ...string) (string, error) {
	for _, suffix := range suffixes {
		if e, found, err := r.Find(stem + suffix); err != nil {
			return "", err
		} else if found && !e.IsDir {
			return stem + suffix, nil
		}
	}
	return "", nil
}

// Only is First, but fails if there are several, since it would be anyone's
// guess which counts.
func (r *Repo) Only(stem string, suffixes ...string) (string, error) {
	name, err := r.First(stem, suffixes...)
	if name == "" {
		return "", err
	}
	rest := suffixes[slices.Index(suffixes, name[len(stem):])+1:]
	if other, _ := r.First(stem, rest...); other != "" {
		return "", diag.New(diag.Pos{File: name}, "two files for one name", "%s stands beside it.", other).WithHint("Keep one.")
	}
	return name, nil
}

// Stems returns the names in dir that have one of the suffixes, less the suffix.
func (r *Repo) Stems(dir string, suffixes ...string) []string {
	entries, _ := r.Entries(dir)
	var stems []string
	for _, e := range entries {
		if ext := path.Ext(e.Name); !e.IsDir && !Hidden(e.Name) && slices.Contains(suffixes, ext) {
			stems = append(stems, strings.TrimSuffix(e.Name, ext))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// Hidden reports whether a name is of the kind that editors and file managers
// leave beside source files.
func Hidden(name string) bool { return name[0] == '.' || name[0] == '#' }

// EditorsOwn reports whether a name is that of an editor's swap, lock or backup file.
func EditorsOwn(name string) bool {
	return slices.ContainsFunc([]string{".*.sw[a-p]", ".*.kate-swp", "*~", ".#*", "#*#"}, func(pattern string) bool {
		is, _ := path.Match(pattern, name)
		return is
	})
}

// Walk returns all that is under dir, named relative to it, in byte order.
func (r *Repo) Walk(dir string) ([]Entry, error) {
	const deepest = 32 // a link to a parent folder would never end
	var all []Entry
	var walk func(rel string, depth int) error
	walk = func(rel string, depth int) error {
		at := path.Join(dir, rel)
		if depth > deepest || len(all) > value.MaxItems {
			return diag.New(diag.Pos{File: at}, "limit exceeded",
				"Folders are nested more than %d deep, or hold more than %d files.", deepest, value.MaxItems).
				WithHint("Look for a link that leads to a folder above it.")
		}
		entries, err := r.Entries(at)
		for i := 0; i < len(entries) && err == nil; i++ {
			e := Entry{Name: path.Join(rel, entries[i].Name), IsDir: entries[i].IsDir}
			all = append(all, e)
			if e.IsDir {
				err = walk(e.Name, depth+1)
			}
		}
		return err
	}
	err := walk("", 0)
	slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Opener returns a function that streams a file of any size. A compile that uses
// one tells its Repo with NoteStreamed.
func Opener(fsys fs.FS, name string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		f, _, err := open(fsys, name)
		return f, err
	}
}

// open looks before it opens, since opening a pipe would wait for a writer.
func open(fsys fs.FS, name string) (f fs.File, size int64, err error) {
	fsys, at := locate(fsys, name)
	info, err := fs.Stat(fsys, at)
	if err == nil && !info.Mode().IsRegular() {
		return nil, 0, diag.New(diag.Pos{File: name}, "cannot read file", "It is not a regular file.").WithHint("Replace it with one, or remove it.")
	}
	if err == nil {
		f, err = fsys.Open(at)
	}
	if err != nil {
		return nil, 0, unreadable(name, err)
	}
	return f, info.Size(), nil
}

// Bytes returns a source or data file's content, which the caller must not change.
func (r *Repo) Bytes(name string) ([]byte, error) {
	if data, ok := r.files[name]; ok {
		return data, nil
	}
	r.reads = append(r.reads, Read{Path: name, Kind: Loaded})
	f, size, err := open(r.FS, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if size > value.MaxFileSize {
		return nil, tooLarge(name)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, unreadable(name, err)
	}
	r.files[name] = data
	return data, nil
}

func tooLarge(name string) error {
	return diag.New(diag.Pos{File: name}, "limit exceeded", "The file is larger than %d MiB.", value.MaxFileSize>>20).
		WithHint("Split it, or ship it as a cookbook file.")
}

// Data reads a JSON or YAML file.
func (r *Repo) Data(name string) (value.Value, error) {
	data, err := r.Bytes(name)
	if err != nil {
		return value.Value{}, err
	}
	return r.Parser.Parse(name, data)
}

// Map reads a JSON or YAML file that must hold a map, or nothing.
func (r *Repo) Map(name string) (value.Value, error) {
	doc, err := r.Data(name)
	if err != nil {
		return doc, err
	}
	return WantMap(name, doc)
}

// Source returns the text of a file that has been read, or "", for quoting.
func (r *Repo) Source(name string) string {
	text, _ := diag.Text(name, r.files[name])
	return text
}
