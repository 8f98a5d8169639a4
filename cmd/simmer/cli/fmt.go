package cli

import (
	"errors"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"simmer/tools/format"
)

type fmtOptions struct {
	Check bool `flag:"check" is:"flag-only" help:"change nothing, and fail if a file is not formatted; --verbose shows how"`
}

func fmtCommand() command {
	return command{
		use:   "fmt [PATH...]",
		group: groupWrite,
		short: "Lay out Starlark files in the one standard way",
		long: "Formats the .star files of the repo, or those at the given paths, and names each that it changes. " +
			"It never reorders anything, and leaves alone a file whose meaning formatting could change.",
		example: "simmer fmt\nsimmer fmt --check cookbooks/ntp",
		most:    many,
		takes:   "repo",
		options: fmtOptions{},
		reads:   readsFolder,
		run:     runFmt,
	}
}

func runFmt(c *call) error {
	o, paths := optionsOf[fmtOptions](c), c.args
	if len(paths) == 0 {
		paths = []string{c.job().Repo}
	}
	changes, err := format.Find(paths...)
	files := []string{}
	for _, change := range changes {
		files = append(files, change.File)
		if !o.Check {
			err = errors.Join(err, change.Save())
		}
		if !c.console.JSON {
			fmt.Fprintln(c.console.Out, change.File)
		}
		if !c.console.JSON && c.console.Verbose {
			fmt.Fprint(c.console.Out, udiff.Unified(change.File, change.File, string(change.Before), string(change.After)))
		}
	}
	if err == nil && c.console.JSON {
		err = c.console.Document(map[string]any{"files": files})
	}
	if err == nil && o.Check && len(files) > 0 {
		return exitStatus(1)
	}
	return err
}
