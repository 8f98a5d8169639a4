package member

import (
	"time"

	"simmer/agent/fleet"
	"simmer/runner"
	"simmer/runner/history"
)

// A participation is a node's side of a rollout, as a state machine over fleet.Report's phases:
//
//	none -> Converging -> Soaking -> Passed, and from any of them -> Failed, which is final
//
// Its methods are the events. They read no clock and do no I/O.
type participation struct {
	started time.Time // the rollout's, since an etcd that has lost its data counts ids anew
	target  fleet.Target
	report  fleet.Report
	soak    time.Duration
	soakEnd time.Time

	failureStored bool // etcd has a report that calls for a rollback
	triedRollback bool // this agent has made a run of it
}

func newParticipation(v *view) participation {
	c := v.course
	return participation{started: c.Started.At, target: *v.target, report: fleet.Report{Rollout: c.ID}, soak: fleet.Seconds(c.Soak)}
}

func (p *participation) in(c fleet.Course) bool {
	return c.Rollout != nil && p.report.Rollout == c.ID && p.started.Equal(c.Started.At)
}

func (p *participation) soaking() bool { return p.report.Phase == fleet.Soaking }

func (p *participation) converged() bool { return p.soaking() || p.report.Phase == fleet.Passed }

// needsRun reports whether the node's turn has come in a rollout that it has not run for,
// or it has yet to try to go back.
func (p *participation) needsRun(v *view) bool {
	if p.rollingBack(v) {
		return p.report.Rollback == fleet.RollingBack && !p.triedRollback
	}
	return v.invited() && !p.in(v.course)
}

// resume takes up the result that an earlier agent reached. A soak that was cut off starts again.
func (p *participation) resume(v *view) {
	c, r := v.course, v.report
	if !c.Includes(v.target) || p.in(c) || r == nil || r.Rollout != c.ID {
		return
	}
	if r.Phase == fleet.Passed || r.Phase == fleet.Failed {
		*p = newParticipation(v)
		p.report, p.failureStored = *r, r.Rollback != ""
		p.beginRollback() // the earlier agent may have been too old to
	}
}

// ran takes in a run that was to use the revision pin. before is the view that the run
// began with and v the present one; each is nil if etcd had not answered.
func (p *participation) ran(before, v *view, pin string, o runner.Outcome, now time.Time) {
	switch {
	case v != nil && p.in(v.course) && p.report.Phase == fleet.Failed && p.target.CanRollBack() && pin == p.target.Home:
		p.ranBack(o)
		return
	case before.invited(), before.stranded(pin):
		if !p.in(before.course) {
			*p = newParticipation(before)
		}
	case v == nil || !p.in(v.course) || pin != p.target.To:
		return
	}
	r := o.Record
	switch fault := faultOf(r, pin); {
	case p.report.Phase == fleet.Failed, interrupted(r):
	case fault != "":
		p.fail(v, fault)
	case r.DryRun():
		p.fail(v, onlyReports)
	case p.report.Phase == fleet.Passed:
	case !settled(o):
		p.enter(fleet.Converging, unsettledBy(r))
	case p.soak == 0:
		p.enter(fleet.Passed, "")
	case !p.soaking():
		p.enter(fleet.Soaking, "")
		p.soakEnd = now.Add(p.soak)
	}
}

const onlyReports = "it only reports, since dry_run is set"

// unsettledBy says what a run that did not fail has left to do.
func unsettledBy(r *history.Record) string {
	if len(r.Result.Waiting) > 0 {
		return "it waits for the throttle " + r.Result.Waiting[0].Throttle
	}
	return "it is to reboot"
}

// repaired takes in a repair of drift.
func (p *participation) repaired(v *view, r *history.Record) {
	if fault := faultOf(r, ""); fault != "" && !interrupted(r) && p.converged() {
		p.fail(v, fault)
	}
}

// probed takes in a try of the health checks. Only one that began after the soak ends it.
func (p *participation) probed(v *view, err error, began time.Time) {
	switch {
	case err != nil && p.converged():
		p.fail(v, err.Error())
	case p.soaking() && !began.Before(p.soakEnd):
		p.enter(fleet.Passed, "")
	}
}

// fail is for good, since a node that fails and recovers still speaks against a
// revision. What happens after a rollout has ended is not held against it.
func (p *participation) fail(v *view, why string) {
	if p.report.Phase != fleet.Passed || v.course.Active() {
		p.enter(fleet.Failed, why)
	}
}

func (p *participation) enter(phase, detail string) {
	p.report.Phase, p.report.Detail = phase, fleet.Clip(detail)
	p.beginRollback()
}

// nextProbe returns when to try the checks again. conclusive says that the last try showed how the node is.
func (p *participation) nextProbe(last time.Time, interval time.Duration, hasChecks, conclusive bool) time.Time {
	if !p.soaking() {
		return last.Add(interval)
	}
	next := last.Add(min(interval, max(p.soak/10, 100*time.Millisecond))) // even a short soak gets a fair number
	if !hasChecks || p.soakEnd.Before(next) && (conclusive || p.soakEnd.After(last)) {
		return p.soakEnd
	}
	return next
}

// published returns what the node has to say of the rollout, or nil. hold is why it starts no run, if anything.
func (p *participation) published(v *view, hold string) *fleet.Report {
	switch {
	case v != nil && p.in(v.course) && p.report.Phase != "":
		return new(p.report)
	case v.invited() && hold != "":
		return &fleet.Report{Rollout: v.course.ID, Phase: fleet.Converging, Detail: fleet.Clip(hold)}
	}
	return nil
}
