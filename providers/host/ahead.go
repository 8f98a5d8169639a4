package host

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// Ahead returns a View for reading ahead of the run, on another goroutine, while
// nothing is applied. It starts no process, and so can afford to remember accounts.
func (v *View) Ahead() *View {
	sys := v.top.sys
	ahead := NewView(SystemFunc(func(c Call) (Reply, error) {
		if c.Verb == CallSpawn {
			return Reply{}, errors.New("no command runs ahead of its turn")
		}
		return sys.Do(c)
	}))
	ahead.pending, ahead.remembered, ahead.buf = v.pending, map[string][]byte{}, make([]byte, 8<<10)
	ahead.lastStat = &pathInfo{}
	return ahead
}

// A stagedWrite is a new file that is durable under its temporary name.
type stagedWrite struct {
	op     Write
	folder Info
	temp   string // its whole path
	next   Fingerprint
}

// CanStage reports whether Stage takes a write, if nothing is at its path.
func CanStage(op Write) bool {
	const largest = 1 << 20 // for a bigger file, sharing a sync saves little
	return len(op.Verify) == 0 && op.Xattrs == nil && op.Content.Len() <= largest && (op.Content.Stream == nil || op.Content.Hash != "")
}

// Stage writes the temporary files of several new files and syncs them together,
// so that applying each Write only has to rename one. Call Unstage before
// anything else. Stage stops quietly at a failure, which that Write will meet again.
func (m *Machine) Stage(ctx context.Context, writes []Write, j Journal) {
	m.Unstage()
	if m.dry {
		return
	}
	m.staged = map[string]stagedWrite{}
	a := &act{Machine: m, journal: j}
	var open []*File
	var paths []string
	for _, op := range writes {
		if m.at(op.Path, func(p place) error {
			if _, twice := m.staged[op.Path]; twice || p.info.Exists() || !CanStage(op) {
				return unix.EEXIST
			}
			temp := m.tempName(p.name, ".tmp")
			folder, _ := Split(op.Path)
			for _, other := range m.staged { // one file may have two paths
				if _, name := Split(other.temp); name == temp && other.folder.SameFile(p.dirInfo) {
					return unix.EEXIST
				}
			}
			f, next, err := a.fill(ctx, p, temp, op, Old{})
			if err != nil {
				p.dropTemp(temp)
				return err
			}
			_ = f.do(Call{Verb: CallWriteOut}) // the disk works while the next is filled; the sync reports a failure
			open, paths, m.staged[op.Path] = append(open, f), append(paths, op.Path), stagedWrite{op, p.dirInfo, Join(folder, temp), next}
			return nil
		}) != nil {
			break
		}
	}
	for i, err := range syncAll(open) {
		if err != nil {
			_ = m.Sweep(m.staged[paths[i]].temp) // else the journal has the name
			delete(m.staged, paths[i])
		}
	}
}

// Staged reports whether a Write of path is staged.
func (m *Machine) Staged(path string) bool {
	_, staged := m.staged[path]
	return staged
}

// Unstage removes the staged files that have not been used.
func (m *Machine) Unstage() {
	for path, s := range m.staged {
		_ = m.Sweep(s.temp) // else the journal has the name
		delete(m.staged, path)
	}
}

// takeStaged returns the Fingerprint of the staged file for op, if it is still what op
// would write at p. If it is not, none of the others can be trusted either.
func (a *act) takeStaged(p place, op Write) (next Fingerprint, ok bool) {
	s, staged := a.staged[op.Path]
	if !staged && a.unrecorded() { // simmer's own files have no bearing on the others
		return next, false
	}
	same := func(a, b *uint32) bool { return a == b || a != nil && b != nil && *a == *b }
	if !staged || p.info.Exists() || !CanStage(op) || !s.folder.SameFile(p.dirInfo) || s.op.Content.Text != op.Content.Text || s.op.Content.Hash != op.Content.Hash ||
		!same(s.op.Meta.UID, op.Meta.UID) || !same(s.op.Meta.GID, op.Meta.GID) || !same(s.op.Meta.Mode, op.Meta.Mode) || !s.op.ModTime.Equal(op.ModTime) {
		a.Unstage()
		return next, false
	}
	delete(a.staged, op.Path)
	return s.next, true
}

// syncAll syncs and closes files, all at once, which lets a file system serve them
// with one commit of its journal. It returns an error or nil for each.
func syncAll(files []*File) []error {
	const most = 8 // threads; more were slower
	errs := make([]error, len(files))
	var syncing sync.WaitGroup
	for first := range min(len(files), most) {
		work := func() {
			for i := first; i < len(files); i += most {
				errs[i] = errors.Join(files[i].Sync(), files[i].Close())
			}
		}
		if len(files) == 1 {
			work()
		} else {
			syncing.Go(work)
		}
	}
	syncing.Wait()
	return errs
}
