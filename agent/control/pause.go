package control

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// A PauseKind says where a pause was made. A resume ends only the pauses of its own kind.
type PauseKind string

// The kinds of pause.
const (
	// AnyKind, as a pause's kind, means that it is not known, so that any resume ends it.
	// As a resume's kind, it ends every pause.
	AnyKind PauseKind = ""
	ByNode  PauseKind = "node"
	ByFleet PauseKind = "fleet"
)

// A Pause is a person's wish that the machine be left alone.
type Pause struct {
	Kind   PauseKind `json:"kind,omitempty"`
	Reason string    `json:"reason,omitempty"`
	By     string    `json:"by,omitempty"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"` // zero for a pause that lasts until it is ended
}

// Holds reports whether p, which may be nil, is in force.
func (p *Pause) Holds(now time.Time) bool {
	return p != nil && (p.Until.IsZero() || now.Before(p.Until))
}

func (p *Pause) String() string {
	text := "paused"
	if p.Kind == ByFleet {
		text += " from the fleet"
	}
	if p.By != "" {
		text += " by " + p.By
	}
	if !p.Until.IsZero() {
		text += " until " + p.Until.Local().Format(time.DateTime)
	}
	if p.Reason != "" {
		text += ": " + p.Reason
	}
	return text
}

// Pauses are those of one node, oldest first. Their methods return copies.
type Pauses []Pause

func (ps Pauses) without(drop func(Pause) bool) Pauses {
	return slices.DeleteFunc(slices.Clone(ps), drop)
}

// Holding returns those that are in force.
func (ps Pauses) Holding(now time.Time) Pauses {
	return ps.without(func(p Pause) bool { return !p.Holds(now) })
}

// With adds a pause. It replaces an earlier one only if it says the same and lasts no less.
func (ps Pauses) With(added Pause) Pauses {
	return append(ps.without(func(p Pause) bool {
		return p.Kind == added.Kind && p.By == added.By && p.Reason == added.Reason && !p.outlasts(added)
	}), added)
}

func (p *Pause) outlasts(other Pause) bool {
	return !other.Until.IsZero() && p.Holds(other.Until)
}

// Resumed returns those that a resume of some kind leaves.
func (ps Pauses) Resumed(kind PauseKind) Pauses {
	return ps.without(func(p Pause) bool { return kind == AnyKind || p.Kind == AnyKind || p.Kind == kind })
}

// Longest returns the one that ends last, or nil if there are none.
func (ps Pauses) Longest() *Pause {
	var longest *Pause
	for _, p := range ps {
		if longest == nil || p.outlasts(*longest) {
			longest = &p
		}
	}
	return longest
}

// SetPauses makes ps the pauses that s tells of.
func (s *Status) SetPauses(ps Pauses) {
	s.Pauses = ps
	s.Paused = ps.Longest()
}

// A pauseRecord is the stored form of Pauses: the oldest, and any others.
type pauseRecord struct {
	Pause
	Others Pauses `json:"others,omitempty"`
}

// Pauses returns those that are in force. A damaged record counts as one, since somebody
// wanted the machine left alone.
func (f Files) Pauses() (Pauses, error) {
	record, err := load[pauseRecord](f, "pause")
	if errors.Is(err, errDamaged) {
		return Pauses{{Reason: err.Error()}}, nil
	}
	if record == nil {
		return nil, err
	}
	return append(Pauses{record.Pause}, record.Others...).Holding(time.Now()), nil
}

// SetPauses stores ps in place of any others.
func (f Files) SetPauses(ps Pauses) error {
	if len(ps) == 0 {
		return save[pauseRecord](f, "pause", nil)
	}
	return save(f, "pause", &pauseRecord{ps[0], ps[1:]})
}

// Pause stores one more pause, while no agent runs.
func (f Files) Pause(p Pause) error {
	if err := f.prepare(); err != nil {
		return err
	}
	return f.changePauses(func(ps Pauses) Pauses { return ps.With(p) })
}

// Resume ends the stored pauses of a kind, while no agent runs.
func (f Files) Resume(kind PauseKind) error {
	if ps, err := f.Pauses(); len(ps) == 0 {
		return err
	}
	return f.changePauses(func(ps Pauses) Pauses { return ps.Resumed(kind) })
}

// changePauses holds a lock, so that of two people who pause at once, neither is forgotten.
func (f Files) changePauses(change func(Pauses) Pauses) error {
	lock := flock.New(f.path(""), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return f.explain(err)
	}
	defer func() { _ = lock.Unlock() }()
	ps, err := f.Pauses()
	if err != nil {
		return err
	}
	return f.SetPauses(change(ps))
}
