package agent

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"simmer/agent/control"
	"simmer/agent/drift"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/fetch"
	"simmer/runner/history"
)

// converge fetches, compiles and runs the whole plan. A run in a freeze window is a dry
// one, and stands for the node's all the same. One that a person asked to be dry does not.
func (l *loop) converge(r *request, cause string, frozen bool) *history.Record {
	l.enter(control.Running)
	defer l.enter(control.Idle)
	before, _ := l.Status()
	l.conf.Log.Debug("a run begins", "cause", cause)
	run := l.runner().Prepare(l.soft, runner.Request{
		Cause: cause, Reason: r.Reason, DryRun: r.DryRun, Revision: r.Revision, Pin: before.Pin, Only: r.Only,
	})
	record := run.Record
	// Asking the fleet and fetching take time, in which a person may pause, or a window open.
	if why, _ := l.held(time.Now()); why != "" && !r.Force && !r.DryRun {
		frozen, record.Reason = true, why
	}
	run.Held = frozen
	alwaysDry := run.Err == nil && run.Settings().DryRun
	if alwaysDry {
		frozen, record.Reason = true, "dry_run is set"
	}
	if frozen && run.Err == nil && r.events != nil {
		r.events(warning("this run only reports, since " + record.Reason))
	}
	if before.Pin != "" && l.fleet == nil && r.events != nil {
		r.events(warning("the node is pinned to revision " + history.Short(before.Pin) + `; "simmer unpin" lifts that`))
	}
	result := l.carryOut(run, r, frozen)
	if run != l.followed {
		defer run.Close()
	}
	l.announce(record)
	if r.DryRun {
		return record
	}
	if len(r.Only) > 0 { // it says nothing of how the whole node stands, and puts off no run
		l.self.actOn(l.hard, l.conf.Log, record, nil)
		return record
	}
	if result != nil && !frozen {
		l.followHealth(run.Plan, record.OK())
	}
	l.missed = frozen && !record.Quiet() && !alwaysDry
	// The fleet starts a run when a throttle has room, so a wait needs no retry.
	stopped := l.soft.Err() != nil && (result == nil || result.Failed == 0)
	excused := record.OnlyWaits() || run.Withdrawn() || stopped
	l.update(func(s *control.Status) {
		s.LastRun, s.Node = record.Brief(), record.Node
		if record.OK() {
			s.Failures, s.LastSuccess = 0, time.Now()
		} else if !excused {
			s.Failures++
		}
		if result != nil && !frozen && !run.Pending() {
			s.Revision, s.Caption = record.Revision, record.Caption
		}
		if run.Err == nil {
			noteStale(s, run.Policy.Stale)
		}
		l.timetable.Plan(time.Now(), s.Failures)
	})
	l.retrying = false
	if run.Withdrawn() { // drift is to be measured against the revision that stays
		l.owed = "rollout"
	}
	l.describe()
	status, _ := l.Status()
	if err := l.files.SetStatus(status); err != nil {
		l.conf.Log.Warn("cannot store the status", "error", err)
	}
	l.self.actOn(l.hard, l.conf.Log, record, before.LastRun)
	return record
}

func noteStale(s *control.Status, why error) {
	if why == nil {
		s.Stale, s.StaleSince, s.SourceDown = "", time.Time{}, false
		return
	}
	if s.StaleSince.IsZero() {
		s.StaleSince = time.Now()
	}
	s.Stale, s.SourceDown = why.Error(), errors.Is(why, fetch.ErrDown)
}

// carryOut converges a run, and may keep it for the tracker. The result is nil if it could not begin.
func (l *loop) carryOut(run *runner.Run, r *request, frozen bool) *converge.Result {
	view := runView{log: l.conf.Log, dry: run.DryRun(), client: r.events}
	stands := run.Err == nil && !r.DryRun
	// In a freeze window, drift is still measured against the plan that was last applied.
	follow := stands && l.tracker != nil && (!frozen || !l.applied)
	if follow {
		view.tracker = l.tracker
		l.follow(run)
	}
	for _, w := range run.Warnings {
		view.Event(warning(w.Error()))
	}
	result, _ := run.Converge(l.soft, l.self.context(l.hard), view) // the record has the error
	applied := stands && !view.dry && !run.Pending()
	if follow {
		l.applied = applied
	}
	if follow || applied {
		l.watching = true
	}
	if applied {
		l.noteApplied(run, result)
	}
	if run.Err != nil && !r.DryRun && l.tracker != nil { // it may have been the run that was to end what drifted in a pause
		l.tracker.Recheck()
	}
	return result
}

func warning(text string) converge.Event {
	return converge.Event{Kind: converge.Logged, Level: slog.LevelWarn, Text: text}
}

// A runView passes a run's events to the log, and to the tracker and a client if it has them.
type runView struct {
	log     *slog.Logger
	dry     bool
	tracker *drift.Tracker
	client  func(converge.Event)
}

func (v runView) Event(e converge.Event) {
	if v.tracker != nil {
		v.tracker.Observe(e, v.dry)
	}
	logEvent(v.log, e, v.dry)
	if v.client != nil {
		e.DryRun = v.dry
		v.client(e)
	}
}

func (runView) End(*converge.Result, time.Duration) {}

// announce puts a run that has been recorded in the log, the metrics and the reports.
func (l *loop) announce(r *history.Record) {
	attrs := []any{"run", r.ID, "cause", r.Cause, "took", time.Duration(r.Seconds * float64(time.Second)).Round(time.Millisecond)}
	if r.Revision != "" {
		attrs = append(attrs, "revision", history.Short(r.Revision))
	}
	if r.Reason != "" {
		attrs = append(attrs, "reason", r.Reason)
	}
	switch {
	case r.OnlyWaits():
		l.conf.Log.Info("not converged yet: "+r.Outcome(), attrs...)
	case !r.OK():
		logError(l.conf.Log, slog.LevelError, "the run failed", cmp.Or(r.Failure(), r.Outcome()), attrs...)
	case r.DryRun():
		l.conf.Log.Info("dry run: "+r.Outcome(), attrs...)
	default:
		l.conf.Log.Info("converged: "+r.Outcome(), attrs...)
	}
	l.count(r)
	l.reports.send(l.conf, r)
}
