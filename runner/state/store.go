package state

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"simmer/providers/host"
)

// A store reads and writes the files of the state directory, for each kind of record in it.
type store struct {
	machine *host.Machine
	path    string
	dry     bool
	damaged func(what string) // is told of a record that cannot be read
}

func (s *store) file(name string) string { return host.Join(s.path, name) }

// makeFolder makes a folder and its parents, unless it is there.
func (s *store) makeFolder(path string, mode *uint32) error {
	_, info, err := s.machine.Follow(path)
	switch {
	case err != nil || info.Kind == host.Folder:
		return err
	case info.Exists():
		return fmt.Errorf("%s is a %s, not a folder", path, info.Kind)
	}
	parent, _ := host.Split(path)
	if err := s.makeFolder(parent, nil); err != nil {
		return err
	}
	if err := s.apply(host.Mkdir{Path: path, Meta: host.Meta{Mode: mode}}); !errors.Is(err, unix.EEXIST) {
		return err
	}
	return nil // a run that started at the same time made it
}

// apply changes the directory itself. No interrupt may cut that short.
func (s *store) apply(op host.Op) error {
	_, err := s.machine.Apply(context.Background(), op, host.NoJournal{}, nil)
	return err
}

// write replaces one of the directory's files, durably.
func (s *store) write(path string, content host.Content) error {
	if err := s.apply(host.Write{Path: path, Content: content, Meta: host.Meta{Mode: new(uint32(private))}}); err != nil {
		return err
	}
	return s.machine.Sync()
}

// names is List for a folder that need not be there.
func (s *store) names(folder string) ([]string, error) {
	if there, err := s.machine.Exists(folder); err != nil || !there {
		return nil, err
	}
	return s.machine.List(folder)
}
