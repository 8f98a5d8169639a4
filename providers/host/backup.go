package host

import (
	"context"

	"golang.org/x/sys/unix"
)

// Backup backs up what is at Path, a folder with all that it holds, and changes
// nothing. A provider proposes it before a command that moves or deletes Path.
type Backup struct {
	Path string
}

// Touches implements Op. The command that follows changes the path.
func (o Backup) Touches() ([]string, bool) { return []string{o.Path}, false }

func (a *act) backUpTree(ctx context.Context, p place) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	old, done, err := a.examine(p, true)
	if err != nil {
		return err
	}
	err = a.keep(old, DefaultBackups)
	done()
	if err != nil || p.info.Kind != Folder {
		return err
	}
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
		child := place{dir: dir, dirInfo: info, name: name, path: Join(p.path, name)}
		if child.info, err = dir.stat(name); err != nil {
			return err
		}
		if err := a.backUpTree(ctx, child); err != nil {
			return err
		}
	}
	return nil
}
