package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/runner/compile"
	"simmer/tools/check"
	"simmer/tools/lsp"
)

func (a *app) lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lsp",
		GroupID: groupWrite,
		Short:   "Serve an editor over the Language Server Protocol",
		Long: "Gives diagnostics as you type, completion, hover, go-to-definition and formatting, on standard input and output. " +
			"A file's repo is the nearest folder above it that holds cookbooks/. It runs no ENC and no facts.d program.",
		Example: "simmer lsp",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			base := a.job
			base.ENC = ""
			return lsp.Serve(cmd.Context(), os.Stdin, a.stdout, func(ctx context.Context, dir string) (compile.Input, error) {
				job := base
				job.Repo = dir
				return check.Input(ctx, &job)
			})
		},
	}
	cmd.Flags().Bool("stdio", true, "use standard input and output, as it always does; some editors pass this")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "stdio")
	return cmd
}
