package fetch_test

import (
	"context"
	"os"
	"testing"

	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/fetch"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	fetch.Load = load
	os.Exit(m.Run())
}

// load is for the tests in package fetch, which load and adopt revisions as a run that converges does.
// They cannot import runner, since that imports fetch.
func load(ctx context.Context, src *fetch.Source, stateDir string, u fetch.Use) (*fetch.Policy, error) {
	r, err := runner.New(settings.Fixed(runner.Settings{Job: runner.Job{StateDir: stateDir, Node: "web1"}}))
	if err != nil {
		return nil, err
	}
	p, err := r.Load(ctx, src, runner.Use{Pin: u.Pin, Permit: u.Permit, Persist: u.Persist})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if !u.DryRun {
		if err := p.Adopt(ctx); err != nil {
			return nil, err
		}
	}
	return &fetch.Policy{Revision: p.Revision, Compiled: p.Compiled, Stale: p.Stale, Warnings: p.Warnings, Keep: p.Cache}, nil
}
