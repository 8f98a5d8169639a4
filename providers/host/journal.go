package host

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Journal is told what an Op is about to do, and stops it by failing.
//
// Changing, Changed and NotChanged name a path without links in its folders, so
// that one file has one name. The others name it as the Op does.
type Journal interface {
	// Staging comes before a temporary file is made at path.
	Staging(path string) error
	// Started comes once the command of a Run has started.
	Started(pid int)

	// KeepsContent reports whether Changing needs a file's content even if no versions are kept.
	KeepsContent() bool
	// Room fails unless there is room to back up so many bytes in so many paths.
	Room(bytes int64, paths int) error
	// Changing comes before any change to old.Path, which is to leave it as next.
	// It backs old up unless versions is zero.
	Changing(old Old, versions int, next Fingerprint) error
	// Flush returns once the backups so far would survive a power cut.
	Flush() error
	// Changed gives the result of a change whose Fingerprint was Partial.
	Changed(path string, now Fingerprint) error
	// NotChanged withdraws the last Changing of path, since nothing came of it.
	NotChanged(path string) error

	// Creating comes before something appears where nothing was. The hash is of
	// a file's content or a link's target.
	Creating(path string, kind Kind, hash string) error
	// Replaced comes after something has taken the place of another.
	Replaced(path string, kind Kind, hash string) error
	// Gone comes after a removal, and after a creation that failed.
	Gone(path string) error
}

// Old is what stands at a path that is about to change. It may be nothing.
type Old struct {
	Path     string // without links in its folders
	Named    string // as the Op names it
	Info     Info
	Target   string // of a link
	Xattrs   []Xattr
	Content  *File    // of a file, unless MetaOnly is set
	Holes    []Extent // in Content
	MetaOnly bool     // the change leaves its content alone
}

// A Fingerprint tells whether a path is still as a change left it. The zero
// Fingerprint stands for absence.
type Fingerprint struct {
	Kind Kind   `json:"kind,omitempty"`
	Hash string `json:"hash,omitempty"` // of the content or target, if the change set that
	Mode uint32 `json:"mode,omitempty"`
	UID  uint32 `json:"uid,omitempty"`
	GID  uint32 `json:"gid,omitempty"`
	// Xattrs is a hash of the ACLs and users' attributes, if there are any. Labels are
	// left out, since the system sets them as it sees fit.
	Xattrs string `json:"xattrs,omitempty"`
	// Touched is the modification time, if setting that was the change.
	Touched time.Time `json:"touched,omitzero"`
	// Partial marks a change of several calls, of whose outcome only Kind is known.
	Partial bool `json:"partial,omitempty"`
}

// NewFingerprint returns the Fingerprint of something, without its Hash.
func NewFingerprint(info Info, xattrs []Xattr) Fingerprint {
	f := Fingerprint{Kind: info.Kind, Mode: info.Mode, UID: info.UID, GID: info.GID}
	var lines []string
	for _, x := range xattrs {
		if x.Name == AccessACL || x.Name == DefaultACL || strings.HasPrefix(x.Name, userPrefix) {
			lines = append(lines, fmt.Sprintf("%q=%x", x.Name, x.Value))
		}
	}
	if lines != nil {
		slices.Sort(lines)
		f.Xattrs = textHash(strings.Join(lines, "\n"))
	}
	return f
}

// Fingerprint describes path itself, without a Hash.
func (v *View) Fingerprint(path string) (Fingerprint, Info, error) {
	info, err := v.Stat(path)
	if err != nil || !info.Exists() || info.Kind == Symlink || v.pending.get(path) != nil {
		return NewFingerprint(info, nil), info, err
	}
	f, _, err := place{dir: v.top, name: path}.openForMeta(info.Kind)
	if err != nil {
		return Fingerprint{}, info, cannot("inspect", path, err)
	}
	defer f.release()
	xattrs, err := f.xattrs()
	return NewFingerprint(info, xattrs), info, cannot("inspect", path, err)
}

// fingerprint describes an open file or folder.
func (a *act) fingerprint(f *File, hash string) (Fingerprint, error) {
	if a.unrecorded() {
		return Fingerprint{Kind: Regular, Hash: hash}, nil
	}
	info, err := f.Stat()
	if err != nil {
		return Fingerprint{}, err
	}
	xattrs, err := f.xattrs()
	result := NewFingerprint(info, xattrs)
	result.Hash = hash
	return result, err
}

// unrecorded reports whether the Op changes simmer's own files, and not the machine's.
func (a *act) unrecorded() bool { return a.journal == NoJournal{} }

// recorded makes a change once the journal holds what it replaces, provided that
// nobody else has changed p in the meantime.
func (a *act) recorded(p place, old Old, versions int, next Fingerprint, change func() error) error {
	if err := a.journal.Changing(old, versions, next); err != nil {
		return err
	}
	err := a.journal.Flush()
	if err == nil {
		err = a.checkUnchanged(p)
	}
	if err == nil {
		err = change()
	}
	if !a.Changed {
		return errors.Join(err, a.journal.NotChanged(p.real))
	}
	a.reads.altered(p.path, p.info)
	return err
}

// settle tells the journal what a change of several calls has made of f.
func (a *act) settle(p place, f *File, hash string) error {
	now, err := a.fingerprint(f, hash)
	if err != nil {
		return err
	}
	return a.journal.Changed(p.real, now)
}

// NoJournal is a Journal that keeps nothing.
type NoJournal struct{}

// Staging implements Journal.
func (NoJournal) Staging(string) error { return nil }

// Started implements Journal.
func (NoJournal) Started(int) {}

// KeepsContent implements Journal.
func (NoJournal) KeepsContent() bool { return false }

// Room implements Journal.
func (NoJournal) Room(int64, int) error { return nil }

// Changing implements Journal.
func (NoJournal) Changing(Old, int, Fingerprint) error { return nil }

// Flush implements Journal.
func (NoJournal) Flush() error { return nil }

// Changed implements Journal.
func (NoJournal) Changed(string, Fingerprint) error { return nil }

// NotChanged implements Journal.
func (NoJournal) NotChanged(string) error { return nil }

// Creating implements Journal.
func (NoJournal) Creating(string, Kind, string) error { return nil }

// Replaced implements Journal.
func (NoJournal) Replaced(string, Kind, string) error { return nil }

// Gone implements Journal.
func (NoJournal) Gone(string) error { return nil }
