package member

import (
	"context"
	"errors"
	"fmt"

	"simmer/runner/fetch"
)

// A Move is one real run's way to the revision that the fleet names. The node stores nothing
// of a new one until the run is about to change something, and asks the fleet again then.
// So a rollout that halts leaves it on the old one, however long it has compiled or queued.
type Move struct {
	node     *Node
	ctx      context.Context
	briefing *Briefing
	policy   *fetch.Policy
	pin      func(revision string) error

	pending, withdrawn bool
}

// Begin starts a real run of a policy that was loaded as for a dry one, and is nil if that
// failed. pin stores the node's revision.
func (b *Briefing) Begin(ctx context.Context, policy *fetch.Policy, pin func(revision string) error) *Move {
	m := &Move{node: b.snapshot.Node, ctx: ctx, briefing: b, policy: policy, pin: pin}
	switch to := b.Use.FleetPin; {
	case to == "" || b.here == "" || to == b.here:
		m.store(to)
	case policy != nil && policy.Stale == nil && policy.Revision.ID == to:
		m.pending = true
		m.unstored(pin(b.here)) // or it would go by its last run, which is about to be of the new revision
	default: // the fetch has failed, or the node's own setting names another revision
		m.store("")
	}
	return m
}

// store pins first, since with signers a node cannot return from its last good revision.
func (m *Move) store(revision string) {
	m.pending = false
	if revision != "" {
		m.unstored(m.pin(revision))
	}
	if m.policy != nil {
		m.unstored(m.policy.Adopt(m.ctx))
	}
}

func (m *Move) unstored(err error) {
	if err != nil {
		m.node.log.Warn("cannot store the node's revision", "error", err)
	}
}

// Pending reports whether m, which may be nil, has yet to be made.
func (m *Move) Pending() bool { return m != nil && m.pending }

// Withdrawn reports whether m, which may be nil, has stopped its run.
func (m *Move) Withdrawn() bool { return m != nil && m.withdrawn }

// Consent returns that of the run's converge.Options. m may be nil.
func (m *Move) Consent() func() error {
	if !m.Pending() {
		return nil
	}
	return func() error {
		if !m.pending {
			return nil
		}
		err := m.briefing.Confirm(m.ctx)
		if m.withdrawn = err != nil; !m.withdrawn {
			m.store(m.briefing.Use.FleetPin)
		}
		return err
	}
}

// Confirm returns an error unless the fleet still names the same revision.
func (b *Briefing) Confirm(ctx context.Context) error {
	v, err := b.snapshot.look(ctx)
	if err != nil {
		return fmt.Errorf("the node stays on its revision, since it cannot tell whether the rollout goes on: %w", err)
	}
	if v.course.Destination(v.target, b.here) != b.Use.FleetPin {
		return errors.New("the node stays on its revision, since the rollout has ended meanwhile")
	}
	return nil
}
