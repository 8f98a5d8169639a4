package state

// secretPaths are the files that hold, or once held, something sensitive.
type secretPaths struct {
	log
	paths map[Name]bool // nil until read
}

func (s *secretPaths) load() error {
	if s.paths != nil {
		return nil
	}
	paths, _, err := readLog[Name](&s.log)
	if err == nil {
		s.paths = map[Name]bool{}
	}
	for _, path := range paths {
		s.paths[path] = true
	}
	return err
}

// HeldSecret reports whether a file has ever been marked. If the record cannot be
// read, any file may have been.
func (d *Dir) HeldSecret(path string) bool {
	return d.secretPaths.load() != nil || d.secretPaths.paths[Name(path)]
}

// MarkSecret records, durably, that files hold something sensitive.
func (d *Dir) MarkSecret(paths ...string) error {
	s := &d.secretPaths
	if err := s.load(); err != nil {
		return err
	}
	var fresh []Name
	for _, path := range paths {
		if !s.paths[Name(path)] {
			s.paths[Name(path)], fresh = true, append(fresh, Name(path))
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	if err := appendLog(&s.log, fresh...); err != nil {
		return err
	}
	return s.sync()
}
