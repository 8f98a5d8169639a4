package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/internal/terminal"
	"simmer/runner/fetch/signing"
	"simmer/runner/history"
)

// pacing holds the settings that a rollout and a rollback share.
type pacing struct {
	Timeout time.Duration `flag:"stage-timeout" default:"15m0s" help:"count nodes as failed when their stage has got no further in this time, beside the soak"`
	Detach  bool          `flag:"detach" is:"flag-only" help:"return once it has started"`
}

type rolloutOptions struct {
	Pacing       pacing
	Stages       operate.Stages `flag:"stages" default:"1,10%,50%,100%" help:"how many nodes have moved by the end of each stage, as numbers or percentages"`
	Soak         time.Duration  `flag:"soak" default:"5m0s" help:"how long each node's health checks must hold"`
	MaxFailures  operate.Amount `flag:"max-failures" help:"how many nodes may fail in all, as a number or a percentage"`
	AutoRollback bool           `flag:"auto-rollback" help:"have each node that fails go back to its earlier revision by itself"`
	Key          signingKey
	DryRun       bool `flag:"dry-run,n" is:"flag-only" help:"have all the nodes report what they would change, and move none"`
}

func fleetRolloutCommand() command {
	return onNodes(command{
		use:   "rollout REV [NODE...]",
		short: "Move nodes to a revision, a few at a time",
		long: "REV is a commit or a release's serial, or a branch or tag of the clone that --repo names. " +
			"A stage passes when its nodes have converged and their health checks have held through the soak. Otherwise the rollout halts, and later stages stay where they are. " +
			"With --auto-rollback, a node that fails goes back by itself; if it has trusted signers, --key must sign for that.\n\n" +
			"The agents carry it out, so Ctrl-C stops only the showing. It exits with 1 if the rollout halts or is aborted. " +
			"From its first rollout on, a node moves only by rollouts, and no longer takes its source's newest revision.",
		example: "simmer fleet rollout main --stages 1,10%,50%,100% --soak 5m --max-failures 2\nsimmer fleet rollout 1767225600 --environment staging --dry-run",
		least:   1,
		takes:   "repo",
		options: rolloutOptions{},
		subs:    []command{rolloutStatusCommand(), rolloutHistoryCommand(), rolloutAbortCommand(), rolloutRollbackCommand()},
	}, func(ctx context.Context, c *call, f fleetCall) error {
		o := optionsOf[rolloutOptions](c)
		if c.cmd.Flag("key").Changed && !o.AutoRollback {
			return errors.New("--key signs only for --auto-rollback; add that, or leave it out")
		}
		clone := cmp.Or(c.job().Repo, ".")
		revision, err := operate.Resolve(ctx, f.fleet, clone, c.args[0])
		if err != nil {
			return err
		}
		if o.DryRun {
			d := operate.Dispatch{Kind: fleet.PreviewOrder, ToTheEnd: true, Timeout: o.Pacing.Timeout}
			d.Order.Revision = revision
			return f.send(ctx, d, map[string]string{operate.Absent: "silent, and not asked"})
		}
		pace := operate.Pace{Stages: o.Stages, Soak: o.Soak, Timeout: o.Pacing.Timeout, MaxFailures: o.MaxFailures, By: person()}
		pace.Caption, pace.AutoRollback = operate.Describe(ctx, clone, c.args[0], revision), o.AutoRollback
		if o.AutoRollback && o.Key.File != "" {
			pace.Key, err = signing.OpenKey(ctx, o.Key.File)
			if err != nil {
				return err
			}
		}
		id, err := operate.Start(ctx, f.fleet, revision, f.nodes, pace)
		if err != nil {
			return err
		}
		return f.followRollout(ctx, id, !o.Pacing.Detach)
	})
}

// followRollout shows a rollout, which for id 0 is the last, and with toTheEnd waits for it.
func (f fleetCall) followRollout(ctx context.Context, id int, toTheEnd bool) error {
	if toTheEnd {
		if err := operate.Await(ctx, f.fleet, id, func(line string) { f.console.Log.Info(terminal.Safe(line)) }); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		f.console.Log.Warn(`the rollout goes on; see "simmer fleet rollout status", or end it with "simmer fleet rollout abort"`)
		return exitStatus(1)
	}
	v, err := operate.Take(ctx, f.fleet, operate.Selection{})
	switch {
	case err != nil:
		return err
	case v.Rollout == nil:
		return operate.ErrNoRollout
	case id != 0 && v.Rollout.ID != id:
		return fmt.Errorf(`rollout %d has been replaced by rollout %d; see "simmer fleet rollout status"`, id, v.Rollout.ID)
	}
	if err := f.show(v.Rollout, func() { f.printer.Rollout(v) }); err != nil || !toTheEnd || v.Rollout.Succeeded() {
		return err
	}
	return exitStatus(1)
}

type rolloutStatusOptions struct {
	Watch  bool `flag:"watch,w" is:"flag-only" help:"follow it to its end, and exit with 1 unless it is done"`
	DryRun bool `flag:"dry-run,n" is:"flag-only" help:"show what the nodes reported in the last dry run"`
}

func rolloutStatusCommand() command {
	return onFleet(command{
		use:     "status",
		short:   "Show the last rollout",
		long:    "Shows each stage, the nodes that have failed, and what the rollout is waiting for.",
		example: "simmer fleet rollout status --watch",
		options: rolloutStatusOptions{},
	}, func(ctx context.Context, c *call, f fleetCall) error {
		o := optionsOf[rolloutStatusOptions](c)
		if !o.DryRun {
			return f.followRollout(ctx, 0, o.Watch)
		}
		preview, replies, err := operate.LastPreview(ctx, f.fleet)
		if err != nil {
			return err
		}
		revision, began := terminal.Safe(history.Short(preview.Revision)), preview.Began.Local().Format(time.DateTime)
		c.console.Log.Info("the last dry run", "revision", revision, "began", began)
		return f.showReplies(replies, preview.Revision, nil)
	})
}

func rolloutAbortCommand() command {
	return onFleet(command{
		use:     "abort",
		short:   "End the running rollout, and leave each node where it is",
		long:    "A node that has begun to change things finishes, with the restarts that it owes. No other moves.",
		example: "simmer fleet rollout abort",
	}, func(ctx context.Context, _ *call, f fleetCall) error {
		if err := operate.Abort(ctx, f.fleet, person()); err != nil {
			return err
		}
		return f.followRollout(ctx, 0, false)
	})
}

// rollbackOptions takes its stages and soak only as flags, since a rollout's settings would slow it down.
type rollbackOptions struct {
	Pacing pacing
	Key    signingKey
	Stages operate.Stages `flag:"stages" is:"flag-only" default:"100%" help:"how many nodes have moved by the end of each stage, as numbers or percentages"`
	Soak   time.Duration  `flag:"soak" is:"flag-only" help:"how long each node's health checks must hold"`
	To     *string        `flag:"to" is:"flag-only" help:"return them all to this {REV}"`
}

func rolloutRollbackCommand() command {
	return onNodes(command{
		use:   "rollback [NODE...]",
		short: "Return the nodes that the last rollout has moved",
		long: "Each goes back to the revision of its last rollout that was done, or to what it had before its first. A running rollout is aborted. " +
			"With a selection, those nodes go back, whichever rollout has moved them. " +
			"Throttles still hold, and no failure stops a rollback. It exits with 1 if a node fails, or is left behind by a pause or a freeze window.\n\n" +
			"Nodes that have trusted signers refuse an older revision, unless --key signs for it. The signature serves each node once, within 24 hours.",
		example: "simmer fleet rollout rollback --key ~/.ssh/release\nsimmer fleet rollout rollback --to 1767225600 --stages 10%,100%",
		takes:   "repo",
		options: rollbackOptions{},
	}, func(ctx context.Context, c *call, f fleetCall) (err error) {
		o, r := optionsOf[rollbackOptions](c), operate.Retreat{Selection: f.nodes}
		if o.To != nil {
			r.To, err = operate.Resolve(ctx, f.fleet, cmp.Or(c.job().Repo, "."), *o.To)
		}
		if o.Key.File != "" && err == nil {
			r.Key, err = signing.OpenKey(ctx, o.Key.File)
		}
		if err != nil {
			return err
		}
		pace := operate.Pace{Stages: o.Stages, Soak: o.Soak, Timeout: o.Pacing.Timeout, By: person()}
		id, err := operate.Rollback(ctx, f.fleet, r, pace)
		if err != nil {
			return err
		}
		return f.followRollout(ctx, id, !o.Pacing.Detach)
	})
}
