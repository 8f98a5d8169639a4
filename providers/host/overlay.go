package host

import (
	"slices"

	"golang.org/x/sys/unix"
)

// An overlay holds a dry run's pending changes, by paths that have no links in them.
type overlay map[string]*entry

type entry struct {
	info    Info     // zero if it was removed
	content *Content // nil if the machine's file still has it
	xattrs  []Xattr  // nil if the machine's file still has them
	target  string   // of a new link
	fresh   bool     // a new folder: nothing on the machine is in it
}

func (v *View) statResolved(path string) (Info, error) {
	if e := v.pending[path]; e != nil {
		return e.info, nil
	}
	if folder, _ := Split(path); v.pending[folder] != nil && v.pending[folder].fresh {
		return Info{}, nil
	}
	return v.top.stat(path)
}

func (v *View) readlinkResolved(path string) (string, error) {
	e := v.pending[path]
	switch {
	case e != nil && e.target != "":
		return e.target, nil
	case e != nil && e.info.Kind != Symlink:
		return "", unix.EINVAL
	}
	return v.top.readlink(path)
}

func (v *View) listResolved(path string) ([]string, error) {
	var names []string
	if e := v.pending[path]; e == nil || !e.fresh {
		var err error
		if names, err = v.top.list(path); err != nil {
			return nil, err
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return v.pending[Join(path, name)] != nil })
	for other, e := range v.pending {
		if folder, name := Split(other); folder == path && name != "" && e.info.Exists() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// onlyPending reports whether what path leads to exists in the overlay alone, so
// that a query cannot use it.
func (v *View) onlyPending(path string) bool {
	if len(v.pending) == 0 {
		return false
	}
	exists, _ := NewView(v.top.sys).Exists(path)
	return !exists
}
