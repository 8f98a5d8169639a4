package ruby

import (
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A commentKey names the comment on one line.
type commentKey struct {
	file *File
	line int
}

// takeComments returns those on the lines from first to last that have not been written yet.
func takeComments(t *Translator, first, last int) (texts []string) {
	for line := first; line <= min(last, len(t.Reading.lines)); line++ {
		text, key := t.Reading.comments[line], commentKey{t.Reading, line}
		if text == "" || t.said[key] {
			continue
		}
		t.said[key] = true
		if t.Language == code.Jinja { // it runs on over the tags after it
			text, _, _ = strings.Cut(text, ";__")
			text = strings.TrimSuffix(text, ";")
		}
		if !strings.HasPrefix(text, "# frozen_string_literal:") && !strings.HasPrefix(text, "# rubocop:") {
			texts = append(texts, strings.TrimSpace(strings.ReplaceAll(text, "\r", " ")))
		}
	}
	return texts
}

// firstAbove returns the first line of the comments and blank lines that lead up to n.
func (f *File) firstAbove(n *rubyast.Node) int {
	first := n.Line
	for first > 1 && (f.isBlank(first-1) || f.isComment(first-1)) {
		first--
	}
	return first
}

func (f *File) isBlank(line int) bool {
	return strings.TrimSpace(f.Tree.Line(line)) == ""
}

func (f *File) isComment(line int) bool {
	return strings.HasPrefix(strings.TrimSpace(f.Tree.Line(line)), "#")
}

// CommentsOf returns the comments above n and on its first line.
func (t *Translator) CommentsOf(n *rubyast.Node) []string {
	return takeComments(t, t.Reading.firstAbove(n), n.Line)
}

func emitComments(t *Translator, first, last int) {
	for _, text := range takeComments(t, first, last) {
		t.Emit(&code.Statement{Form: code.Comment, Text: text})
	}
}

// EmitLead writes the comments and blank lines above a statement, and the comment on its first line.
func (t *Translator) EmitLead(n *rubyast.Node) {
	for line := t.Reading.firstAbove(n); line <= n.Line && n.Line > 0; line++ {
		key := commentKey{t.Reading, line}
		if t.Language == code.Starlark && t.Reading.isBlank(line) && !t.said[key] {
			t.said[key] = true
			t.Emit(&code.Statement{Form: code.Blank})
		}
		emitComments(t, line, line)
	}
}

// emitHeading writes the comments at the top of the file, if a blank line sets them apart from its code.
func emitHeading(t *Translator) {
	last := 0
	for t.Reading.isComment(last + 1) {
		last++
	}
	if t.Language == code.Starlark && t.Reading.isBlank(last+1) {
		emitComments(t, 1, last)
		t.Emit(&code.Statement{Form: code.Blank})
	}
}
