package plandiff

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"strings"

	"simmer/internal/terminal"
)

func list(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// headline says in one line what happens to a group.
func (g *Group) headline() string {
	who := terminal.Count(len(g.Nodes), "node")
	if len(g.Nodes) == 1 {
		who = g.Nodes[0]
	}
	if g.Errors != nil {
		return fmt.Sprintf("%s: the %s side does not compile", who, g.Side)
	}
	verbs := map[string]string{"added": "is added", "removed": "is no longer managed", "changed": "changes", "moved": "moves"}
	var changes, follows []string
	for _, r := range g.Resources {
		changes = append(changes, r.Resource+" "+verbs[r.Change])
	}
	for _, n := range g.Follows {
		follows = append(follows, n.Action+" "+n.Resource)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s; then %s", who, list(changes, 3), list(follows, 3)), "; then ")
}

// lines returns a group's changes, each line starting as in a diff.
func (g *Group) lines() (lines []string) {
	if g.Errors != nil {
		return strings.Split(strings.TrimSpace(g.Errors.Error()), "\n")
	}
	marks := map[string]string{"added": "+", "removed": "-", "changed": "~", "moved": ">"}
	for _, r := range g.Resources {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s  %s", marks[r.Change], r.Resource, r.Source), "  "))
		if r.After != "" {
			lines = append(lines, "    now runs after "+r.After)
		}
		for _, f := range r.Fields {
			switch {
			case f.Note != "":
				lines = append(lines, fmt.Sprintf("    %s: %s", f.Name, f.Note))
			case f.Diff != "":
				lines = append(lines, "    "+f.Name+":")
				for line := range strings.Lines(f.Diff) {
					if line = strings.TrimSuffix(line, "\n"); line[0] == '+' || line[0] == '-' || line[0] == ' ' {
						lines = append(lines, line[:1]+"     "+line[1:])
					} else {
						lines = append(lines, "      "+line)
					}
				}
			case r.Change == "added":
				lines = append(lines, fmt.Sprintf("    %s: %s", f.Name, f.To))
			default:
				lines = append(lines, fmt.Sprintf("    %s: %s -> %s", f.Name, cmp.Or(f.From, "unset"), cmp.Or(f.To, "unset")))
			}
		}
	}
	for _, n := range g.Follows {
		lines = append(lines, fmt.Sprintf("! then %s %s", n.Action, n.Resource))
	}
	return lines
}

func (r *Report) counts() string {
	changed, failed := 0, 0
	for _, g := range r.Groups {
		if g.Errors != nil {
			failed += len(g.Nodes)
		} else {
			changed += len(g.Nodes)
		}
	}
	text := fmt.Sprintf("Compared %s: %d changed, %d unchanged", terminal.Count(changed+failed+len(r.Unchanged), "node"), changed, len(r.Unchanged))
	if failed > 0 {
		text += fmt.Sprintf(", %d failed to compile", failed)
	}
	return text + "."
}

// Text prints each group with its changes, and then the counts.
func (r *Report) Text(w io.Writer, colors terminal.Palette) {
	styles := map[byte]terminal.Style{'+': terminal.Green, '-': terminal.Red, '~': terminal.Yellow, '>': terminal.Cyan, '!': terminal.Cyan}
	for _, g := range r.Groups {
		fmt.Fprintln(w, colors.Paint(terminal.Bold, terminal.Safe(g.headline())))
		if len(g.Nodes) > 1 {
			fmt.Fprintln(w, colors.Paint(terminal.Faint, terminal.Safe(list(g.Nodes, 8))))
		}
		for _, line := range g.lines() {
			if line = terminal.Safe(line); line != "" && styles[line[0]] != "" {
				line = colors.Paint(styles[line[0]], line)
			}
			fmt.Fprintln(w, line)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, r.counts())
}

// Markdown prints the report for a pull request, with each group folded.
func (r *Report) Markdown(w io.Writer) {
	fmt.Fprintf(w, "**%s**\n", r.counts())
	for _, g := range r.Groups {
		lines := g.lines()
		for i := range lines {
			lines[i] = terminal.Safe(lines[i])
		}
		body, fence := strings.Join(lines, "\n"), "```"
		for strings.Contains(body, fence) {
			fence += "`"
		}
		// Inside a block of HTML nothing is read as Markdown, so escaping for HTML is enough.
		escaped := func(text string) string { return html.EscapeString(terminal.Safe(text)) }
		fmt.Fprintf(w, "\n<details><summary>%s</summary>\n<p>%s</p>\n\n%sdiff\n%s\n%[3]s\n\n</details>\n", escaped(g.headline()), escaped(list(g.Nodes, 50)), fence, body)
	}
}
