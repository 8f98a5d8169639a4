package cli

import (
	"fmt"
	"io"
	"os"

	"simmer/tools/importer/verify"
)

func importScriptCommand() command {
	return command{
		use:   "script",
		short: "Print the Ruby script that records what Chef would run",
		long: "Prints a script to run with your own Chef, on a node or in a sandbox. " +
			"It writes the recording that \"simmer import verify\" reads.\n\n" +
			"The script runs your cookbooks' code, as \"chef-client --why-run\" does: what their Ruby does by itself, it does. " +
			"No built-in resource acts. The recording holds the content of files, so keep it as private as they are.",
		example: "simmer import script > record.rb\nsudo /opt/chef/embedded/bin/ruby record.rb web1.json",
		reads:   readsNothing,
		run: func(c *call) error {
			if c.console.JSON {
				return c.console.Document(map[string]string{"script": verify.ChefScript})
			}
			_, err := io.WriteString(c.console.Out, verify.ChefScript)
			return err
		},
	}
}

type importVerifyOptions struct {
	SkipUnported bool `flag:"skip-unported" is:"flag-only" help:"leave out what depends on unported code, to compare the rest"`
}

func importVerifyCommand() command {
	return command{
		use:   "verify RECORDING",
		short: "Compare the node's plan with what Chef would run there",
		long: "Compiles the node's plan, and compares its resources, order, properties, files, guards and notifications " +
			"with a recording made by the script that \"simmer import script\" prints. It changes nothing.\n\n" +
			"It exits with 0 if nothing differs, and with 2 if something does. " +
			"What cannot be compared before a run is listed apart, and never counts as agreeing.",
		example: "simmer import verify web1.json --node web1",
		least:   1, most: 1,
		takes:   fetching + compiling + "fleet",
		options: importVerifyOptions{},
		reads:   readsRepo,
		run:     runImportVerify,
	}
}

func runImportVerify(c *call) error {
	data, err := os.ReadFile(c.args[0])
	if err != nil {
		return fmt.Errorf("cannot read the recording: %w", err)
	}
	recording, err := verify.Parse(c.args[0], data)
	if err != nil {
		return err
	}
	skip := optionsOf[importVerifyOptions](c).SkipUnported
	compiled, err := c.compileWith(skip, false)
	if err != nil {
		return err
	}
	report, err := verify.Plan(recording, compiled.Plan)
	if err != nil {
		return err
	}
	if c.console.JSON {
		err = c.console.Document(report)
	} else {
		report.Text(c.console.Out, c.console.Colors)
	}
	if err == nil && report.Steps.Differ > 0 {
		return exitStatus(2)
	}
	return err
}
