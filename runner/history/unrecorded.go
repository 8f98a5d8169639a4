package history

import (
	"encoding/json"
	"os"
	"path/filepath"
)

func (s Store) unrecordedFile() string { return filepath.Join(s.StateDir, "last-run") }

// SetUnrecorded notes the gist of a run that is not added, in place of any earlier one. It is for
// runs that change nothing, which must stay quick, so it waits for no disk and reports no error.
func (s Store) SetUnrecorded(r *Record) {
	data, err := json.Marshal(r.Brief())
	if err != nil {
		return
	}
	// Some file systems flush a file that is emptied or renamed over, and none does so for a new one.
	_ = os.Remove(s.unrecordedFile())
	_ = os.WriteFile(s.unrecordedFile(), append(data, '\n'), 0o600)
}

// Unrecorded returns what SetUnrecorded last noted, or nil if that cannot be read.
func (s Store) Unrecorded() *Record {
	data, err := os.ReadFile(s.unrecordedFile())
	r := new(Record)
	if err != nil || json.Unmarshal(data, r) != nil || r.Format != Format {
		return nil
	}
	return r
}
