package cli

import (
	"errors"
	"fmt"
	"math"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/tools/format"
)

func (a *app) fmtCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "fmt [PATH...]",
		GroupID: groupWrite,
		Short:   "Lay out Starlark files in the one standard way",
		Long: "Formats the .star files of the repo, or those at the given paths, and names each that it changes. " +
			"It never reorders anything, and leaves alone a file whose meaning formatting could change.",
		Example: "simmer fmt\nsimmer fmt --check cookbooks/ntp",
		Args:    arguments(0, math.MaxInt),
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{a.job.Repo}
			}
			changes, err := format.Find(paths...)
			files := []string{}
			for _, c := range changes {
				files = append(files, c.File)
				if !check {
					err = errors.Join(err, c.Save())
				}
				if !a.display.JSON {
					fmt.Fprintln(a.console.Out, c.File)
				}
				if !a.display.JSON && a.display.Verbose {
					fmt.Fprint(a.console.Out, udiff.Unified(c.File, c.File, string(c.Before), string(c.After)))
				}
			}
			if err == nil && a.display.JSON {
				err = a.console.Document(map[string]any{"files": files})
			}
			if err == nil && check && len(files) > 0 {
				return exitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "change nothing, and fail if a file is not formatted; --verbose shows how")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "check")
	return cmd
}
