package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/runner/compile"
	"simmer/runner/plan"
)

func (a *app) compileCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "compile",
		GroupID: groupRun,
		Short:   "Print the node's plan, and change nothing",
		Long: "Loads the cookbooks, runs the recipes and renders the templates, and prints the resources in the order that they would run. " +
			"With --json it prints all of the plan but its sensitive values.",
		Example: "simmer compile --node web1 --facts web1.json --json\nsimmer compile -o web1.plan",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			compiled, err := a.compile(cmd.Context())
			if err != nil {
				return err
			}
			selected, err := a.selected(compiled)
			if err != nil {
				return err
			}
			if output == "" {
				return a.console.Plan(selected)
			}
			if err := runner.WritePlan(output, selected); err != nil {
				return err
			}
			return a.console.Saved(selected, output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "save the plan in `FILE`, for \"simmer apply\"")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "output")
	a.selectionFlags(cmd.Flags())
	cmd.Flags().AddFlagSet(a.fleetFlags())
	return cmd
}

// compile compiles the job, whose searches ask the fleet if there is one.
func (a *app) compile(ctx context.Context) (*compile.Result, error) {
	if _, err := a.brief(ctx, nil); err != nil {
		return nil, err
	}
	defer a.warnOfFleet()
	return a.job.Compile(ctx)
}

func (a *app) selectionFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&a.only, "only", nil, "keep only the resources of these `LABELS`: recipes, definitions, or COOKBOOK::*")
	flags.StringSliceVar(&a.skip, "skip", nil, "leave out the resources of these `LABELS`")
}

// selected shows a compile's warnings, and returns the part of its plan that the flags select.
func (a *app) selected(compiled *compile.Result) (*plan.Plan, error) {
	a.console.Diagnostics(compiled.Warnings)
	selected, leftOut, err := compiled.Plan.Select(a.only, a.skip)
	for _, text := range leftOut {
		a.console.Log.Warn(terminal.Safe(text))
	}
	return selected, err
}
