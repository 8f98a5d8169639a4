package host

import (
	"errors"
	"io"
	"slices"

	"golang.org/x/sys/unix"
)

// A Spool writes private files of simmer's own, and lets them share their syncs.
// None is under its name before it is durable.
type Spool struct {
	machine *Machine
	journal Journal // is told of the temporary names
	waiting []spooled
}

type spooled struct {
	file       *File
	path, temp string
}

// Spool returns an empty Spool.
func (m *Machine) Spool(j Journal) *Spool { return &Spool{machine: m, journal: j} }

// Full reports whether the Spool holds as many open files as it should.
func (s *Spool) Full() bool { return len(s.waiting) >= maxUnsynced }

// Add has write fill the file that Commit will put at path. One folder can hold
// one waiting file.
func (s *Spool) Add(path string, write func(io.Writer) error) error {
	a := &act{Machine: s.machine, journal: s.journal}
	return cannot("write", path, a.at(path, func(p place) error {
		temp := a.tempName("spool", ".tmp")
		var f *File
		err := a.makeTemp(p, temp, func() (err error) {
			f, err = p.dir.open(temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
			return err
		})
		if err != nil {
			return err
		}
		if err := write(f); err != nil {
			f.release()
			p.dropTemp(temp)
			return err
		}
		s.waiting = append(s.waiting, spooled{file: f, path: path, temp: temp})
		return nil
	}))
}

// Drop gives up the file for path, and reports whether one was waiting.
func (s *Spool) Drop(path string) bool {
	i := slices.IndexFunc(s.waiting, func(w spooled) bool { return w.path == path })
	if i < 0 {
		return false
	}
	s.waiting[i].file.release()
	s.sweep(s.waiting[i])
	s.waiting = slices.Delete(s.waiting, i, i+1)
	return true
}

func (s *Spool) sweep(w spooled) {
	folder, _ := Split(w.path)
	_ = s.machine.Sweep(Join(folder, w.temp)) // else the journal has the name
}

// Commit makes the waiting files durable under their names. It calls alongside
// while it syncs them, so that another sync can share the wait.
func (s *Spool) Commit(alongside func() error) error {
	waiting := s.waiting
	if len(waiting) == 0 {
		return alongside()
	}
	s.waiting = nil
	files := make([]*File, len(waiting))
	for i, w := range waiting {
		files[i] = w.file
	}
	other := make(chan error, 1)
	go func() { other <- alongside() }()
	err := firstError(append(syncAll(files), <-other))
	a := &act{Machine: s.machine, journal: s.journal}
	for _, w := range waiting {
		if err == nil {
			err = cannot("write", w.path, a.at(w.path, func(p place) error {
				if err := p.dir.do(Call{Verb: CallRename, Name: w.temp, Other: p.name}); err != nil {
					return err
				}
				return a.changed(p)
			}))
		}
		if err != nil {
			s.sweep(w)
		}
	}
	return errors.Join(err, s.machine.Sync())
}

func firstError(errs []error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
