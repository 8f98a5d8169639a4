package undo

import (
	"slices"

	"simmer/providers/host"
)

// A presence is what stands at an item's path now.
type presence struct {
	host.Fingerprint
	path string
	info host.Info
}

func look(view *host.View, path string) (presence, error) {
	fingerprint, info, err := view.Fingerprint(path)
	return presence{Fingerprint: fingerprint, path: path, info: info}, err
}

// needed reports whether the path is to be changed: it is not as it was before the
// run, and it is as the run left it.
func (t *task) needed(view *host.View, it *item, have presence) (bool, error) {
	ours, err := it.asLeft(view, have)
	if err != nil {
		return false, err
	}
	// The undo itself may have changed the file, through another name.
	altered, known := t.altered[have.info.Ino]
	ours = ours || known && altered.path != it.path && altered.info.SameFile(have.info)
	same, err := t.asBefore(view, it, have)
	switch {
	case err != nil:
		return false, err
	case same:
		return ours && !it.forced && (it.timeMoved(have) || it.relinks(have)), nil
	case !ours && !it.forced:
		return false, it.leave(changedSince)
	}
	return true, nil
}

// asLeft reports whether the path is in a state that the run gave it.
func (it *item) asLeft(view *host.View, have presence) (ours bool, err error) {
	for _, left := range it.change.States {
		if left.Kind != have.Kind {
			continue
		}
		if left.Partial || left.Kind == host.Absent {
			return true, nil
		}
		if left.Mode != have.Mode || left.UID != have.UID || left.GID != have.GID || left.Xattrs != have.Xattrs {
			continue
		}
		if left.Hash != "" && have.Hash == "" {
			if have.Hash, err = view.DigestOf(it.path, have.info); err != nil {
				return false, err
			}
		}
		// Without a hash the run had not written the content, which is then safe only from a chmod.
		if left.Hash == "" && it.change.MetaOnly {
			return !it.wouldExpose(have), nil
		}
		if left.Hash == have.Hash {
			return true, nil
		}
	}
	return false, nil
}

// wouldExpose reports whether a file has been written since the run set its owner or mode,
// and the earlier ones would let more people read what it holds now.
func (it *item) wouldExpose(have presence) bool {
	const groupAndOthersRead = 0o044
	b := it.backup
	written := have.Kind == host.Regular && !have.info.ModTime.Equal(b.ModTime) && !it.timeMoved(have)
	return written && (b.Mode&^have.Mode&groupAndOthersRead != 0 || b.UID != have.UID || b.GID != have.GID)
}

// asBefore reports whether a path is as the item's backup has it, but for its time.
func (t *task) asBefore(view *host.View, it *item, have presence) (bool, error) {
	switch {
	case have.Kind != it.was || !it.sameMeta(have):
		return false, nil
	case it.change.MetaOnly:
		return true, nil
	}
	return t.sameContent(view, it, it.path, have)
}

func (t *task) sameContent(view *host.View, it *item, path string, have presence) (bool, error) {
	switch have.Kind {
	case host.Regular:
		return view.Holds(path, t.dir.Backups.Content(it.backup))
	case host.Symlink:
		target, err := view.Readlink(path)
		return target == string(it.backup.Target), err
	}
	return have.info.Node == it.backup.Node, nil
}

func (it *item) sameMeta(have presence) bool {
	want := it.backup.Meta()
	return (want.UID == nil || *want.UID == have.UID) && (want.GID == nil || *want.GID == have.GID) &&
		(want.Mode == nil || *want.Mode == have.Mode) && host.NewFingerprint(host.Info{}, it.backup.Xattrs).Xattrs == have.Xattrs
}

// timeMoved reports whether the run is why the path's time is not the backup's.
func (it *item) timeMoved(have presence) bool {
	if it.backup.ModTime.IsZero() || have.info.ModTime.Equal(it.backup.ModTime) {
		return false
	}
	if !it.change.MetaOnly {
		return slices.Contains([]host.Kind{host.Regular, host.Folder, host.Symlink}, it.was)
	}
	return slices.ContainsFunc(it.change.States, func(left host.Fingerprint) bool {
		return left.Touched.Equal(have.info.ModTime)
	})
}
