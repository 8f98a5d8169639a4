package agent

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet/member"
	"simmer/runner/converge"
	"simmer/runner/fetch"
	"simmer/runner/history"
	"simmer/runner/plan"
)

// converge fetches, compiles and runs the whole plan. A run in a freeze window is a dry
// one, and stands for the node's all the same. One that a person asked to be dry does not.
func (l *loop) converge(r *request, cause string, frozen bool) *history.Record {
	l.enter(control.Running)
	defer l.enter(control.Idle)
	before, _ := l.Status()
	record := &history.Record{Cause: cause, Reason: r.Reason, Node: l.conf.Node, Began: time.Now()}
	l.conf.Log.Debug("a run begins", "cause", cause)

	use := fetch.Use{Pin: before.Pin}
	var briefing *member.Briefing
	if l.fleet != nil {
		briefing = l.fleet.Brief(l.soft)
		use = briefing.Use
		use.DryRun = true // it is for the move to store the revision
	}
	use.Pin, use.Persist = cmp.Or(r.Revision, use.Pin), r.Revision == ""
	work, err := l.conf.Load(l.soft, use)
	// Asking the fleet and fetching take time, in which a person may pause, or a window open.
	if why, _ := l.held(time.Now()); why != "" && !r.Force && !r.DryRun {
		frozen, record.Reason = true, why
	}
	outcome := member.Outcome{Record: record, Job: &l.conf.Job, Held: frozen}
	var move *member.Move
	if briefing != nil && !frozen && !r.DryRun { // to look at a revision is not to move to it
		move = briefing.Begin(l.hard, work.policy(), l.Pin)
	}
	var result *converge.Result
	if err == nil {
		if work.Options.State.DryRun {
			frozen, record.Reason = true, "dry_run is set"
		}
		if frozen && r.events != nil {
			r.events(converge.Event{Kind: converge.Logged, Level: slog.LevelWarn, Text: "this run only reports, since " + record.Reason})
		}
		record.Revision, outcome.Job, outcome.Plan, outcome.Whole = work.Revision.ID, &work.Job, work.Plan, work.Options.Whole
		if work.Stale != nil {
			record.Stale = work.Stale.Error()
		}
		if briefing != nil {
			work.Warnings = append(work.Warnings, briefing.Warnings()...)
		}
		result, err = l.carryOut(work, r, frozen, move)
		if work != l.work {
			defer work.Close()
		}
	}
	record.Finish(result, err)
	l.keep(record)
	if r.DryRun {
		return record
	}
	if briefing != nil {
		l.fleet.Ran(l.soft, briefing, outcome)
	}
	l.missed = frozen && !record.Quiet() && (work == nil || !work.Options.State.DryRun)
	// The fleet starts a run when a throttle has room, so a wait needs no retry.
	excused := record.OnlyWaits() || move.Withdrawn() || l.soft.Err() != nil && (result == nil || result.Failed == 0)
	l.update(func(s *control.Status) {
		s.LastRun, s.Node = record.Brief(), record.Node
		if record.OK() {
			s.Failures, s.LastSuccess = 0, time.Now()
		} else if !excused {
			s.Failures++
		}
		if result != nil && !frozen && !move.Pending() {
			s.Revision = record.Revision
		}
		if work != nil {
			noteStale(s, work.Stale)
		}
		l.timetable.Plan(time.Now(), s.Failures)
	})
	l.retrying = false
	if move.Withdrawn() { // drift is to be measured against the revision that stays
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

// carryOut runs work, and may keep it for the tracker. move may be nil.
func (l *loop) carryOut(work *Work, r *request, frozen bool, move *member.Move) (*converge.Result, error) {
	dry := r.DryRun || frozen
	// In a freeze window, drift is still measured against the plan that was last applied.
	follow := l.tracker != nil && !r.DryRun && (!frozen || l.work == nil || !l.applied)
	if follow {
		if l.work != nil {
			l.work.Close()
		}
		l.work = work
		l.tracker.Follow(work.Plan)
	}
	tell := func(e converge.Event) {
		if follow {
			l.tracker.Observe(e, dry)
		}
		logEvent(l.conf.Log, e, dry)
		if r.events != nil {
			r.events(e)
		}
	}
	warn := func(text string) { tell(converge.Event{Kind: converge.Logged, Level: slog.LevelWarn, Text: text}) }
	if work.Stale != nil {
		warn("using the last good revision, " + history.Short(work.Revision.ID) + ", because: " + work.Stale.Error())
	}
	for _, warning := range work.Warnings {
		warn(warning.Error())
	}
	o := work.Options
	o.State.DryRun, o.Events, o.Consent = dry, tell, move.Consent()
	o.State.Waiting = func(holder string) {
		tell(converge.Event{Kind: converge.Logged, Level: slog.LevelInfo, Text: "waiting for " + holder})
	}
	result, err := l.execute(work, work.Plan, o)
	if follow {
		l.applied = !dry && !move.Pending()
	}
	if err == nil && !dry {
		if err := work.Keep(); err != nil {
			l.conf.Log.Debug("the compile is not cached", "error", err)
		}
	}
	// The tracker needs the plan alone, and the rest of a compile is most of its memory.
	work.Compiled, work.Keep, work.Job.Peers = nil, nil, nil
	return result, err
}

func (l *loop) execute(work *Work, p *plan.Plan, o converge.Options) (*converge.Result, error) {
	o.Stop = l.soft.Done()
	work.Job.Slots = nil
	if l.fleet != nil {
		work.Job.Slots = l.fleet
	}
	return work.Job.Converge(l.self.context(l.hard), p, o)
}

// keep puts a run in the history, the log, the metrics and the reports.
func (l *loop) keep(r *history.Record) {
	if err := (history.Store{StateDir: l.conf.StateDir, Keep: l.conf.HistoryKeep}).Add(r); err != nil {
		l.conf.Log.Warn(err.Error())
	}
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
