package host

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The names of extended attributes.
const (
	AccessACL  = "system.posix_acl_access"
	DefaultACL = "system.posix_acl_default"
	userPrefix = "user."
)

// Xattrs returns the extended attributes of what is at path, with a dry run's pending changes. Only files and folders have any.
func (v *View) Xattrs(path string, kind Kind) ([]Xattr, error) {
	if kind != Regular && kind != Folder {
		return nil, nil
	}
	if v.pending.empty() {
		return v.storedXattrs(path, kind)
	}
	found, info, err := v.resolve(path, false)
	if err != nil {
		return nil, cannot("inspect", path, err)
	}
	var xattrs []Xattr
	if e := v.pending.get(found); e != nil && e.xattrs != nil {
		xattrs = slices.Clone(e.xattrs)
	} else {
		xattrs, _ = v.storedXattrs(found, kind) // it may be yet to be made
	}
	for i, x := range xattrs {
		if x.Name == AccessACL {
			xattrs[i].Value = aclWithMode(x.Value, info.Mode)
		}
	}
	return xattrs, nil
}

func (v *View) storedXattrs(path string, kind Kind) ([]Xattr, error) {
	f, _, err := v.top.openKind(path, unix.O_RDONLY, kind)
	if err != nil {
		return nil, cannot("read", path, err)
	}
	defer f.release()
	answer, err := f.call(Call{Verb: CallGetXattrs})
	return answer.Xattrs, cannot("read the attributes of", path, err)
}

// over returns m with what it leaves alone taken from old. As with chown, an
// undeclared setuid or setgid bit does not pass to a new owner or group: that
// would lend their rights to whoever left the file there.
func (m Meta) over(old Info) Meta {
	if m.UID == nil {
		m.UID = &old.UID
	}
	if m.GID == nil {
		m.GID = &old.GID
	}
	if m.Mode == nil {
		m.Mode = new(old.Mode)
		if old.Kind == Regular && *m.UID != old.UID {
			*m.Mode &^= unix.S_ISUID
		}
		if old.Kind == Regular && *m.GID != old.GID {
			*m.Mode &^= unix.S_ISGID
		}
	}
	return m
}

// chownTo returns the call that gives have the owner and group of m, and whether
// it is needed.
func (m Meta) chownTo(have Info) (Call, bool) {
	c := Call{Verb: CallChown, UID: -1, GID: -1}
	if m.UID != nil && *m.UID != have.UID {
		c.UID = int(*m.UID)
	}
	if m.GID != nil && *m.GID != have.GID {
		c.GID = int(*m.GID)
	}
	return c, c.UID != -1 || c.GID != -1
}

// dress gives a staged file its owner first, since chown clears setuid bits and
// capabilities, then its extended attributes unless they are nil, and its mode last.
func dress(f *File, want Meta, xattrs []Xattr) error {
	if want.UID != nil || want.GID != nil {
		have, err := f.Stat()
		if err != nil {
			return err
		}
		if c, needed := want.chownTo(have); needed {
			if err := f.do(c); err != nil {
				return cannot("set", "its owner and group", err)
			}
		}
	}
	if want.Mode == nil {
		return nil
	}
	if xattrs != nil {
		if err := copyXattrs(f, xattrs, *want.Mode); err != nil {
			return err
		}
	}
	return cannot("set", "its mode", f.do(Call{Verb: CallChmod, Mode: *want.Mode}))
}

func copyXattrs(f *File, xattrs []Xattr, mode uint32) error {
	born, err := f.call(Call{Verb: CallGetXattrs})
	if err != nil {
		return err
	}
	var acl []byte
	for _, x := range xattrs {
		switch {
		case x.Name == AccessACL:
			acl = aclWithMode(x.Value, mode)
		case x.Name == "security.ima" || x.Name == "security.evm": // they vouch for the old content
		case !slices.ContainsFunc(born.Xattrs, func(y Xattr) bool { return y.Name == x.Name && bytes.Equal(y.Value, x.Value) }):
			if err := f.do(Call{Verb: CallSetXattr, Other: x.Name, Data: append([]byte{}, x.Value...)}); err != nil {
				return cannot("keep its attribute", x.Name, err)
			}
		}
	}
	// What came from the folder, or has been added, goes if it was not there before.
	for _, x := range born.Xattrs {
		if (x.Name == DefaultACL || strings.HasPrefix(x.Name, userPrefix)) && !hasXattr(xattrs, x.Name) {
			if err := f.do(Call{Verb: CallSetXattr, Other: x.Name}); err != nil {
				return cannot("remove its attribute", x.Name, err)
			}
		}
	}
	if acl != nil || hasXattr(born.Xattrs, AccessACL) {
		return cannot("keep", "its ACL", f.do(Call{Verb: CallSetXattr, Other: AccessACL, Data: acl}))
	}
	return nil
}

func hasXattr(xattrs []Xattr, name string) bool {
	return slices.ContainsFunc(xattrs, func(x Xattr) bool { return x.Name == name })
}

// aclWithMode returns acl as chmod would leave it. Setting an ACL sets the mode
// too, so the old one as it stands could open the file wider than mode does.
func aclWithMode(acl []byte, mode uint32) []byte {
	// After a version of four bytes, each entry is a tag, permissions and an id.
	const header, entrySize, tagOwner, tagGroup, tagMask, tagOther = 4, 8, 0x01, 0x04, 0x10, 0x20
	acl = bytes.Clone(acl)
	set := func(tag uint16, bits uint32) bool {
		for i := header; i+entrySize <= len(acl); i += entrySize {
			if binary.LittleEndian.Uint16(acl[i:]) == tag {
				binary.LittleEndian.PutUint16(acl[i+2:], uint16(bits&7))
				return true
			}
		}
		return false
	}
	set(tagOwner, mode>>6)
	set(tagOther, mode)
	if !set(tagMask, mode>>3) {
		set(tagGroup, mode>>3)
	}
	return acl
}

// adjust changes the owner and mode of an open file that others can reach. It
// narrows the mode before the owner changes and widens it after.
func (a *act) adjust(f *File, have Info, want Meta) error {
	want = want.over(have)
	chown, newOwner := want.chownTo(have)
	var calls []Call
	if narrow := have.Mode & *want.Mode; newOwner && narrow != have.Mode {
		calls = append(calls, Call{Verb: CallChmod, Mode: narrow})
	}
	if newOwner {
		calls = append(calls, chown)
	}
	if have.Kind != Symlink && (*want.Mode != have.Mode || newOwner && *want.Mode > 0o777) {
		calls = append(calls, Call{Verb: CallChmod, Mode: *want.Mode})
	}
	for _, c := range calls {
		if err := f.do(c); err != nil {
			return fmt.Errorf("%s: %w", c.Verb, err)
		}
		a.Changed = true
	}
	return nil
}

func (a *act) setMeta(p place, op SetMeta) error {
	if err := p.expect(op.Kind); err != nil {
		return err
	}
	old, done, err := a.examine(p, false)
	if err != nil {
		return err
	}
	done()
	old.MetaOnly = true
	a.reads.altered(p.path, Info{}) // whatever others write to the file stays
	partial := Fingerprint{Kind: op.Kind, Partial: true}
	return a.recorded(p, old, DefaultBackups, partial, func() error { return a.changeMeta(p, op) })
}

// openForMeta opens p for chown and chmod, without the effects of opening a device.
func (p place) openForMeta(kind Kind) (*File, Info, error) {
	if kind != Regular && kind != Folder {
		return p.dir.openKind(p.name, openPlace, kind)
	}
	f, info, err := p.dir.openKind(p.name, unix.O_RDONLY, kind)
	if errors.Is(err, unix.EACCES) { // an owner may change the mode of what it cannot read
		return p.dir.openKind(p.name, openPlace, kind)
	}
	return f, info, err
}

func (a *act) changeMeta(p place, op SetMeta) error {
	if op.Kind == Symlink {
		op.Meta.Mode = nil
	}
	f, info, err := p.openForMeta(op.Kind)
	if err != nil && op.Kind == Symlink && openPlace == unix.O_RDONLY {
		chown, _ := op.Meta.chownTo(p.info)
		chown.Name = p.name
		err = p.dir.do(chown)
		a.Changed = err == nil
		return err
	}
	if err != nil {
		return err
	}
	defer f.release()
	if err := p.checkLinks(info); err != nil {
		return err
	}
	if op.Kind != Regular && op.Kind != Folder && !op.ModTime.IsZero() { // its handle will not do
		if err := p.dir.do(Call{Verb: CallTouch, Name: p.name, Time: op.ModTime}); err != nil {
			return err
		}
		op.ModTime = time.Time{}
	}
	if err := a.applyMeta(f, info, op); err != nil {
		return err
	}
	a.Changed = true
	now, err := a.fingerprint(f, "")
	if err == nil && (op.Touch || !op.ModTime.IsZero()) {
		info, err = f.Stat()
		now.Touched = info.ModTime
	}
	if err != nil {
		return err
	}
	return a.journal.Changed(p.real, now)
}

// applyMeta makes the changes of op to an open file that others can reach.
func (a *act) applyMeta(f *File, have Info, op SetMeta) error {
	if err := a.adjust(f, have, op.Meta); err != nil {
		return err
	}
	if op.Xattrs != nil && have.Kind != Symlink {
		a.Changed = true
		if err := copyXattrs(f, op.Xattrs, *op.Meta.over(have).Mode); err != nil {
			return err
		}
	}
	if op.Touch || !op.ModTime.IsZero() {
		return f.do(Call{Verb: CallTouch, Time: op.ModTime})
	}
	return nil
}

func (p place) expect(kind Kind) error {
	switch p.info.Kind {
	case kind:
		return nil
	case Absent:
		return &MissingError{Need: NeedFile, Name: p.path}
	}
	return wrongKind(p.info.Kind, kind)
}
