package cli

import (
	"simmer/runner"
	"simmer/runner/compile"
)

type compileOptions struct {
	Output string `flag:"output,o" is:"flag-only" help:"save the plan in {FILE}, for \"simmer apply\""`
}

func compileCommand() command {
	return command{
		use:   "compile",
		group: groupRun,
		short: "Print the node's plan, and change nothing",
		long: "Loads the cookbooks, runs the recipes and renders the templates, and prints the resources in the order that they would run. " +
			"With --json it prints all of the plan but its sensitive values.",
		example: "simmer compile --node web1 --facts web1.json --json\nsimmer compile -o web1.plan",
		takes:   fetching + compiling + "fleet select",
		options: compileOptions{},
		reads:   readsRepo,
		run:     runCompile,
	}
}

func runCompile(c *call) error {
	compiled, err := c.compile(false)
	if err != nil {
		return err
	}
	selected, warnings, err := c.runner.Settings().Select(compiled)
	c.console.Warnings(warnings)
	if err != nil {
		return err
	}
	output := optionsOf[compileOptions](c).Output
	if output == "" {
		return c.console.Plan(selected)
	}
	if err := runner.WritePlan(output, selected); err != nil {
		return err
	}
	return c.console.Saved(selected, output)
}

// compile compiles the node's whole plan. With account, the result says why it is as it is.
func (c *call) compile(account bool) (*compile.Result, error) {
	if _, err := c.joinFleet(); err != nil {
		return nil, err
	}
	compiled, warnings, err := c.runner.Compile(c.cmd.Context(), *c.job(), account)
	c.console.Warnings(warnings)
	return compiled, err
}
