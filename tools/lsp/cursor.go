package lsp

import (
	"context"
	"io/fs"
	"strings"
	"unicode/utf16"

	"simmer/runner/cookbook"
	"simmer/tools/doc"
)

// A cursor is a place in a document, with what is known of the text around it. That is
// found by scanning, since code in the middle of an edit seldom parses.
type cursor struct {
	*doc.Reference
	root, name string // the repo, and the file in it
	files      fs.FS  // nil outside a repo
	text       string
	offset     int

	quoted   bool   // it is inside a string
	word     string // the whole string, or dotted name, that it is in
	typed    string // as much of that as is before it
	start    int    // where word starts
	callee   string // the innermost call that it is inside
	first    string // that call's first argument, if it is a string
	argument string // the keyword whose value it is in
	nested   bool   // it is inside a list or dict of that call
}

func (s *server) cursor(ctx context.Context, path string, at position) *cursor {
	documents := s.snapshot()
	c := &cursor{text: documents[path]}
	c.root, c.name = repoOf(path)
	c.Reference, c.offset = s.reference(ctx, c.root), offsetAt(c.text, at)
	if c.root != "" {
		if in, err := s.input(ctx, c.root, documents); err == nil {
			c.files = in.Repo
		}
	}
	c.scan()
	return c
}

func (c *cursor) inTemplate() bool {
	_, folder := cookbook.Split(c.name)
	return folder == "templates"
}

func isWord(b byte) bool { return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }

// nameBefore returns the dotted name that text ends in.
func nameBefore(text string) string {
	i := len(text)
	for i > 0 && (isWord(text[i-1]) || text[i-1] == '.') {
		i--
	}
	return text[i:]
}

// stringEnd returns where the string that opens at i has its closing quote, and what follows that.
func stringEnd(text string, i int) (closing, next int) {
	quote := text[i : i+1]
	if strings.HasPrefix(text[i:], strings.Repeat(quote, 3)) {
		quote = strings.Repeat(quote, 3)
	}
	for closing = i + len(quote); closing < len(text); closing++ {
		switch {
		case strings.HasPrefix(text[closing:], quote):
			return closing, closing + len(quote)
		case text[closing] == '\n' && len(quote) == 1:
			return closing, closing
		case text[closing] == '\\':
			closing++
		}
	}
	return len(text), len(text)
}

func (c *cursor) scan() {
	type bracket struct {
		call                    bool
		callee, first, argument string
		commas                  int
	}
	stack, text, i := []bracket{{}}, c.text, 0
	if c.inTemplate() { // only the tag at hand is code
		i = max(strings.LastIndex(text[:c.offset], "{{"), strings.LastIndex(text[:c.offset], "{%"), 0)
	}
	for ; i < c.offset && !c.quoted; i++ {
		top := &stack[len(stack)-1]
		switch text[i] {
		case '#':
			line, _, _ := strings.Cut(text[i:], "\n")
			i += len(line)
		case '"', '\'':
			closing, next := stringEnd(text, i)
			if top.commas == 0 && top.argument == "" {
				top.first = text[i+1 : closing]
			}
			if c.offset <= closing {
				c.quoted, c.start, c.word, c.typed = true, i+1, text[i+1:closing], text[i+1:c.offset]
			}
			i = next - 1
		case '(', '[', '{':
			callee := nameBefore(text[:i])
			stack = append(stack, bracket{call: text[i] == '(' && callee != "", callee: callee})
		case ')', ']', '}':
			stack = stack[:max(1, len(stack)-1)]
		case ',':
			top.commas, top.argument = top.commas+1, ""
		case '=':
			if keyword := nameBefore(strings.TrimRight(text[:i], " ")); keyword != "" && !strings.HasPrefix(text[i:], "==") {
				top.argument = strings.TrimSuffix(keyword, "_")
			}
		}
	}
	for i := len(stack) - 1; i > 0 && c.callee == ""; i-- {
		if b := stack[i]; b.call {
			c.callee, c.first, c.argument, c.nested = b.callee, b.first, b.argument, i < len(stack)-1
		}
	}
	if !c.quoted {
		c.typed = nameBefore(text[:c.offset])
		end := c.offset
		for end < len(text) && isWord(text[end]) {
			end++
		}
		c.start = c.offset - len(c.typed)
		c.word = text[c.start:end]
	}
}

// isKeyword reports whether the word is the name of a keyword argument.
func (c *cursor) isKeyword() bool {
	rest := strings.TrimLeft(c.text[c.start+len(c.word):], " ")
	return !c.quoted && c.callee != "" && strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==")
}

func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

func positionAt(text string, offset int) position {
	return position{strings.Count(text[:offset], "\n"), units(text[strings.LastIndexByte(text[:offset], '\n')+1 : offset])}
}

func offsetAt(text string, at position) (offset int) {
	for range min(at.Line, strings.Count(text, "\n")) {
		offset += strings.IndexByte(text[offset:], '\n') + 1
	}
	counted := 0
	for i, r := range text[offset:] {
		if counted >= at.Character || r == '\n' {
			return offset + i
		}
		counted += utf16.RuneLen(r)
	}
	return len(text)
}
