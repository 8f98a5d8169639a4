package cli

import (
	"context"
	"fmt"
	"strconv"

	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/undo"
)

func undoCommand() command {
	return command{
		use:   "undo [RUN]",
		group: groupRun,
		short: "Take back what a run did to files",
		long: "Takes back the last run that changed something, or the one with a number from \"simmer history\": " +
			"it puts back the files and modes that the run replaced or deleted, deletes what it created, " +
			"and sends the notifications of those resources. It needs no repo.\n\n" +
			"It leaves what has been changed since, and lists that with the commands and packages that it cannot take back. " +
			"A running agent is paused until \"simmer resume\". An undo is a run too, so a second one takes back the first.",
		example: "simmer undo --dry-run\nsimmer undo\nsimmer undo 12",
		most:    1,
		takes:   changing,
		state:   readsState,
		reads:   readsTrustedSettings,
		run:     runUndo,
	}
}

func runUndo(c *call) error {
	s, journal := c.runner.Settings(), 0
	for _, arg := range c.args {
		id, err := strconv.Atoi(arg)
		if err != nil || id < 1 {
			return fmt.Errorf(`%q is not the number of a run; "simmer history" lists them, and "simmer restore" takes a path`, arg)
		}
		journal = s.History().Journal(id)
	}
	soft, hard, release := c.interrupts()
	defer release()
	if !s.DryRun {
		paused := func() { c.console.Log.Warn(`the agent is paused; mend the cookbooks, and then run "simmer resume"`) }
		if err := c.agent().PauseForUndo(soft, journal, person(), s.LockWait, paused); err != nil {
			return err
		}
	}
	return c.takeBack(soft, c.request("undo"), func(job *runner.Job, o converge.Options) (*undo.Result, error) {
		return job.Undo(hard, journal, o)
	})
}

// takeBack shows an undo or a restore.
func (c *call) takeBack(soft context.Context, req runner.Request, takeBack runner.TakeBack) error {
	if _, err := c.joinFleet(); err != nil {
		return err
	}
	run := c.runner.PrepareTakeBack(req)
	run.AllDiffs = c.console.Verbose
	view := c.console.StartRun(run.DryRun())
	result, err := run.TakeBack(soft, view, takeBack)
	if err != nil {
		view.End(nil, 0)
		return err
	}
	if err := view.EndTakeBack(result); err != nil {
		return err
	}
	return exitStatus(result.ExitCode(false))
}
