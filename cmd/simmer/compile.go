package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/internal/terminal"
	"simmer/runner/compile"
)

func (a *app) compileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compile",
		GroupID: groupRun,
		Short:   "Print the node's plan, and change nothing",
		Long: "Loads the cookbooks, runs the recipes and renders the templates, and prints the resources in the order that they would run. " +
			"With --json it prints all of the plan but its sensitive values.",
		Example: "simmer compile --node web1 --facts web1.json --json",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			compiled, err := a.compile(cmd.Context())
			if err != nil {
				return err
			}
			return a.console.Plan(compiled.Plan)
		},
	}
	a.selectionFlags(cmd.Flags())
	return cmd
}

func (a *app) selectionFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&a.only, "only", nil, "keep only the resources of these `LABELS`: recipes, definitions, or COOKBOOK::*")
	flags.StringSliceVar(&a.skip, "skip", nil, "leave out the resources of these `LABELS`")
}

// compile compiles the node's plan, or the part of it that the flags select, and
// shows the warnings.
func (a *app) compile(ctx context.Context) (*compile.Result, error) {
	compiled, err := a.job.Compile(ctx)
	if err != nil {
		return nil, err
	}
	a.console.Diagnostics(compiled.Warnings)
	var leftOut []string
	compiled.Plan, leftOut, err = compiled.Plan.Select(a.only, a.skip)
	for _, text := range leftOut {
		a.console.Log.Warn(terminal.Safe(text))
	}
	return compiled, err
}
