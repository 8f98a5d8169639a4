package repo

import (
	"io/fs"
	"os"
	"path"
)

// locate returns where a name is read from. An absolute one is a file of the machine that
// compiles, as under Hiera's absolute datadir. It is recorded like any other read.
func locate(fsys fs.FS, name string) (fs.FS, string) {
	if !path.IsAbs(name) {
		return fsys, name
	}
	return os.DirFS("/"), path.Join(".", name)
}

// Private reports whether name is a file of the machine that other users cannot read.
func (r *Repo) Private(name string) bool {
	if !path.IsAbs(name) {
		return false
	}
	answer := privacySum(name)
	r.reads = append(r.reads, Read{name, Guarded, answer})
	return answer != "public"
}

// privacySum is short enough to be its own hash.
func privacySum(name string) string {
	const othersRead, othersSearch = 0o004, 0o001
	for needed := fs.FileMode(othersRead); name != "/"; name, needed = path.Dir(name), othersSearch {
		info, err := os.Stat(name)
		if err != nil || info.Mode()&needed == 0 {
			return "private"
		}
	}
	return "public"
}
