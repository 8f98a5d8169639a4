package cli

import (
	"github.com/spf13/cobra"

	"simmer/runner"
)

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show FILE",
		GroupID: groupUnderstand,
		Short:   "Print a saved plan",
		Long: "Checks a plan that \"simmer compile -o\" wrote, and prints its resources in order. " +
			"--verbose adds their properties and contents, and --json prints all of it. Sensitive values are hidden.",
		Example: "simmer show web1.plan --verbose",
		Args:    arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			p, file, err := runner.OpenPlan(args[0])
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
			return a.console.Plan(p)
		},
	}
}
