package agent

import (
	"context"
	"sync"
	"time"

	"simmer/agent/control"
	"simmer/runner/converge"
	"simmer/runner/plan"
)

// ShowHealth implements member.Agent.
func (a *Agent) ShowHealth(failure string) {
	a.update(func(s *control.Status) { s.Unhealthy = failure })
}

// watchHealth tries a plan's health checks between runs, until stop is called. It is for a node
// with no fleet, since a fleet's member tries them itself, together with its throttles' checks.
func (a *Agent) watchHealth(ctx context.Context, p *plan.Plan) (stop func()) {
	if len(p.HealthChecks) == 0 {
		return func() {}
	}
	checks := p.Checks()
	checks.Throttles = nil
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(a.config.Load().HealthInterval):
				a.probe(ctx, checks)
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// probe tries checks once, unless a run is in progress.
func (a *Agent) probe(ctx context.Context, checks *plan.Checks) {
	before, _ := a.Status()
	if before.State != control.Idle {
		return
	}
	_, err := converge.Probe(ctx, checks)
	after, _ := a.Status()
	switch {
	case ctx.Err() != nil || !after.Since.Equal(before.Since): // a run may have been restarting what was checked
	case err != nil && after.Unhealthy == "":
		a.ShowHealth(err.Error())
		a.log().Warn("a health check fails", "error", err)
	case err == nil && after.Unhealthy != "":
		a.ShowHealth("")
		a.log().Info("the health checks pass again")
	}
}

// followHealth turns to the checks of a plan that has just been run, and not as a dry run.
func (l *loop) followHealth(p *plan.Plan, succeeded bool) {
	l.stopHealth()
	if l.fleet != nil {
		return
	}
	if succeeded || len(p.HealthChecks) == 0 {
		l.ShowHealth("")
	}
	l.endHealthWatch = l.watchHealth(l.soft, p)
}

func (l *loop) stopHealth() {
	if l.endHealthWatch != nil {
		l.endHealthWatch()
	}
	l.endHealthWatch = nil
}
