package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"

	"simmer/runner"
	"simmer/runner/compile"
	"simmer/runner/peers"
)

// A Use says how to load a policy.
type Use struct {
	// Job returns the job for a repo's folder, with that repo's simmer.yaml applied. For a
	// plan, dir is "". Load may call it more than once, and sets the job's Repo itself.
	Job func(dir string) (runner.Job, error)
	Pin string // as for Fetch
	// FleetPin is the revision that the node's fleet names, if any.
	FleetPin string
	// Permit, which may be nil, lets Pin be older than the node's signed revision.
	Permit *Permit
	// Peers answers the compile's searches. It is nil without a fleet.
	Peers peers.Snapshot
	// DryRun leaves the last good revision and inputs as they are, until the Policy is adopted.
	DryRun bool
	// Persist falls back on the last good revision whatever is wrong with the new one.
	// Without it, only a source that is down does, and only if there is no Pin.
	Persist bool
}

// A Policy is a plan that is ready to converge, until it is closed.
type Policy struct {
	Revision *Revision
	Job      runner.Job
	Compiled *compile.Result
	// Keep caches the compile, as that of Job.CompileCached does.
	Keep func() error
	// Stale, if it is set, says why this is the last good revision rather than a new one.
	Stale error
	// Warnings tell of inputs that are old copies, and of records that could not be written.
	Warnings []error

	source   *Source
	planFile io.Closer
	inputs   []input
}

// Close lets go of the policy's files.
func (p *Policy) Close() {
	p.Revision.Close()
	if p.planFile != nil {
		_ = p.planFile.Close()
	}
}

// Adopt makes the policy's revision and inputs the last good ones.
func (p *Policy) Adopt(ctx context.Context) error {
	if p.Stale != nil {
		return nil
	}
	err := p.source.MarkGood(ctx, p.Revision)
	if errors.Is(err, ErrRefused) {
		return err
	}
	return errors.Join(err, p.source.keepInputs(p.inputs))
}

// Load fetches a revision, and compiles it or opens its plan. One that gets so far becomes
// the last good one. If Load falls back, the Policy's Stale says why.
func (s *Source) Load(ctx context.Context, u Use) (*Policy, error) {
	rev, err := s.fetchPermitted(ctx, u.Pin, u.Permit)
	var p *Policy
	if err == nil {
		if p, err = s.ready(ctx, rev, u, false); err != nil {
			rev.Close()
		}
	} else if u.Pin != "" && u.Pin == u.FleetPin && !errors.Is(err, ErrRefused) {
		err = fmt.Errorf("%w; the fleet names that revision, and only a rollout changes it", err)
	}
	if err != nil {
		return s.fallBack(ctx, u, err)
	}
	if u.DryRun {
		return p, nil
	}
	if err := p.Adopt(ctx); errors.Is(err, ErrRefused) {
		p.Close()
		return s.fallBack(ctx, u, err)
	} else if err != nil {
		p.Warnings = append(p.Warnings, err)
	}
	return p, nil
}

func (s *Source) fallBack(ctx context.Context, u Use, why error) (*Policy, error) {
	if ctx.Err() != nil || !u.Persist && (u.Pin != "" || !errors.Is(why, ErrDown)) {
		return nil, why
	}
	rev, err := s.LastGood()
	if rev == nil {
		return nil, also(why, err)
	}
	p, err := s.ready(ctx, rev, u, false)
	if err != nil && u.Persist { // it may be a new input that breaks the compile
		p, err = s.ready(ctx, rev, u, true)
	}
	if err != nil {
		rev.Close()
		return nil, also(why, err)
	}
	p.Stale = why
	return p, nil
}

// also adds the failure of the last good revision, if any, to that of the new one.
func also(first, second error) error {
	if second == nil || second.Error() == first.Error() {
		return first
	}
	// The result wraps no diagnostics, or those alone would be shown.
	both := fmt.Errorf("%s\nThe last good revision fails too: %s", first.Error(), second.Error())
	for _, kind := range []error{ErrDown, ErrRefused} {
		if errors.Is(first, kind) {
			return failure{both, kind}
		}
	}
	return both
}

// ready compiles or opens a revision.
func (s *Source) ready(ctx context.Context, rev *Revision, u Use, oldInputs bool) (p *Policy, err error) {
	p = &Policy{source: s, Revision: rev, Keep: func() error { return nil }}
	if p.Job, err = u.Job(rev.Dir); err != nil {
		return nil, err
	}
	p.Job.Repo, p.Job.Peers = rev.Dir, u.Peers
	if rev.Plan != "" {
		p.Compiled = &compile.Result{}
		if p.Compiled.Plan, p.planFile, err = runner.OpenPlan(rev.Plan); err != nil {
			return nil, err
		}
		if err := p.Job.Fits(ctx, p.Compiled.Plan); err != nil {
			_ = p.planFile.Close()
			return nil, err
		}
		return p, nil
	}
	if p.inputs, err = s.equip(ctx, &p.Job, oldInputs); err != nil {
		return nil, err
	}
	p.Warnings = staleInputs(p.inputs)
	p.Compiled, p.Keep, err = p.Job.CompileCached(ctx)
	return p, err
}

// Equip gives a job the locked cookbooks and the inputs that its repo names, for a
// compile that is not Load's. The warnings tell of inputs that are old copies.
func (s *Source) Equip(ctx context.Context, job *runner.Job) (warnings []error, err error) {
	inputs, err := s.equip(ctx, job, false)
	return staleInputs(inputs), err
}

func (s *Source) equip(ctx context.Context, job *runner.Job, oldInputs bool) ([]input, error) {
	needs, err := readNeeds(job.Repo)
	if err != nil {
		return nil, err
	}
	if job.Cookbooks, err = s.cookbooks(ctx, job.Repo, needs); err != nil {
		return nil, err
	}
	job.Inputs, err = s.fetchInputs(ctx, needs.inputs, oldInputs)
	return needs.inputs, err
}
