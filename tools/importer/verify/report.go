// Package verify holds the result of comparing a node's plan with what another tool would do there.
// The packages chef and puppet below it each make the comparison for one tool.
package verify

import (
	"fmt"
	"io"
	"strings"

	"simmer/internal/terminal"
)

// A Kind says what a finding is about.
type Kind string

// The kinds of finding.
const (
	Missing  Kind = "missing" // only the other tool has the step
	Extra    Kind = "extra"   // only simmer has it
	Order    Kind = "order"
	Property Kind = "property"
	Content  Kind = "content"
	Guards   Kind = "guard"
	Notifies Kind = "notification"
)

// A Report is the result of a comparison. It holds no sensitive value.
type Report struct {
	Tool        string    `json:"tool"`
	Unit        string    `json:"-"` // what Steps counts: Chef's "step", or Puppet's "resource"
	Steps       Counts    `json:"steps"`
	Differences []Finding `json:"differences"`
	Uncompared  []Finding `json:"uncompared"`
}

// Counts counts each step once.
type Counts struct {
	Agree      int `json:"agree"`
	Differ     int `json:"differ"`
	Uncompared int `json:"uncompared"` // nothing differs, but something could not be compared
}

// A Finding is one thing that differs, or that cannot be compared.
type Finding struct {
	Kind     Kind   `json:"kind"`
	Resource string `json:"resource"`
	Action   string `json:"action"`
	Notified bool   `json:"notified,omitempty"` // the step runs only when it is notified
	Message  string `json:"message"`
	Diff     string `json:"diff,omitempty"`
	// Recorded and Planned are the file and line in the other tool's code, and in simmer's.
	Recorded string `json:"recorded_source,omitempty"`
	Planned  string `json:"planned_source,omitempty"`
}

// Text prints the report for people.
func (r *Report) Text(w io.Writer, colors terminal.Palette) {
	r.section(w, colors, colors.Paint(terminal.Yellow, "Cannot be compared:"), r.Uncompared)
	r.section(w, colors, colors.Paint(terminal.Red, "Differences:"), r.Differences)
	n := r.Steps
	const summary = "Of %s: %d agree with %s, %d differ, %d cannot be compared in full.\n"
	all := terminal.Count(n.Agree+n.Differ+n.Uncompared, r.Unit)
	fmt.Fprintf(w, summary, all, n.Agree, terminal.Safe(r.Tool), n.Differ, n.Uncompared)
}

func (r *Report) section(w io.Writer, colors terminal.Palette, title string, findings []Finding) {
	if len(findings) == 0 {
		return
	}
	fmt.Fprintln(w, title)
	var last string
	for _, f := range findings {
		heading := r.heading(f, colors)
		if heading != last {
			fmt.Fprint(w, heading)
		}
		last = heading
		fmt.Fprintf(w, "    %s: %s\n", f.Kind, terminal.Safe(f.Message))
		for line := range strings.Lines(f.Diff) {
			text := terminal.Safe(strings.TrimSuffix(line, "\n"))
			switch line[0] {
			case '-':
				text = colors.Paint(terminal.Red, text)
			case '+':
				text = colors.Paint(terminal.Green, text)
			}
			fmt.Fprintf(w, "      %s\n", text)
		}
	}
	fmt.Fprintln(w)
}

func (r *Report) heading(f Finding, colors terminal.Palette) string {
	step := strings.TrimSpace(f.Resource + " " + f.Action)
	if f.Notified {
		step += ", when notified"
	}
	var places []string
	if f.Recorded != "" {
		places = append(places, r.Tool+" "+f.Recorded)
	}
	if f.Planned != "" {
		places = append(places, "simmer "+f.Planned)
	}
	where := terminal.Safe(strings.Join(places, ", "))
	return fmt.Sprintf("  %s  %s\n", colors.Paint(terminal.Bold, terminal.Safe(step)), colors.Paint(terminal.Faint, where))
}
