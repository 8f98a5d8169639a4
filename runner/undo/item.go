package undo

import (
	"errors"
	"fmt"
	"math"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// An item is one path to put back as it was.
type item struct {
	path    string
	was     host.Kind
	backup  state.Backup // unless it was absent
	missing error        // why there is no backup after all
	change  state.PathChange
	forced  bool    // whatever has happened to it since
	aliases []*item // the names of the same file, this one too

	left    string // why it is left alone
	started bool   // it is a folder that has been made or opened up
}

func (it *item) cause() *state.Cause {
	if len(it.change.Causes) == 0 {
		return &state.Cause{Resource: it.path}
	}
	return it.change.Causes[0]
}

// backups has what is replaced backed up in turn. That pushes out no older version,
// one of which may prove to be the right one.
func (it *item) backups() int {
	if it.change.NoBackup {
		return 0
	}
	return math.MaxInt32
}

const changedSince = "it has been changed since"

// putBack proposes what makes a path as it was, or notes why it is left alone.
func (t *task) putBack(turn *providers.Turn, it *item) error {
	it.left = ""
	reachable, err := t.reachable(turn.Host, it)
	switch {
	case err != nil, !reachable && it.was == host.Absent:
		return err
	case !reachable:
		return it.leave("its folder is gone, or is no longer a folder")
	case errors.Is(it.missing, errNotKept), errors.Is(it.missing, state.ErrNoBackup):
		return it.leave(it.missing.Error())
	case it.missing != nil:
		return it.missing
	}
	have, err := look(turn.Host, it.path)
	if err != nil {
		return err
	}
	if it.was == host.Absent && !have.info.Exists() {
		return nil
	}
	if it.was != host.Absent {
		if err := t.dir.Backups.Verify(it.backup); err != nil {
			return fmt.Errorf("cannot restore %s: %w", it.path, err)
		}
	}
	if it.was == host.Folder && have.Kind == host.Folder {
		return t.openFolder(turn, it, have)
	}
	needed, err := t.needed(turn.Host, it, have)
	if err != nil || !needed {
		return err
	}
	if it.change.MetaOnly {
		return t.proposeMeta(turn, it, have)
	}
	if err := t.proposeRemoval(turn, it, have); err != nil || it.left != "" || it.was == host.Absent {
		return err
	}
	return t.proposeBackup(turn, it, have)
}

// leave notes why an undo passes over the item. A restore was asked for that very path, and fails.
func (it *item) leave(why string) error {
	if it.forced {
		return fmt.Errorf("cannot restore %s: %s", it.path, why)
	}
	it.left = why
	return nil
}

// reachable reports whether the item's folder is there. A link in place of one of its
// folders leads to other files, so only a restore of the path itself goes through one.
func (t *task) reachable(view *host.View, it *item) (bool, error) {
	folder, _ := host.Split(it.path)
	real, info, err := view.Follow(folder)
	if err != nil || info.Kind != host.Folder {
		return false, err
	}
	if real == folder || !it.forced {
		return real == folder, nil
	}
	return t.byPath[folder] == nil || real == view.Names(folder)[0], nil
}

// proposeRemoval takes away what is at the path, unless the backup can be renamed over it.
func (t *task) proposeRemoval(turn *providers.Turn, it *item, have presence) error {
	replaceable := have.Kind != host.Folder && (it.was == host.Regular || it.was == host.Symlink)
	if !have.info.Exists() || replaceable {
		return nil
	}
	if have.Kind == host.Folder {
		names, err := turn.Host.List(it.path)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			return it.leave(fmt.Sprintf("it is a folder that still holds %q", names[0]))
		}
	}
	turn.Propose(providers.Change{
		Summary: fmt.Sprintf("delete %s %s", have.Kind, it.path), Op: host.Remove{Path: it.path, Backups: it.backups()},
	})
	return nil
}

func (t *task) proposeBackup(turn *providers.Turn, it *item, have presence) (err error) {
	b := it.backup
	change := providers.Change{Summary: "put back " + it.path}
	t.dir.Returning(it.path, b)
	switch b.Kind {
	case host.Folder:
		it.started = true
		change.Summary = "put back folder " + it.path
		change.Op = host.Mkdir{Path: it.path, Meta: host.Meta{Mode: new(uint32(0o700))}}
	case host.Symlink:
		change.To = "to " + string(b.Target)
		if t.dir.SecretPaths.Has(it.path) {
			change.To = plan.Hidden
		}
		change.Op = host.Link{Path: it.path, Target: string(b.Target), Meta: it.backup.Meta(), ModTime: b.ModTime, Backups: it.backups()}
	case host.Regular:
		if have.Kind == host.Regular {
			change.From, change.To = it.describeMeta(have)
		}
		if change.Op, err = t.fileOp(turn.Host, it, have); err != nil {
			return err
		}
	default:
		change.Op = host.Batch{Root: it.path, Ops: []host.Op{
			host.Mknod{Path: it.path, Kind: b.Kind, Node: b.Node, Meta: it.backup.Meta()},
			host.SetMeta{Path: it.path, Kind: b.Kind, ModTime: b.ModTime, Xattrs: it.backup.AllXattrs()},
		}}
	}
	turn.Propose(change)
	return nil
}

func (t *task) fileOp(view *host.View, it *item, have presence) (host.Op, error) {
	const othersRead = 0o004
	b := it.backup
	write := host.Write{
		Path: it.path, Content: t.dir.Backups.Content(b), Meta: it.backup.Meta(), Xattrs: it.backup.AllXattrs(), ModTime: b.ModTime, Backups: it.backups(),
	}
	// No recipe vouches for these lines, and the secrets among them may be ones that no mask knows.
	write.Content.Secret = t.dir.SecretPaths.Has(it.path) || b.Mode&othersRead == 0 ||
		have.Kind == host.Regular && have.Mode&othersRead == 0
	if it.change.InPlace && have.Kind == host.Regular && (!it.forced || have.info.Ino == b.Ino) {
		t.noteAltered(have)
		write.Atomicity = host.InPlace
		return write, nil
	}
	other, err := t.otherName(view, it)
	if other != "" {
		return host.Link{Path: it.path, Target: other, Hard: true, Backups: it.backups()}, nil
	}
	return write, err
}

// proposeMeta puts back the owner, mode and extended attributes, and the time if that is due.
func (t *task) proposeMeta(turn *providers.Turn, it *item, have presence) error {
	if have.Kind != it.was {
		return it.leave(fmt.Sprintf("only the owner and mode of a %s were kept, and no %[1]s is there now", it.was))
	}
	op := host.SetMeta{Path: it.path, Kind: it.was, Meta: it.backup.Meta()}
	if it.backup.Run != 0 { // the first release kept no ACLs of folders
		op.Xattrs = it.backup.AllXattrs()
	}
	if it.timeMoved(have) && (!it.forced || it.started) {
		op.ModTime = it.backup.ModTime
	}
	t.noteAltered(have)
	from, to := it.describeMeta(have)
	turn.Propose(providers.Change{Summary: "put back the metadata of " + it.path, From: from, To: to, Op: op})
	return nil
}

func (it *item) describeMeta(have presence) (from, to string) {
	b := it.backup
	switch {
	case have.UID != b.UID || have.GID != b.GID:
		const format = "mode %04o, owner %d:%d"
		return fmt.Sprintf(format, have.Mode, have.UID, have.GID), fmt.Sprintf(format, b.Mode, b.UID, b.GID)
	case have.Mode != b.Mode:
		return fmt.Sprintf("mode %04o", have.Mode), fmt.Sprintf("mode %04o", b.Mode)
	}
	return "", ""
}

// openFolder puts a folder's mode back early, if the present one keeps its owner out.
func (t *task) openFolder(turn *providers.Turn, it *item, have presence) error {
	const ownerAll = 0o700
	if have.Mode&ownerAll == ownerAll || it.backup.Mode&ownerAll != ownerAll {
		return nil
	}
	needed, err := t.needed(turn.Host, it, have)
	if err != nil || !needed {
		return err
	}
	it.started = true
	return t.proposeMeta(turn, it, have)
}

// finishFolder puts back a folder's metadata, once what it holds is in place.
func (t *task) finishFolder(turn *providers.Turn, it *item) error {
	reachable, err := t.reachable(turn.Host, it)
	if err != nil || !reachable || it.left != "" || it.missing != nil {
		return err
	}
	have, err := look(turn.Host, it.path)
	if err != nil || have.Kind != host.Folder { // its first step has said why
		return err
	}
	needed := !it.sameMeta(have) || it.timeMoved(have)
	if !it.started {
		if needed, err = t.needed(turn.Host, it, have); err != nil {
			return err
		}
	}
	if !needed {
		return nil
	}
	return t.proposeMeta(turn, it, have)
}
