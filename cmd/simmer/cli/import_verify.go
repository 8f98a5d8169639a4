package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"simmer/runner/plan"
	"simmer/tools/importer/verify"
	"simmer/tools/importer/verify/chef"
	"simmer/tools/importer/verify/puppet"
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
				return c.console.Document(map[string]string{"script": chef.Script})
			}
			_, err := io.WriteString(c.console.Out, chef.Script)
			return err
		},
	}
}

type importVerifyOptions struct {
	SkipUnported bool   `flag:"skip-unported" is:"flag-only" help:"leave out what depends on unported code, to compare the rest"`
	ModulePath   string `flag:"modulepath" is:"flag-only" help:"read a catalog's source files from the modules in {DIRS}, joined by colons"`
}

func importVerifyCommand() command {
	return command{
		use:   "verify FILE",
		short: "Compare the node's plan with what Chef or Puppet would do there",
		long: "Compiles the node's plan, and compares its resources, order, properties, files, guards and notifications " +
			"with FILE. For Chef, that is a recording made by the script that \"simmer import script\" prints. " +
			"For Puppet, it is a catalog as JSON. It changes nothing.\n\n" +
			"It exits with 0 if nothing differs, and with 2 if something does. " +
			"What cannot be compared before a run is listed apart, and never counts as agreeing.",
		example: "simmer import verify web1.json --node web1\n" +
			"puppet catalog compile --render-as json > catalog.json && simmer import verify catalog.json",
		least: 1, most: 1,
		takes:   fetching + compiling + "fleet",
		options: importVerifyOptions{},
		reads:   readsRepo,
		run:     runImportVerify,
	}
}

// A planComparison compares a plan with what another tool would do.
type planComparison func(*plan.Plan) (*verify.Report, error)

// readComparison reads a Puppet catalog or a recording of Chef, whichever the file holds.
func readComparison(file, modulePath string) (planComparison, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the recording or catalog: %w", err)
	}
	if !puppet.IsCatalog(data) {
		recording, err := chef.Parse(file, data)
		return func(p *plan.Plan) (*verify.Report, error) { return chef.Plan(recording, p) }, err
	}
	folders := filepath.SplitList(modulePath)
	for _, folder := range folders {
		if _, err := os.ReadDir(folder); err != nil {
			return nil, fmt.Errorf("cannot read a folder of --modulepath: %w", err)
		}
	}
	catalog, err := puppet.Parse(file, data)
	return func(p *plan.Plan) (*verify.Report, error) { return puppet.Compare(catalog, p, folders) }, err
}

func runImportVerify(c *call) error {
	options := optionsOf[importVerifyOptions](c)
	compare, err := readComparison(c.args[0], options.ModulePath)
	if err != nil {
		return err
	}
	compiled, err := c.compileWith(options.SkipUnported, false)
	if err != nil {
		return err
	}
	report, err := compare(compiled.Plan)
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
