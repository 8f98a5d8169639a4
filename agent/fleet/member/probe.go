package member

import (
	"context"
	"time"

	"simmer/agent/control"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// probe tries the plan's checks between runs, and ends the soak.
func (m *Member) probe(ctx context.Context) {
	var checks *plan.Checks
	var idleSince time.Time
	conclusive := true // the last probe showed how the node is
	for last := time.Now(); m.awaitTime(ctx, func() (time.Time, bool) {
		s := m.agentStatus()
		checks, idleSince = m.checks, s.Since
		next := m.part.nextProbe(last, m.conf.HealthInterval, checks != nil, conclusive)
		return next, s.State == control.Idle && (checks != nil || m.part.soaking())
	}); last = time.Now() {
		began := time.Now()
		meaningful, err := m.examine(ctx, checks)
		// A run that has begun meanwhile may have been restarting what was checked.
		conclusive = meaningful && ctx.Err() == nil && m.agentStatus().Since.Equal(idleSince)
		if conclusive {
			m.noteHealth(err, began)
		}
	}
}

// examine tries checks, which may be nil. An until often asks after the whole cluster, so
// its failure tells nothing of this node while another may be inside the throttle.
func (m *Member) examine(ctx context.Context, checks *plan.Checks) (meaningful bool, err error) {
	if checks == nil {
		return true, nil
	}
	throttle, err := converge.Probe(ctx, checks)
	m.mu.Lock()
	known := m.holding || m.failingCheck != "" && !m.part.soaking()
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
		was := m.failingCheck
		switch {
		case err != nil && was == "":
			m.failingCheck = err.Error()
			m.log.Warn("a health check fails", "error", err)
		case err == nil && was != "":
			m.failingCheck, m.recovered = "", m.holding
			m.log.Info("the health checks pass again")
		}
		m.part.probed(m.view, err, began)
	})
	m.showHealth()
}

func (m *Member) showHealth() {
	m.mu.Lock()
	failure := m.failingCheck
	m.mu.Unlock()
	m.agent.ShowHealth(failure)
}
