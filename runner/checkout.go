package runner

import (
	"context"
	"errors"

	"simmer/runner/compile"
	"simmer/runner/fetch"
)

// ErrPlansOnly is Checkout's error for a source that has no repo in it.
var ErrPlansOnly = errors.New(
	`--repo names a compiled plan, and this needs a repo; see the plan with "simmer converge --dry-run"`)

// Checkout fetches the repo for a command that only reads it, and leaves the last good revision
// as it is. Unless newest is set, that revision stands in for a source that is down.
// A plain folder is read where it is and unchecked, since nothing changes the machine.
func (r Runner) Checkout(ctx context.Context, newest bool) (*Policy, error) {
	s := r.Settings()
	if fetch.Plain(s.Job.Repo) {
		return r.folder(s.Job.Repo)
	}
	src, err := r.OpenSource()
	if err != nil {
		return nil, err
	}
	p, err := loader{runner: r, source: src, use: Use{Pin: s.Revision, Newest: newest}}.load(ctx)
	if err == nil && p.Revision.Dir == "" {
		p.Close()
		return nil, ErrPlansOnly
	}
	return p, err
}

// CheckoutOf is Checkout and FetchExtras for the repo in another folder, with that repo's settings.
func (r Runner) CheckoutOf(ctx context.Context, dir string) (*Policy, error) {
	r, err := r.WithRepo(dir)
	if err != nil {
		return nil, err
	}
	p, err := r.folder(dir)
	if err != nil {
		return nil, err
	}
	return p, p.FetchExtras(ctx)
}

func (r Runner) folder(dir string) (*Policy, error) {
	src, err := r.open(dir, r.Settings().Signers) // they also rule out an input over plain HTTP
	if err != nil {
		return nil, err
	}
	return &Policy{Revision: &fetch.Revision{Dir: dir}, Runner: r, Job: r.job(dir), source: src}, nil
}

// Compile compiles a job whose searches ask the fleet, if there is one. With explain, the result
// has its Account. The warnings say what the compile had to do without, and hold even if it failed.
func (r Runner) Compile(ctx context.Context, job Job, explain bool) (_ *compile.Result, warnings []error, err error) {
	briefing, use, err := r.brief(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	job.Peers = use.Peers
	in, err := job.Input(ctx)
	if err != nil {
		return nil, warningsOf(briefing), err
	}
	in.Explain = explain
	compiled, err := compile.Compile(ctx, in)
	return compiled, warningsOf(briefing), err
}
