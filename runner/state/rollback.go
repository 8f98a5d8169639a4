package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
)

// A Rollback tells what became of a set's paths.
type Rollback struct {
	Restored []string
	Left     []string // another program has changed them since
}

// RollBack puts each path back as it was, the last change first, and takes the changes out of
// the run's journal. After an error the set stays on disk, for the next run to try again.
func (p *Provisional) RollBack() (Rollback, error) { return p.rollBack(p.dir.NotChanged) }

func (p *Provisional) rollBack(withdraw func(path string) error) (done Rollback, err error) {
	p.detach()
	defer p.log.close()
	for len(p.changes) > 0 {
		change := p.changes[len(p.changes)-1]
		path := string(change.Path)
		restored, err := p.restore(change)
		if err != nil {
			return done, fmt.Errorf("cannot put %s back: %w", change.Named, err)
		}
		if err := p.dir.Machine.Sync(); err != nil {
			return done, err
		}
		p.changes = p.changes[:len(p.changes)-1]
		// A full disk must not stop the rollback, and this record matters only if a crash follows.
		_ = errors.Join(appendLog(&p.log, provisionalRecord{Path: change.Path, Withdrawn: true}), p.log.sync())
		if !restored {
			done.Left = appendNew(done.Left, path)
			continue
		}
		// A later change that did not match was recorded and never made.
		done.Left = slices.DeleteFunc(done.Left, func(left string) bool { return left == path })
		done.Restored = appendNew(done.Restored, path)
		_ = withdraw(path) // at worst, an undo finds the path as it was already
	}
	return done, p.Commit()
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// restore takes one change back, and reports false if the path is no longer as the change left it.
func (p *Provisional) restore(change provisionalRecord) (bool, error) {
	d, path := p.dir, string(change.Named)
	have, err := d.Machine.Stat(path)
	if err != nil {
		return false, err
	}
	if same, err := stillAs(d.Machine.View, path, have, change.Next); err != nil || !same {
		return false, err
	}
	if change.Copy == 0 {
		return d.removeNew(path, have)
	}
	b, err := d.Backups.read(p.copyFile(change.Copy))
	if err != nil {
		return false, err
	}
	// A tree's files are put back before its folders, which then get their own modes.
	folder, _ := host.Split(path)
	if err := d.store.makeFolder(folder, new(uint32(privateDir))); err != nil {
		return false, err
	}
	if change.InPlace { // a crash in the middle of the write leaves content that is neither
		partial := provisionalRecord{Path: change.Path, Amends: true, Next: host.Fingerprint{Kind: host.Regular, Partial: true}}
		if err := p.add(partial); err != nil {
			return false, err
		}
	}
	d.Returning(path, b)
	defer delete(d.created.returning, path)
	if kept, _ := d.Machine.Exists(p.inodeName(change.Copy)); kept {
		return true, d.takeBack(host.Link{Path: path, Target: p.inodeName(change.Copy), Hard: true})
	}
	return true, d.takeBack(host.Batch{Root: path, Ops: d.Backups.restoring(b, path, have, change.InPlace)})
}

func (d *Dir) takeBack(op host.Op) error {
	_, err := d.Machine.Apply(context.Background(), op, rollbackJournal{d}, nil)
	return err
}

// removeNew removes what a change has made, and reports false for a folder that others have put things in.
func (d *Dir) removeNew(path string, have host.Info) (bool, error) {
	if have.Kind == host.Folder {
		names, err := d.Machine.List(path)
		for _, name := range names { // a power cut may have lost the record of a temporary file
			err = errors.Join(err, d.Machine.Sweep(host.Join(path, name)))
		}
		if err != nil {
			return false, err
		}
	}
	if !have.Exists() {
		return true, nil
	}
	err := d.takeBack(host.Remove{Path: path})
	if errors.Is(err, unix.ENOTEMPTY) {
		return false, nil
	}
	return err == nil, err
}

// stillAs reports whether a path is as a change has left it.
func stillAs(view *host.View, path string, have host.Info, next host.Fingerprint) (bool, error) {
	switch {
	case next.Kind == host.Absent && have.Kind == host.Folder: // made for the files in it
		return true, nil
	case have.Kind != next.Kind || next.Hash == "":
		return have.Kind == next.Kind, nil
	}
	hash, err := view.DigestOf(path, have)
	return hash == next.Hash, err
}

// restoring returns the Ops that put b in place of have.
func (s *Backups) restoring(b Backup, path string, have host.Info, inPlace bool) []host.Op {
	meta := host.SetMeta{Path: path, Kind: b.Kind, Meta: b.Meta(), Xattrs: b.AllXattrs(), ModTime: b.ModTime}
	switch {
	case b.MetaOnly, b.Kind == host.Folder && have.Kind == host.Folder:
		return []host.Op{meta}
	case b.Kind == host.Folder:
		return []host.Op{host.Mkdir{Path: path, Meta: host.Meta{Mode: new(uint32(privateDir))}}, meta}
	case b.Kind == host.Symlink:
		return []host.Op{host.Link{Path: path, Target: string(b.Target), Meta: meta.Meta, ModTime: b.ModTime}}
	case b.Kind == host.Regular:
		write := host.Write{Path: path, Content: s.Content(b), Meta: meta.Meta, Xattrs: meta.Xattrs, ModTime: b.ModTime}
		if inPlace {
			write.Atomicity = host.InPlace
		}
		return []host.Op{write}
	}
	node := host.Mknod{Path: path, Kind: b.Kind, Node: b.Node, Meta: meta.Meta}
	if have.Exists() {
		return []host.Op{host.Remove{Path: path}, node, meta}
	}
	return []host.Op{node, meta}
}

// A rollbackJournal keeps the records of temporary files and of what simmer has created,
// and neither backs up nor records the changes that it takes back.
type rollbackJournal struct{ *Dir }

func (rollbackJournal) KeepsContent() bool                             { return false }
func (rollbackJournal) Changing(host.Old, int, host.Fingerprint) error { return nil }
func (rollbackJournal) Changed(string, host.Fingerprint) error         { return nil }
func (rollbackJournal) NotChanged(string) error                        { return nil }

// recoverProvisional rolls back the sets that a killed run has left, the latest first.
func (d *Dir) recoverProvisional() error {
	numbers, err := d.store.numbered("provisional")
	if err != nil {
		return err
	}
	for _, number := range slices.Backward(numbers) {
		d.provisionalCount = max(d.provisionalCount, number)
		p := d.newProvisional(number)
		records, _, err := readLog[provisionalRecord](&p.log)
		if err != nil {
			return err
		}
		for _, record := range records {
			p.take(record)
		}
		done, err := p.rollBack(func(string) error { return nil })
		if len(done.Restored) > 0 {
			verb := "are"
			if d.store.dry {
				verb = "would be"
			}
			d.Damage = append(d.Damage, fmt.Sprintf("an earlier run ended before it had checked its changes, so these %s put back: %s",
				verb, strings.Join(done.Restored, ", ")))
		}
		if err != nil {
			d.Damage = append(d.Damage, "an earlier run ended before it had checked its changes: "+err.Error())
		}
	}
	return nil
}
