package runner

import (
	"context"

	"simmer/runner/converge"
	"simmer/runner/undo"
)

// Undo takes back a run on this machine, as undo.Run does. It needs no repo.
func (j *Job) Undo(ctx context.Context, run int, o converge.Options) (*undo.Result, error) {
	return undo.Run(ctx, run, j.takingBack(o))
}

// Restore puts back one path, as undo.Restore does. It needs no repo.
func (j *Job) Restore(ctx context.Context, path string, version int, o converge.Options) (*undo.Result, error) {
	return undo.Restore(ctx, path, version, j.takingBack(o))
}

func (j *Job) takingBack(o converge.Options) converge.Options {
	alone := *j
	alone.Repo = ""
	o.Providers, o.Secrets, o.Slots, o.StateDir = alone.providers, j.Keys(), j.Slots, j.StateDir
	return o
}
