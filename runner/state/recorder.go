package state

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"simmer/providers"
	"simmer/providers/host"
)

// A recorder writes the journal and the backups of the run that holds the directory.
// A run that changes nothing has neither.
type recorder struct {
	log
	dir    *Dir
	id     int // zero until the first change
	header func() RunHeader
	cause  func() *Cause
	caused bool // the journal has the current cause

	takesBack bool
	unflushed bool // the journal has a record that must be durable before its change
	paths     map[string]*recordedPath
	created   map[string]Creation // as before the run; read for the first backup
	spool     *host.Spool
	buffer    *bufio.Writer
	promised  int64 // the room that a dry run's backups would take
}

// A recordedPath is what the run has kept of one path.
type recordedPath struct {
	was      host.Kind
	backup   *Backup      // noBackup if there is none
	settled  bool         // no more is to be copied
	surplus  []backupFile // what the backup pushes out, once the run ends
	previous *recordedPath
}

// noBackup stands for the backup of a path that needs none. It is never changed.
var noBackup = &Backup{}

// Describe says where the journal gets its first line, should the run change anything.
func (d *Dir) Describe(header func() RunHeader) { d.recorder.header = header }

// SetCause says where the journal gets the cause of the changes that follow. It
// returns the function that it replaces.
func (d *Dir) SetCause(cause func() *Cause) (previous func() *Cause) {
	r := &d.recorder
	previous, r.cause, r.caused = r.cause, cause, false
	return previous
}

// RunID returns the number of this run, which it shares with the history, or zero
// if it has changed nothing.
func (d *Dir) RunID() int { return d.recorder.id }

func (r *recorder) begin() error {
	d := r.dir
	if r.id != 0 {
		return nil
	}
	journals, err := d.RunIDs()
	if err != nil {
		return err
	}
	records, _ := d.store.numbered("history") // a run goes on without its history
	last := slices.Max(slices.Concat(journals, records, []int{0}))
	var header RunHeader
	if r.header != nil {
		header = r.header()
	}
	header.Began = d.opened
	line, err := encodeLines([]RunHeader{header})
	if err != nil {
		return err
	}
	if err := r.prepareFolder(); err != nil {
		return err
	}
	r.name = runName(last + 1)
	if err := d.store.write(d.store.file(r.name), host.Content{Text: string(line)}); err != nil {
		return err
	}
	r.id, r.takesBack, r.paths = last+1, header.TakesBack, map[string]*recordedPath{}
	r.spool = d.Machine.Spool(d)
	return nil
}

// prepareFolder makes the folder of journals ready, without what a killed run left half written.
func (r *recorder) prepareFolder() error {
	d, folder := r.dir, RunsDir(r.store.path)
	if err := d.store.makeFolder(folder, new(uint32(privateDir))); err != nil {
		return err
	}
	names, err := d.Machine.List(folder)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := d.Machine.Sweep(host.Join(folder, name)); err != nil {
			return err
		}
	}
	if d.ends.file != nil {
		return nil
	}
	return d.ends.open()
}

func (r *recorder) add(record runRecord) error {
	if !r.caused && r.cause != nil {
		record.Cause = r.cause()
	}
	err := appendLog(&r.log, record)
	r.caused = err == nil
	return err
}

// RanCommand records a change that cannot be taken back.
func (d *Dir) RanCommand(summary string) error {
	if d.store.dry {
		return nil
	}
	if err := d.recorder.begin(); err != nil {
		return err
	}
	return d.recorder.add(runRecord{Command: summary})
}

// Replacing records what a command is about to overwrite in the kernel.
func (d *Dir) Replacing(old providers.LiveState) error {
	if d.store.dry {
		return nil
	}
	if err := d.recorder.begin(); err != nil {
		return err
	}
	return d.recorder.add(runRecord{Live: &old})
}

// Changing implements host.Journal. Whatever a run does to a path, it keeps one
// copy: the path as it was before the run's first change.
func (d *Dir) Changing(old host.Old, versions int, next host.Fingerprint) error {
	for _, p := range d.provisional {
		if err := p.changing(old, next); err != nil {
			return fmt.Errorf("cannot keep it until its change is checked: %w", err)
		}
	}
	err := d.recorder.changing(old, versions, next)
	if versions == 0 && next.Kind == host.Absent && errors.Is(err, unix.ENOSPC) {
		return nil // a full disk must not stop the delete that would free it
	}
	return err
}

func (r *recorder) changing(old host.Old, versions int, next host.Fingerprint) error {
	if err := r.begin(); err != nil {
		return fmt.Errorf("cannot start the run's journal: %w", err)
	}
	previous := r.paths[old.Path]
	now := recordedPath{was: old.Info.Kind, backup: noBackup, settled: !old.Info.Exists()}
	if previous != nil {
		now = *previous
		if len(r.dir.provisional) == 0 { // otherwise several changes may be withdrawn
			previous.previous = nil
		}
	}
	now.previous = previous
	switch {
	case now.settled, old.MetaOnly && previous != nil:
	case versions == 0:
		now.settled = true
	default:
		if err := r.copy(&now, old, versions); err != nil {
			return fmt.Errorf("cannot back it up: %w", err)
		}
	}
	r.paths[old.Path] = &now
	// A creation does not wait for the disk: if a power cut loses its record, an undo only
	// leaves one file too many. But an undo must know the folders that it has half made.
	r.unflushed = r.unflushed || old.Info.Exists() && versions > 0 || r.takesBack && next.Partial
	err := r.add(runRecord{
		Path: Name(old.Path), Was: now.was, Next: &next, Version: now.backup.Version,
		MetaOnly: old.MetaOnly, NoBackup: versions == 0,
		InPlace: next.Partial && next.Kind == host.Regular && !old.MetaOnly,
	})
	if err != nil {
		return errors.Join(err, r.withdraw(old.Path))
	}
	return nil
}

// copy backs old up. If the run has changed only its metadata so far, the content
// joins the backup of that.
func (r *recorder) copy(kept *recordedPath, old host.Old, versions int) error {
	d := r.dir
	if r.spool.Full() {
		if err := d.Flush(); err != nil {
			return err
		}
	}
	b, err := r.describe(old)
	if err != nil {
		return err
	}
	folder := d.Backups.folder(old.Path)
	for _, dir := range []string{d.store.file("backups"), folder} {
		if err := d.store.makeFolder(dir, new(uint32(privateDir))); err != nil {
			return err
		}
	}
	others, err := d.Backups.files(folder)
	if err != nil {
		return err
	}
	first := kept.backup
	b.Version = first.Version
	if first.Version == 0 && len(others) > 0 {
		b.Version = others[len(others)-1].version + 1
	}
	b.Version = max(b.Version, 1)
	if first.Kind == b.Kind {
		b.Mode, b.UID, b.GID, b.Xattrs, b.ModTime = first.Mode, first.UID, first.GID, first.Xattrs, first.ModTime
	}
	others = slices.DeleteFunc(others, func(f backupFile) bool { return f.version == b.Version })
	b.file = backupFile{folder: folder, version: b.Version, kind: backupKind(b, others)}
	if r.buffer == nil {
		r.buffer = bufio.NewWriterSize(nil, 64<<10)
	}
	err = r.spool.Add(b.file.path(), func(w io.Writer) error {
		r.buffer.Reset(w)
		return writeBackup(r.buffer, b, old.Content)
	})
	if err != nil {
		return err
	}
	kept.backup, kept.settled, kept.surplus = &b, !b.MetaOnly, surplus(b.file, others, versions)
	if first.Version != 0 {
		kept.surplus = append(kept.surplus, first.file)
	}
	return nil
}

func (r *recorder) describe(old host.Old) (Backup, error) {
	if r.created == nil {
		created, err := r.dir.Created()
		if err != nil {
			return Backup{}, err
		}
		r.created = created
	}
	info := old.Info
	b := Backup{
		Path: Name(old.Path), Time: r.dir.opened, Run: r.id, Kind: info.Kind, Mode: info.Mode, UID: info.UID, GID: info.GID,
		Target: Name(old.Target), Xattrs: old.Xattrs, ModTime: info.ModTime.UTC(), Node: info.Node, MetaOnly: old.MetaOnly,
	}
	if old.Content != nil {
		b.Size, b.Holes = info.Size, old.Holes
	}
	if info.Kind == host.Regular {
		b.Dev, b.Ino, b.Links = info.Dev, info.Ino, info.Links
	}
	if made, ours := r.created[old.Named]; ours {
		b.Created = &made
	}
	return b, nil
}

// backupKind tells an original from a later version, given the path's other backups.
// Metadata that simmer changed before the content has an original of its own.
func backupKind(b Backup, others []backupFile) string {
	later := b.Created != nil || slices.ContainsFunc(others, func(f backupFile) bool {
		return f.original() && (f.hasContent() || b.MetaOnly)
	})
	switch {
	case later && b.MetaOnly:
		return laterMeta
	case later:
		return laterCopy
	case b.MetaOnly:
		return originalMeta
	}
	return originalCopy
}

// surplus returns the copies that a new one pushes out, when so many versions are
// kept beside the original.
func surplus(added backupFile, others []backupFile, versions int) []backupFile {
	if added.kind != laterCopy {
		return nil
	}
	copies := slices.DeleteFunc(others, func(f backupFile) bool { return f.original() || !f.hasContent() })
	return copies[:max(0, len(copies)-(versions-1))]
}

// Flush implements host.Journal.
func (d *Dir) Flush() error {
	r := &d.recorder
	if !r.unflushed {
		return nil
	}
	if err := r.spool.Commit(r.sync); err != nil {
		return fmt.Errorf("cannot back it up: %w", err)
	}
	r.unflushed = false
	return nil
}

// Changed implements host.Journal.
func (d *Dir) Changed(path string, now host.Fingerprint) error {
	if err := d.amendProvisional(provisionalRecord{Path: Name(path), Amends: true, Next: now}); err != nil {
		return err
	}
	return d.recorder.add(runRecord{Path: Name(path), Result: &now})
}

// NotChanged implements host.Journal.
func (d *Dir) NotChanged(path string) error {
	if err := d.amendProvisional(provisionalRecord{Path: Name(path), Withdrawn: true}); err != nil {
		return err
	}
	if d.recorder.paths[path] == nil { // the disk had no room for its record
		return nil
	}
	// The backup goes first, since it may be what has filled the disk.
	return errors.Join(d.recorder.withdraw(path), d.recorder.add(runRecord{Path: Name(path), Withdrawn: true}))
}

// withdraw returns a path's record and backup to what they were before its last Changing.
func (r *recorder) withdraw(path string) error {
	last := r.paths[path]
	var before backupFile
	if last.previous == nil {
		delete(r.paths, path)
	} else {
		r.paths[path], before = last.previous, last.previous.backup.file
	}
	if last.backup.file == before {
		return nil
	}
	r.spool.Drop(last.backup.file.path())
	return r.dir.Backups.drop(last.backup.file)
}
