package cli

import (
	"simmer/runner"
)

func showCommand() command {
	return command{
		use:   "show FILE",
		group: groupUnderstand,
		short: "Print a saved plan",
		long: "Checks a plan that \"simmer compile -o\" wrote, and prints its resources in order. " +
			"--verbose adds their properties and contents, and --json prints all of it. Sensitive values are hidden.",
		example: "simmer show web1.plan --verbose",
		least:   1, most: 1,
		takes: "repo", // its simmer.yaml may say how to print
		reads: readsRepoSettings,
		run: func(c *call) error {
			p, file, err := runner.OpenPlan(c.args[0])
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
			return c.console.Plan(p)
		},
	}
}
