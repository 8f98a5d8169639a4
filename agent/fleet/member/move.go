package member

import (
	"context"
	"errors"

	"simmer/agent/source"
	"simmer/runner/converge"
)

// moves reports whether the fleet sends the node away from a revision that it has.
func (b *Briefing) moves() bool {
	return b.Use.FleetPin != "" && b.here != "" && b.Use.FleetPin != b.here
}

// Withdrawn asks the fleet again, and reports whether it has taken back a move, as it does
// when a rollout halts.
func (b *Briefing) Withdrawn(ctx context.Context) bool {
	if !b.moves() {
		return false
	}
	v, err := b.snapshot.look(ctx)
	return err == nil && v.course.Destination(v.target, b.here) != b.Use.FleetPin
}

// A Move is one real run's way to the revision that the fleet names. It is made when the run
// first changes something, or ends well without. Until then the node stores nothing of the
// new revision, so a rollout that halts leaves it on the old one.
type Move struct {
	*Node
	ctx      context.Context
	briefing *Briefing
	policy   *source.Policy
	pin      func(revision string) error
	pending  bool
}

var _ converge.Slots = (*Move)(nil)

// Begin starts a real run of a policy that was loaded as for a dry one, and is nil if that
// failed. pin stores the node's revision.
func (b *Briefing) Begin(ctx context.Context, policy *source.Policy, pin func(revision string) error) *Move {
	m := &Move{Node: b.snapshot.Node, ctx: ctx, briefing: b, policy: policy, pin: pin}
	switch {
	case !b.moves():
		m.store(b.Use.FleetPin)
	case policy != nil && policy.Stale == nil && policy.Revision.ID == b.Use.FleetPin:
		m.pending = true
		m.unstored(pin(b.here)) // or it would go by its last run, which is about to be of the new revision
	default: // the fetch has failed, or the node's own setting names another revision
		m.store("")
	}
	return m
}

// store pins first, since with signers a node cannot return from its last good revision.
func (m *Move) store(revision string) {
	if m.pending = false; revision != "" {
		m.unstored(m.pin(revision))
	}
	if m.policy != nil {
		m.unstored(m.policy.Adopt(m.ctx))
	}
}

func (m *Move) unstored(err error) {
	if err != nil {
		m.log.Warn("cannot store the node's revision", "error", err)
	}
}

// Pending reports whether m, which may be nil, has yet to be made.
func (m *Move) Pending() bool { return m != nil && m.pending }

// From returns the revision that the node had.
func (m *Move) From() string { return m.briefing.here }

// Observe takes each event of the run. m may be nil.
func (m *Move) Observe(e converge.Event) {
	if m.Pending() && e.Kind == converge.Changing && e.Change.Op != "" {
		m.store(m.briefing.Use.FleetPin)
	}
}

// End takes the run's result. Either may be nil.
func (m *Move) End(r *converge.Result) {
	if m.Pending() && r != nil && r.OK() && !r.DryRun && len(r.Waiting) == 0 {
		m.store(m.briefing.Use.FleetPin)
	}
}

var errWithdrawn = errors.New("the rollout has ended meanwhile, so the node stays on its revision")

// Acquire implements converge.Slots. A queue can outlast a rollout, and those who have only
// waited must not file through it afterwards.
func (m *Move) Acquire(ctx context.Context, throttle string, most int, patience <-chan struct{}, waiting func(why string)) error {
	return m.acquire(ctx, throttle, most, patience, waiting, func(ctx context.Context) bool { return m.pending && m.briefing.Withdrawn(ctx) })
}
