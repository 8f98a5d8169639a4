package host

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// An overlay holds a dry run's pending changes, by paths that have no links in them.
// The zero overlay is empty, and can be read.
type overlay struct {
	entries map[string]*entry          // nil for one that under has, and that is dropped here
	names   map[string]map[string]bool // by folder, those that are or lead to an entry
	under   *overlay                   // of the machine that this one is a fork of
}

type entry struct {
	info    Info     // zero if it was removed
	content *Content // nil if the machine's file still has it
	xattrs  []Xattr  // nil if the machine's file still has them
	target  string   // of a new link
	fresh   bool     // a new folder: nothing on the machine is in it
}

func newOverlay() overlay {
	return overlay{entries: map[string]*entry{}, names: map[string]map[string]bool{}}
}

func (o *overlay) empty() bool { return len(o.entries) == 0 && (o.under == nil || o.under.empty()) }

// get returns the entry of path, which may not be changed, or nil.
func (o *overlay) get(path string) *entry {
	e, own := o.entries[path]
	if !own && o.under != nil {
		return o.under.get(path)
	}
	return e
}

func (o *overlay) set(path string, e *entry) {
	o.entries[path] = e
	for folder, name := Split(path); name != "" && !o.names[folder][name]; folder, name = Split(folder) {
		if o.names[folder] == nil {
			o.names[folder] = map[string]bool{}
		}
		o.names[folder][name] = true
	}
}

// namesIn returns, in no order and perhaps twice, all names in folder that may have an entry at or below them.
func (o *overlay) namesIn(folder string) (names []string) {
	for ; o != nil; o = o.under {
		names = slices.AppendSeq(names, maps.Keys(o.names[folder]))
	}
	return names
}

// dropBelow forgets the entries of all that lies in folder.
func (o *overlay) dropBelow(folder string) {
	for _, name := range o.namesIn(folder) {
		path := Join(folder, name)
		o.dropBelow(path)
		o.entries[path] = nil
	}
	delete(o.names, folder)
}

func (v *View) statResolved(path string) (Info, error) {
	if e := v.pending.get(path); e != nil {
		return e.info, nil
	}
	folder, _ := Split(path)
	if e := v.pending.get(folder); e != nil && e.fresh {
		return Info{}, nil
	}
	return v.top.stat(path)
}

func (v *View) readlinkResolved(path string) (string, error) {
	e := v.pending.get(path)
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
	if e := v.pending.get(path); e == nil || !e.fresh {
		var err error
		if names, err = v.top.list(path); err != nil {
			return nil, err
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return v.pending.get(Join(path, name)) != nil })
	for _, name := range v.pending.namesIn(path) {
		if e := v.pending.get(Join(path, name)); e != nil && e.info.Exists() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// onlyPending reports whether what path leads to exists in the overlay alone, so
// that a query cannot use it.
func (v *View) onlyPending(path string) bool {
	if v.pending.empty() {
		return false
	}
	exists, _ := NewView(v.top.sys).Exists(path)
	return !exists
}
