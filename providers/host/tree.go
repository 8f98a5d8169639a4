package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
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
	if err := a.create(p, Folder, "", Call{Verb: CallMkdir, Name: p.name, Mode: mode}); err != nil || op.Meta == (Meta{}) {
		return err
	}
	f, info, err := p.dir.openKind(p.name, unix.O_RDONLY|unix.O_DIRECTORY, Folder)
	if err != nil {
		return err
	}
	defer f.release()
	return a.adjust(f, info, op.Meta)
}

func (a *act) link(p place, op Link) error {
	if p.info.Kind == Folder {
		return wrongKind(Folder, Symlink)
	}
	old, done, err := a.examine(p, op.Backups > 0)
	if err != nil {
		return err
	}
	defer done()
	temp := a.tempName(p.name, ".tmp")
	// A rename between two names of one file leaves both, so this is never idle.
	defer p.dropTemp(temp)
	kind, hash := Symlink, textHash(op.Target)
	if op.Hard {
		kind = Regular
		hash, err = a.stageHardLink(p, temp, op.Target)
	} else {
		err = a.stageSymlink(p, temp, op)
	}
	if err == nil {
		err = a.keep(old, op.Backups)
	}
	if err != nil {
		return err
	}
	return a.install(p, temp, kind, hash)
}

func textHash(text string) string {
	h := sha256.New()
	_, _ = io.WriteString(h, text)
	return hashName(h)
}

func (a *act) stageSymlink(p place, temp string, op Link) error {
	if err := a.makeTemp(p, temp, func() error {
		return p.dir.do(Call{Verb: CallSymlink, Name: temp, Other: op.Target})
	}); err != nil {
		return err
	}
	want := op.Meta
	if p.info.Kind == Symlink {
		want = want.over(p.info)
	}
	if want.UID == nil && want.GID == nil {
		return nil
	}
	var err error
	staged := p
	staged.name = temp
	if staged.info, err = p.dir.stat(temp); err != nil {
		return err
	}
	// A scratch act, since nothing that counts has changed yet.
	return (&act{Machine: a.Machine}).setMeta(staged, SetMeta{Kind: Symlink, Meta: want})
}

func (a *act) stageHardLink(p place, temp, target string) (hash string, err error) {
	err = a.at(target, func(source place) error {
		if err := source.expect(Regular); err != nil {
			return err
		}
		f, _, err := source.dir.openKind(source.name, unix.O_RDONLY, Regular)
		if err != nil {
			return err
		}
		defer f.release()
		if hash, err = a.digest(f); err != nil {
			return err
		}
		return a.makeTemp(p, temp, func() error {
			return p.dir.do(Call{Verb: CallLink, Name: temp, OtherAt: source.dir.handle, Other: source.name})
		})
	})
	return hash, err
}

func (a *act) remove(ctx context.Context, p place, op Remove) error {
	if !p.info.Exists() {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	unlink := Call{Verb: CallUnlink, Name: p.name}
	if p.info.Kind == Folder {
		unlink.Flags = unix.AT_REMOVEDIR
		if err := a.empty(ctx, p, op); err != nil {
			return err
		}
	}
	if op.Backups > 0 {
		old, done, err := a.examine(p, true)
		if err != nil {
			return err
		}
		defer done()
		if err := a.keep(old, op.Backups); err != nil {
			return err
		}
	}
	if err := p.dir.do(unlink); err != nil {
		return err
	}
	return errors.Join(a.changed(p), a.journal.Gone(p.path))
}

// empty removes all that the folder at p holds, if op allows.
func (a *act) empty(ctx context.Context, p place, op Remove) error {
	if p.name == "." {
		return errors.New("it is the root folder")
	}
	dir, info, err := p.dir.openKind(p.name, unix.O_RDONLY|unix.O_DIRECTORY, Folder)
	if err != nil {
		return err
	}
	defer dir.release()
	// The device tells nothing of a bind mount, and rmdir reports any mount
	// before it looks at what the folder holds.
	names, err := dir.list(".")
	if err != nil || len(names) == 0 {
		return err
	}
	if !op.Recursive {
		return unix.ENOTEMPTY
	}
	probe := p.dir.do(Call{Verb: CallUnlink, Name: p.name, Flags: unix.AT_REMOVEDIR})
	if errors.Is(probe, unix.EBUSY) {
		return fmt.Errorf("%s is a mount point", p.path)
	}
	if probe != nil && !errors.Is(probe, unix.ENOTEMPTY) && !errors.Is(probe, unix.EEXIST) {
		return probe
	}
	for _, name := range names {
		child := place{dir: dir, dirInfo: info, name: name, path: Join(p.path, name)}
		if child.info, err = dir.stat(name); err == nil {
			err = a.remove(ctx, child, op)
		}
		if err != nil && child.info.Kind != Folder {
			err = fmt.Errorf("%s: %w", child.path, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
