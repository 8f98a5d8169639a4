package agent

import (
	"cmp"
	"time"

	"simmer/agent/control"
	"simmer/runner"
	"simmer/runner/converge"
)

// An edit is several events, and what it leaves in between is not worth a repair.
const (
	quietFor   = 10 * time.Millisecond
	mostSettle = 250 * time.Millisecond
)

func (l *loop) settle() {
	for limit := time.After(mostSettle); ; {
		select {
		case <-l.tracker.Wake():
		case <-time.After(quietFor):
			return
		case <-limit:
			return
		}
	}
}

// checkDrift looks at what may have drifted, and repairs or reports what has.
func (l *loop) checkDrift() {
	suspects := l.tracker.Suspects(time.Now())
	if suspects == nil || l.soft.Err() != nil {
		return
	}
	run := l.runner().PrepareRepair(runner.Request{Cause: "drift"}, l.followed)
	record, view, hard := run.Record, runView{log: l.conf.Log, tracker: l.tracker}, l.self.context(l.hard)
	run.Plan = suspects.Plan
	found, err := run.Look(l.soft, hard, view)
	if err != nil {
		l.conf.Log.Warn("cannot check for drift", "error", err)
		return
	}
	drifted, news := l.tracker.Judge(suspects, found, time.Now())
	if !news || l.soft.Err() != nil {
		return
	}
	// This comes first, so that a pause is either obeyed or told of a run in progress.
	l.enter(control.Running)
	defer l.enter(control.Idle)
	defer l.describe()
	why, _ := l.held(time.Now())
	repair := l.conf.Drift == Repair && !run.DryRun()
	// A plan that has only been looked at cannot be repaired in part.
	if repair && (why != "" || !l.applied) {
		repair, l.missed = false, true
	}
	if drifted == nil || !repair {
		for _, s := range found.Steps {
			if s.NotifiedBy == "" && (s.Status == converge.Changed || s.Status == converge.Failed) {
				l.conf.Log.Warn("a resource has drifted", "resource", s.Resource, "source", s.Source)
			}
		}
		record.Reason = cmp.Or(why, "found, and not repaired")
		run.Finish(found, nil, view)
		l.announce(record)
		return
	}

	run.Plan = drifted.Plan
	result, err := run.Converge(l.soft, hard, view)
	if err == nil {
		l.tracker.Repaired(drifted, result)
		l.noteRepaired()
	}
	l.announce(record)
	// The file is already repaired, so only a retry will run a failed restart, or free the slot that it keeps.
	// Nor will any event come for a service that would not start, or a package that could not be fetched.
	needsRetry := drifted.BeyondFiles() || err == nil && len(result.Owed)+len(result.Holding) > 0
	if !record.OK() && !record.OnlyWaits() && needsRetry && !l.retrying {
		s, _ := l.Status()
		l.timetable.Plan(time.Now(), s.Failures+1)
		l.retrying = true
	}
	l.self.actOn(l.hard, l.conf.Log, record, nil)
}
