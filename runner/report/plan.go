package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/terminal"
	"simmer/internal/value"
	"simmer/runner/plan"
)

// Plan prints a plan's steps in the order that they run, with no sensitive value.
func (c *Console) Plan(p *plan.Plan) error {
	p = p.Redacted()
	if c.JSON {
		return c.Document(p)
	}
	w := bufio.NewWriter(c.Out)
	digits := len(fmt.Sprint(len(p.Steps)))
	for i, s := range p.Steps {
		c.step(w, s, fmt.Sprintf("%*d  ", digits, i+1))
	}
	if len(p.Steps) > 0 {
		fmt.Fprintln(w)
	}
	c.coordination(w, p)
	fmt.Fprintln(w, c.planSummary(p))
	return w.Flush()
}

// coordination prints what a plan has beside its steps.
func (c *Console) coordination(w *bufio.Writer, p *plan.Plan) {
	entries := p.Coordination()
	for _, e := range entries {
		fmt.Fprintln(w, strings.TrimRight(c.Colors.Paint(terminal.Bold, terminal.Safe(e.ID))+"  "+c.Colors.Paint(terminal.Faint, terminal.Safe(e.Source)), " "))
		for name, v := range e.Settings.All() {
			fmt.Fprintf(w, "  %s = %s\n", name, terminal.Safe(string(v.AppendJSON(nil))))
		}
	}
	for _, s := range p.Searches {
		query := strings.Join(append([]string{s.Query.String()}, s.Where...), ", with ")
		fmt.Fprintf(w, "%s finds %s\n", c.Colors.Paint(terminal.Bold, terminal.Safe(query)), terminal.Count(len(s.Nodes), "node"))
		if c.Verbose && len(s.Nodes) > 0 {
			fmt.Fprintf(w, "  %s\n", terminal.Safe(strings.Join(s.Nodes, ", ")))
		}
	}
	if len(entries)+len(p.Searches) > 0 {
		fmt.Fprintln(w)
	}
}

func (c *Console) planSummary(p *plan.Plan) string {
	return fmt.Sprintf("Plan for %s: %s from %s in %s.\n%s", terminal.Safe(p.Node), terminal.Count(len(p.Steps), "resource"),
		terminal.Count(len(p.Recipes), "recipe"), terminal.Count(len(p.Cookbooks), "cookbook"), c.Colors.Paint(terminal.Faint, p.ID))
}

// Saved says that a plan has been written to a file.
func (c *Console) Saved(p *plan.Plan, file string) error {
	if c.JSON {
		return c.Plan(p)
	}
	if !c.Quiet {
		fmt.Fprintf(c.Out, "%s\nSaved in %s.\n", c.planSummary(p), terminal.Safe(file))
	}
	return nil
}

// properties prints what a step sets, with text of several lines as it is.
func (c *Console) properties(w *bufio.Writer, s *plan.Step, prefix string) {
	show := func(name string, v value.Value) {
		v = v.Placeholders()
		if !strings.Contains(v.Str(), "\n") {
			fmt.Fprintf(w, "%s%s = %s\n", prefix, name, terminal.Safe(string(v.AppendJSON(nil))))
			return
		}
		fmt.Fprintf(w, "%s%s =\n", prefix, name)
		for line := range strings.Lines(v.Str()) {
			fmt.Fprintf(w, "%s  %s %s\n", prefix, c.Colors.Paint(terminal.Faint, "|"), terminal.Safe(strings.TrimSuffix(line, "\n")))
		}
	}
	for name, v := range s.Props.Map().All() {
		show(name, v)
	}
	if s.Extra.Map().Len() > 0 {
		show("extra", s.Extra)
	}
	for i, g := range slices.Concat(s.OnlyIf, s.NotIf) {
		name := "only_if"
		if i >= len(s.OnlyIf) {
			name = "not_if"
		}
		switch {
		case g.Fixed != nil:
			show(name, value.Bool(*g.Fixed))
		case g.Exists.IsNull():
			show(name, g.Command)
		default:
			show(name+" exists", g.Exists)
		}
	}
}

func (c *Console) step(w *bufio.Writer, s *plan.Step, prefix string) {
	where := s.Source
	if s.Provider != s.Type && s.Provider != "file" && s.Provider != "script" {
		where += ", by " + s.Provider
	}
	fmt.Fprintf(w, "%s%s %s  %s\n", prefix, c.Colors.Paint(terminal.Bold, terminal.Safe(s.ID)), strings.Join(s.Actions, ", "), c.Colors.Paint(terminal.Faint, where))
	prefix = strings.Repeat(" ", len(prefix)+2)
	if c.Verbose {
		c.properties(w, s, prefix)
	}
	for _, in := range s.Throttles {
		fmt.Fprintf(w, "%s%s\n", prefix, c.Colors.Paint(terminal.Cyan, "inside throttle "+terminal.Safe(in.String())))
	}
	for _, o := range s.Overrides {
		fmt.Fprintf(w, "%s%s\n", prefix, c.Colors.Paint(terminal.Cyan, "gives way to "+terminal.Safe(o.By)+": they "+o.How))
	}
	for _, key := range s.CheckedBy {
		fmt.Fprintf(w, "%s%s\n", prefix, c.Colors.Paint(terminal.Cyan, "checked by "+terminal.Safe(key)))
	}
	for _, n := range s.Notifies {
		fmt.Fprintf(w, "%s%s\n", prefix, c.Colors.Paint(terminal.Cyan, fmt.Sprintf("notifies %s of %s, %s", n.Action, terminal.Safe(n.Target), n.Timing)))
	}
	for _, action := range s.PartActionsInOrder() {
		inner := prefix
		if len(s.Parts) > 1 || s.Actions[0] != action {
			fmt.Fprintf(w, "%son %s:\n", prefix, action)
			inner += "  "
		}
		for _, part := range s.Parts[action] {
			c.step(w, part, inner)
		}
	}
}
