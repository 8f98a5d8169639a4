package state

// SecretPaths are the files that hold, or once held, something sensitive.
type SecretPaths struct {
	log   log
	paths map[Name]bool // nil until read
}

func (s *SecretPaths) load() error {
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

// Has reports whether a file has ever been marked. If the record cannot be
// read, any file may have been.
func (s *SecretPaths) Has(path string) bool {
	return s.load() != nil || s.paths[Name(path)]
}

// Mark records, durably, that files hold something sensitive.
func (s *SecretPaths) Mark(paths ...string) error {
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
	return s.log.sync()
}
