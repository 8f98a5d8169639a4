package cli

import (
	"simmer/internal/diag"
	"simmer/runner"
	"simmer/runner/compile"
)

type compileOptions struct {
	Output       string `flag:"output,o" is:"flag-only" help:"save the plan in {FILE}, for \"simmer apply\""`
	SkipUnported bool   `flag:"skip-unported" is:"flag-only" help:"leave out what depends on unported code, to examine the rest"`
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
	options := optionsOf[compileOptions](c)
	if options.SkipUnported && options.Output != "" {
		return diag.New(diag.Pos{}, "plan is not whole", "A plan that skips unported code cannot be applied, so it is not saved.").
			WithHint("Port what is left, or leave out --output.")
	}
	compiled, err := c.compileWith(options.SkipUnported, false)
	if err != nil {
		return err
	}
	selected, warnings, err := c.runner.Settings().Select(compiled)
	c.console.Warnings(warnings)
	if err != nil {
		return err
	}
	output := options.Output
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
	return c.compileWith(false, account)
}

// compileWith is compile, and may leave out what depends on unported code.
func (c *call) compileWith(skipUnported, account bool) (*compile.Result, error) {
	if _, err := c.joinFleet(); err != nil {
		return nil, err
	}
	job := *c.job()
	job.SkipUnported = skipUnported
	compiled, warnings, err := c.runner.Compile(c.cmd.Context(), job, account)
	c.console.Warnings(warnings)
	return compiled, err
}
