package cli

type applyOptions struct {
	ExitCodes exitCodes
	Pause     forceOption
}

func applyCommand() command {
	return command{
		use:   "apply FILE",
		group: groupRun,
		short: "Converge this machine from a saved plan",
		long: "Carries out a plan that \"simmer compile -o\" wrote, and needs no repo. Before it changes anything, it refuses a plan that is cut off or altered, " +
			"that is for another node, or whose facts no longer hold. Facts that change by themselves, such as uptime and free space, do not count.",
		example: "simmer apply web1.plan --dry-run",
		least:   1, most: 1,
		takes:   converging + "by-hand", // a release may hold a repo, which is compiled
		options: applyOptions{},
		refuses: "run-list environment json-attributes enc",
		refusal: `%s cannot change a saved plan; give it to "simmer compile"`,
		reads:   readsTrustedSettings,
		run:     runApply,
	}
}

func runApply(c *call) error {
	soft, hard, release := c.interrupts()
	defer release()
	single, err := c.joinFleet()
	if err != nil {
		return err
	}
	request := c.request("apply")
	request.Admit, err = c.heedPauses(soft, single, optionsOf[applyOptions](c).Pause.passes(c))
	if err != nil {
		return err
	}
	result, err := c.converge(soft, hard, c.runner.PrepareSaved(soft, request, c.args[0]))
	if err != nil {
		return err
	}
	return exitStatus(result.ExitCode(optionsOf[applyOptions](c).ExitCodes.Detailed))
}
