package cli

import "fmt"

type resumeOptions struct {
	All bool `flag:"all" is:"flag-only" help:"end every pause, whether it was made on the node or from the fleet"`
}

func resumeCommand() command {
	return command{
		use:   "resume",
		group: groupOperate,
		short: "End the pauses that were made on this machine",
		long: "Lets the agent run and repair again. If a pause held back a run or a repair, it runs at once. " +
			"It fails if a pause from the fleet still holds.",
		example: "simmer resume",
		takes:   "state-dir",
		options: resumeOptions{},
		state:   steersState,
		run:     runResume,
	}
}

func runResume(c *call) error {
	status, err := c.agent().Resume(c.cmd.Context(), optionsOf[resumeOptions](c).All)
	if err != nil {
		return err
	}
	if status.Paused != nil {
		return fmt.Errorf(`the node is still %s; end that with "simmer fleet resume", or here with --all`, status.Paused)
	}
	return c.showPause(status, "The agent is not paused.")
}
