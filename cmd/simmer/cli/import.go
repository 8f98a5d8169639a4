package cli

import (
	"context"
	"fmt"

	"simmer/internal/value"
	"simmer/tools/importer"
)

func importCommand() command {
	return command{
		use:     "import",
		group:   groupWrite,
		short:   "Bring code over from Chef or Puppet, and check that it means the same",
		long:    "These commands move a repo from Chef or Puppet to simmer, and compare a node's plan with what they would do there.",
		example: "simmer import chef chef-repo site\nsimmer import script > record.rb\nsimmer import verify web1.json --node web1",
		subs:    importCommands(),
	}
}

func importCommands() []command {
	return []command{
		importChefCommand(),
		importPuppetCommand(),
		importScriptCommand(),
		importVerifyCommand(),
	}
}

// runImport has an importer write a repo, and prints its report.
func runImport(c *call, translate func(ctx context.Context, source, dest string) (*importer.Report, error)) error {
	report, err := translate(c.cmd.Context(), c.args[0], c.args[1])
	if err != nil {
		return err
	}
	if c.console.JSON {
		if err := c.console.Document(report); err != nil {
			return err
		}
		return report.Faults.Err()
	}
	report.Write(c.console.Out)
	fmt.Fprintf(c.console.Out, "\nNext:\n  simmer check --repo %s\n", value.ShellQuote(c.args[1]))
	return report.Faults.Err()
}
