package state

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"simmer/internal/terminal"
	"simmer/providers/host"
)

// A Budget bounds the journals and backups of earlier runs. Originals, and whatever
// the current run has kept, are outside it.
type Budget struct{ MiB, Days int }

// The default Budget.
const (
	DefaultBackupMiB  = 1024
	DefaultBackupDays = 90
)

// overhead is about what a backup's folder and file take beyond the content.
const overhead = 8 << 10

// A RunEnd is what is known of a run without reading its journal. A run that was
// killed gets one when a later run weighs it.
type RunEnd struct {
	Run   int       `json:"run"`
	Began time.Time `json:"began"`
	Bytes int64     `json:"bytes"` // that count toward the budget
	// Finished says that the run was neither cut short nor failed.
	Finished bool `json:"finished,omitempty"`
	// Groundwork says that it changed only things such as apt's lists, which do not count.
	Groundwork bool `json:"groundwork,omitempty"`
}

// RunEnds returns how the runs ended, by number.
func (d *Dir) RunEnds() (map[int]RunEnd, error) {
	// A lost record costs only a second look at that run's journal.
	reported := len(d.Damage)
	records, _, err := readLog[RunEnd](&d.ends)
	d.Damage = d.Damage[:reported]
	ends := make(map[int]RunEnd, len(records))
	for _, end := range records {
		ends[end.Run] = end
	}
	return ends, err
}

// A Mark tells apart the times between runs that change something. It is never "".
type Mark string

// MarkNow returns the present Mark. It needs no lock.
func MarkNow(stateDir string) Mark {
	info, err := os.Stat(host.Join(stateDir, endsName))
	if err != nil {
		return "none"
	}
	return Mark(fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
}

// EndRun completes the journal, if the run has one, and drops the backups that it pushes out.
func (d *Dir) EndRun(finished, groundwork bool) error {
	r := &d.recorder
	if r.id == 0 {
		return nil
	}
	end := RunEnd{Run: r.id, Began: d.opened, Bytes: r.size + overhead, Finished: finished, Groundwork: groundwork}
	for _, kept := range r.paths {
		end.Bytes += kept.backup.cost()
	}
	if err := d.Machine.Sync(); err != nil {
		return err
	}
	if err := r.sync(); err != nil {
		return err
	}
	if err := appendLog(&d.ends, end); err != nil {
		return err
	}
	for _, kept := range r.paths {
		for _, f := range kept.surplus {
			if err := d.Backups.drop(f); err != nil {
				return err
			}
		}
	}
	if r.takesBack || groundwork { // the next thing to take back may be the oldest
		return nil
	}
	if err := d.trim(); err != nil {
		return fmt.Errorf("cannot drop old backups: %w", err)
	}
	return nil
}

func (b *Backup) cost() int64 {
	if b.Version == 0 || b.file.original() {
		return 0
	}
	_, length := b.data()
	return length + overhead
}

// trim drops the earlier runs that do not fit the budget. Newer runs get the room
// first, and one that is too large takes no others with it.
func (d *Dir) trim() error {
	ids, err := d.RunIDs()
	if err != nil {
		return err
	}
	ends, err := d.RunEnds()
	if err != nil {
		return err
	}
	room := int64(d.budget.MiB) << 20
	oldest := d.opened.AddDate(0, 0, -d.budget.Days)
	kept := map[int]RunEnd{}
	for _, id := range slices.Backward(ids) {
		end, known := ends[id]
		if !known {
			if end, err = d.weigh(id); err != nil {
				return err
			}
		}
		switch {
		case id == d.recorder.id:
			kept[id] = end
		case end.Bytes <= room && end.Began.After(oldest):
			kept[id] = end
			room -= end.Bytes
		default:
			if err := d.dropRun(id); err != nil {
				return err
			}
		}
	}
	if maps.Equal(kept, ends) {
		return nil
	}
	byRun := func(a, b RunEnd) int { return cmp.Compare(a.Run, b.Run) }
	return rewriteLog(&d.ends, slices.SortedFunc(maps.Values(kept), byRun))
}

// backupsOf returns those that are still kept of a run. One that cannot be read is left out.
func (d *Dir) backupsOf(run *Run) (backups []Backup) {
	for _, change := range run.Paths {
		if change.Version == 0 {
			continue
		}
		if b, err := d.Backups.Get(change.Path, change.Version); err == nil && b.Run == run.ID {
			backups = append(backups, b)
		}
	}
	return backups
}

func (d *Dir) weigh(id int) (RunEnd, error) {
	run, err := d.Run(id)
	if err != nil {
		return RunEnd{}, err
	}
	end := RunEnd{Run: id, Began: run.Began, Bytes: overhead}
	for _, b := range d.backupsOf(run) {
		end.Bytes += b.cost()
	}
	return end, nil
}

// dropRun deletes a run's journal last, so that a crash leaves no backup that nothing names.
func (d *Dir) dropRun(id int) error {
	run, err := d.Run(id)
	if err != nil {
		return err
	}
	later := slices.DeleteFunc(d.backupsOf(run), func(b Backup) bool { return b.Original })
	if err := d.Backups.Forget(later); err != nil {
		return err
	}
	return d.store.apply(host.Remove{Path: d.store.file(runName(id))})
}

// Room implements host.Journal. Large backups must leave some room to others.
func (d *Dir) Room(bytes int64, paths int) error {
	folder := d.store.path
	space, err := d.Machine.Space(folder)
	for errors.Is(err, fs.ErrNotExist) && folder != "/" { // in a dry run
		folder, _ = host.Split(folder)
		space, err = d.Machine.Space(folder)
	}
	if err != nil || space.Total == 0 { // some file systems do not tell
		return err
	}
	need := bytes + int64(paths)*overhead
	free := max(0, space.Free-d.recorder.promised)
	const remedy = "make room there, or do without a backup with backup = False, or files_backup = False for a folder"
	if need+min(need, space.Total/20, 1<<30) > free {
		return fmt.Errorf("its backup needs %s, and the disk of %s has %s left; %s",
			terminal.Bytes(need), d.store.path, terminal.Bytes(free), remedy)
	}
	if space.FreeInodes >= 0 && space.FreeInodes < 3*int64(paths) {
		return fmt.Errorf("the disk of %s has too few inodes left to back up %s; %s", d.store.path, terminal.Count(paths, "path"), remedy)
	}
	if d.store.dry {
		d.recorder.promised += need
	}
	return nil
}
