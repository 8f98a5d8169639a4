package graph

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"simmer/internal/terminal"
)

// An arrow is an edge between two nodes, by their names in DOT and Mermaid.
type arrow struct{ kind, from, to, label string }

func name(node int) string { return "n" + strconv.Itoa(node) }

// arrows spells out the edges, and then the order. An edge from many to many goes
// through a junction.
func (g *Graph) arrows() (arrows []arrow, junctions []string) {
	ordered := map[[2]string]bool{}
	add := func(a arrow) {
		arrows = append(arrows, a)
		if a.kind != "notify" {
			ordered[[2]string{a.from, a.to}] = true
		}
	}
	for _, e := range g.Edges {
		label := cmp.Or(e.Label, e.Kind)
		if e.Kind == "notify" || e.Kind == "part" {
			label = e.Kind + ": " + e.Label
		}
		if len(e.From) > 1 && len(e.To) > 1 {
			junction := "j" + strconv.Itoa(len(junctions))
			junctions = append(junctions, junction)
			for _, from := range e.From {
				add(arrow{e.Kind, name(from), junction, ""})
			}
			for _, to := range e.To {
				add(arrow{e.Kind, junction, name(to), label})
			}
			continue
		}
		for _, from := range e.From {
			for _, to := range e.To {
				add(arrow{e.Kind, name(from), name(to), label})
			}
		}
	}
	last := ""
	for i, n := range g.Nodes {
		if g.Kind == Resources && n.Place != "" && !strings.Contains(n.Place, ".") {
			if last != "" && !ordered[[2]string{last, name(i)}] {
				add(arrow{"next", last, name(i), ""})
			}
			last = name(i)
		}
	}
	return arrows, junctions
}

// A cluster is the nodes of one recipe, or if that is "" those of none.
type cluster struct {
	recipe string
	nodes  []int
}

func (g *Graph) clusters() (all []*cluster) {
	byRecipe := map[string]*cluster{}
	for i, n := range g.Nodes {
		c := byRecipe[n.Recipe]
		if c == nil {
			c = &cluster{recipe: n.Recipe}
			all, byRecipe[n.Recipe] = append(all, c), c
		}
		c.nodes = append(c.nodes, i)
	}
	return all
}

// caption returns the node's text on one line, of a length that Graphviz can lay out.
func (n Node) caption() string {
	const longest = 200
	label := []rune(n.Label)
	if len(label) > longest {
		label = append(label[:longest-1], '…')
	}
	if n.Place == "" {
		return string(label)
	}
	return n.Place + " · " + string(label)
}

// DOT returns g for Graphviz.
func (g *Graph) DOT() []byte {
	// Graphviz reads entities and backslashes even in a quoted label.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	quote := func(text string) string { return `"` + escape.Replace(terminal.Safe(text)) + `"` }
	styles := map[string]string{
		"before": `color="#2563eb"`, "owns": `color="#15803d", dir=both, arrowtail=diamond`,
		"notify": `color="#c2410c", style=dashed, constraint=false`, "part": `color="#64748b", dir=back, arrowtail=odiamond`,
		"include": `color="#7e22ce"`, "depends": `color="#7e22ce"`, "next": `color="#94a3b8", style=dotted`,
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, "digraph %s {\n  graph [fontname=Helvetica, fontsize=11, labeljust=l, style=rounded, color=\"#94a3b8\", newrank=true]\n", g.Kind)
	b.WriteString("  node [fontname=Helvetica, fontsize=11, shape=box, style=rounded]\n  edge [fontname=Helvetica, fontsize=9]\n")
	for i, c := range g.clusters() {
		indent := "  "
		if c.recipe != "" {
			indent = "    "
			fmt.Fprintf(&b, "  subgraph cluster_%d {\n    label=%s\n", i, quote(c.recipe))
		}
		for _, n := range c.nodes {
			fmt.Fprintf(&b, "%s%s [label=%s]\n", indent, name(n), quote(g.Nodes[n].caption()))
		}
		if c.recipe != "" {
			b.WriteString("  }\n")
		}
	}
	arrows, junctions := g.arrows()
	for _, j := range junctions {
		fmt.Fprintf(&b, "  %s [shape=point]\n", j)
	}
	for _, a := range arrows {
		label := ""
		if a.label != "" {
			label = ", label=" + quote(" "+a.label)
		}
		fmt.Fprintf(&b, "  %s -> %s [%s%s]\n", a.from, a.to, styles[a.kind], label)
	}
	b.WriteString("}\n")
	return b.Bytes()
}

// Mermaid returns g as a flowchart.
func (g *Graph) Mermaid() []byte {
	var b bytes.Buffer
	b.WriteString("flowchart TD\n")
	for i, c := range g.clusters() {
		indent := "  "
		if c.recipe != "" {
			indent = "    "
			fmt.Fprintf(&b, "  subgraph c%d [%s]\n", i, mermaidQuote(c.recipe))
		}
		for _, n := range c.nodes {
			fmt.Fprintf(&b, "%s%s[%s]\n", indent, name(n), mermaidQuote(g.Nodes[n].caption()))
		}
		if c.recipe != "" {
			b.WriteString("  end\n")
		}
	}
	arrows, junctions := g.arrows()
	for _, j := range junctions {
		fmt.Fprintf(&b, "  %s((\"all\"))\n", j)
	}
	shafts := map[string]string{"owns": "==>", "notify": "-.->", "next": "-.-", "part": "--o"}
	for _, a := range arrows {
		label := ""
		if a.label != "" {
			label = "|" + mermaidQuote(a.label) + "|"
		}
		fmt.Fprintf(&b, "  %s %s%s %s\n", a.from, cmp.Or(shafts[a.kind], "-->"), label, a.to)
	}
	return b.Bytes()
}

// mermaidQuote writes as entities all that Mermaid might read as HTML, Markdown, maths
// or a directive. Even inside quotes it acts on "direction TB", on "fa:fa-x", and on
// "style" with a colon and an entity after it.
func mermaidQuote(text string) string {
	text = terminal.Safe(text)
	plain := " -./,[]·"
	if !strings.Contains(text, "fa-") && !strings.Contains(text, "style") && !strings.Contains(text, "classDef") {
		plain += ":"
	}
	var b strings.Builder
	for i, r := range text {
		if (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(plain, r)) && (r != ' ' || !strings.HasSuffix(text[:i], "direction")) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return `"` + b.String() + `"`
}
