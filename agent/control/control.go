// Package control is how an agent is observed and steered: the interface itself, the
// socket that serves it, and the files that stand in for it while no agent runs.
package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"simmer/internal/git"
	"simmer/runner/converge"
	"simmer/runner/history"
	"simmer/runner/state"
)

// Format is the version of a Status's JSON, and of the files beside the socket.
const Format = 1

// An Agent is all that another package needs of one. It is safe for concurrent use.
type Agent interface {
	// Status returns how things stand, and a channel that is closed when that changes.
	Status() (now Status, changed <-chan struct{})
	// Trigger runs once any run in progress has ended, and returns the record. events may
	// be nil, and must not block. If ctx ends, a run that has begun goes on.
	Trigger(ctx context.Context, r Request, events func(converge.Event)) (*history.Record, error)
	// Pause holds off runs and repairs, across restarts, beside any other pause. A run in progress goes on.
	Pause(Pause) error
	// Resume ends the pauses of a kind.
	Resume(PauseKind) error
	// Pin makes later runs use one revision, across restarts, or for "" the newest. It starts none.
	Pin(revision string) error
}

// ErrHeld is the refusal of a trigger during a pause or a freeze window.
var ErrHeld = errors.New("cannot run now")

// A Request asks for a run.
type Request struct {
	DryRun bool   `json:"dry_run,omitempty"`
	Force  bool   `json:"force,omitempty"` // even during a pause or a freeze window
	Reason string `json:"reason,omitempty"`
	// Only holds the labels of the resources to run, or none for all.
	Only []string `json:"only,omitempty"`

	// These are the fleet's to set.
	Cause    string `json:"-"` // for the history, in place of "trigger"
	Revision string `json:"-"` // for a dry run, in place of the node's own
}

// The states of an agent.
const (
	Idle     = "idle"
	Running  = "running"
	Stopping = "stopping"
	Stopped  = "stopped"
)

// A Status is how a node stands. What it points to is never changed.
type Status struct {
	Format  int       `json:"format"`
	State   string    `json:"state"`
	Since   time.Time `json:"since,omitzero"` // when it entered that state
	Node    string    `json:"node,omitempty"`
	Version string    `json:"version,omitempty"`
	PID     int       `json:"pid,omitempty"`
	Started time.Time `json:"started,omitzero"`

	// Died says that no agent runs, and that the last one did not stop in good order.
	Died bool `json:"died,omitempty"`

	Source      string `json:"source,omitempty"`   // without credentials
	Revision    string `json:"revision,omitempty"` // that of the last run that was not a dry one
	git.Caption        // of Revision
	Pin         string `json:"pin,omitempty"`
	// Stale says why the agent is on its last good revision, and SourceDown that this is
	// for want of an answer.
	Stale      string    `json:"stale,omitempty"`
	StaleSince time.Time `json:"stale_since,omitzero"`
	SourceDown bool      `json:"source_down,omitempty"`

	Schedule    string    `json:"schedule,omitempty"`
	NextRun     time.Time `json:"next_run,omitzero"`
	Paused      *Pause    `json:"paused,omitempty"` // the one of Pauses that ends last
	Pauses      Pauses    `json:"pauses,omitempty"`
	FrozenUntil time.Time `json:"frozen_until,omitzero"`

	// LastRun is the last run of the whole plan, without its steps. Failures counts those in a row.
	LastRun     *history.Record `json:"last_run,omitempty"`
	LastSuccess time.Time       `json:"last_success,omitzero"`
	Failures    int             `json:"failures"`

	DriftMode string `json:"drift_mode,omitempty"`
	Watched   int    `json:"watched"` // paths
	// WatchedThings counts the services, accounts, packages, mounts and kernel settings.
	WatchedThings int     `json:"watched_things"`
	Drifted       []Drift `json:"drifted,omitempty"`     // and not repaired
	WatchErr      string  `json:"watch_error,omitempty"` // why some paths are polled, or nothing is watched

	// Owed is read from the state directory by whoever shows it, since any run may change it.
	Owed []state.Notification `json:"owed,omitempty"`
	// Unmanaged is read in the same way. It is what simmer has created, and no plan manages.
	Unmanaged []converge.Orphan `json:"unmanaged,omitempty"`

	Unhealthy string `json:"unhealthy,omitempty"`    // how a health check has failed since the last run
	ConfigErr string `json:"config_error,omitempty"` // why the last reload was refused

	Fleet *Fleet `json:"fleet,omitempty"`
}

// A Fleet is an agent's membership of one.
type Fleet struct {
	Name  string    `json:"name"`
	Error string    `json:"error,omitempty"` // why it is out of touch
	Since time.Time `json:"since,omitzero"`  // and since when
}

// A Drift is a resource that is not as the plan has it.
type Drift struct {
	Resource string    `json:"resource"`
	Since    time.Time `json:"since"`
	Error    string    `json:"error,omitempty"` // why it cannot be checked or repaired
	// HeldUntil is set while something else keeps changing it, and the agent backs off.
	HeldUntil time.Time `json:"held_until,omitzero"`
}

// A run is overdue when it is this late, or when the one before it has taken longestRun.
// packaging/alerts.yaml has the same times.
const (
	lateness   = 10 * time.Minute
	longestRun = 2 * time.Hour
)

// Overdue reports whether a run should have begun by now.
func (s Status) Overdue(now time.Time) bool {
	if s.State == Running {
		return now.Sub(s.Since) > longestRun
	}
	return !s.NextRun.IsZero() && s.Paused == nil && now.Sub(s.NextRun) > lateness
}

// A Check is one way in which a node can need a person.
type Check struct {
	Reason string // its label in the metric simmer_check_failed
	Failed bool
}

// Checks returns all that "status --check" goes by. Each has a rule in packaging/alerts.yaml.
func (s Status) Checks(now time.Time) []Check {
	return []Check{
		{"dead", s.Died},
		{"overdue", s.Overdue(now)},
		{"no_run", s.LastRun == nil},
		{"run_failed", s.LastRun != nil && !s.LastRun.OK() && !s.LastRun.OnlyWaits()},
		{"stale", s.Stale != ""},
		{"unhealthy", s.Unhealthy != ""},
		{"config_refused", s.ConfigErr != ""},
		{"watch_degraded", s.WatchErr != ""},
		{"drifted", len(s.Drifted) > 0},
		{"fleet_down", s.Fleet != nil && s.Fleet.Error != ""},
	}
}

// Healthy reports whether nothing needs a person.
func (s Status) Healthy(now time.Time) bool {
	return !slices.ContainsFunc(s.Checks(now), func(c Check) bool { return c.Failed })
}
