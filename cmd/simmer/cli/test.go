package cli

import (
	"context"
	"errors"
	"io"

	"simmer/internal/atomicfile"
	"simmer/runner"
	"simmer/tools/cooktest"
	"simmer/tools/trial"
)

type testOptions struct {
	Match string `flag:"match" is:"flag-only" help:"run only the tests whose names hold {TEXT}"`
	Root  string `flag:"root" is:"flag-only" default:"/" help:"make the tests' trials in an overlay of this {DIR}, in place of this machine"`
	JUnit string `flag:"junit" is:"flag-only" help:"also write the results to {FILE}, as JUnit XML"`
}

func testCommand() command {
	return command{
		use:   "test [COOKBOOK...]",
		group: groupWrite,
		short: "Run the cookbooks' tests",
		long: "Runs each function whose name starts with test_ in the cookbooks' tests/*.star. " +
			"A test compiles for a made-up node and asserts on the plan, or converges in a throw-away overlay with trial(...). It changes nothing.",
		example: "simmer test\nsimmer test ntp --match server --junit report.xml",
		most:    many,
		takes:   fetching + "compile", // a test makes up its own node
		options: testOptions{},
		reads:   readsRepo,
		run:     runTest,
	}
}

func runTest(c *call) error {
	o := optionsOf[testOptions](c)
	base, err := c.job().Input(c.cmd.Context())
	if err != nil {
		return err
	}
	cases, err := cooktest.Run(c.cmd.Context(), base, c.args, o.Match, func(ctx context.Context, r trial.Request) (*trial.Outcome, error) {
		r.Repo, r.Root = optionsOf[runner.Settings](c).Job.Repo, o.Root
		return trial.Apart(ctx, r)
	})
	if err != nil {
		return err
	}
	if len(cases) == 0 {
		return errors.New("cannot find a test to run; add a function named test_NAME to cookbooks/COOKBOOK/tests/default.star")
	}
	if o.JUnit != "" {
		if err := atomicfile.Write(o.JUnit, 0o644, func(w io.Writer) error { return cooktest.JUnit(w, cases) }); err != nil {
			return err
		}
	}
	failed := cooktest.Failures(cases)
	if !c.console.JSON {
		cooktest.Text(c.console.Out, cases, c.console.Colors, c.console.Verbose)
	} else if err := c.console.Document(map[string]any{"passed": len(cases) - failed, "failed": failed, "tests": cases}); err != nil {
		return err
	}
	return exitStatus(min(failed, 1))
}
