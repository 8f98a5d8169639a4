package cli

import (
	"time"

	"simmer/agent/control"
	"simmer/runner"
)

type statusOptions struct {
	Check bool `flag:"check" is:"flag-only" help:"exit with 1 if the agent has died, a run has failed or is overdue or there was none, or anything else needs attention"`
}

func statusCommand() command {
	return command{
		use:   "status",
		group: groupOperate,
		short: "Say how this node stands",
		long: "Asks the agent for its last run and its next, its revision, any pause or freeze window, what has drifted, " +
			"the notifications that are owed, and what simmer created and no longer manages. " +
			"With no agent running, it says what the state directory knows.",
		example: "simmer status\nsimmer status --check --json",
		takes:   "state-dir",
		options: statusOptions{},
		state:   readsState,
		run:     runStatus,
	}
}

func runStatus(c *call) error {
	c.warnOfAgentSettings()
	status, err := c.agent().Status(c.cmd.Context())
	if err != nil {
		return err
	}
	status.Owed, err = runner.Owed(c.cmd.Context(), c.stateDir())
	if err != nil { // whoever may ask the agent need not be allowed into its state directory
		c.console.Log.Warn("what is owed is not shown", "error", err)
	} else if status.Unmanaged, err = runner.Unmanaged(c.cmd.Context(), c.stateDir()); err != nil {
		c.console.Log.Warn("what is no longer managed is not shown", "error", err)
	}
	if !c.console.JSON {
		control.Show(c.console, status, time.Now())
	} else if err := c.console.Document(status); err != nil {
		return err
	}
	if optionsOf[statusOptions](c).Check && !status.Healthy(time.Now()) {
		return exitStatus(1)
	}
	return nil
}
