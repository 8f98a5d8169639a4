package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/runner/state"
)

func (a *app) dismissCommand() *cobra.Command {
	var all bool
	var options state.Options
	cmd := &cobra.Command{
		Use:     "dismiss [TARGET...]",
		GroupID: groupOperate,
		Short:   "Drop a notification that is owed",
		Long: "A restart or other notification stays owed until a run has acted on it, even if its target has left the plan. " +
			"\"simmer status\" lists what is owed. Dismiss one that you have seen to by hand, or that is no longer wanted.",
		Example: "simmer dismiss 'service[nginx]'\nsimmer dismiss --all",
		RunE: func(cmd *cobra.Command, targets []string) error {
			if all == (len(targets) > 0) {
				return errors.New(`name the targets that "simmer status" shows as owed, or give --all`)
			}
			dismissed, err := runner.Dismiss(cmd.Context(), a.job.StateDir, options, targets)
			if err != nil {
				return err
			}
			if a.display.JSON {
				return a.console.Document(map[string]any{"status": "ok", "dismissed": append([]state.Notification{}, dismissed...)})
			}
			for _, debt := range dismissed {
				fmt.Fprintf(a.console.Out, "Dismissed %s of %s.\n", terminal.Safe(debt.Action), terminal.Safe(debt.Target))
			}
			if len(dismissed) == 0 {
				fmt.Fprintln(a.console.Out, "Nothing is owed.")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "drop all that is owed")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "all")
	a.lockFlag(cmd.Flags(), &options)
	return cmd
}
