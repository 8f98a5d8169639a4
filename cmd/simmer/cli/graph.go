package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/runner/compile"
	"simmer/tools/graph"
)

func (a *app) graphCommand() *cobra.Command {
	var format, output string
	kinds := []string{graph.Cookbooks, graph.Recipes, graph.Resources}
	cmd := &cobra.Command{
		Use:     "graph [cookbooks|recipes|resources]",
		GroupID: groupUnderstand,
		Short:   "Draw the plan's order and relationships",
		Long: "Compiles the node's plan, and draws its resources, or else its recipes or cookbooks, for Graphviz, for Mermaid or as a web page. " +
			"The page holds all three, can be searched and folded by recipe, and needs no network. With --json it prints the nodes and edges.",
		Example:   "simmer graph -o plan.html\nsimmer graph cookbooks | dot -Tsvg > cookbooks.svg\nsimmer graph recipes --format mermaid",
		Args:      arguments(0, 1),
		ValidArgs: kinds,
		RunE: func(cmd *cobra.Command, args []string) error {
			kind := append(args, graph.Resources)[0]
			if !slices.Contains(kinds, kind) {
				return diag.New(diag.Pos{}, "unknown graph", "There is no graph of %q.", kind).WithHint(diag.Choices(kind, kinds))
			}
			format, err := graphFormat(format, output)
			if err != nil {
				return err
			}
			_, compiled, err := a.compileWithAccount(cmd.Context())
			if err != nil {
				return err
			}
			drawing, err := draw(compiled, kind, format)
			if err == nil && output != "" {
				err = os.WriteFile(output, drawing, 0o666)
			}
			switch {
			case err != nil:
				return fmt.Errorf("cannot write the graph: %w", err)
			case a.console.JSON:
				return a.console.Document(graph.New(compiled, kind))
			case output == "":
				_, err = a.console.Out.Write(drawing)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.AddFlagSet(a.fleetFlags())
	flags.Var(settings.Choice{Value: &format, Words: []string{"dot", "mermaid", "html"}}, "format", "what to write (default: as the output's name ends, else dot)")
	flags.StringVarP(&output, "output", "o", "", "write to `FILE`, in place of standard output")
	settings.Mark(flags, settings.FlagOnly, "format", "output")
	return cmd
}

// graphFormat returns the format that was asked for, or else the one that a file's name implies.
func graphFormat(asked, file string) (string, error) {
	ext := filepath.Ext(file)
	format := cmp.Or(asked, map[string]string{"": "dot", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid", ".html": "html", ".htm": "html"}[ext])
	if format == "" {
		return "", diag.New(diag.Pos{}, "unknown format", "simmer does not know what to write in a %s file.", ext).
			WithHint("Pass --format. For a picture, pipe it to Graphviz: simmer graph | dot -Tsvg")
	}
	return format, nil
}

func draw(compiled *compile.Result, kind, format string) ([]byte, error) {
	switch format {
	case "html":
		return graph.HTML(compiled, kind)
	case "mermaid":
		return graph.New(compiled, kind).Mermaid(), nil
	}
	return graph.New(compiled, kind).DOT(), nil
}
