package state

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
)

// A Provisional is a set of changes to files that stand only once a check has passed. It keeps
// what each replaces, whatever the resource's backup setting, in a folder of its own. If the
// run is killed before Commit, the next one rolls the changes back.
type Provisional struct {
	// Recording has every change join the set. A change to a path that is in the set joins it anyway.
	Recording bool

	dir     *Dir
	name    string // of its folder
	log     log    // of provisionalRecord; the set exists for as long as this file does
	changes []provisionalRecord
	copies  int
}

// A provisionalRecord comes before a change, or amends the last record of its path.
type provisionalRecord struct {
	Path    Name             `json:"path"`
	Named   Name             `json:"named,omitempty"` // as the Op names it
	Copy    int              `json:"copy,omitempty"`  // the number of the backup; zero if nothing was there
	InPlace bool             `json:"in_place,omitempty"`
	Next    host.Fingerprint `json:"next"`

	Amends    bool `json:"amends,omitempty"`    // Next is what the change came to
	Withdrawn bool `json:"withdrawn,omitempty"` // the change was not made
}

// BeginProvisional returns an empty set, which must be committed or rolled back.
func (d *Dir) BeginProvisional() *Provisional {
	d.provisionalCount++
	p := d.newProvisional(d.provisionalCount)
	d.provisional = append(d.provisional, p)
	return p
}

func (d *Dir) newProvisional(number int) *Provisional {
	name := "provisional/" + strconv.Itoa(number)
	return &Provisional{dir: d, name: name, log: log{store: d.store, name: name + "/changes"}}
}

// KeepsContent implements host.Journal.
func (d *Dir) KeepsContent() bool { return len(d.provisional) > 0 }

// last returns the index of the latest change to path, or -1.
func (p *Provisional) last(path string) int {
	for i, change := range slices.Backward(p.changes) {
		if string(change.Path) == path {
			return i
		}
	}
	return -1
}

func (p *Provisional) copyFile(number int) backupFile {
	return backupFile{folder: p.dir.store.file(p.name), version: number, kind: laterCopy}
}

// changing keeps old, durably, if the change belongs to the set.
func (p *Provisional) changing(old host.Old, next host.Fingerprint) error {
	if !p.Recording && p.last(old.Path) < 0 {
		return nil
	}
	store := p.dir.store
	for _, folder := range []string{"provisional", p.name} {
		if err := store.makeFolder(store.file(folder), new(uint32(privateDir))); err != nil {
			return err
		}
	}
	record := provisionalRecord{Path: Name(old.Path), Named: Name(old.Named), Next: next}
	record.InPlace = next.Partial && next.Kind == host.Regular && !old.MetaOnly
	if old.Info.Exists() {
		p.copies++
		record.Copy = p.copies
		if err := p.keep(old, p.copyFile(record.Copy)); err != nil {
			return err
		}
	}
	return p.add(record)
}

func (p *Provisional) keep(old host.Old, file backupFile) error {
	b, err := p.dir.recorder.describe(old)
	if err != nil {
		return err
	}
	spool := p.dir.Machine.Spool(p.dir)
	err = spool.Add(file.path(), func(w io.Writer) error { return writeBackup(bufio.NewWriter(w), b, old.Content) })
	if err != nil {
		return err
	}
	return spool.Commit(func() error { return nil })
}

func (p *Provisional) add(record provisionalRecord) error {
	if err := appendLog(&p.log, record); err != nil {
		return err
	}
	p.take(record)
	return p.log.sync()
}

// amend adds a record about the last change to its path, if the set has one.
func (p *Provisional) amend(record provisionalRecord) error {
	if p.last(string(record.Path)) < 0 {
		return nil
	}
	return p.add(record)
}

func (p *Provisional) take(record provisionalRecord) {
	if !record.Amends && !record.Withdrawn {
		p.changes = append(p.changes, record)
		return
	}
	switch i := p.last(string(record.Path)); {
	case i < 0:
	case record.Withdrawn:
		p.changes = slices.Delete(p.changes, i, i+1)
	default:
		p.changes[i].Next = record.Next
	}
}

func (d *Dir) amendProvisional(record provisionalRecord) error {
	for _, p := range d.provisional {
		if err := p.amend(record); err != nil {
			return err
		}
	}
	return nil
}

func (p *Provisional) detach() {
	p.dir.provisional = slices.DeleteFunc(p.dir.provisional, func(open *Provisional) bool { return open == p })
}

// Commit lets the changes stand.
func (p *Provisional) Commit() error {
	p.detach()
	p.log.close()
	store := p.dir.store
	there, err := store.machine.Exists(store.file(p.name))
	if err != nil || !there {
		return err
	}
	if err := store.machine.Sync(); err != nil {
		return err
	}
	if err := rewriteLog[provisionalRecord](&p.log, nil); err != nil {
		return err
	}
	if err := store.machine.Sync(); err != nil {
		return err
	}
	names, err := store.machine.List(store.file(p.name))
	for _, name := range names {
		err = errors.Join(err, store.apply(host.Remove{Path: store.file(p.name + "/" + name)}))
	}
	return errors.Join(err, store.apply(host.Remove{Path: store.file(p.name)}))
}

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
		restored := false
		if !slices.Contains(done.Left, path) {
			if restored, err = p.restore(change); err != nil {
				return done, fmt.Errorf("cannot put %s back: %w", change.Named, err)
			}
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
	apply := func(op host.Op) error {
		_, err := d.Machine.Apply(context.Background(), op, rollbackJournal{d}, nil)
		return err
	}
	if change.Copy == 0 {
		if !have.Exists() {
			return true, nil
		}
		err := apply(host.Remove{Path: path})
		if errors.Is(err, unix.ENOTEMPTY) {
			return false, nil
		}
		return err == nil, err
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
		partial := provisionalRecord{Path: change.Path, Amends: true, Next: host.Fingerprint{Partial: true}}
		if err := p.add(partial); err != nil {
			return false, err
		}
	}
	d.Returning(path, b)
	defer delete(d.created.returning, path)
	return true, apply(host.Batch{Root: path, Ops: d.Backups.restoring(b, path, have, change.InPlace)})
}

// stillAs reports whether a path is as a change has left it.
func stillAs(view *host.View, path string, have host.Info, next host.Fingerprint) (bool, error) {
	switch {
	case next.Partial, next.Kind == host.Absent && have.Kind == host.Folder: // made for the files in it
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
	numbers, err := d.numbered("provisional")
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
			d.Damage = append(d.Damage, "an earlier run ended before it had checked its changes, so these are put back: "+
				strings.Join(done.Restored, ", "))
		}
		if err != nil {
			d.Damage = append(d.Damage, "an earlier run ended before it had checked its changes: "+err.Error())
		}
	}
	return nil
}
