package state

import (
	"errors"
	"io/fs"
	"strings"

	"simmer/providers/host"
)

// Slots returns the throttles inside which a run has acted, and whose slots none has freed.
func (d *Dir) Slots() ([]string, error) {
	data, err := d.Machine.ReadFile(d.store.file("slots"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(data)), err
}

// SetSlots replaces that list durably.
func (d *Dir) SetSlots(throttles []string) error {
	if len(throttles) == 0 {
		return errors.Join(d.store.apply(host.Remove{Path: d.store.file("slots")}), d.Machine.Sync())
	}
	return d.store.write(d.store.file("slots"), host.Content{Text: strings.Join(throttles, "\n") + "\n"})
}
