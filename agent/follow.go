package agent

import (
	"cmp"
	"maps"

	"simmer/agent/control"
	"simmer/runner"
	"simmer/runner/converge"
)

// follow has the tracker turn to a run's plan, and keeps the run open for the repairs.
func (l *loop) follow(run *runner.Run) {
	if l.followed != nil {
		l.followed.Close()
	}
	l.followed, l.unwatched = run, ""
	l.tracker.Follow(run.NodePlan, l.past.Steps)
}

// loadPast reads what earlier agents have applied of the present source.
func (l *loop) loadPast() {
	past, err := l.files.Applied()
	if err != nil {
		l.conf.Log.Warn("cannot tell what earlier runs applied", "error", err)
	}
	l.past = control.Applied{}
	if past.Source == l.conf.Source {
		l.past = past
	}
	// A converge by hand may have moved the machine on, while no agent ran.
	s, _ := l.Status()
	if r := s.LastRun; r != nil && r.Cause == "converge" && r.Began.After(l.past.Began) {
		l.past.Revision, l.past.Converged = r.Revision, r.OK()
	}
}

// watchPast watches for drift and tries the health checks with no run, by the revision that was last applied.
func (l *loop) watchPast(paused bool) {
	l.watching = true
	if l.past.Source == "" && !paused { // no agent has run it, and none is kept from doing so
		return
	}
	s, _ := l.Status()
	request := runner.Request{Revision: cmp.Or(l.past.Revision, s.Pin)}
	run := l.runner().PrepareApplied(l.soft, request)
	if run.Err != nil {
		if l.soft.Err() == nil {
			l.conf.Log.Warn("nothing is watched until the next run", "error", run.Err)
			l.unwatched = "nothing is watched until the next run: " + run.Err.Error()
		}
		return
	}
	if l.fleet != nil {
		l.fleet.Follow(run.NodePlan)
	}
	l.followHealth(run.NodePlan, false)
	if l.tracker == nil {
		run.Close()
		return
	}
	l.follow(run)
	l.applied = l.past.Steps != nil
	if !l.applied && paused {
		l.tracker.AssumeReached()
	}
}

// noteApplied takes in a real run. result is nil if it could not begin its steps.
func (l *loop) noteApplied(run *runner.Run, result *converge.Result) {
	record := run.Record
	sameRevision := record.Revision == l.past.Revision
	untouched := result == nil || !result.OK() && result.Changed == 0 && result.Run == 0
	if untouched && !sameRevision && l.past.Converged {
		l.watching = false // the machine is still as the earlier revision has it, so that is what to watch
		return
	}
	l.past.Converged = record.OK() && !run.Narrowed() || sameRevision && l.past.Converged
	l.past.Source, l.past.Revision, l.past.Began = l.conf.Source, record.Revision, record.Began
	l.past.Steps = nil
	if l.tracker != nil {
		l.past.Steps = l.tracker.Progress()
	}
	l.storePast()
}

// noteRepaired takes in a repair, so that the next agent does not take it for drift.
func (l *loop) noteRepaired() {
	steps := l.tracker.Progress()
	if !maps.Equal(steps, l.past.Steps) {
		l.past.Steps = steps
		l.storePast()
	}
}

func (l *loop) storePast() {
	if err := l.files.SetApplied(l.past); err != nil {
		l.conf.Log.Warn("cannot store what has been applied", "error", err)
	}
}
