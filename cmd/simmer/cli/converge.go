package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/internal/settings"
	"simmer/runner/compile"
	"simmer/runner/converge"
	"simmer/runner/history"
	"simmer/runner/state"
)

// runFlags say how converge and apply carry out a plan.
type runFlags struct {
	converge.Options
	detailed    bool
	record      history.Record // what is known of the run before it begins
	historyKeep int
}

func (a *app) convergeCommand() *cobra.Command {
	r := runFlags{record: history.Record{Cause: "converge"}}
	var unlessPaused bool
	cmd := &cobra.Command{
		Use:     "converge",
		GroupID: groupRun,
		Short:   "Bring this machine into the state that its cookbooks describe",
		Long: "Compiles the node's plan and carries it out, one step at a time. A mistake in any cookbook changes nothing.\n\n" +
			"The first failure stops the main order, and delayed notifications still run. " +
			"Ctrl-C stops between steps, and a second one kills the running command.",
		Example: "simmer converge --repo /srv/cookbooks --dry-run\nsimmer converge --run-list 'base,role[web]'",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			soft, hard, release := a.interrupts()
			defer release()
			if unlessPaused {
				if err := a.heedFleet(soft); err != nil {
					return err
				}
				if pause := a.client().Files.Paused(); pause != nil {
					return a.skipPaused(pause)
				}
			}
			policy, err := a.loadPolicy(soft, cmd, a.sourceSpec(), r.State.DryRun)
			if err != nil {
				return err
			}
			defer policy.Close()
			r.Whole = !a.errand && len(a.only)+len(a.skip) == 0
			r.record.Revision = policy.Revision.ID
			if policy.Stale != nil {
				r.record.Stale = policy.Stale.Error()
			}
			return a.carryOut(soft, hard, policy.Compiled, r, policy.Keep)
		},
	}
	cmd.Flags().BoolVar(&a.job.NoCache, "no-cache", false, "compile afresh, and keep no copy for the next run")
	cmd.Flags().BoolVar(&unlessPaused, "unless-paused", false, "do nothing while \"simmer pause\" holds, as a timer should")
	a.runFlags(cmd.Flags(), &r)
	return cmd
}

func (a *app) runFlags(flags *pflag.FlagSet, r *runFlags) {
	flags.BoolVarP(&r.State.DryRun, "dry-run", "n", false, "show what would change, with diffs, and change nothing")
	flags.BoolVarP(&r.KeepGoing, "keep-going", "k", false, "after a failure, skip only what hangs on it")
	flags.BoolVar(&r.detailed, "detailed-exitcodes", false, "exit with 2 for changes, 4 for failures and 6 for both")
	flags.BoolVar(&r.Prune, "prune", false, "remove owned parts that have left the plan, if simmer created them and nobody has changed them")
	flags.BoolVar(&r.VerifyIdempotent, "verify-idempotent", false, "converge twice, and fail if anything changes again")
	flags.BoolVar(&a.job.Origin.TakeOver, "take-over", false, "make this the node's only plan, so that it purges and prunes what another repo, node name or run list managed here")
	settings.Mark(flags, settings.FlagOnly, "take-over")
	a.selectionFlags(flags)
	a.lockFlag(flags, &r.State)
	historyFlag(flags, &r.historyKeep)
	r.State.Budget = budgetFlags(flags)
	flags.AddFlagSet(a.fleetFlags())
}

func (a *app) lockFlag(flags *pflag.FlagSet, o *state.Options) {
	flags.DurationVar(&o.Wait, "lock-wait", 5*time.Minute, "how long to wait for another run to end")
	o.Waiting = func(holder string) { a.console.Log.Info("waiting for " + holder) }
}

func budgetFlags(flags *pflag.FlagSet) *state.Budget {
	b := &state.Budget{}
	flags.Var(counting(&b.MiB, state.DefaultBackupMiB), "backup-mib", "how many `MiB` the backups of earlier runs may take, beside the originals")
	flags.Var(counting(&b.Days, state.DefaultBackupDays), "backup-days", "for how many `DAYS` a run can be undone, and its backups are kept")
	settings.Mark(flags, settings.Machine, "backup-mib", "backup-days")
	return b
}

// carryOut converges a plan and shows how it went. keep, which may be nil, caches it.
func (a *app) carryOut(soft, hard context.Context, compiled *compile.Result, r runFlags, keep func() error) error {
	selected, err := a.selected(compiled)
	if err = cmp.Or(err, a.openFleet(a.console.Log)); err != nil {
		return err
	}
	if a.fleet.node != nil {
		a.job.Slots, r.Consent = a.fleet.node, a.fleet.move.Consent()
	}
	view := a.console.StartRun(r.State.DryRun)
	r.Stop, r.Events, r.AllDiffs = soft.Done(), view.Event, a.display.Verbose
	result, err := a.job.Converge(hard, selected, r.Options)
	if err == nil && keep != nil && !r.State.DryRun {
		if err := keep(); err != nil {
			a.console.Log.Debug("the compile is not cached", "error", err)
		}
	}
	view.End(result, time.Since(a.began))
	a.remember(r.record, result, r.historyKeep)
	a.tellFleet(soft, r, selected, result)
	if err == nil && a.display.JSON {
		err = a.console.Document(result)
	}
	if err != nil {
		return err
	}
	return exitStatus(result.ExitCode(r.detailed))
}
