package cli

import (
	"time"

	"github.com/spf13/cobra"

	"simmer/agent/control"
	"simmer/internal/settings"
	"simmer/runner"
)

func (a *app) statusCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "status",
		GroupID: groupOperate,
		Short:   "Say how this node stands",
		Long: "Asks the agent for its last run and its next, its revision, any pause or freeze window, what has drifted, and the notifications that are owed. " +
			"With no agent running, it says what the state directory knows.",
		Example: "simmer status\nsimmer status --check --json",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.client().Status(cmd.Context())
			if err != nil {
				return err
			}
			// Whoever may ask the agent need not be allowed into its state directory.
			if status.Owed, err = runner.Owed(cmd.Context(), a.job.StateDir); err != nil {
				a.console.Log.Warn("what is owed is not shown", "error", err)
				err = nil
			}
			if a.display.JSON {
				err = a.console.Document(status)
			} else {
				control.Show(a.console, status, time.Now())
			}
			if err == nil && check && !status.Healthy() {
				return exitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if the last run failed, the revision is stale, a reload was refused, drift stands or the fleet does not answer")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "check")
	return cmd
}

func (a *app) client() control.Client { return control.Client{Files: control.Files(a.job.StateDir)} }
