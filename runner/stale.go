package runner

import (
	"context"
	"errors"

	"simmer/runner/converge"
	"simmer/runner/state"
)

// mostCompiles bounds how often a run is compiled, when other runs keep changing what it has read.
const mostCompiles = 3

// A staleError says that a plan's facts no longer hold.
type staleError struct{ error }

// convergeFresh converges the run's plan. A compile takes no lock, so another run may have changed what it
// read. Such a plan would undo that work, so it is compiled again, or else refused.
func (run *Run) convergeFresh(ctx context.Context, o converge.Options) (*converge.Result, error) {
	admit, waiting, waited := o.State.Admit, o.State.Waiting, false
	o.State.Waiting = func(holder string) {
		waited = true
		waiting(holder)
	}
	o.State.Admit = func() error {
		if admit != nil {
			if err := admit(); err != nil {
				return err
			}
		}
		return run.checkFresh(ctx, waited)
	}
	for compiles := 1; ; compiles++ {
		waited = false
		result, err := run.job().Converge(ctx, run.Plan, o)
		stale, isStale := errors.AsType[staleError](err)
		if !isStale {
			return result, err
		}
		if compiles == mostCompiles || run.Policy.Job.Repo == "" {
			return nil, stale.error
		}
		if err := run.compileAgain(ctx); err != nil {
			return nil, err
		}
	}
}

// checkFresh is for when the run has the lock. It checks the plan's facts once, if another run has come between.
func (run *Run) checkFresh(ctx context.Context, waited bool) error {
	job, readAt := run.job(), run.readAt
	run.readAt = "" // the second pass of --verify-idempotent follows this run's own changes
	if readAt == "" || !waited && readAt == state.MarkNow(job.StateDir) {
		return nil
	}
	job.Node = run.Plan.Node
	if err := job.Fits(ctx, run.Plan); err != nil {
		return staleError{errors.Join(errors.New("another run has changed the machine since this plan was compiled, so nothing is done"), err)}
	}
	return nil
}

func (run *Run) compileAgain(ctx context.Context) (err error) {
	p := run.Policy
	run.readAt = state.MarkNow(p.Job.StateDir)
	if p.Compiled, p.cache, err = p.Job.CompileCached(ctx); err != nil {
		return err
	}
	if run.NodePlan, _, err = run.Settings().Select(p.Compiled); err != nil {
		return err
	}
	run.Plan, _, err = run.NodePlan.Select(run.request.Only, nil)
	return err
}
