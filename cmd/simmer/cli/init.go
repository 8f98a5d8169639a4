package cli

import (
	"fmt"
	"path/filepath"

	"simmer/internal/value"
	"simmer/tools/scaffold"
)

func initCommand() command {
	return command{
		use:     "init [DIR]",
		group:   groupWrite,
		short:   "Start a repo with one small cookbook",
		long:    "Writes a repo that converges without root into DIR, or the current folder. It overwrites nothing.",
		example: "simmer init demo",
		most:    1,
		reads:   readsRepoSettings,
		run:     runInit,
	}
}

func runInit(c *call) error {
	dir := append(c.args, ".")[0]
	files, err := scaffold.Write(dir)
	if err != nil {
		return err
	}
	if c.console.JSON {
		return c.console.Document(map[string]any{"repo": dir, "files": files})
	}
	for _, file := range files {
		fmt.Fprintln(c.console.Out, "created", filepath.Join(dir, file))
	}
	const next = "\nNext:\n  simmer converge --repo %s --dry-run\n  simmer converge --repo %[1]s\n"
	fmt.Fprintf(c.console.Out, next, value.ShellQuote(dir))
	return nil
}
