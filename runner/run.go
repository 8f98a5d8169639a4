package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"simmer/internal/settings"
	"simmer/internal/value"
	"simmer/runner/converge"
	"simmer/runner/fetch"
	"simmer/runner/history"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// A Run is one run, from when it has been prepared.
type Run struct {
	Policy   *Policy    // nil if Err is set
	Plan     *plan.Plan // the part of the policy's that is selected
	NodePlan *plan.Plan // the same, before the request's Only
	Err      error      // why the run cannot begin
	Warnings []error    // for the caller to show, even if Err is set
	Record   *history.Record
	// Held, if it is set before Converge, makes the run a dry one that stands for the node's all
	// the same, as in a freeze window.
	Held bool
	// AllDiffs is as in converge.Options.
	AllDiffs bool
	// Confirm is as in converge.Options.
	Confirm func() error
	// Sensitive is as in converge.Options.
	Sensitive func(...value.Value)

	runner   Runner
	request  Request
	briefing Briefing // nil without a fleet
	moves    bool     // the fleet chooses the revision
	move     move
	whole    bool // as in converge.Options
	offline  bool // likewise
	repair   bool
	edited   bool       // it is of no revision: a folder that an author is working in, or a plan that was sent
	readAt   state.Mark // from before its facts were read; "" if they are not to be checked
	refusal  error      // what Admit answered
}

// A View shows a run as it goes.
type View interface {
	Event(converge.Event)
	// End is called before the run is recorded. result is nil if it could not begin.
	End(result *converge.Result, took time.Duration)
}

// Close lets go of the run's files.
func (run *Run) Close() { run.Policy.Close() }

// Settings returns the run's settings, which include its revision's if it has one.
func (run *Run) Settings() Settings {
	if run.Policy == nil {
		return run.runner.Settings()
	}
	return run.Policy.Runner.Settings()
}

// DryRun reports whether the run only looks, for whatever reason.
func (run *Run) DryRun() bool { return run.request.DryRun || run.Held || run.Settings().DryRun }

// Narrowed reports whether this run alone was asked to leave some resources out.
func (run *Run) Narrowed() bool {
	if run.runner.Unattended {
		return len(run.request.Only) > 0
	}
	values := run.runner.values
	return values.Source("only") == settings.Typed || values.Source("skip") == settings.Typed
}

// Pending reports whether the run was of a revision that the node has not taken after all.
func (run *Run) Pending() bool { return run.move.pending }

// Withdrawn reports whether the fleet stopped the run before its first change.
func (run *Run) Withdrawn() bool { return run.move.withdrawn }

// Converge carries out the plan, records the run and tells the fleet. For a run that cannot
// begin, it records that and returns Err. Once soft ends, the run stops before its next step,
// and hard also kills that step's command.
func (run *Run) Converge(soft, hard context.Context, view View) (*converge.Result, error) {
	if run.moves && !run.request.DryRun && !run.Held { // to look at a revision is not to move to it
		warn := logTo(view, slog.LevelWarn)
		run.move = move{fleet: run.runner.Fleet, briefing: run.briefing, policy: run.Policy, warn: warn}
		run.move.begin(hard)
	}
	result, err := run.carryOut(soft, hard, view)
	view.End(result, time.Since(run.Record.Began))
	if run.refusal != nil {
		return nil, run.refusal
	}
	run.Finish(result, err, view)
	run.publish(soft)
	run.Policy.keepOnlyPlan()
	return result, err
}

func (run *Run) carryOut(soft, hard context.Context, view View) (*converge.Result, error) {
	if run.Err != nil {
		return nil, run.Err
	}
	o := run.options(soft, view)
	adopts := !run.DryRun() && !run.repair && !run.edited
	signed := adopts && run.Policy.Revision.Signer != ""
	if run.move.pending || signed {
		// A run that has been told to stop may still be making its first change.
		o.Consent = func() error { return run.consent(hard, signed, view) }
	}
	result, err := run.convergeFresh(hard, o)
	if err == nil && !run.DryRun() {
		if err := run.Policy.Cache(); err != nil {
			logTo(view, slog.LevelDebug)("the compile is not cached: " + err.Error())
		}
	}
	converged := err == nil && (result.OK() || result.OnlyWaits()) && !run.Narrowed()
	if adopts && converged && !run.move.pending {
		if err := run.Policy.Adopt(hard); err != nil {
			logTo(view, slog.LevelWarn)(err.Error())
		}
	}
	return result, err
}

// consent is asked before the run's first change. A signed revision becomes the last good one then,
// since that is also the oldest that the node accepts, and a server must not be able to undo half of it.
func (run *Run) consent(ctx context.Context, signed bool, view View) error {
	if err := run.move.consent(ctx); err != nil || !signed {
		return err
	}
	err := run.Policy.Adopt(ctx)
	if errors.Is(err, fetch.ErrRefused) { // another simmer has moved on since this one fetched
		return err
	}
	if err != nil {
		logTo(view, slog.LevelWarn)(err.Error())
	}
	return nil
}

// Look finds what converging the plan would change, and records nothing.
func (run *Run) Look(soft, hard context.Context, view View) (*converge.Result, error) {
	o := run.options(soft, view)
	o.State.DryRun, o.KeepGoing, o.Events = true, true, nil
	return run.job().Converge(hard, run.Plan, o)
}

func (run *Run) options(soft context.Context, view View) converge.Options {
	s := run.Settings()
	o := converge.Options{
		State:            s.State(logTo(view, slog.LevelInfo)),
		Whole:            run.whole,
		Offline:          run.offline,
		KeepGoing:        s.KeepGoing,
		Prune:            s.Prune && !run.repair,
		PruneAll:         s.PruneAll && !run.repair,
		VerifyIdempotent: s.VerifyIdempotent,
		AllDiffs:         run.AllDiffs,
		Confirm:          run.Confirm,
		Sensitive:        run.Sensitive,
		Stop:             soft.Done(),
		Events:           view.Event,
	}
	o.State.DryRun = run.DryRun()
	if admit := run.request.Admit; admit != nil {
		o.State.Admit = func() error {
			run.refusal = admit()
			return run.refusal
		}
	}
	return o
}

// job returns the run's job, or one with no repo if no policy was loaded.
func (run *Run) job() *Job {
	var job Job
	if run.Policy != nil {
		job = run.Policy.Job
	} else {
		job = run.runner.job("")
	}
	job.Slots = run.runner.Fleet
	return &job
}

// Finish completes the Record and adds it to the history. Of the runs that a person starts,
// the history keeps only those that changed or failed something.
func (run *Run) Finish(result *converge.Result, err error, view View) {
	s := run.runner.Settings()
	run.Record.Finish(result, err)
	timed := run.request.Timed && !run.DryRun()
	if run.Record.Node == "" && (run.runner.Unattended || timed) {
		run.Record.Node = s.Job.NodeName()
	}
	switch {
	case run.runner.Unattended:
	case timed:
		_ = state.MakeFolder(s.Job.StateDir, "history") // a run that could not begin has made none; if this fails, so does Add
		if s.HistoryKeep == 0 {
			run.noteUnrecorded()
		}
	case err != nil || result.DryRun:
		return
	case result.OK() && result.Changed+result.Ignored == 0:
		s.History().Tidy()
		run.noteUnrecorded()
		return
	case s.HistoryKeep == 0:
		run.noteUnrecorded()
	}
	if err := s.History().Add(run.Record); err != nil {
		logTo(view, slog.LevelWarn)(err.Error())
	}
}

// noteUnrecorded lets the status tell of a run that the history does not keep.
func (run *Run) noteUnrecorded() {
	if !run.Narrowed() { // or else it says nothing of what failed before
		run.runner.Settings().History().SetUnrecorded(run.Record)
	}
}

func (run *Run) publish(ctx context.Context) {
	if run.runner.Fleet == nil || run.request.DryRun {
		return
	}
	o := Outcome{Record: run.Record, Job: run.job(), Plan: run.Plan, Whole: run.whole, Held: run.Held}
	briefing := run.briefing
	if len(run.request.Only) > 0 { // to the fleet it is a repair, and no evidence for a rollout
		briefing = nil
	}
	run.runner.Fleet.Publish(ctx, briefing, o, run.move.pending)
}

func logTo(view View, level slog.Level) func(text string) {
	return func(text string) { view.Event(converge.Event{Kind: converge.Logged, Level: level, Text: text}) }
}
