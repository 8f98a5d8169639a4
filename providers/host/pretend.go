package host

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// pretend puts op in the overlay, or fails as applying it would.
func (a *act) pretend(ctx context.Context, op Op) error {
	m := a.Machine
	switch op := op.(type) {
	case Write:
		return cannot("write", op.Path, m.pretendAt(op.Path, func(p place) error { return m.pretendWrite(ctx, p, op) }))
	case Mkdir:
		return cannot("make folder", op.Path, m.pretendAt(op.Path, func(p place) error { return m.pretendMkdir(p, op) }))
	case Remove:
		return cannot("remove", op.Path, m.pretendAt(op.Path, func(p place) error { return a.pretendRemove(ctx, p, op) }))
	case Link:
		return cannot("link", op.Path, m.pretendAt(op.Path, func(p place) error { return m.pretendLink(p, op) }))
	case SetMeta:
		return cannot("update", op.Path, m.pretendAt(op.Path, func(p place) error { return m.pretendMeta(p, op) }))
	case Run:
		return a.pretendRun(ctx, op)
	case Mknod:
		return cannot("make", op.Path, m.pretendAt(op.Path, func(p place) error { return m.pretendMknod(p, op) }))
	case Backup:
		return cannot("back up", op.Path, m.pretendAt(op.Path, func(p place) error {
			return a.pretendSurvey(ctx, p, purpose{backup: true})
		}))
	case Contact:
		return nil
	}
	return fmt.Errorf("cannot apply a %T", op)
}

func (a *act) pretendRun(ctx context.Context, op Run) error {
	if _, err := a.prepare(ctx, op.Command); err != nil || op.Foresee == nil {
		return err
	}
	ops, all, err := op.Foresee(a.View)
	for i := 0; i < len(ops) && err == nil; i++ {
		err = a.pretend(ctx, ops[i])
	}
	a.Foreseen = all
	return err
}

// pretendAt is at for the overlay. The place has no handle, and its path no links.
func (m *Machine) pretendAt(path string, use func(place) error) error {
	folder, name := Split(path)
	found, dirInfo, err := m.Follow(folder)
	if err != nil {
		return err
	}
	if dirInfo.Kind != Folder {
		return missingFolder(folder)
	}
	p := place{dirInfo: dirInfo, name: name, path: Join(found, name)}
	if p.info, err = m.statResolved(p.path); err != nil {
		return err
	}
	return use(p)
}

// madeUpDevice holds whatever a dry run makes.
const madeUpDevice = ^uint64(0)

// born describes something new at p as the system would make it, with want applied.
func (m *Machine) born(p place, kind Kind, mode uint32, want Meta) (Info, error) {
	mode, err := m.masked(mode)
	info := Info{
		Kind: kind, Mode: mode, UID: uint32(os.Geteuid()), GID: uint32(os.Getegid()), Links: 1,
		Dev: madeUpDevice, Ino: m.inodes,
	}
	m.inodes++
	if p.dirInfo.Mode&unix.S_ISGID != 0 {
		info.GID = p.dirInfo.GID
		if kind == Folder {
			info.Mode |= unix.S_ISGID
		}
	}
	return info.with(want), err
}

func (i Info) with(want Meta) Info {
	want = want.over(i)
	i.UID, i.GID, i.Mode = *want.UID, *want.GID, *want.Mode
	return i
}

func (m *Machine) pretendWrite(ctx context.Context, p place, op Write) error {
	if p.info.Kind == Folder {
		return wrongKind(Folder, Regular)
	}
	if err := m.verify(ctx, op, ""); err != nil {
		return err
	}
	if p.info.Kind == Regular {
		op.Meta = op.Meta.over(p.info)
	}
	info, err := m.born(p, Regular, 0o666, op.Meta)
	if p.info.Kind == Regular && op.Atomicity == InPlace {
		info = p.info.with(op.Meta)
	}
	info.Size, info.ModTime = op.Content.Len(), op.ModTime
	written := &entry{info: info, content: &op.Content}
	if old := m.pending.get(p.path); old != nil {
		written.xattrs = old.xattrs
	}
	m.pending.set(p.path, written)
	return err
}

func (m *Machine) pretendMkdir(p place, op Mkdir) error {
	if p.info.Exists() {
		return unix.EEXIST
	}
	info, err := m.born(p, Folder, 0o777, op.Meta)
	m.pending.set(p.path, &entry{info: info, fresh: true})
	return err
}

func (m *Machine) pretendMknod(p place, op Mknod) error {
	if p.info.Exists() {
		return unix.EEXIST
	}
	info, err := m.born(p, op.Kind, 0, op.Meta)
	m.pending.set(p.path, &entry{info: info})
	return err
}

func (a *act) pretendRemove(ctx context.Context, p place, op Remove) error {
	if p.info.Kind == Folder && !op.Recursive {
		names, err := a.listResolved(p.path)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			return unix.ENOTEMPTY
		}
	}
	if err := a.pretendSurvey(ctx, p, op.purpose()); err != nil {
		return err
	}
	if p.info.Kind == Folder {
		a.pending.dropBelow(p.path)
	}
	a.pending.set(p.path, &entry{})
	return nil
}

// pretendSurvey surveys what the real machine has at p, unless the dry run made it.
func (a *act) pretendSurvey(ctx context.Context, p place, why purpose) error {
	if !p.info.Exists() || p.info.Dev == madeUpDevice {
		return nil
	}
	err := a.at(p.path, func(real place) error {
		if !real.info.SameFile(p.info) {
			return nil
		}
		return a.survey(ctx, real, why)
	})
	if errors.As(err, new(*MissingError)) {
		return nil
	}
	return err
}

func (m *Machine) pretendLink(p place, op Link) error {
	if p.info.Kind == Folder {
		return wrongKind(Folder, Symlink)
	}
	if op.Hard {
		return m.pretendAt(op.Target, func(source place) error {
			if err := source.expect(Regular); err != nil {
				return err
			}
			content := NewView(m.top.sys).Content(source.path, source.info.Size)
			if e := m.pending.get(source.path); e != nil && e.content != nil {
				content = *e.content
			}
			m.pending.set(p.path, &entry{info: source.info, content: &content})
			return nil
		})
	}
	if p.info.Kind == Symlink {
		op.Meta = op.Meta.over(p.info)
	}
	info, err := m.born(p, Symlink, 0, op.Meta)
	info.Mode, info.Size = 0o777, int64(len(op.Target))
	m.pending.set(p.path, &entry{info: info, target: op.Target})
	return err
}

func (m *Machine) pretendMeta(p place, op SetMeta) error {
	if err := p.expect(op.Kind); err != nil {
		return err
	}
	var changed entry
	if e := m.pending.get(p.path); e != nil {
		changed = *e
	}
	changed.info = p.info.with(op.Meta)
	if op.Xattrs != nil {
		changed.xattrs = op.Xattrs
	}
	m.pending.set(p.path, &changed)
	return nil
}
