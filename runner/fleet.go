package runner

import (
	"context"

	"simmer/runner/converge"
	"simmer/runner/fetch"
	"simmer/runner/history"
	"simmer/runner/plan"
)

// A Fleet is what a run needs of the node's fleet.
type Fleet interface {
	converge.Slots
	// Brief asks how a run is to go. src is the source that the fleet chooses a revision of, or nil.
	// The Briefing answers searches until ctx ends.
	Brief(ctx context.Context, src *fetch.Source) (Briefing, error)
	// Pin stores the revision that the node has.
	Pin(ctx context.Context, revision string) error
	// Publish tells what a run has made of the node. b is nil for a run that compiled nothing.
	// pending says that the node has not taken the run's revision after all.
	Publish(ctx context.Context, b Briefing, o Outcome, pending bool)
}

// A Briefing is what the fleet has to say to one run.
type Briefing interface {
	// Asks returns the run's Pin, FleetPin, Current, Permit and Peers.
	Asks() Use
	// Confirm returns an error unless the fleet still names the same revision.
	Confirm(ctx context.Context) error
	// Warnings tells what the run has had to do without, as far as its compile has come.
	Warnings() []error
}

// An Outcome is a run that has ended.
type Outcome struct {
	Record *history.Record
	Job    *Job
	Plan   *plan.Plan // nil if nothing compiled
	Whole  bool       // as in converge.Options
	Held   bool       // it only looked, because of a pause or a freeze window
}

// brief asks the fleet, if there is one. It chooses no revision unless src is set.
func (r Runner) brief(ctx context.Context, src *fetch.Source) (Briefing, Use, error) {
	if r.Fleet == nil {
		return nil, Use{}, nil
	}
	b, err := r.Fleet.Brief(ctx, src)
	if err != nil {
		return nil, Use{}, err
	}
	if src == nil {
		return b, Use{Peers: b.Asks().Peers}, nil
	}
	return b, b.Asks(), nil
}

func warningsOf(b Briefing) []error {
	if b == nil {
		return nil
	}
	return b.Warnings()
}

// A move is one real run's way to the revision that the fleet names. The node stores nothing
// of a new one until the run is about to change something, and asks the fleet again then.
// So a rollout that halts leaves it on the old one, however long it has compiled or queued.
type move struct {
	fleet    Fleet
	briefing Briefing
	policy   *Policy // nil if it could not be loaded
	warn     func(text string)

	pending   bool // the move has yet to be made
	withdrawn bool // it has stopped its run
}

func (m *move) begin(ctx context.Context) {
	use := m.briefing.Asks()
	switch to := use.FleetPin; {
	case to == "" || use.Current == "" || to == use.Current:
		m.store(ctx, to)
	case m.policy != nil && m.policy.Stale == nil && m.policy.Revision.ID == to:
		m.pending = true
		// Without a pin, the node would go by its last run, which is about to be of the new revision.
		m.warnOf(m.fleet.Pin(ctx, use.Current))
	default: // the fetch has failed, or the node's own setting names another revision
		m.store(ctx, "")
	}
}

// consent is asked before the run's first change.
func (m *move) consent(ctx context.Context) error {
	if !m.pending {
		return nil
	}
	err := m.briefing.Confirm(ctx)
	m.withdrawn = err != nil
	if err == nil {
		m.store(ctx, m.briefing.Asks().FleetPin)
	}
	return err
}

func (m *move) store(ctx context.Context, revision string) {
	m.pending = false
	if revision != "" {
		m.warnOf(m.fleet.Pin(ctx, revision))
	}
}

func (m *move) warnOf(err error) {
	if err != nil {
		m.warn("cannot store the node's revision: " + err.Error())
	}
}
