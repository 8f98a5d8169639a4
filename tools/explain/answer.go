package explain

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"simmer/internal/diag"
	"simmer/internal/terminal"
	"simmer/internal/value"
	"simmer/runner/plan"
)

// An Answer tells of one thing, or of the order of two. It holds nothing sensitive.
type Answer struct {
	Kind    string      `json:"kind"`
	Name    string      `json:"name"`
	Summary string      `json:"summary"`
	Value   value.Value `json:"value,omitzero"`
	Step    int         `json:"step,omitempty"`   // a resource's place among its siblings, from 1
	Before  *bool       `json:"before,omitempty"` // of two things, whether all of the first comes first

	Why        []Line `json:"why,omitempty"`
	Also       []Line `json:"also,omitempty"`
	Position   []Line `json:"position,omitempty"`
	Providers  []Line `json:"providers,omitempty"`
	Values     []Line `json:"values,omitempty"`
	Candidates []Line `json:"candidates,omitempty"`
	Relations  []Line `json:"relations,omitempty"`
	Holds      []Line `json:"holds,omitempty"`
}

// A Line is one fact, with the line of the repo that makes it so.
type Line struct {
	Source string      `json:"source,omitempty"` // "file:line"
	Text   string      `json:"text"`
	Value  value.Value `json:"value,omitzero"`
	Used   bool        `json:"used,omitempty"` // among candidates, it won or was merged in

	pos    diag.Pos
	valued bool // it has a Value, even if that is null
	minor  bool // only verbose text shows it
}

func line(pos diag.Pos, format string, args ...any) Line {
	return Line{Source: pos.String(), Text: fmt.Sprintf(format, args...), pos: pos}
}

func note(format string, args ...any) Line { return Line{Text: fmt.Sprintf(format, args...)} }

func (l Line) with(v value.Value) Line {
	l.Value, l.valued = v, true
	return l
}

type section struct {
	title   string
	lines   []Line
	listing bool // it may be cut short, unlike a chain of reasons
}

func (a *Answer) sections() []section {
	why := "Why it is here"
	if a.Kind == kindOrder || a.Kind == kindPath {
		why = ""
	}
	return []section{
		{why, a.Why, false}, {"Also asked for", a.Also, true}, {"Position", a.Position, false}, {"Provider", a.Providers, false},
		{"Values", a.Values, true}, {"Candidates, highest first", a.Candidates, false},
		{"Relations", a.Relations, true}, {"Holds", a.Holds, true},
	}
}

// redact is the last step for every Answer, so that no wording can leak a value.
func (a *Answer) redact(m plan.Masker) {
	a.Name, a.Summary, a.Value = m.Hide(a.Name), m.Hide(a.Summary), redactValue(m, a.Value)
	for _, s := range a.sections() {
		for i, l := range s.lines {
			s.lines[i].Text, s.lines[i].Value = m.Hide(l.Text), redactValue(m, l.Value)
		}
	}
}

func redactValue(m plan.Masker, v value.Value) value.Value {
	// A Masker leaves the keys of maps alone.
	v = m.HideIn(v)
	if text := string(v.AppendJSON(nil)); v.Holds(value.MapKind) && m.Hide(strings.ReplaceAll(text, plan.Hidden, "")) != strings.ReplaceAll(text, plan.Hidden, "") {
		return value.String(plan.Hidden)
	}
	return v
}

// Style says how answers are written.
type Style struct {
	Colors  terminal.Palette
	Verbose bool // whole values and lists, built-in defaults, and places that hold no value
}

// Write prints answers for people.
func Write(out io.Writer, answers []*Answer, style Style) error {
	w := bufio.NewWriter(out)
	for i, a := range answers {
		if i > 0 {
			fmt.Fprintln(w)
		}
		summary := terminal.Safe(a.Summary)
		if !a.Value.IsNull() {
			summary += " " + style.value(a.Value)
		}
		fmt.Fprintln(w, style.Colors.Paint(terminal.Bold, summary))
		for _, s := range a.sections() {
			style.section(w, s)
		}
	}
	return w.Flush()
}

func (st Style) value(v value.Value) string {
	if v.Str() == plan.Hidden {
		return plan.Hidden
	}
	const longest = 100
	text := []rune(string(v.AppendJSON(nil)))
	if len(text) > longest && !st.Verbose {
		text = append(text[:longest-3], []rune("...")...)
	}
	return terminal.Safe(string(text))
}

func (st Style) section(w io.Writer, s section) {
	const most = 15
	var lines []Line
	for _, l := range s.lines {
		if st.Verbose || !l.minor {
			l.Source, l.Text = terminal.Safe(l.Source), terminal.Safe(l.Text)
			lines = append(lines, l)
		}
	}
	if len(lines) > most && s.listing && !st.Verbose {
		lines = append(lines[:most-1], note("and %d more, which --verbose shows", len(lines)-most+1))
	}
	var sources, texts int
	for _, l := range lines {
		sources = max(sources, utf8.RuneCountInString(l.Source))
		if l.valued {
			texts = max(texts, utf8.RuneCountInString(l.Text))
		}
	}
	if len(lines) > 0 && s.title != "" {
		fmt.Fprintf(w, "  %s\n", st.Colors.Paint(terminal.Cyan, s.title))
	}
	for _, l := range lines {
		mark, source, text := " ", "", l.Text
		if l.Used {
			mark = st.Colors.Paint(terminal.Green, "*")
		}
		if sources > 0 {
			source = st.Colors.Paint(terminal.Faint, fmt.Sprintf("%-*s", sources, l.Source)) + "  "
		}
		if l.valued {
			text = fmt.Sprintf("%-*s  %s", texts, text, st.value(l.Value))
		}
		fmt.Fprintf(w, "  %s %s%s\n", mark, source, text)
	}
}
