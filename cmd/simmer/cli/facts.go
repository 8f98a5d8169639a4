package cli

import (
	"math"

	"github.com/spf13/cobra"
)

func (a *app) factsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "facts [NAME...]",
		GroupID: groupUnderstand,
		Short:   "Print what is known of this machine",
		Long: "Prints all facts, or those with the given dotted names, as cookbooks see them. " +
			"What --json prints of all facts can be given to --facts on another machine.",
		Example: "simmer facts os.family\nsimmer facts --json > web1.json",
		Args:    arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, names []string) error {
			facts, err := a.job.Facts(cmd.Context())
			if err != nil {
				return err
			}
			selected, err := facts.Select(names...)
			if err != nil {
				return err
			}
			return a.console.Value(selected)
		},
	}
}
