package cli

import "github.com/spf13/cobra"

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		GroupID: groupOperate,
		Short:   "End a pause",
		Long:    "Lets the agent run and repair again. If the pause held back a run or a repair, it runs at once.",
		Example: "simmer resume",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.client().Resume(cmd.Context())
			if err != nil {
				return err
			}
			return a.steered(status, "The agent is not paused.")
		},
	}
}
