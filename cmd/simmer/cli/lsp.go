package cli

import (
	"context"
	"os"

	"simmer/runner/compile"
	"simmer/tools/check"
	"simmer/tools/lsp"
)

type lspOptions struct {
	Stdio bool `flag:"stdio" is:"flag-only" default:"true" help:"use standard input and output, as it always does; some editors pass this"`
}

func lspCommand() command {
	return command{
		use:   "lsp",
		group: groupWrite,
		short: "Serve an editor over the Language Server Protocol",
		long: "Gives diagnostics as you type, completion, hover, go-to-definition and formatting, on standard input and output. " +
			"A file's repo is the nearest folder above it that holds cookbooks/. It runs no ENC and no facts.d program.",
		example: "simmer lsp",
		takes:   "repo state-dir node facts classify compile secret-command",
		options: lspOptions{},
		reads:   readsRepoSettings,
		run: func(c *call) error {
			return lsp.Serve(c.cmd.Context(), os.Stdin, c.stdout, func(ctx context.Context, dir string) (compile.Input, error) {
				job := c.job()
				job.Repo = dir
				return check.Input(ctx, job)
			})
		},
	}
}
