package state

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strconv"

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
		if old.Info.Kind == host.Regular && old.Info.Links > 1 && !record.InPlace && !old.MetaOnly {
			p.keepInode(old, record.Copy)
		}
	}
	return p.add(record)
}

// inodeName is a further name of the file that a copy was made of.
func (p *Provisional) inodeName(number int) string {
	return p.dir.store.file(p.name + "/inode-" + strconv.Itoa(number))
}

// keepInode lets a rollback join a file to its other hard links again. It cannot across file systems, and then the copy serves.
func (p *Provisional) keepInode(old host.Old, number int) {
	store, name := p.dir.store, p.inodeName(number)
	if store.apply(host.Link{Path: name, Target: old.Path, Hard: true}) != nil {
		return
	}
	if kept, err := store.machine.Stat(name); err != nil || !kept.SameFile(old.Info) { // the path has been swapped
		_ = store.apply(host.Remove{Path: name})
	}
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
	if err != nil || !there || store.dry {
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
