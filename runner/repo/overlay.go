package repo

import (
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Overlay returns base with more folders in its top-level folder dir. folders maps each
// one's name to its path on this machine.
func Overlay(base fs.FS, dir string, folders map[string]string) fs.FS {
	if len(folders) == 0 {
		return base
	}
	return overlay{base, dir, folders}
}

type overlay struct {
	base    fs.FS
	dir     string
	folders map[string]string
}

// route returns the tree that holds name, and its name there.
func (o overlay) route(name string) (fs.FS, string) {
	if rest, ok := strings.CutPrefix(name, o.dir+"/"); ok {
		first, rest, deeper := strings.Cut(rest, "/")
		if folder, ok := o.folders[first]; ok && deeper {
			return os.DirFS(folder), rest
		} else if ok {
			return os.DirFS(folder), "."
		}
	}
	return o.base, name
}

func (o overlay) Open(name string) (fs.File, error) {
	fsys, name := o.route(name)
	return fsys.Open(name)
}

func (o overlay) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(o.route(name))
	if name == o.dir && absent(err) {
		info, err = fs.Stat(o.base, ".")
		return renamed{info, name}, err
	}
	return info, err
}

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.route(name))
	if name != "." && name != o.dir || err != nil && (name == "." || !absent(err)) {
		return entries, err
	}
	added := map[string]string{o.dir: o.dir}
	if name == o.dir {
		clear(added)
		for folder := range o.folders {
			added[folder] = o.dir + "/" + folder
		}
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return added[e.Name()] != "" })
	for base, path := range added {
		info, err := o.Stat(path)
		if err != nil {
			return nil, err
		}
		entries = append(entries, fs.FileInfoToDirEntry(renamed{info, base}))
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }
