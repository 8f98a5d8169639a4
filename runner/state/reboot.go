package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"simmer/providers/host"
)

// A Reboot is a request that stands until the machine has booted again.
type Reboot struct {
	Boot         string    `json:"boot"` // the kernel's id for the boot in which it was made
	Reason       string    `json:"reason"`
	DelayMinutes int       `json:"delay_mins"`
	Due          time.Time `json:"due,omitzero"` // set once a run has ended with it
}

// Reboot returns the request that is on disk, or nil.
func (d *Dir) Reboot() (*Reboot, error) {
	data, err := d.Machine.ReadFile(d.store.file("reboot"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var r Reboot
	if err := json.Unmarshal(data, &r); err != nil || r.Boot == "" {
		return nil, fmt.Errorf("cannot read the request in %s; remove it, and reboot by hand if one is needed", d.store.file("reboot"))
	}
	return &r, nil
}

// SetReboot replaces the request durably, or for nil removes it.
func (d *Dir) SetReboot(r *Reboot) error {
	if r == nil {
		return errors.Join(d.store.apply(host.Remove{Path: d.store.file("reboot")}), d.Machine.Sync())
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return d.store.write(d.store.file("reboot"), host.Content{Text: string(data) + "\n"})
}
