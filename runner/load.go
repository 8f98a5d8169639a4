package runner

import (
	"context"
	"errors"
	"fmt"
	"io"

	"simmer/runner/compile"
	"simmer/runner/fetch"
	"simmer/runner/history"
	"simmer/runner/peers"
)

// A Use says how to load a policy.
type Use struct {
	Pin string // the revision to take, in place of the newest
	// FleetPin is the revision that the node's fleet names, if any, and Current the one that the node has.
	FleetPin, Current string
	// FleetBranch is the branch that FleetPin was rolled out from, if that is known.
	FleetBranch string
	// Permit, which may be nil, lets Pin be older than the node's signed revision.
	Permit *fetch.Permit
	// Peers answers the compile's searches. It is nil without a fleet.
	Peers peers.Snapshot
	// Persist falls back on the last good revision whatever is wrong with the new one.
	// Without it, only a source that is down does, and only if there is no Pin.
	Persist bool
	// Newest never falls back.
	Newest bool

	noCache bool
}

// A Policy is one revision of a repo or a plan, with its own settings. Its files stay until it is closed.
type Policy struct {
	Revision *fetch.Revision
	Runner   Runner // with the settings of the revision's simmer.yaml
	Job      Job
	Compiled *compile.Result // nil until it has been compiled
	// Stale, if it is set, says why this is the last good revision rather than a new one.
	Stale error
	// Warnings tell of inputs that are old copies, and of records that could not be written.
	Warnings []error

	source   *fetch.Source
	extras   fetch.Extras
	planFile io.Closer
	cache    func() error // stores the compile; it may be nil
}

// Close lets go of the files of p, which may be nil.
func (p *Policy) Close() {
	if p == nil {
		return
	}
	p.Revision.Close()
	if p.planFile != nil {
		_ = p.planFile.Close()
	}
}

// Source returns the address that p came from, without credentials.
func (p *Policy) Source() string { return p.source.String() }

// Cache stores a new compile for the next run. It is for after a run has made the state directory.
func (p *Policy) Cache() error {
	if p.cache == nil {
		return nil
	}
	return p.cache()
}

// keepOnlyPlan frees the rest of a compile, which is most of its memory and of no use to a repair. p may be nil.
func (p *Policy) keepOnlyPlan() {
	if p != nil {
		p.Compiled, p.cache, p.Job.Peers = nil, nil, nil
	}
}

// Adopt makes the policy's revision and inputs the last good ones.
func (p *Policy) Adopt(ctx context.Context) error {
	if p.Stale != nil {
		return nil
	}
	return p.source.Adopt(ctx, p.Revision, p.extras)
}

// Load fetches a revision, and compiles it or opens its plan. The last good revision stays as
// it is, since a revision is not good until it has run. If Load falls back, the Policy's Stale says why.
func (r Runner) Load(ctx context.Context, src *fetch.Source, u Use) (*Policy, error) {
	return loader{runner: r, source: src, use: u, compiles: true}.load(ctx)
}

// A loader chooses between a source's new revision and its last good one.
type loader struct {
	runner   Runner
	source   *fetch.Source
	use      Use
	compiles bool // without it, a revision is only fetched
}

func (l loader) load(ctx context.Context) (*Policy, error) {
	u := l.use
	rev, err := l.source.Fetch(ctx, u.Pin, u.Permit)
	if err != nil {
		if u.Pin != "" && u.Pin == u.FleetPin && !errors.Is(err, fetch.ErrRefused) {
			err = fmt.Errorf("%w; the fleet names that revision, and only a rollout changes it", err)
		}
		return l.fallBack(ctx, err)
	}
	if rev.ID == u.FleetPin {
		rev.NameBranch(u.FleetBranch)
	}
	p, err := l.ready(ctx, rev, false)
	if err != nil {
		rev.Close()
		return l.fallBack(ctx, err)
	}
	return p, nil
}

func (l loader) fallBack(ctx context.Context, why error) (*Policy, error) {
	allowed := l.use.Persist || l.use.Pin == "" && errors.Is(why, fetch.ErrDown)
	if !allowed || l.use.Newest || ctx.Err() != nil {
		return nil, why
	}
	rev, err := l.source.LastGood()
	if rev == nil {
		return nil, fetch.BothFailed(why, err)
	}
	p, err := l.ready(ctx, rev, false)
	if err != nil && l.use.Persist { // it may be a new input that breaks the compile
		p, err = l.ready(ctx, rev, true)
	}
	if err != nil {
		rev.Close()
		return nil, fetch.BothFailed(why, err)
	}
	p.Stale = why
	return p, nil
}

// ready reads a revision's settings, and compiles it or opens its plan.
func (l loader) ready(ctx context.Context, rev *fetch.Revision, oldInputs bool) (p *Policy, err error) {
	p = &Policy{Revision: rev, Runner: l.runner, source: l.source}
	if rev.ID != "" { // the runner already has the settings of a folder that is used where it is
		p.Runner, err = l.runner.WithRepo(rev.Dir)
		if err != nil {
			return nil, err
		}
	}
	p.Job = p.Runner.job(rev.Dir)
	p.Job.Peers = l.use.Peers
	p.Job.NoCache = p.Job.NoCache || l.use.noCache
	switch {
	case !l.compiles:
		return p, nil
	case rev.Plan != "":
		return p, p.openPlan(ctx)
	}
	if err := p.fetchExtras(ctx, oldInputs); err != nil {
		return nil, err
	}
	p.Compiled, p.cache, err = p.Job.CompileCached(ctx)
	return p, err
}

func (p *Policy) openPlan(ctx context.Context) error {
	saved, file, err := OpenPlan(p.Revision.Plan)
	if err != nil {
		return err
	}
	if err := p.Job.Fits(ctx, saved); err != nil {
		_ = file.Close()
		return err
	}
	p.Compiled, p.planFile = &compile.Result{Plan: saved}, file
	return nil
}

// FetchExtras gives the policy's job the locked cookbooks and the inputs that its repo names.
func (p *Policy) FetchExtras(ctx context.Context) error { return p.fetchExtras(ctx, false) }

func (p *Policy) fetchExtras(ctx context.Context, oldInputs bool) (err error) {
	p.extras, err = p.source.Extras(ctx, p.Revision.Dir, oldInputs)
	p.Job.Cookbooks, p.Job.Inputs = p.extras.Cookbooks, p.extras.Inputs
	p.Warnings = append(p.Warnings, p.extras.Warnings...)
	return err
}

// AllWarnings returns the Warnings, after one for a revision that is stale.
func (p *Policy) AllWarnings() []error {
	if p.Stale == nil {
		return p.Warnings
	}
	when := p.Revision.Time.Format("2006-01-02 15:04 MST")
	stale := fmt.Errorf("%w; using the last good revision, %s of %s", p.Stale, p.Revision.ID, when)
	if p.Runner.Unattended { // in a log, the cause may be a long mistake, and what was done about it comes first
		stale = fmt.Errorf("using the last good revision, %s, because: %w", history.Short(p.Revision.ID), p.Stale)
	}
	return append([]error{stale}, p.Warnings...)
}
