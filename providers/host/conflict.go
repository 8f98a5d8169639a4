package host

import (
	"errors"
	"hash/maphash"
	"io"

	"golang.org/x/sys/unix"
)

// ErrChanged says that an Op was not applied, because another program changed its
// path after the provider had looked at it. The provider should look again.
var ErrChanged = errors.New("another program changed it in the meantime")

// reads holds what a provider has seen of the paths that it may propose to change.
// A nil *reads remembers nothing.
type reads struct {
	paths map[string]reading
	own   map[fileID]bool // the files that the provider's own Ops have altered since
	seed  maphash.Seed
	// editsOnly spares the paths whose bytes the provider did not read.
	editsOnly bool
}

type reading struct {
	info Info
	// edit says that the provider read the bytes, so what it writes may hang on them.
	edit bool
	sum  uint64
}

// Watch has the Machine remember what is read through its View, until stop is
// called. An Op on a path that has changed since it was read fails with ErrChanged.
// With editsOnly that holds only for files whose bytes ReadFile returned, so that a
// file which never rests can still be replaced or deleted whole.
func (m *Machine) Watch(editsOnly bool) (stop func()) {
	if !m.dry {
		m.reads = &reads{editsOnly: editsOnly, seed: maphash.MakeSeed()}
	}
	return func() { m.reads = nil }
}

// saw notes the first look at a path.
func (r *reads) saw(path string, info Info) {
	if r == nil {
		return
	}
	if r.paths == nil {
		r.paths = map[string]reading{}
	}
	if _, seen := r.paths[path]; !seen {
		r.paths[path] = reading{info: info}
	}
}

// read notes the first reading of a file's bytes, or of its absence.
func (r *reads) read(path string, info Info, data []byte) {
	if r == nil {
		return
	}
	r.saw(path, info)
	if first := r.paths[path]; !first.edit {
		r.paths[path] = reading{info: first.info, edit: true, sum: maphash.Bytes(r.seed, data)}
	}
}

func (r *reads) of(path string) (seen reading, ok bool) {
	if r != nil {
		seen, ok = r.paths[path]
	}
	return seen, ok
}

// altered notes that an Op has changed path, where was stood, under all its names.
func (r *reads) altered(path string, was Info) {
	if r == nil {
		return
	}
	delete(r.paths, path)
	if r.own == nil {
		r.own = map[fileID]bool{}
	}
	if was.Exists() {
		r.own[was.id()] = true
	}
}

// forget is for after a command, which may have changed anything on purpose.
func (r *reads) forget() {
	if r != nil {
		clear(r.paths)
	}
}

// sameVersion reports whether nothing has happened to a path between two looks.
// A folder's times follow what it holds, and do not count.
func sameVersion(then, now Info) bool {
	if !then.Exists() || !now.Exists() {
		return then.Kind == now.Kind
	}
	if then.Kind != now.Kind || !then.SameFile(now) {
		return false
	}
	return now.Kind == Folder ||
		then.Size == now.Size && then.ModTime.Equal(now.ModTime) && then.ChangeTime.Equal(now.ChangeTime)
}

// checkUnchanged is the last thing before the call that changes p.
func (a *act) checkUnchanged(p place) error {
	seen, watched := a.reads.of(p.path)
	if !watched || a.unrecorded() || !seen.edit && a.reads.editsOnly || a.reads.own[seen.info.id()] {
		return nil
	}
	// Two writes within one tick of the clock leave the same times.
	if seen.edit && seen.info.Kind == Regular && p.info.Kind == Regular {
		sum, err := a.sum(p)
		if err != nil && !isAbsent(err) {
			return err
		}
		if sum != seen.sum {
			return ErrChanged
		}
	}
	now, err := p.dir.stat(p.name)
	if err == nil && !sameVersion(seen.info, now) {
		return ErrChanged
	}
	return err
}

func (a *act) sum(p place) (uint64, error) {
	f, _, err := p.dir.openKind(p.name, unix.O_RDONLY, Regular)
	if err != nil {
		return 0, err
	}
	defer f.release()
	var h maphash.Hash
	h.SetSeed(a.reads.seed)
	_, err = io.CopyBuffer(&h, f, a.buffer())
	return h.Sum64(), err
}
