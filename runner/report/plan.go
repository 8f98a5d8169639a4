package report

import (
	"bufio"
	"fmt"
	"strings"

	"simmer/internal/terminal"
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
	fmt.Fprintf(w, "Plan for %s: %s from %s in %s.\n%s\n", terminal.Safe(p.Node), terminal.Count(len(p.Steps), "resource"),
		terminal.Count(len(p.Recipes), "recipe"), terminal.Count(len(p.Cookbooks), "cookbook"), c.Colors.Paint(terminal.Faint, p.ID))
	return w.Flush()
}

func (c *Console) step(w *bufio.Writer, s *plan.Step, prefix string) {
	where := s.Source
	if s.Provider != s.Type && s.Provider != "file" && s.Provider != "script" {
		where += ", by " + s.Provider
	}
	fmt.Fprintf(w, "%s%s %s  %s\n", prefix, c.Colors.Paint(terminal.Bold, terminal.Safe(s.ID)), strings.Join(s.Actions, ", "), c.Colors.Paint(terminal.Faint, where))
	prefix = strings.Repeat(" ", len(prefix)+2)
	for _, n := range s.Notifies {
		fmt.Fprintf(w, "%s%s\n", prefix, c.Colors.Paint(terminal.Cyan, fmt.Sprintf("notifies %s of %s, %s", n.Action, terminal.Safe(n.Target), n.Timing)))
	}
	for _, action := range s.PartActions() {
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
