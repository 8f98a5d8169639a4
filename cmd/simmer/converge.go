package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/runner/converge"
	"simmer/runner/state"
)

func (a *app) convergeCommand() *cobra.Command {
	var o converge.Options
	var detailed bool
	cmd := &cobra.Command{
		Use:     "converge",
		GroupID: groupRun,
		Short:   "Bring this machine into the state that its cookbooks describe",
		Long: "Compiles the node's plan and carries it out, one step at a time. A mistake in any cookbook changes nothing.\n\n" +
			"The first failure stops the main order, and delayed notifications still run. " +
			"Ctrl-C stops between steps, and a second one kills the running command.",
		Example: "simmer converge --repo /srv/cookbooks --dry-run\nsimmer converge --run-list 'base,role[web]'",
		Args:    arguments(0, 0),
		RunE:    func(*cobra.Command, []string) error { return a.converge(o, detailed) },
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.State.DryRun, "dry-run", "n", false, "show what would change, with diffs, and change nothing")
	flags.BoolVarP(&o.KeepGoing, "keep-going", "k", false, "after a failure, skip only what hangs on it")
	flags.BoolVar(&detailed, "detailed-exitcodes", false, "exit with 2 for changes, 4 for failures and 6 for both")
	flags.BoolVar(&o.Prune, "prune", false, "remove owned parts that have left the plan, if simmer created them and nobody has changed them")
	a.selectionFlags(flags)
	a.lockFlag(flags, &o.State)
	return cmd
}

func (a *app) lockFlag(flags *pflag.FlagSet, o *state.Options) {
	flags.DurationVar(&o.Wait, "lock-wait", 5*time.Minute, "how long to wait for another run to end")
	o.Waiting = func(holder string) { a.console.Log.Info("waiting for " + holder) }
}

func (a *app) converge(o converge.Options, detailed bool) error {
	soft, hard, release := a.interrupts()
	defer release()
	compiled, err := a.compile(soft)
	if err != nil {
		return err
	}
	view := a.console.StartRun(o.State.DryRun)
	o.Stop, o.Events, o.AllDiffs = soft.Done(), view.Event, a.display.Verbose
	result, err := a.job.Converge(hard, compiled.Plan, o)
	view.End(result, time.Since(a.began))
	if err == nil && a.display.JSON {
		err = a.console.Document(result)
	}
	if err != nil {
		return err
	}
	return exitStatus(result.ExitCode(detailed))
}
