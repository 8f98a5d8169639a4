package runner

import (
	"context"
	"errors"
	"fmt"

	"simmer/runner/converge"
	"simmer/runner/state"
	"simmer/runner/undo"
)

// Undo takes back a run on this machine, as undo.Run does. It needs no repo.
func (j *Job) Undo(ctx context.Context, run int, o converge.Options, held ...undo.Held) (*undo.Result, error) {
	return undo.Run(ctx, run, j.takingBack(o), held...)
}

// Restore puts back one path, as undo.Restore does. It needs no repo.
func (j *Job) Restore(ctx context.Context, path string, version int, o converge.Options) (*undo.Result, error) {
	return undo.Restore(ctx, path, version, j.takingBack(o))
}

func (j *Job) takingBack(o converge.Options) converge.Options {
	alone := *j
	alone.Repo = ""
	o.Providers, o.Secrets, o.Slots, o.StateDir = alone.providers, j.Keys(), j.Slots, j.StateDir
	if j.Secrets != nil {
		o.Secrets = j.Secrets
	}
	return o
}

// A TakeBack is an undo or a restore: Job.Undo or Job.Restore, with its own arguments given.
type TakeBack func(job *Job, o converge.Options) (*undo.Result, error)

// PrepareTakeBack returns a run that needs no policy, for Run.TakeBack.
func (r Runner) PrepareTakeBack(req Request) *Run { return r.begin(req) }

// TakeBack is Converge for an undo or a restore. It leaves the view for the caller to end, and
// tells the fleet nothing, since the node's plan is as it was.
func (run *Run) TakeBack(soft context.Context, view View, takeBack TakeBack) (*undo.Result, error) {
	result, err := takeBack(run.job(), run.options(soft, view))
	if err != nil {
		return nil, err
	}
	if result.Undoes != 0 {
		run.Record.Reason = fmt.Sprintf("of run %d", result.Undoes)
	}
	run.Finish(result.Result, nil, view)
	return result, nil
}

// Backups returns the backups at and below path, and with forget deletes them. A version other
// than zero narrows them. damage tells of records that cannot be read.
func Backups(ctx context.Context, stateDir string, o state.Options, path string, version int, forget bool) (
	backups []state.Backup, damage []string, err error,
) {
	dir, err := state.Open(ctx, stateDir, o)
	if err != nil {
		return nil, nil, err
	}
	backups, err = undo.Backups(dir, path, version)
	if err == nil && forget {
		err = dir.Backups.Forget(backups)
	}
	return backups, dir.Damage, errors.Join(err, dir.Close())
}
