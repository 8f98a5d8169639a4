package state

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"

	"simmer/providers/host"
)

// ScratchFile returns an empty file that has no name, so that nobody else can open
// it and no crash can leave it behind. It takes its room in the state directory,
// or in a dry run in the system's temporary folder.
func (d *Dir) ScratchFile() (*os.File, error) {
	folder := d.path
	if d.dry {
		folder = os.TempDir()
	}
	f, err := os.CreateTemp(folder, "scratch-")
	if err == nil {
		d.scratch = append(d.scratch, f)
		err = os.Remove(f.Name())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch file: %w", err)
	}
	return f, nil
}

// ScratchScope returns a function that closes the scratch files made since this
// call. A dry run keeps them to its end, since its pending files are read from them.
func (d *Dir) ScratchScope() (end func()) {
	from := len(d.scratch)
	return func() {
		if !d.dry {
			d.dropScratch(from)
		}
	}
}

func (d *Dir) dropScratch(from int) {
	for _, f := range d.scratch[from:] {
		_ = f.Close() // its content is not wanted
	}
	d.scratch = d.scratch[:from]
}

func (d *Dir) notePath(key string) string {
	sum := sha256.Sum256([]byte(key))
	return d.file("notes/" + hex.EncodeToString(sum[:16]))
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
	if d.dry || string(d.Note(key)) == string(note) {
		return nil
	}
	if err := d.makeFolder(d.file("notes"), new(uint32(privateDir))); err != nil {
		return err
	}
	return d.write(d.notePath(key), host.Content{Text: string(note)})
}
