package cli

import (
	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/tools/check"
)

func (a *app) checkCommand() *cobra.Command {
	format, strict := "text", false
	cmd := &cobra.Command{
		Use:     "check",
		GroupID: groupWrite,
		Short:   "Compile every node and recipe, and look for mistakes",
		Long: "Compiles each node that has a file in nodes/ or saved facts in facts/, and then each recipe that none of them runs. " +
			"It warns of what is unused, of commands that run every time, and of secrets that others could read. It changes nothing.\n\n" +
			"The comment \"simmer: ignore RULE\" on a warning's line, or the one above, silences it. It fails if it finds an error.",
		Example: "simmer check\nsimmer check --strict --format sarif > simmer.sarif",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := check.Run(cmd.Context(), &a.job)
			switch {
			case err != nil:
			case format == "sarif":
				err = a.console.Document(report.SARIF(version()))
			case format == "json" || a.display.JSON:
				err = a.console.Document(report.JSON())
			default:
				report.Text(a.console.Out, a.console.Colors)
			}
			if err != nil {
				return err
			}
			if errors, warnings := report.Count(); errors > 0 || strict && warnings > 0 {
				return exitStatus(1)
			}
			return nil
		},
	}
	cmd.Flags().Var(settings.Choice{Value: &format, Words: []string{"text", "json", "sarif"}}, "format", "how to print what is found")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "format")
	return cmd
}
