package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"simmer/internal/diag"
	"simmer/runner/compile"
	"simmer/tools/graph"
)

type graphOptions struct {
	Format string `flag:"format" is:"flag-only" choices:"dot mermaid html" help:"what to write (default: as the output's name ends, else dot)"`
	Output string `flag:"output,o" is:"flag-only" help:"write to {FILE}, in place of standard output"`
}

func graphKinds() []string { return []string{graph.Cookbooks, graph.Recipes, graph.Resources} }

func graphCommand() command {
	return command{
		use:   "graph [cookbooks|recipes|resources]",
		group: groupUnderstand,
		short: "Draw the plan's order and relationships",
		long: "Compiles the node's plan, and draws its resources, or else its recipes or cookbooks, for Graphviz, for Mermaid or as a web page. " +
			"The page holds all three, can be searched and folded by recipe, and needs no network. With --json it prints the nodes and edges.",
		example:  "simmer graph -o plan.html\nsimmer graph cookbooks | dot -Tsvg > cookbooks.svg\nsimmer graph recipes --format mermaid",
		most:     1,
		takes:    fetching + compiling + "fleet",
		options:  graphOptions{},
		reads:    readsRepo,
		run:      runGraph,
		complete: func(*call, string) []string { return graphKinds() },
	}
}

func runGraph(c *call) error {
	o, kind := optionsOf[graphOptions](c), append(c.args, graph.Resources)[0]
	if !slices.Contains(graphKinds(), kind) {
		return diag.New(diag.Pos{}, "unknown graph", "There is no graph of %q.", kind).WithHint(diag.Choices(kind, graphKinds()))
	}
	language, err := graphFormat(o.Format, o.Output)
	if err != nil {
		return err
	}
	compiled, err := c.compile(true)
	if err != nil {
		return err
	}
	c.console.Diagnostics(compiled.Warnings)
	drawing, err := draw(compiled, kind, language)
	if err == nil && o.Output != "" {
		err = os.WriteFile(o.Output, drawing, 0o666)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot write the graph: %w", err)
	case c.console.JSON:
		return c.console.Document(graph.New(compiled, kind))
	case o.Output == "":
		_, err = c.console.Out.Write(drawing)
	}
	return err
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
