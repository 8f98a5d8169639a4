package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"simmer/runner"
	"simmer/runner/compile"
	"simmer/runner/fetch"
	"simmer/runner/history"
)

func (a *app) applyCommand() *cobra.Command {
	r := runFlags{record: history.Record{Cause: "apply"}}
	cmd := &cobra.Command{
		Use:     "apply FILE",
		GroupID: groupRun,
		Short:   "Converge this machine from a saved plan",
		Long: "Carries out a plan that \"simmer compile -o\" wrote, and needs no repo. Before it changes anything, it refuses a plan that is cut off or altered, " +
			"that is for another node, or whose facts no longer hold. Facts that change by themselves, such as uptime and free space, do not count.",
		Example: "simmer apply web1.plan --dry-run",
		Args: cobra.MatchAll(arguments(1, 1), func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"run-list", "environment", "json-attributes", "enc"} {
				if cmd.Flags().Changed(name) { // settings have not been read yet, so it was typed
					return fmt.Errorf(`--%s cannot change a saved plan; give it to "simmer compile"`, name)
				}
			}
			return nil
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			soft, hard, release := a.interrupts()
			defer release()
			if a.from.spec.Signers != "" || !fetch.Plain(args[0]) {
				return a.applyRelease(soft, hard, cmd, args[0], &r)
			}
			p, file, err := runner.OpenPlan(args[0])
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
			a.job.Repo = ""
			if err := a.job.Fits(soft, p); err != nil {
				return err
			}
			return a.carryOut(soft, hard, &compile.Result{Plan: p}, r, nil)
		},
	}
	a.runFlags(cmd.Flags(), &r)
	return cmd
}
