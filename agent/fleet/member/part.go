package member

import (
	"context"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/schedule"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// A part is how the node has fared in one rollout.
type part struct {
	started time.Time // the rollout's, since an etcd that has lost its data counts ids anew
	to      string    // its revision
	report  fleet.Report
	soak    time.Duration
	soaked  time.Time // when the soak ends
}

func (p part) in(c fleet.Course) bool {
	return c.Rollout != nil && p.report.Rollout == c.ID && p.started.Equal(c.Started.At)
}

func (p part) converged() bool {
	return p.report.Phase == fleet.Soaking || p.report.Phase == fleet.Passed
}

func partIn(v *view) part {
	c := v.course
	return part{started: c.Started.At, to: v.target.To, report: fleet.Report{Rollout: c.ID}, soak: fleet.Seconds(c.Soak)}
}

// resumePart takes up the result that an earlier agent reached. A soak that was cut off starts again.
func (m *Member) resumePart() {
	c, r := m.view.course, m.view.report
	if c.Includes(m.view.target) && !m.part.in(c) && r != nil && r.Rollout == c.ID && (r.Phase == fleet.Passed || r.Phase == fleet.Failed) {
		m.part = partIn(m.view)
		m.part.report = *r
	}
}

// anchor pins a node that its first rollout tells to stay, without waiting for a run. It
// would otherwise follow its source again if etcd lost that word.
func (m *Member) anchor(ctx context.Context) {
	var here string
	if m.await(ctx, func() bool {
		s := m.agentStatus()
		here = s.Revision
		return m.view != nil && s.State == control.Idle && s.Pin == "" && here != "" && m.view.course.Destination(m.view.target, here) == here
	}) {
		if err := m.agent.Pin(here); err != nil {
			m.log.Warn("cannot store the fleet's revision", "error", err)
		}
	}
}

// stagger spreads the fetches of a crowd, at some 200 nodes a second.
func (m *Member) stagger(crowd int) time.Duration {
	return schedule.Offset(m.conf.Node, time.Duration(crowd)*5*time.Millisecond)
}

// judgeRun moves the node's part on after a run.
func (m *Member) judgeRun(b *Briefing, o Outcome) {
	switch v := b.view; {
	case v != nil && v.course.Active() && v.course.Invites(v.target):
		if !m.part.in(v.course) {
			m.part = partIn(v)
		}
	case m.view == nil || !m.part.in(m.view.course) || b.Use.Pin != m.part.to:
		return
	}
	p, r := &m.part, o.Record
	switch fault := faultOf(r, b.Use.Pin); {
	case p.report.Phase == fleet.Failed, interrupted(r):
	case fault != "":
		m.failPart(fault)
	case r.DryRun():
		m.failPart("it only reports, since dry_run is set")
	case p.report.Phase == fleet.Passed:
	case len(r.Result.Waiting) > 0:
		p.report.Phase, p.report.Detail = fleet.Converging, fleet.Clip("it waits for the throttle "+r.Result.Waiting[0].Throttle)
	case !o.settled():
		p.report.Phase, p.report.Detail = fleet.Converging, "it is to reboot"
	case p.soak == 0:
		p.report.Phase, p.report.Detail = fleet.Passed, ""
	case p.report.Phase != fleet.Soaking:
		p.report.Phase, p.report.Detail, p.soaked = fleet.Soaking, "", time.Now().Add(p.soak)
	}
}

// failPart is for good, since a node that fails and recovers still speaks against a
// revision. What happens after a rollout has ended is not held against it.
func (m *Member) failPart(why string) {
	if r := &m.part.report; r.Phase != fleet.Passed || m.view.course.Active() {
		r.Phase, r.Detail = fleet.Failed, fleet.Clip(why)
	}
}

// report returns what the node has to say of the rollout, or nil.
func (m *Member) report(s control.Status) *fleet.Report {
	switch v := m.view; {
	case v == nil:
	case m.part.in(v.course) && m.part.report.Phase != "":
		return &m.part.report
	case v.course.Active() && v.course.Invites(v.target) && holdOf(s) != "":
		return &fleet.Report{Rollout: v.course.ID, Phase: fleet.Converging, Detail: fleet.Clip(holdOf(s))}
	}
	return nil
}

// probe tries the plan's checks between runs, and ends the soak.
func (m *Member) probe(ctx context.Context) {
	var checks *plan.Checks
	var idleSince time.Time
	told := true // the last probe showed how the node is
	for last := time.Now(); m.awaitTime(ctx, func() (time.Time, bool) {
		s := m.agentStatus()
		checks, idleSince = m.checks, s.Since
		next, soaking := last.Add(m.conf.HealthInterval), m.part.report.Phase == fleet.Soaking
		if soaking { // even a short soak gets a fair number of looks
			next = last.Add(min(m.conf.HealthInterval, max(m.part.soak/10, 100*time.Millisecond)))
		}
		if soaking && (checks == nil || m.part.soaked.Before(next) && (told || m.part.soaked.After(last))) {
			next = m.part.soaked
		}
		return next, s.State == control.Idle && (checks != nil || soaking)
	}); last = time.Now() {
		began := time.Now()
		telling, err := m.examine(ctx, checks)
		// A run that has begun meanwhile may have been restarting what was checked.
		if told = telling && ctx.Err() == nil && m.agentStatus().Since.Equal(idleSince); told {
			m.noteHealth(err, began)
		}
	}
}

// examine tries checks, which may be nil. An until often asks after the whole cluster, so
// its failure tells nothing of this node while another may be inside the throttle.
func (m *Member) examine(ctx context.Context, checks *plan.Checks) (telling bool, err error) {
	if checks == nil {
		return true, nil
	}
	throttle, err := converge.Probe(ctx, checks)
	m.mu.Lock()
	known := m.holding || m.sickness != "" && m.part.report.Phase != fleet.Soaking
	m.mu.Unlock()
	if throttle == "" || known {
		return true, err
	}
	// Another node may have just left, so it takes a failure between two looks at an empty throttle.
	if !m.alone(ctx, throttle) {
		return false, nil
	}
	throttle, err = converge.Probe(ctx, checks)
	return throttle == "" || m.alone(ctx, throttle), err
}

func (m *Member) noteHealth(err error, began time.Time) {
	m.update(func() {
		was, phase := m.sickness, m.part.report.Phase
		switch {
		case err != nil && was == "":
			m.sickness = err.Error()
			m.log.Warn("a health check fails", "error", err)
		case err == nil && was != "":
			m.sickness, m.mended = "", m.holding
			m.log.Info("the health checks pass again")
		}
		switch {
		case err != nil && m.part.converged():
			m.failPart(err.Error())
		case phase == fleet.Soaking && !began.Before(m.part.soaked):
			m.part.report.Phase = fleet.Passed
		}
	})
}
