package doc

import (
	"slices"
	"strings"

	"simmer/internal/terminal"
)

// A span is a piece of a line: words, code, or the name of an entry.
type span struct {
	text string
	code bool
	link *Link
}

// A line is text that may be wrapped. It holds no control characters but tabs.
type line []span

func words(text string) line { return line{{text: terminal.Safe(text)}} }
func code(text string) line  { return line{{text: terminal.Safe(text), code: true}} }

func (l line) String() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

func join(lines []line, separator string) (joined line) {
	for i, l := range lines {
		if i > 0 {
			joined = append(joined, span{text: separator})
		}
		joined = append(joined, l...)
	}
	return joined
}

func codes(texts []string) line {
	var each []line
	for _, text := range texts {
		each = append(each, code(text))
	}
	return join(each, ", ")
}

func links(to []Link) line {
	var each []line
	for _, l := range to {
		each = append(each, line{{text: terminal.Safe(l.Name), code: true, link: &l}})
	}
	return join(each, ", ")
}

// parseLine reads words with `code` among them. A backquote without a partner is itself.
func parseLine(text string) (l line) {
	text = terminal.Safe(strings.Join(strings.Fields(text), " "))
	for {
		before, rest, _ := strings.Cut(text, "`")
		inside, after, closed := strings.Cut(rest, "`")
		switch {
		case !closed:
			return append(l, span{text: text})
		case strings.TrimSpace(inside) == "":
			l = append(l, span{text: text[:len(text)-len(after)]})
		default:
			l = append(l, span{text: before}, span{text: inside, code: true})
		}
		text = after
	}
}

// A block is a paragraph, an item of a list, or lines to show as they are.
type block struct {
	text     line
	item     bool
	verbatim []string
}

// parseProse reads a doc. Blank lines divide paragraphs, a line that starts with
// "- " begins an item, and an indented paragraph is code. Nothing else is markup.
func parseProse(doc string) (blocks []block) {
	lines := dedent(safeLines(doc), 1) // a docstring's first line follows its quotes
	for len(lines) > 0 {
		end := slices.Index(lines, "")
		if end < 0 {
			end = len(lines)
		}
		blocks = append(blocks, parseParagraph(lines[:end])...)
		lines = lines[min(end+1, len(lines)):]
	}
	return blocks
}

func parseParagraph(lines []string) (blocks []block) {
	if len(lines) > 0 && !slices.ContainsFunc(lines, func(l string) bool { return indentOf(l) == 0 }) {
		return []block{{verbatim: dedent(lines, 0)}}
	}
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && !strings.HasPrefix(lines[end], "- ") {
			end++
		}
		text, item := strings.CutPrefix(strings.Join(lines[:end], " "), "- ")
		blocks, lines = append(blocks, block{text: parseLine(text), item: item}), lines[end:]
	}
	return blocks
}

// safeLines cuts text into lines without trailing space or control characters.
func safeLines(text string) (lines []string) {
	for l := range strings.Lines(strings.TrimRight(strings.TrimLeft(text, "\r\n"), " \t\r\n")) {
		lines = append(lines, terminal.Safe(strings.TrimRight(l, " \t\r\n")))
	}
	return lines
}

func indentOf(l string) int { return len(l) - len(strings.TrimLeft(l, " \t")) }

// dedent removes the indent that the lines share, not counting the first skip of
// them unless those are indented too.
func dedent(lines []string, skip int) []string {
	shared := -1
	for i, l := range lines {
		if n := indentOf(l); l != "" && (i >= skip || n > 0) && (shared < 0 || n < shared) {
			shared = n
		}
	}
	for i, l := range lines {
		lines[i] = l[min(max(shared, 0), indentOf(l)):]
	}
	return lines
}

// summary returns the first sentence of the entry's doc.
func (e *Entry) summary() (first line) {
	blocks := parseProse(e.Doc)
	if len(blocks) == 0 {
		return nil
	}
	for _, s := range blocks[0].text {
		if end := strings.Index(s.text, ". "); end >= 0 && !s.code {
			return append(first, span{text: s.text[:end+1]})
		}
		first = append(first, s)
	}
	return first
}

// A detail is a labelled line about an entry.
type detail struct {
	label string
	text  line
}

// typeLine words a union such as "string|list" with the type of its elements.
func (a Accepts) typeLine() line {
	text := strings.ReplaceAll(a.Type, "|", " or ")
	if of := strings.ReplaceAll(a.Of, "|", " or "); of != "" && (strings.HasSuffix(text, "list") || strings.HasSuffix(text, "dict")) {
		text += " of " + of
	} else if of != "" {
		text += ", holding " + of
	}
	return words(text)
}

// details returns what every format says of an entry beside its doc and type.
func (e *Entry) details() (all []detail) {
	add := func(label string, text line) {
		if text.String() != "" {
			all = append(all, detail{label, text})
		}
	}
	if e.Required {
		add("Required", words("always"))
	} else if len(e.RequiredFor) > 0 {
		add("Required", append(words("for "), codes(e.RequiredFor)...))
	}
	add("Default", code(e.Default))
	add("Default", parseLine(strings.TrimSuffix(e.DefaultDoc, ".")))
	add("One of", codes(e.OneOf))
	if e.Sensitive {
		add("Sensitive", words("its value is never printed"))
	}
	for _, t := range e.Traits {
		add(t.Label, append(parseLine(t.Text), links(t.Links)...))
	}
	return all
}

// overview is details for an entry that stands alone, and not in a table of members.
func (e *Entry) overview() (all []detail) {
	if e.Type != "" {
		all = append(all, detail{"Type", e.typeLine()})
	}
	all = append(all, e.details()...)
	if e.Source != "" {
		all = append(all, detail{"Declared in", code(e.Source)})
	}
	return all
}

// label returns how a member is written.
func (e *Entry) label() string {
	if e.Kind == Flag {
		return e.Usage
	}
	return e.Name
}

// language names what the entry's usage and example are written in.
func (e *Entry) language() string {
	switch e.Kind {
	case Command, Flag:
		return "sh"
	case TemplateTag, TemplateFilter, TemplateTest, TemplateFunction:
		return "jinja"
	}
	return "starlark"
}

// exampleTitle names the example's file, where the kind of entry does not imply it.
func (e *Entry) exampleTitle() line {
	if e.ExampleIn == "" || e.language() == "jinja" {
		return words("Example")
	}
	return append(words("Example, in "), code(e.ExampleIn)...)
}

func hasTypes(members []*Entry) bool {
	return slices.ContainsFunc(members, func(m *Entry) bool { return m.Type != "" })
}
