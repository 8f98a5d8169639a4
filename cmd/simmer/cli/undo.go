package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/agent/control"
	"simmer/runner/converge"
	"simmer/runner/history"
	"simmer/runner/undo"
)

func (a *app) undoCommand() *cobra.Command {
	r := runFlags{record: history.Record{Cause: "undo"}}
	cmd := &cobra.Command{
		Use:     "undo [RUN]",
		GroupID: groupRun,
		Short:   "Take back what a run did to files",
		Long: "Takes back the last run that changed something, or the one with a number from \"simmer history\": " +
			"it puts back the files and modes that the run replaced or deleted, deletes what it created, " +
			"and sends the notifications of those resources. It needs no repo.\n\n" +
			"It leaves what has been changed since, and lists that with the commands and packages that it cannot take back. " +
			"A running agent is paused until \"simmer resume\". An undo is a run too, so a second one takes back the first.",
		Example: "simmer undo --dry-run\nsimmer undo\nsimmer undo 12",
		Args:    arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			run, err := a.journalOf(args)
			if err != nil {
				return err
			}
			soft, hard, release := a.interrupts()
			defer release()
			if !r.State.DryRun {
				if err := a.pauseForUndo(soft, run, r.State.Wait); err != nil {
					return err
				}
			}
			return a.takeBack(soft, r, func(o converge.Options) (*undo.Result, error) { return a.job.Undo(hard, run, o) })
		},
	}
	a.takeBackFlags(cmd.Flags(), &r)
	return cmd
}

func (a *app) takeBackFlags(flags *pflag.FlagSet, r *runFlags) {
	flags.BoolVarP(&r.State.DryRun, "dry-run", "n", false, "show what would be put back, with diffs, and change nothing")
	a.lockFlag(flags, &r.State)
	historyFlag(flags, &r.historyKeep)
	flags.AddFlagSet(a.fleetFlags())
}

// journalOf returns the number of the journal of the run that args name, or zero for none.
func (a *app) journalOf(args []string) (int, error) {
	if len(args) == 0 {
		return 0, nil
	}
	run, err := strconv.Atoi(args[0])
	if err != nil || run < 1 {
		return 0, fmt.Errorf(`%q is not the number of a run; "simmer history" lists them, and "simmer restore" takes a path`, args[0])
	}
	// The two numbers differ only if another record took the run's in the meantime.
	records, _, _ := history.Store{StateDir: a.job.StateDir}.Find(history.Query{ID: run})
	if len(records) == 1 && records[0].Result != nil && records[0].Result.Run != 0 {
		return records[0].Result.Run, nil
	}
	return run, nil
}

// pauseForUndo keeps a running agent from converging again, and waits for the run that it has begun.
func (a *app) pauseForUndo(ctx context.Context, run int, wait time.Duration) error {
	status, err := a.client().Status(ctx)
	if err != nil || status.State == control.Stopped {
		return err
	}
	if status.State != control.Running { // or else the last run is not known yet
		if files, err := undo.ChangesFiles(ctx, run, a.job.StateDir); err != nil || !files {
			return err
		}
	}
	if status.Paused == nil || !status.Paused.Until.IsZero() {
		pause := control.Pause{Reason: "so that an undo holds", By: person(), Since: time.Now()}
		if status, err = a.client().Pause(ctx, pause); err != nil {
			return fmt.Errorf("cannot pause the agent, so nothing was undone: %w", err)
		}
	}
	a.console.Log.Warn(`the agent is paused; mend the cookbooks, and then run "simmer resume"`)
	for deadline := time.Now().Add(wait); status.State == control.Running; {
		if time.Now().After(deadline) {
			return fmt.Errorf("the agent is still busy with a run after %v; try again later, or raise --lock-wait", wait)
		}
		time.Sleep(50 * time.Millisecond)
		if status, err = a.client().Status(ctx); err != nil {
			return err
		}
	}
	return nil
}

// takeBack carries out an undo or a restore, shows how it went, and puts it in the history.
func (a *app) takeBack(soft context.Context, r runFlags, run func(converge.Options) (*undo.Result, error)) error {
	if err := a.openFleet(a.console.Log); err != nil {
		return err
	}
	if a.fleet.node != nil {
		a.job.Slots = a.fleet.node
	}
	view := a.console.StartRun(r.State.DryRun)
	r.Stop, r.Events, r.AllDiffs = soft.Done(), view.Event, a.display.Verbose
	result, err := run(r.Options)
	if err != nil {
		view.End(nil, 0)
		return err
	}
	if result.Undoes != 0 {
		r.record.Reason = fmt.Sprintf("of run %d", result.Undoes)
	}
	a.remember(r.record, result.Result, r.historyKeep)
	if err := view.EndTakeBack(result); err != nil {
		return err
	}
	return exitStatus(result.ExitCode(false))
}
