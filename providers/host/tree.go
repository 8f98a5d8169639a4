package host

import (
	"crypto/sha256"
	"io"

	"golang.org/x/sys/unix"
)

func (a *act) mkdir(p place, op Mkdir) error {
	if p.info.Exists() {
		return unix.EEXIST
	}
	mode := uint32(0o777)
	if op.Meta.Mode != nil {
		mode = 0o700
	}
	return a.recorded(p, p.old(), DefaultBackups, Fingerprint{Kind: Folder, Partial: true}, func() error {
		err := a.create(p, Folder, "", Call{Verb: CallMkdir, Name: p.name, Mode: mode})
		if err != nil || op.Meta == (Meta{}) && a.unrecorded() {
			return err
		}
		return a.dressNew(p, Folder, op.Meta)
	})
}

func (a *act) mknod(p place, op Mknod) error {
	if p.info.Exists() {
		return unix.EEXIST
	}
	return a.recorded(p, p.old(), DefaultBackups, Fingerprint{Kind: op.Kind, Partial: true}, func() error {
		call := Call{Verb: CallMknod, Name: p.name, Mode: op.Node.Type, Offset: int64(op.Node.Device)}
		if err := a.create(p, op.Kind, "", call); err != nil {
			return err
		}
		return a.dressNew(p, op.Kind, op.Meta)
	})
}

// dressNew gives what has just been made at p its owner and mode.
func (a *act) dressNew(p place, kind Kind, want Meta) error {
	f, info, err := p.openForMeta(kind)
	if err != nil {
		return err
	}
	defer f.release()
	if err := p.checkLinks(info); err != nil {
		return err
	}
	if err := a.adjust(f, info, want); err != nil {
		return err
	}
	return a.settle(p, f, "")
}

func (a *act) link(p place, op Link) error {
	if p.info.Kind == Folder {
		return wrongKind(Folder, Symlink)
	}
	old, done, err := a.examine(p, op.Backups > 0 || a.journal.KeepsContent())
	if err != nil {
		return err
	}
	defer done()
	temp := a.tempName(p.name, ".tmp")
	// A rename between two names of one file leaves both, so this is never idle.
	defer p.dropTemp(temp)
	var next Fingerprint
	if op.Hard {
		next, err = a.stageHardLink(p, temp, op.Target)
	} else {
		next, err = a.stageSymlink(p, temp, op)
	}
	if err != nil {
		return err
	}
	return a.recorded(p, old, op.Backups, next, func() error { return a.install(p, temp, next) })
}

func textHash(text string) string {
	h := sha256.New()
	_, _ = io.WriteString(h, text)
	return hashName(h)
}

func (a *act) stageSymlink(p place, temp string, op Link) (next Fingerprint, err error) {
	if err := a.makeTemp(p, temp, func() error {
		return p.dir.do(Call{Verb: CallSymlink, Name: temp, Other: op.Target})
	}); err != nil {
		return next, err
	}
	want := op.Meta
	if p.info.Kind == Symlink {
		want = want.over(p.info)
	}
	staged := p
	staged.name = temp
	if staged.info, err = p.dir.stat(temp); err != nil {
		return next, err
	}
	if want.UID != nil || want.GID != nil || !op.ModTime.IsZero() {
		// A scratch act, since nothing that counts has changed yet.
		scratch := &act{Machine: a.Machine, journal: NoJournal{}}
		if err := scratch.changeMeta(staged, SetMeta{Kind: Symlink, Meta: want, ModTime: op.ModTime}); err != nil {
			return next, err
		}
	}
	next = NewFingerprint(staged.info.with(Meta{UID: want.UID, GID: want.GID}), nil)
	next.Hash = textHash(op.Target)
	return next, nil
}

func (a *act) stageHardLink(p place, temp, target string) (next Fingerprint, err error) {
	err = a.at(target, func(source place) error {
		if err := source.expect(Regular); err != nil {
			return err
		}
		f, info, err := source.dir.openKind(source.name, unix.O_RDONLY, Regular)
		if err != nil {
			return err
		}
		defer f.release()
		hash, err := a.digest(f)
		if err != nil {
			return err
		}
		if next, err = a.fingerprint(f, hash); err != nil {
			return err
		}
		a.reads.altered(target, info)
		return a.makeTemp(p, temp, func() error {
			return p.dir.do(Call{Verb: CallLink, Name: temp, OtherAt: source.dir.handle, Other: source.name})
		})
	})
	return next, err
}
