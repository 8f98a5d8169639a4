package chef

import (
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A commentKey names the comment on one line.
type commentKey struct {
	file *source
	line int
}

// takeComments returns those on the lines from first to last that have not been written yet.
func (t *translator) takeComments(first, last int) (texts []string) {
	for _, c := range t.reading.tree.Comments {
		key := commentKey{t.reading, c.Line}
		if c.Line < first || c.Line > last || t.said[key] {
			continue
		}
		t.said[key] = true
		if !strings.HasPrefix(c.Text, "# frozen_string_literal:") && !strings.HasPrefix(c.Text, "# rubocop:") {
			texts = append(texts, strings.TrimSpace(strings.ReplaceAll(c.Text, "\r", " ")))
		}
	}
	return texts
}

// firstAbove returns the first line of the comments and blank lines that lead up to n.
func (t *translator) firstAbove(n *rubyast.Node) int {
	first := n.Line
	for first > 1 && (t.isBlank(first-1) || t.isComment(first-1)) {
		first--
	}
	return first
}

func (t *translator) isBlank(line int) bool {
	return strings.TrimSpace(t.reading.tree.Line(line)) == ""
}

func (t *translator) isComment(line int) bool {
	return strings.HasPrefix(strings.TrimSpace(t.reading.tree.Line(line)), "#")
}

// commentsOf returns the comments above n and on its first line.
func (t *translator) commentsOf(n *rubyast.Node) []string {
	return t.takeComments(t.firstAbove(n), n.Line)
}

func (t *translator) emitComments(first, last int) {
	for _, text := range t.takeComments(first, last) {
		t.emit(&code.Statement{Form: code.Comment, Text: text})
	}
}

// emitLead writes the comments and blank lines above a statement, and the comment on its first line.
func (t *translator) emitLead(n *rubyast.Node) {
	for line := t.firstAbove(n); line <= n.Line && n.Line > 0; line++ {
		key := commentKey{t.reading, line}
		if t.Language == code.Starlark && t.isBlank(line) && !t.said[key] {
			t.said[key] = true
			t.emit(&code.Statement{Form: code.Blank})
		}
		t.emitComments(line, line)
	}
}

// emitHeading writes the comments at the top of the file, if a blank line sets them apart from its code.
func (t *translator) emitHeading() {
	last := 0
	for t.isComment(last + 1) {
		last++
	}
	if t.Language == code.Starlark && t.isBlank(last+1) {
		t.emitComments(1, last)
		t.emit(&code.Statement{Form: code.Blank})
	}
}
