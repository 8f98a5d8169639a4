package cli

import (
	"errors"
	"io"
	"math"

	"github.com/spf13/cobra"

	"simmer/internal/atomicfile"
	"simmer/internal/settings"
	"simmer/tools/cooktest"
)

func (a *app) testCommand() *cobra.Command {
	var match, junit string
	cmd := &cobra.Command{
		Use:     "test [COOKBOOK...]",
		GroupID: groupWrite,
		Short:   "Run the cookbooks' tests",
		Long: "Runs each function whose name starts with test_ in the cookbooks' tests/*.star. " +
			"A test compiles for a made-up node and asserts on the plan, so it needs no machine and changes nothing.",
		Example: "simmer test\nsimmer test ntp --match server --junit report.xml",
		Args:    arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, books []string) error {
			job := a.job
			job.ENC = "" // a test classifies its own node
			base, err := job.Input(cmd.Context())
			if err != nil {
				return err
			}
			cases, err := cooktest.Run(cmd.Context(), base, books, match)
			if err == nil && len(cases) == 0 {
				err = errors.New("cannot find a test to run; add a function named test_NAME to cookbooks/COOKBOOK/tests/default.star")
			}
			if err == nil && junit != "" {
				err = atomicfile.Write(junit, 0o644, func(w io.Writer) error { return cooktest.JUnit(w, cases) })
			}
			failed := cooktest.Failures(cases)
			if err == nil && a.display.JSON {
				err = a.console.Document(map[string]any{"passed": len(cases) - failed, "failed": failed, "tests": cases})
			} else if err == nil {
				cooktest.Text(a.console.Out, cases, a.console.Colors, a.display.Verbose)
			}
			if err != nil {
				return err
			}
			return exitStatus(min(failed, 1))
		},
	}
	cmd.Flags().StringVar(&match, "match", "", "run only the tests whose names hold `TEXT`")
	cmd.Flags().StringVar(&junit, "junit", "", "also write the results to `FILE`, as JUnit XML")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "match", "junit")
	return cmd
}
