package cli

func resumeCommand() command {
	return command{
		use:     "resume",
		group:   groupOperate,
		short:   "End a pause",
		long:    "Lets the agent run and repair again. If the pause held back a run or a repair, it runs at once.",
		example: "simmer resume",
		takes:   "state-dir",
		run: func(c *call) error {
			status, err := c.agent().Resume(c.cmd.Context())
			if err != nil {
				return err
			}
			return c.showPause(status, "The agent is not paused.")
		},
	}
}
