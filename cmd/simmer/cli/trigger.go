package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"simmer/agent/control"
	"simmer/internal/settings"
)

func (a *app) triggerCommand() *cobra.Command {
	var request control.Request
	var detailed bool
	cmd := &cobra.Command{
		Use:     "trigger",
		GroupID: groupOperate,
		Short:   "Have the agent run now, and show the run",
		Long: "Has the agent fetch and converge, once any run in progress has ended. It is refused during a pause or a freeze window, without --force. " +
			"Ctrl-C stops the showing, and not the run. With --json it prints the run's record.",
		Example: "simmer trigger --reason 'release 41'\nsimmer trigger --dry-run",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			view := a.console.StartRun(request.DryRun)
			record, err := a.client().Trigger(cmd.Context(), request, view.Event)
			if err != nil {
				view.End(nil, 0)
				return err
			}
			view.End(record.Result, took(record))
			if a.display.JSON {
				err = a.console.Document(record)
			}
			switch {
			case err != nil:
				return err
			case record.Result == nil:
				return errors.New("the run could not begin:\n" + strings.TrimSpace(record.Error))
			}
			return exitStatus(record.Result.ExitCode(detailed))
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&request.DryRun, "dry-run", "n", false, "show what would change, with diffs, and change nothing")
	flags.BoolVar(&request.Force, "force", false, "run even during a pause or a freeze window")
	flags.StringVar(&request.Reason, "reason", "", "the `TEXT` that the history gives as the reason")
	flags.BoolVar(&detailed, "detailed-exitcodes", false, "exit with 2 for changes, 4 for failures and 6 for both")
	settings.Mark(flags, settings.FlagOnly, "force", "reason")
	return cmd
}
