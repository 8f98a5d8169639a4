package cli

import (
	"simmer/internal/buildinfo"
	"simmer/tools/check"
)

type checkOptions struct {
	Format string `flag:"format" is:"flag-only" choices:"text json sarif" default:"text" help:"how to print what is found"`
	Strict bool   `flag:"strict" help:"fail on warnings too"`
}

func checkCommand() command {
	return command{
		use:   "check",
		group: groupWrite,
		short: "Compile every node and recipe, and look for mistakes",
		long: "Compiles each node that has a file in nodes/ or saved facts in facts/, and then each recipe that none of them runs. " +
			"It warns of what is unused, of commands that run every time, and of secrets that others could read. It changes nothing.\n\n" +
			"The comment \"simmer: ignore RULE\" on a warning's line, or the one above, silences it. It fails if it finds an error.",
		example: "simmer check\nsimmer check --strict --format sarif > simmer.sarif",
		takes:   fetching + compiling,
		options: checkOptions{},
		reads:   readsRepo,
		run:     runCheck,
	}
}

func runCheck(c *call) error {
	o := optionsOf[checkOptions](c)
	found, err := check.Run(c.cmd.Context(), c.job())
	switch {
	case err != nil:
	case o.Format == "sarif":
		err = c.console.Document(found.SARIF(buildinfo.Version()))
	case o.Format == "json" || c.console.JSON:
		err = c.console.Document(found.JSON())
	default:
		found.Text(c.console.Out, c.console.Colors)
	}
	if err != nil {
		return err
	}
	if mistakes, warnings := found.Count(); mistakes > 0 || o.Strict && warnings > 0 {
		return exitStatus(1)
	}
	return nil
}
