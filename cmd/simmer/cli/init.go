package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"simmer/internal/value"
	"simmer/tools/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		GroupID: groupWrite,
		Short:   "Start a repo with one small cookbook",
		Long:    "Writes a repo that converges without root into DIR, or the current folder. It overwrites nothing.",
		Example: "simmer init demo",
		Args:    arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			files, err := scaffold.Write(dir)
			if err != nil {
				return err
			}
			if a.display.JSON {
				return a.console.Document(map[string]any{"repo": dir, "files": files})
			}
			for _, file := range files {
				fmt.Fprintln(a.console.Out, "created", filepath.Join(dir, file))
			}
			fmt.Fprintf(a.console.Out, "\nNext:\n  simmer converge --repo %s --dry-run\n  simmer converge --repo %[1]s\n", value.ShellQuote(dir))
			return nil
		},
	}
}
