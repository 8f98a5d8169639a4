package member

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"time"

	"simmer/agent/control"
	"simmer/agent/schedule"
	"simmer/runner/converge"
)

// watchThrottles watches for room in the throttles that the last run could not enter.
func (m *Member) watchThrottles(ctx context.Context) {
	var waits []converge.Wait
	for m.await(ctx, func() bool { waits = m.waits; return len(waits) > 0 && !m.vacancy && m.idle() }) {
		_ = m.while(ctx, func() bool { return reflect.DeepEqual(waits, m.waits) && m.idle() }, func(ctx context.Context) error {
			if m.awaitVacancy(ctx, waits) {
				m.update(func() { m.vacancy = true })
			}
			return nil
		})
	}
}

// idle reports whether the agent would start a real run now, if it were asked.
func (m *Member) idle() bool {
	s := m.agentStatus()
	return s.State == control.Idle && s.Paused == nil && s.FrozenUntil.IsZero()
}

// due returns the cause of a run that the fleet calls for, and how long to put it off.
func (m *Member) due() (cause string, delay time.Duration) {
	if m.view == nil || !m.idle() || m.trouble() != nil {
		return "", 0
	}
	s, c := m.agentStatus(), m.view.course
	here := cmp.Or(s.Pin, s.Revision)
	to := c.Destination(m.part.goal(m.view), here)
	m.Node.mu.Lock()
	unsettled := m.inDoubt && m.view.slots+len(m.claims) > 0
	m.Node.mu.Unlock()
	moves := m.part.needsRun(m.view) || to != "" && to != cmp.Or(m.tried, here)
	switch {
	case moves && m.part.rollingBack(m.view):
		return "rollback", 0
	case moves:
		return "rollout", m.stagger(c.Size())
	case m.vacancy, m.recovered, unsettled:
		return "throttle", 0
	case m.searches.outdated():
		return searchCause, m.searches.delay()
	}
	return "", 0
}

// triggerRuns starts the runs that the fleet calls for. One that leaves its own cause standing
// is repeated ever more slowly.
func (m *Member) triggerRuns(ctx context.Context) {
	var cause, last string
	var since time.Time
	var rest time.Duration
	for m.awaitTime(ctx, func() (time.Time, bool) {
		now, delay := m.due()
		if now != cause {
			cause, since = now, time.Now()
		}
		if cause == last {
			delay = max(delay, rest)
		}
		return since.Add(delay), cause != ""
	}) {
		m.mu.Lock()
		used := m.searches.used
		m.mu.Unlock()
		_, _ = m.agent.Trigger(ctx, control.Request{Cause: cause}, nil) // the status tells how it went
		m.await(ctx, func() bool { return m.agentStatus().State != control.Running })
		m.mu.Lock()
		again, _ := m.due()
		moved := !maps.EqualFunc(used, m.searches.used, maps.Equal)
		m.mu.Unlock()
		rest = min(max(2*rest, time.Second), 30*time.Second)
		if again != cause || moved {
			rest = 0
		}
		last, cause = cause, ""
	}
}

// pinInPlace pins a node that its first rollout tells to stay, without waiting for a run. It
// would otherwise follow its source again if etcd lost that word.
func (m *Member) pinInPlace(ctx context.Context) {
	var here string
	if m.await(ctx, func() bool {
		s := m.agentStatus()
		here = s.Revision
		return m.view != nil && s.State == control.Idle && s.Pin == "" && here != "" && m.view.course.Destination(m.view.goal(), here) == here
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
