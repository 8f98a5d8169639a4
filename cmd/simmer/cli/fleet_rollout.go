package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner/fetch"
	"simmer/runner/fetch/signing"
	"simmer/runner/history"
)

// pacing holds the flags that a rollout and a rollback share.
type pacing struct {
	operate.Pace
	detach bool
}

func (p *pacing) flags(cmd *cobra.Command, stages string, soak time.Duration) {
	flags := cmd.Flags()
	_ = p.Stages.Set(stages) // our own
	flags.Var(&p.Stages, "stages", "how many nodes have moved by the end of each stage, as numbers or percentages")
	flags.Var(lasting(&p.Soak, soak), "soak", "how long each node's health checks must hold")
	flags.Var(lasting(&p.Timeout, 15*time.Minute), "stage-timeout", "count nodes as failed when their stage has got no further in this time, beside the soak")
	flags.BoolVar(&p.detach, "detach", false, "return once it has started")
	settings.Mark(flags, settings.FlagOnly, "detach")
}

func (a *app) fleetRolloutCommand() *cobra.Command {
	var p pacing
	var dry bool
	cmd := &cobra.Command{
		Use:   "rollout REV [NODE...]",
		Short: "Move nodes to a revision, a few at a time",
		Long: "REV is a commit or a release's serial, or a branch or tag of the clone that --repo names. " +
			"A stage passes when its nodes have converged and their health checks have held through the soak. Otherwise the rollout halts, and later stages stay where they are.\n\n" +
			"The agents carry it out, so Ctrl-C stops only the showing. It exits with 1 if the rollout halts or is aborted. " +
			"From its first rollout on, a node moves only by rollouts, and no longer takes its source's newest revision.",
		Example: "simmer fleet rollout main --stages 1,10%,50%,100% --soak 5m --max-failures 2\nsimmer fleet rollout 1767225600 --environment staging --dry-run",
	}
	p.flags(cmd, "1,10%,50%,100%", 5*time.Minute)
	cmd.Flags().Var(&p.MaxFailures, "max-failures", "how many nodes may fail in all, as a number or a percentage")
	cmd.Flags().BoolVarP(&dry, "dry-run", "n", false, "have all the nodes report what they would change, and move none")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "dry-run")
	cmd.AddCommand(a.rolloutStatusCommand(), a.rolloutAbortCommand(), a.rolloutRollbackCommand())
	return a.onNodes(cmd, 1, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, args []string) error {
		revision, err := a.resolveRevision(ctx, f, args[0])
		if err != nil {
			return err
		}
		if dry {
			d := operate.Dispatch{Kind: fleet.PreviewOrder, Order: fleet.Order{Revision: revision}, ToTheEnd: true, Patience: p.Timeout}
			return a.send(ctx, f, s, d, map[string]string{operate.Absent: "silent, and not asked"})
		}
		p.By = person()
		id, err := operate.Start(ctx, f, revision, s, p.Pace)
		if err != nil {
			return err
		}
		return a.followRollout(ctx, f, id, !p.detach)
	})
}

func (a *app) resolveRevision(ctx context.Context, f *fleet.Fleet, name string) (string, error) {
	clone := "."
	if fetch.Plain(a.job.Repo) {
		clone = a.job.Repo
	}
	return operate.Resolve(ctx, f, clone, name)
}

// followRollout shows a rollout, which for id 0 is the last, and with toTheEnd waits for it.
func (a *app) followRollout(ctx context.Context, f *fleet.Fleet, id int, toTheEnd bool) error {
	if toTheEnd {
		if err := operate.Await(ctx, f, id, func(line string) { a.console.Log.Info(terminal.Safe(line)) }); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		a.console.Log.Warn(`the rollout goes on; see "simmer fleet rollout status", or end it with "simmer fleet rollout abort"`)
		return exitStatus(1)
	}
	v, err := operate.Take(ctx, f, operate.Selection{})
	switch {
	case err != nil:
		return err
	case v.Rollout == nil:
		return operate.ErrNoRollout
	case id != 0 && v.Rollout.ID != id:
		return fmt.Errorf(`rollout %d has been replaced by rollout %d; see "simmer fleet rollout status"`, id, v.Rollout.ID)
	}
	if err := a.show(v.Rollout, func(p operate.Printer) { p.Rollout(v) }); err != nil || !toTheEnd || v.Rollout.Succeeded() {
		return err
	}
	return exitStatus(1)
}

func (a *app) rolloutStatusCommand() *cobra.Command {
	var watch, dry bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the last rollout",
		Long:    "Shows each stage, the nodes that have failed, and what the rollout is waiting for.",
		Example: "simmer fleet rollout status --watch",
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow it to its end, and exit with 1 unless it is done")
	cmd.Flags().BoolVarP(&dry, "dry-run", "n", false, "show what the nodes reported in the last dry run")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "watch", "dry-run")
	return a.onFleet(cmd, 0, 0, func(ctx context.Context, f *fleet.Fleet, _ []string) error {
		if !dry {
			return a.followRollout(ctx, f, 0, watch)
		}
		preview, replies, err := operate.LastPreview(ctx, f)
		if err != nil {
			return err
		}
		a.console.Log.Info("the last dry run", "revision", terminal.Safe(history.Short(preview.Revision)), "began", preview.Began.Local().Format(time.DateTime))
		return a.showReplies(replies, preview.Revision, nil)
	})
}

func (a *app) rolloutAbortCommand() *cobra.Command {
	return a.onFleet(&cobra.Command{
		Use:     "abort",
		Short:   "End the running rollout, and leave each node where it is",
		Long:    "A node that has begun to change things finishes, with the restarts that it owes. No other moves.",
		Example: "simmer fleet rollout abort",
	}, 0, 0, func(ctx context.Context, f *fleet.Fleet, _ []string) error {
		if err := operate.Abort(ctx, f, person()); err != nil {
			return err
		}
		return a.followRollout(ctx, f, 0, false)
	})
}

func (a *app) rolloutRollbackCommand() *cobra.Command {
	var p pacing
	var to, key string
	cmd := &cobra.Command{
		Use:   "rollback [NODE...]",
		Short: "Return the nodes that the last rollout has moved",
		Long: "Each goes back to the revision of its last rollout that was done, or to what it had before its first. A running rollout is aborted. " +
			"With a selection, those nodes go back, whichever rollout has moved them. " +
			"Throttles still hold, and no failure stops a rollback. It exits with 1 if a node fails, or is left behind by a pause or a freeze window.\n\n" +
			"Nodes that have trusted signers refuse an older revision, unless --key signs for it. The signature serves each node once, within 24 hours.",
		Example: "simmer fleet rollout rollback --key ~/.ssh/release\nsimmer fleet rollout rollback --to 1767225600 --stages 10%,100%",
	}
	p.flags(cmd, "100%", 0)
	cmd.Flags().StringVar(&to, "to", "", "return them all to this `REV`")
	cmd.Flags().StringVar(&key, "key", "", "sign with the SSH key in `FILE`; for a public key, or one with a passphrase, ssh-agent signs")
	// The settings of a rollout would slow down a rollback.
	settings.Mark(cmd.Flags(), settings.FlagOnly, "to", "stages", "soak")
	settings.Mark(cmd.Flags(), settings.Path, "key")
	settings.Mark(cmd.Flags(), settings.Machine, "key")
	return a.onNodes(cmd, 0, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, _ []string) (err error) {
		r := operate.Retreat{Selection: s}
		if cmd.Flags().Changed("to") {
			r.To, err = a.resolveRevision(ctx, f, to)
		}
		if key != "" && err == nil {
			r.Key, err = signing.OpenKey(ctx, key)
		}
		if err != nil {
			return err
		}
		p.By = person()
		id, err := operate.Rollback(ctx, f, r, p.Pace)
		if err != nil {
			return err
		}
		return a.followRollout(ctx, f, id, !p.detach)
	})
}
