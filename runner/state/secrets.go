package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
)

type generatedRecord struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Generated returns the random secret with a name, which it makes durable on first
// use. A dry run gets one that is not kept.
func (d *Dir) Generated(name string, length int) (string, error) {
	if d.generated == nil {
		reported := len(d.Damage)
		records, _, err := readLog[generatedRecord](&log{dir: d, name: "generated"})
		if err == nil && len(d.Damage) > reported { // a new value would lock out whatever has the old one
			err = errors.New(d.Damage[reported] + "; mend or remove that line")
		}
		if err != nil {
			return "", fmt.Errorf("cannot read the generated secrets: %w", err)
		}
		d.generated = append([]generatedRecord{}, records...)
	}
	for _, record := range d.generated {
		if record.Name == name {
			return record.Value, nil
		}
	}
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	made := make([]byte, length)
	for i := range made {
		n, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return "", err
		}
		made[i] = alphabet[n.Int64()]
	}
	d.generated = append(d.generated, generatedRecord{name, string(made)})
	return string(made), rewriteLog(&log{dir: d, name: "generated"}, d.generated)
}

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
