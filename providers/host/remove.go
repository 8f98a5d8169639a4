package host

import (
	"context"
	"errors"

	"golang.org/x/sys/unix"
)

// A removal is one Remove under way.
type removal struct {
	*act
	op   Remove
	kept map[string]Info // what the journal has been told of, and is still there
}

// remove takes three passes: it checks all that is to go, backs all of it up, and
// only then unlinks anything.
func (a *act) remove(ctx context.Context, p place, op Remove) error {
	if !p.info.Exists() {
		return nil
	}
	if p.info.Kind == Folder && !op.Recursive {
		if err := p.eachChild(func(place) error { return unix.ENOTEMPTY }); errors.Is(err, unix.ENOTEMPTY) {
			return unix.ENOTEMPTY
		}
	}
	if !a.unrecorded() || op.Recursive {
		if err := a.survey(ctx, p, op.purpose()); err != nil {
			return err
		}
	}
	r := removal{act: a, op: op, kept: map[string]Info{}}
	err := a.keepTree(ctx, p, op.Backups, r.kept)
	if err == nil {
		err = a.checkUnchanged(p)
	}
	if err == nil {
		err = r.unlinkTree(ctx, p)
	}
	return errors.Join(err, a.withdraw(r.kept))
}

func (r removal) unlinkTree(ctx context.Context, p place) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !p.info.Exists() {
		return nil
	}
	if err := r.refresh(p); err != nil {
		return err
	}
	unlink := Call{Verb: CallUnlink, Name: p.name}
	if p.info.Kind == Folder {
		unlink.Flags = unix.AT_REMOVEDIR
	}
	// For a folder this comes first, too: rmdir reports a mount point, even one that
	// the survey could not see, before it looks at what the folder holds.
	err := p.dir.do(unlink)
	if r.op.Recursive && (errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST)) {
		err = p.eachChild(func(child place) error { return r.unlinkTree(ctx, child) })
		if err == nil {
			err = p.dir.do(unlink)
		}
	}
	if errors.Is(err, unix.EBUSY) && !errors.As(err, new(entryError)) {
		return errMountPoint
	}
	if err != nil {
		return err
	}
	delete(r.kept, p.real)
	r.reads.altered(p.path, p.info)
	return errors.Join(r.changed(p), r.journal.Gone(p.path))
}

// refresh backs p up again if it has been written, or has appeared, since the tree was.
func (r removal) refresh(p place) error {
	copied, known := r.kept[p.real]
	if copied.Links > 1 { // unlinking its other names has moved that time
		copied.ChangeTime = p.info.ChangeTime
	}
	if known && (r.op.Backups == 0 || sameVersion(copied, p.info)) {
		return nil
	}
	if known {
		delete(r.kept, p.real)
		if err := r.journal.NotChanged(p.real); err != nil {
			return err
		}
	}
	if err := r.keepOne(p, r.op.Backups, r.kept); err != nil {
		return err
	}
	return r.journal.Flush()
}
