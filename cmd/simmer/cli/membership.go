package cli

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/spf13/pflag"

	"simmer/agent/control"
	"simmer/agent/fleet/member"
	"simmer/internal/terminal"
	"simmer/runner/converge"
	"simmer/runner/facts"
	"simmer/runner/fetch"
	"simmer/runner/plan"
)

// membership is what the commands know of this node's fleet.
type membership struct {
	member.Config
	flags    *pflag.FlagSet
	node     *member.Node     // nil without a fleet, and until it is opened
	briefing *member.Briefing // for the run at hand
	move     *member.Move     // nil unless that is a real one, and the fleet chooses its revision
}

// openFleet sets a.fleet.node, if the settings name a fleet.
func (a *app) openFleet(log *slog.Logger) (err error) {
	c := a.fleet.Config
	if !c.On() || a.fleet.node != nil {
		return nil
	}
	if c.Node = a.job.Node; c.Node == "" {
		c.Node = facts.Hostname()
	}
	c.StateDir, c.Version, c.Signed = a.job.StateDir, version(), a.from.spec.Signers != ""
	a.fleet.node, err = member.Open(c, log)
	return err
}

// brief asks the fleet, if there is one, how a single run is to go, and has the job search
// it. src, which may be nil, is the source that the fleet chooses a revision of.
func (a *app) brief(ctx context.Context, src *fetch.Source) (fetch.Use, error) {
	if err := a.openFleet(a.console.Log); err != nil || a.fleet.node == nil {
		return fetch.Use{}, err
	}
	var pin, revision string
	if src != nil {
		status, err := a.client().Files.Status()
		if err != nil {
			return fetch.Use{}, err
		}
		if good, _ := src.LastGood(); good != nil { // the fetch says what is wrong with it
			revision = good.ID
			good.Close()
		}
		pin = status.Pin
	}
	a.fleet.briefing = a.fleet.node.Brief(ctx, pin, revision)
	use := a.fleet.briefing.Use
	a.job.Peers = use.Peers
	if src == nil {
		use.Pin = ""
	}
	return use, nil
}

// beginMove readies a real run of a policy that was loaded as for a dry one.
func (a *app) beginMove(ctx context.Context, policy *fetch.Policy) {
	ctx = context.WithoutCancel(ctx) // a run that has been told to stop may still be making its first change
	a.fleet.move = a.fleet.briefing.Begin(ctx, policy, func(revision string) error {
		if s, err := a.client().Files.Status(); err == nil && s.Pin == revision {
			return nil
		}
		_, err := a.client().Pin(ctx, revision)
		return err
	})
}

// heedFleet takes up the fleet's pause, or its end, unless an agent is there to.
func (a *app) heedFleet(ctx context.Context) error {
	if err := a.openFleet(a.console.Log); err != nil || a.fleet.node == nil {
		return err
	}
	if s, err := a.client().Status(ctx); err == nil && s.State == control.Stopped {
		return a.fleet.node.Heed(ctx, a.client().Files)
	}
	return nil
}

// warnOfFleet says what a compile has had to do without.
func (a *app) warnOfFleet() {
	if a.fleet.briefing != nil {
		for _, warning := range a.fleet.briefing.Warnings() {
			a.console.Log.Warn(terminal.Safe(warning.Error()))
		}
	}
}

// tellFleet publishes what a single run has made of the node.
func (a *app) tellFleet(ctx context.Context, r runFlags, p *plan.Plan, result *converge.Result) {
	if a.fleet.node == nil || result == nil || result.DryRun {
		return
	}
	record := r.record
	record.Began = cmp.Or(record.Began, a.began)
	record.Finish(result, nil)
	status, _ := a.client().Status(ctx) // the run is worth telling without it
	status.Revision = record.Revision
	if a.fleet.move.Pending() {
		status.Revision = status.Pin
	}
	a.fleet.node.Publish(ctx, a.fleet.briefing, member.Outcome{Record: &record, Job: &a.job, Plan: p, Whole: r.Whole}, status)
}
