package control

import (
	"errors"
	"time"
)

// Applied is what the agent's real runs have made of the machine. It lets the agent watch for drift
// after a restart, and beyond the step at which a later run failed.
type Applied struct {
	Source    string    `json:"source"`
	Revision  string    `json:"revision"`
	Began     time.Time `json:"began"`           // of the last run
	Converged bool      `json:"converged"`       // some run of this revision has succeeded
	Steps     Progress  `json:"steps,omitempty"` // nil if drift was off
}

// Progress holds the steps that runs have got through, each under a hash of what it declares.
type Progress map[string]Left

// Left is how a run left what one step manages.
type Left struct {
	Paths   string `json:"paths,omitempty"`   // a hash of their inodes, modes and times
	Things  string `json:"things,omitempty"`  // a fingerprint of its services, accounts and the like
	Skipped bool   `json:"skipped,omitempty"` // by a guard
}

// SetApplied stores a.
func (f Files) SetApplied(a Applied) error { return save(f, "applied", &a) }

// Applied returns what was last stored, or the zero value. The next run replaces one that is damaged.
func (f Files) Applied() (Applied, error) {
	a, err := load[Applied](f, "applied")
	if a != nil {
		return *a, nil
	}
	if errors.Is(err, errDamaged) {
		err = nil
	}
	return Applied{}, err
}
