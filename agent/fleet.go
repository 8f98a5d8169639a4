package agent

import (
	"context"

	"simmer/agent/fleet/member"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/fetch"
)

// memberFleet is the runner.Fleet of an agent's runs.
type memberFleet struct {
	converge.Slots
	member *member.Member
	agent  *Agent
}

func (f memberFleet) Brief(ctx context.Context, _ *fetch.Source) (runner.Briefing, error) {
	return f.member.Brief(ctx), nil
}

func (f memberFleet) Pin(_ context.Context, revision string) error { return f.agent.Pin(revision) }

func (f memberFleet) Publish(ctx context.Context, b runner.Briefing, o runner.Outcome, _ bool) {
	if briefing, ok := b.(*member.Briefing); ok {
		f.member.Ran(ctx, briefing, o)
	} else if o.Plan != nil {
		f.member.Repaired(o.Record)
	}
}

// runner returns what makes the next run.
func (l *loop) runner() runner.Runner {
	r := l.conf.Runner
	if l.fleet != nil {
		r.Fleet = memberFleet{Slots: l.fleet, member: l.fleet, agent: l.Agent}
	}
	return r
}
