package main

import (
	"context"

	"github.com/spf13/cobra"

	"simmer/runner/compile"
)

func (a *app) compileCommand() *cobra.Command {
	return &cobra.Command{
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
}

// compile compiles the node's plan, and shows the warnings.
func (a *app) compile(ctx context.Context) (*compile.Result, error) {
	compiled, err := a.job.Compile(ctx)
	if err == nil {
		a.console.Diagnostics(compiled.Warnings)
	}
	return compiled, err
}
