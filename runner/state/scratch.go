package state

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"

	"simmer/providers/host"
)

// Scratch holds the temporary files of providers.
type Scratch struct {
	store *store
	files []*os.File
}

// NewFile returns an empty file that has no name, so that nobody else can open
// it and no crash can leave it behind. It takes its room in the state directory,
// or in a dry run in the system's temporary folder.
func (s *Scratch) NewFile() (*os.File, error) {
	folder := s.store.path
	if s.store.dry {
		folder = os.TempDir()
	}
	f, err := os.CreateTemp(folder, "scratch-")
	if err == nil {
		s.files = append(s.files, f)
		err = os.Remove(f.Name())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch file: %w", err)
	}
	return f, nil
}

// Scope returns a function that closes the scratch files made since this
// call. A dry run keeps them to its end, since its pending files are read from them.
func (s *Scratch) Scope() (end func()) {
	from := len(s.files)
	return func() {
		if !s.store.dry {
			s.drop(from)
		}
	}
}

func (s *Scratch) drop(from int) {
	for _, f := range s.files[from:] {
		_ = f.Close() // its content is not wanted
	}
	s.files = s.files[:from]
}

func (d *Dir) notePath(key string) string {
	sum := sha256.Sum256([]byte(key))
	return d.store.file("notes/" + hex.EncodeToString(sum[:16]))
}

// Note returns what SetNote kept for key. A note only saves work, so one that
// cannot be read is as good as none.
func (d *Dir) Note(key string) []byte {
	note, err := d.Machine.ReadFile(d.notePath(key))
	if err != nil {
		return nil
	}
	return note
}

// SetNote keeps a note for later runs, unless this is a dry one.
func (d *Dir) SetNote(key string, note []byte) error {
	if d.store.dry || string(d.Note(key)) == string(note) {
		return nil
	}
	if err := d.store.makeFolder(d.store.file("notes"), new(uint32(privateDir))); err != nil {
		return err
	}
	return d.store.write(d.notePath(key), host.Content{Text: string(note)})
}
