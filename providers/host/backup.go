package host

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Backup backs up what is at Path, a folder with all that it holds, and changes
// nothing. A provider proposes it before a command that moves or deletes Path.
// It refuses the folders that a recursive Remove does.
type Backup struct {
	Path string
}

// Touches implements Op. The command that follows changes the path.
func (o Backup) Touches() ([]string, bool) { return []string{o.Path}, false }

func (a *act) backUp(ctx context.Context, p place) error {
	if err := a.survey(ctx, p, purpose{backup: true}); err != nil {
		return err
	}
	kept := map[string]Info{}
	if err := a.keepTree(ctx, p, DefaultBackups, kept); err != nil {
		return errors.Join(err, a.withdraw(kept))
	}
	return nil
}

// keepTree tells the journal that p and all below it are about to go, so that
// their backups share syncs. It adds to kept each path as it was copied.
func (a *act) keepTree(ctx context.Context, p place, versions int, kept map[string]Info) error {
	err := walkTree(ctx, p, func(entry place) error { return a.keepOne(entry, versions, kept) })
	if err != nil {
		return err
	}
	return a.journal.Flush()
}

func (a *act) keepOne(p place, versions int, kept map[string]Info) error {
	old := p.old()
	if versions > 0 || a.journal.KeepsContent() {
		examined, done, err := a.examine(p, true)
		if err != nil {
			return err
		}
		defer done()
		old = examined
	}
	if err := a.journal.Changing(old, versions, Fingerprint{}); err != nil {
		return err
	}
	kept[p.real] = old.Info
	return nil
}

// withdraw tells the journal that the paths in kept stay after all.
func (a *act) withdraw(kept map[string]Info) error {
	for path := range kept {
		if err := a.journal.NotChanged(path); err != nil {
			return err
		}
	}
	return nil
}

// errSkipFolder, from walkTree's visit, passes over what a folder holds.
var errSkipFolder = errors.New("skip this folder")

// walkTree visits p and all below it, each folder before what it holds. It follows
// no link, and passes over whatever vanishes on the way.
func walkTree(ctx context.Context, p place, visit func(place) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !p.info.Exists() {
		return nil
	}
	err := visit(p)
	if errors.Is(err, errSkipFolder) || isAbsent(err) {
		return nil
	}
	if err != nil || p.info.Kind != Folder {
		return err
	}
	return p.eachChild(func(child place) error { return walkTree(ctx, child, visit) })
}

// eachChild calls use for what the folder at p holds, up to the first error, to
// which it adds the path at fault.
func (p place) eachChild(use func(place) error) error {
	dir, info, err := p.dir.openKind(p.name, unix.O_RDONLY|unix.O_DIRECTORY, Folder)
	if err != nil {
		return err
	}
	defer dir.release()
	names, err := dir.list(".")
	if err != nil {
		return err
	}
	for _, name := range names {
		child := place{dir: dir, dirInfo: info, name: name, path: Join(p.path, name), real: Join(p.real, name)}
		child.info, err = dir.stat(name)
		if err == nil {
			err = use(child)
		}
		if err != nil && !errors.As(err, new(entryError)) {
			return entryError{fmt.Errorf("%s: %w", child.path, err)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// An entryError already names the entry of a tree that it is about.
type entryError struct{ error }

func (e entryError) Unwrap() error { return e.error }

// old describes p without opening it.
func (p place) old() Old { return Old{Path: p.real, Named: p.path, Info: p.info} }

// examine gathers what stands at p from one handle, for a backup and for what a
// new file inherits. done closes it.
func (a *act) examine(p place, backup bool) (old Old, done func(), err error) {
	old, done = p.old(), func() {}
	if p.info.Kind == Symlink {
		old.Target, err = p.dir.readlink(p.name)
	}
	if p.info.Kind == Symlink || !p.info.Exists() {
		return old, done, err
	}
	var f *File
	var info Info
	if backup && p.info.Kind == Regular {
		f, info, err = p.dir.openKind(p.name, unix.O_RDONLY, Regular)
	} else {
		f, info, err = p.openForMeta(p.info.Kind)
	}
	if err != nil {
		return old, done, err
	}
	old.Info = info
	old.Xattrs, err = f.xattrs()
	if err == nil && info.Kind == Regular && backup {
		old.Content = f
		old.Holes, err = f.holes(info)
	}
	if err != nil {
		f.release()
		return old, done, err
	}
	return old, f.release, nil
}
