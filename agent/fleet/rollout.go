package fleet

import (
	"cmp"
	"strings"
	"time"

	"simmer/agent/fleet/etcd"
	"simmer/internal/git"
	"simmer/runner/fetch"
)

// A Rollout moves nodes to a revision, stage by stage. The operator writes it and a Target
// for each node, and takes no further part: one agent at a time is its steward, reads the
// nodes' Reports, and writes the Progress.
type Rollout struct {
	ID          int    `json:"id"`
	Revision    string `json:"revision,omitempty"` // empty for a rollback in which nodes return to several
	git.Caption        // of Revision, as the operator knew it
	Rollback    bool   `json:"rollback,omitempty"`
	// Stages holds how many nodes each stage adds.
	Stages      []int   `json:"stages"`
	Soak        float64 `json:"soak"`    // seconds
	Timeout     float64 `json:"timeout"` // seconds in which a stage must get somewhere, beside the soak
	MaxFailures int     `json:"max_failures"`
	// AutoRollback is only shown. Nodes go by their Targets, since an older operator's abort drops it here.
	AutoRollback bool `json:"auto_rollback,omitempty"`

	// Selection is in words, and empty for the whole fleet.
	Selection string `json:"selection,omitempty"`
	// Base is the revision for nodes that have no Target, as it was before this rollout.
	Base string `json:"base,omitempty"`
	// Permit is that of a rollback or of AutoRollback, or else that of an earlier one, for the nodes that have missed it.
	Permit *fetch.Permit `json:"permit,omitempty"`

	Started Act  `json:"started"`
	Aborted *Act `json:"aborted,omitempty"`
}

// An Act is who did something, and when.
type Act struct {
	By string    `json:"by,omitempty"`
	At time.Time `json:"at"`
}

// Size returns the number of nodes in all stages.
func (r *Rollout) Size() (n int) {
	for _, size := range r.Stages {
		n += size
	}
	return n
}

// Seconds returns one of a Rollout's times.
func Seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// The states of a rollout.
const (
	Running = "running"
	Done    = "done"
	Halted  = "halted"
	Aborted = "aborted"
)

// A Progress is how far a rollout has come.
type Progress struct {
	Rollout int       `json:"rollout"`
	State   string    `json:"state"`
	Stage   int       `json:"stage"` // the last that was opened, from 0
	Since   time.Time `json:"since"`
	Reason  string    `json:"reason,omitempty"` // why it halted
	// Failed counts the nodes that had failed by then, and Failures has the first few.
	Failed   int       `json:"failed,omitempty"`
	Failures []Failure `json:"failures,omitempty"`
	// TimedOut counts the stages up to the last that has left a node behind. Each node of those that has not passed has failed.
	TimedOut int `json:"timed_out,omitempty"`
}

// ReasonFor returns why a node has failed, if it is among those that p names.
func (p Progress) ReasonFor(node string) (reason string, named bool) {
	for _, f := range p.Failures {
		if f.Node == node {
			return f.Reason, true
		}
	}
	return "", false
}

// A Failure is a node that counts against a rollout.
type Failure struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

// A Target is one node's part in rollouts. It says where the node belongs even if its
// rollout never starts, so an operator who is cut off while writing them moves nobody.
type Target struct {
	Rollout int `json:"rollout,omitempty"` // zero once a later rollout has left the node out
	// Stage is one past the last for a node that was silent or paused at the start. It
	// holds up nothing, and follows once the rollout is done.
	Stage int    `json:"stage"`
	To    string `json:"to,omitempty"`
	// Home is the revision before To, which a rollback returns to: that of the node's last
	// rollout to be done, or else what it had before its first.
	Home string `json:"home,omitempty"`
	// Hold says that the node need not be at Home, and stays wherever it is.
	Hold bool `json:"hold,omitempty"`
	// AutoRollback has the node return to Home by itself if it fails.
	AutoRollback bool `json:"auto_rollback,omitempty"`
}

// CanRollBack reports whether t's node is to go back if it fails, and has somewhere to go.
func (t Target) CanRollBack() bool { return t.AutoRollback && t.Home != "" && t.Home != t.To }

// The phases of a node in a rollout. Failed is final.
const (
	Converging = "converging"
	Soaking    = "soaking"
	Passed     = "passed"
	Failed     = "failed"
)

// How far a node that has failed has come with its automatic rollback.
const (
	RollingBack    = "running"
	RolledBack     = "done"
	RollbackFailed = "failed"
	NoRollback     = "impossible" // it has no earlier revision
)

// A Report is how a node has fared in a rollout.
type Report struct {
	Rollout int    `json:"rollout"`
	Phase   string `json:"phase"`
	Detail  string `json:"detail,omitempty"`
	// Rollback is set with Failed if the Target has AutoRollback, unless the agent is too old to know of that.
	Rollback       string `json:"rollback,omitempty"`
	RollbackDetail string `json:"rollback_detail,omitempty"`
}

// A Course is the fleet's last rollout, as it stood at one moment.
type Course struct {
	*Rollout // nil if there has been none
	Progress Progress
	Steward  string
	Modified int64 // etcd's revision of the Rollout, which fences whoever acts on it
}

// ReadCourse makes sense of all the keys of Rollouts.
func (f *Fleet) ReadCourse(kvs []etcd.KV) (c Course, err error) {
	var latest []etcd.KV
	for i, kv := range kvs {
		switch {
		case kv.Key == f.Key(Current):
			if c.Rollout, err = First[Rollout](kvs[i:]); err != nil {
				return c, err
			}
			c.Modified = kv.Modified
		case strings.HasPrefix(kv.Key, f.Key(Stewards)):
			c.Steward, _ = f.Split(Stewards, kv.Key)
		case strings.HasPrefix(kv.Key, f.Key(Verdicts)) && (latest == nil || kv.Modified > latest[0].Modified):
			latest = kvs[i:]
		}
	}
	if c.Rollout == nil {
		return c, nil
	}
	c.Progress = Progress{Rollout: c.ID, State: Running, Since: c.Started.At}
	if p, unreadable := First[Progress](latest); unreadable != nil { // which must not keep an operator from starting afresh
		c.Progress.State, c.Progress.Reason = Halted, unreadable.Error()
	} else if p != nil && p.Rollout == c.ID {
		c.Progress = *p
	}
	if c.Aborted != nil {
		c.Progress.State, c.Progress.Since = Aborted, c.Aborted.At
	}
	return c, nil
}

// Active reports whether a rollout is running.
func (c Course) Active() bool { return c.Progress.State == Running }

// Includes reports whether t, which may be nil, belongs to this rollout.
func (c Course) Includes(t *Target) bool { return c.Rollout != nil && t != nil && t.Rollout == c.ID }

// Reached reports whether t's turn has come in this rollout.
func (c Course) Reached(t *Target) bool {
	return c.Includes(t) && (t.Stage <= c.Progress.Stage || c.Progress.State == Done)
}

// Invites reports whether t's node is to move now. Once a rollout halts, nobody follows
// it, not even a latecomer of an open stage. A rollback goes on without its failures.
func (c Course) Invites(t *Target) bool {
	if c.Includes(t) && c.Rollback && c.Progress.State == Halted {
		return true
	}
	return c.Reached(t) && (c.Active() || c.Progress.State == Done)
}

// Usual returns the revision for a node that has no Target, or "" if it follows its source.
func (c Course) Usual() string {
	switch {
	case c.Rollout == nil:
		return ""
	case c.Selection == "" && !c.Rollback && c.Progress.State == Done:
		return c.Revision
	}
	return c.Base
}

// Goal returns the Target that Destination and Settle go by: t, unless the node has failed
// and is to go back. t and the node's report r may be nil.
func (c Course) Goal(node string, t *Target, r *Report) *Target {
	if !c.Includes(t) || !t.CanRollBack() {
		return t
	}
	_, goesBack := c.Progress.ReasonFor(node)
	if r != nil && r.Rollout == c.ID && r.Phase == Failed {
		goesBack = r.Rollback != ""
	}
	if goesBack {
		return &Target{Home: t.Home}
	}
	return t
}

// Destination returns the revision that a node belongs on, or "" if the fleet has no view.
// here is the one that it has.
func (c Course) Destination(t *Target, here string) string {
	switch {
	case t == nil:
		return c.Usual()
	case c.Invites(t):
		return t.To
	case t.Hold || c.Reached(t):
		return cmp.Or(here, t.Home)
	}
	return t.Home
}

// Settle returns what is left of t once its rollout, which has ended, is replaced.
func (c Course) Settle(t *Target) Target {
	switch {
	case c.Invites(t):
		return Target{Home: t.To}
	case c.Reached(t):
		return Target{Home: t.Home, Hold: true}
	}
	return Target{Home: t.Home, Hold: t.Hold}
}
