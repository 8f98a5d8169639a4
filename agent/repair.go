package agent

import (
	"cmp"
	"time"

	"simmer/agent/control"
	"simmer/runner/converge"
	"simmer/runner/history"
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
	record := &history.Record{Cause: "drift", Node: l.conf.Node, Revision: l.work.Revision.ID, Began: time.Now()}
	o := l.work.Options
	o.Prune, o.Whole = false, false
	look := o
	look.State.DryRun, look.KeepGoing = true, true
	found, err := l.execute(l.work, suspects.Plan, look)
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
	repair := l.conf.Drift == Repair && !o.State.DryRun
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
		record.Finish(found, nil)
		l.keep(record)
		return
	}

	o.Events = func(e converge.Event) {
		l.tracker.Observe(e, false)
		logEvent(l.conf.Log, e, false)
	}
	result, err := l.execute(l.work, drifted.Plan, o)
	if err == nil {
		l.tracker.Repaired(drifted, result)
	}
	record.Finish(result, err)
	l.keep(record)
	if l.fleet != nil {
		l.fleet.Repaired(record)
	}
	// No drift is left to bring the node back to a failed restart, or to the slot that it keeps.
	if err == nil && !record.OK() && !record.OnlyWaits() && len(result.Owed)+len(result.Holding) > 0 && !l.retrying {
		s, _ := l.Status()
		l.timetable.Plan(time.Now(), s.Failures+1)
		l.retrying = true
	}
	l.self.actOn(l.hard, l.conf.Log, record, nil)
}
