package member

import (
	"cmp"

	"simmer/agent/fleet"
	"simmer/runner"
)

// This file is the part of a participation that follows a failure, if the node's Target has
// AutoRollback. The Report's Rollback then goes:
//
//	RollingBack -> RolledBack, or RollbackFailed until a later run succeeds
//	NoRollback, for a node that has no earlier revision
//
// A run goes by the Report that etcd has. So a failure always counts against the rollout
// before the node leaves the revision, and a later agent carries on from there.

// beginRollback marks a node that has failed as one that is to go back.
func (p *participation) beginRollback() {
	switch {
	case !p.target.AutoRollback || p.report.Phase != fleet.Failed || p.report.Rollback != "":
	case p.target.CanRollBack():
		p.report.Rollback = fleet.RollingBack
	default:
		p.report.Rollback = fleet.NoRollback
	}
}

// judged takes in the steward's verdict. A node that has timed out learns only from that that it has failed.
func (p *participation) judged(v *view) {
	c := v.course
	if !c.Includes(v.target) || !v.target.AutoRollback {
		return
	}
	var phase string
	if p.in(c) {
		phase = p.report.Phase
	}
	reason, named := c.Progress.ReasonFor(v.node)
	overdue := v.target.Stage < c.Progress.TimedOut && phase != fleet.Passed
	if phase == fleet.Failed || !named && !overdue {
		return
	}
	*p = newParticipation(v)
	p.enter(fleet.Failed, cmp.Or(reason, "its stage timed out"))
}

// stored takes in that etcd has a report, and returns whether that lets a rollback begin.
func (p *participation) stored(r *fleet.Report) bool {
	if p.failureStored || p.report.Rollback == "" || *r != p.report {
		return false
	}
	p.failureStored = true
	return true
}

// rollingBack reports whether the node belongs on its earlier revision, and etcd says so.
func (p *participation) rollingBack(v *view) bool {
	return v != nil && p.in(v.course) && p.failureStored && p.target.CanRollBack()
}

// goal is view.goal with the node's own latest report, which a view may lack.
func (p *participation) goal(v *view) *fleet.Target {
	if p.rollingBack(v) {
		return v.course.Goal(v.node, v.target, &p.report)
	}
	return v.goal()
}

// ranBack takes in a run of the earlier revision. Once one has succeeded, the rest are ordinary runs.
func (p *participation) ranBack(o runner.Outcome) {
	r := o.Record
	if interrupted(r) || p.report.Rollback == fleet.RolledBack {
		return
	}
	p.triedRollback = true
	state, detail := fleet.RolledBack, ""
	switch fault := faultOf(r, p.target.Home); {
	case fault != "":
		state, detail = fleet.RollbackFailed, fault
	case r.DryRun():
		state, detail = fleet.RollbackFailed, onlyReports
	case !settled(o):
		state, detail = fleet.RollingBack, unsettledBy(r)
	}
	p.report.Rollback, p.report.RollbackDetail = state, fleet.Clip(detail)
}
