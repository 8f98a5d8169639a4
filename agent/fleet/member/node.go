// Package member is a node's side of a fleet. A Node serves single runs: it says which
// revision to take, answers searches and holds slots. A Member keeps an agent in the fleet
// between them.
//
// Nothing here may keep a machine from converging. Each call to etcd is bounded, and
// without an answer a node stays on its revision, keeps its last answers and takes no slot.
package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"simmer/agent/fleet"
	"simmer/internal/atomicfile"
	"simmer/runner"
	"simmer/runner/state"
)

// A Config is a node's settings for its fleet.
type Config struct {
	fleet.Config
	Node     string
	StateDir string // absolute
	Version  string
	Signed   bool // the node has trusted signers

	// These are for a Member.
	Lease          time.Duration // how long after its last word a node counts as silent
	HealthInterval time.Duration
}

// A Node is one machine's connection to its fleet. It is safe for concurrent use.
type Node struct {
	*fleet.Fleet
	conf Config
	log  *slog.Logger

	mu      sync.Mutex
	down    error            // why the last call to etcd failed, if it did
	clash   error            // set while another machine has this one's name
	claims  map[string]int64 // etcd's revision of each slot that it is known to hold
	inDoubt bool             // a run has ended without settling its slots
	touched chan struct{}    // rung when down or clash changes
}

// Open checks c. It connects to nothing until it is used.
func Open(c Config, log *slog.Logger) (*Node, error) {
	if err := fleet.CheckName("a node of a fleet", c.Node); err != nil {
		return nil, fmt.Errorf("%w; set another with --node", err)
	}
	f, err := fleet.Open(c.Config)
	if err != nil {
		return nil, err
	}
	return &Node{Fleet: f, conf: c, log: log, claims: map[string]int64{}, touched: make(chan struct{}, 1)}, nil
}

// Config returns the node's settings. For a nil Node, they name no fleet.
func (n *Node) Config() Config {
	if n == nil {
		return Config{}
	}
	return n.conf
}

// note records how a call to etcd went, unless it was only cancelled, and returns err.
func (n *Node) note(ctx context.Context, err error) error {
	if ctx.Err() == nil || errors.Is(context.Cause(ctx), errSlow) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if (err == nil) != (n.down == nil) {
			fleet.Ring(n.touched)
		}
		n.down = err
	}
	return err
}

// trouble says why the node is out of touch, or returns nil.
func (n *Node) trouble() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return cmp.Or(n.clash, n.down)
}

var errSlow = errors.New("etcd does not answer")

// briefly shortens the wait for an etcd that has already failed to answer.
func (n *Node) briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	if n.trouble() == nil {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, time.Second, errSlow)
}

// A Briefing is what the fleet has to say before a run.
type Briefing struct {
	// Use has the run's Pin, FleetPin, Current, Permit and Peers.
	Use runner.Use

	here     string // the revision that the node has
	view     *view  // nil if etcd did not answer
	snapshot *snapshot
}

// Brief asks the fleet how to run. pin is the node's own, and revision the one that it has.
// The Briefing answers searches until ctx ends.
func (n *Node) Brief(ctx context.Context, pin, revision string) *Briefing {
	asking, cancel := n.briefly(ctx)
	defer cancel()
	v, err := n.look(asking)
	here := cmp.Or(pin, revision)
	b := &Briefing{here: here, view: v, snapshot: &snapshot{Node: n, ctx: ctx, err: err}}
	b.Use = runner.Use{Pin: pin, Current: here, Peers: b.snapshot}
	if err != nil {
		// A rollout may have begun, so the newest revision is not safe to take.
		b.Use.Pin = here
		b.snapshot.warn("the fleet does not answer, so the node keeps the revision that it has, if any: " + err.Error())
		return b
	}
	b.snapshot.revision = v.revision
	goal := v.goal()
	if to := v.course.Destination(goal, here); to != "" {
		b.Use.Pin, b.Use.FleetPin = to, to
	}
	c := v.course
	if c.Rollout != nil && (!c.Invites(goal) || goal.To == goal.Home) { // only a rollback makes an older revision a node's home
		b.Use.Permit = c.Permit
	}
	if c.Rollout != nil && c.Revision == b.Use.FleetPin {
		b.Use.FleetBranch = c.Branch
	}
	return b
}

// Asks implements runner.Briefing.
func (b *Briefing) Asks() runner.Use { return b.Use }

// Confirm returns an error unless the fleet still names the same revision.
func (b *Briefing) Confirm(ctx context.Context) error {
	v, err := b.snapshot.look(ctx)
	if err != nil {
		return fmt.Errorf("the node stays on its revision, since it cannot tell whether the rollout goes on: %w", err)
	}
	if v.course.Destination(v.goal(), b.here) != b.Use.FleetPin {
		return errors.New("the node stays on its revision, since the rollout has ended meanwhile")
	}
	return nil
}

// Warnings tells what the run has had to do without, as far as its compile has come.
func (b *Briefing) Warnings() []error { return b.snapshot.warnings }

func (n *Node) path(name string) string { return filepath.Join(n.conf.StateDir, "fleet", name) }

// load reads a record of the state directory. One that is absent or cannot be read is
// zero, since etcd and the next run bring it back.
func load[T any](n *Node, name string) (record T) {
	data, err := os.ReadFile(n.path(name))
	if err == nil {
		var read *T
		if read, err = fleet.Decode[T](data); err == nil {
			return *read
		}
	}
	if !errors.Is(err, fs.ErrNotExist) {
		n.log.Warn("cannot read "+n.path(name), "error", err)
	}
	return record
}

// save writes a record of the state directory, unless it is there already.
func save[T any](n *Node, name string, record T) {
	text := string(fleet.Encode(record)) + "\n"
	if old, _ := os.ReadFile(n.path(name)); string(old) == text {
		return
	}
	err := state.MakeFolder(n.conf.StateDir, "fleet")
	if err == nil {
		err = atomicfile.WriteText(n.path(name), 0o600, text)
	}
	if err != nil {
		n.log.Warn("cannot store what is known of the fleet", "error", err)
	}
}

// sleep reports whether d has passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
