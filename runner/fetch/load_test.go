package fetch_test

import (
	"context"

	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/fetch"
)

// The tests in package fetch load revisions as a run does. They cannot import runner, which imports fetch.
func init() {
	fetch.Load = func(ctx context.Context, src *fetch.Source, stateDir string, u fetch.Use) (*fetch.Policy, error) {
		r, err := runner.New(settings.Fixed(runner.Settings{Job: runner.Job{StateDir: stateDir, Node: "web1"}}))
		if err != nil {
			return nil, err
		}
		p, err := r.Load(ctx, src, runner.Use{Pin: u.Pin, Permit: u.Permit, DryRun: u.DryRun, Persist: u.Persist})
		if err != nil {
			return nil, err
		}
		p.Close()
		return &fetch.Policy{Revision: p.Revision, Compiled: p.Compiled, Stale: p.Stale, Warnings: p.Warnings, Keep: p.Cache}, nil
	}
}
