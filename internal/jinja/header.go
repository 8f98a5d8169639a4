package jinja

import (
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

// A Dialect is what a template's first lines choose: its meanings and its syntax.
// The templates that it includes inherit it. Dialects can be compared.
type Dialect struct {
	meanings                 meanings
	block, variable, comment delimiters
	trimBlocks, lstripBlocks bool
	keepFinalNewline         bool
	newline                  string // what the source's line ends become, or "" to keep them
	forAnsible               bool   // it names no meanings, but uses Ansible's own names
}

type delimiters struct{ start, end string }

func newDialect(m meanings) Dialect {
	d := Dialect{
		meanings: m,
		block:    delimiters{"{%", "%}"}, variable: delimiters{"{{", "}}"}, comment: delimiters{"{#", "#}"},
		trimBlocks:       m != rubyMeanings,
		keepFinalNewline: m == rubyMeanings || m == jinja2Meanings,
	}
	if m == ansibleMeanings {
		d.newline = "\n"
	}
	return d
}

// IsAnsible reports whether d has Ansible's meanings.
func (d Dialect) IsAnsible() bool { return d.meanings == ansibleMeanings }

const optionsPrefix = "#jinja2:"

// readHeader sets t's dialect, and where its body starts and ends. The header is a
// "{# meanings: NAME #}" line, a "#jinja2:" line, or both. includer is nil for a
// template that a resource names.
func (t *Template) readHeader(includer *Dialect) {
	t.Dialect = newDialect(unchosen)
	if includer != nil {
		t.Dialect = *includer
	}
	options, named := "", false
	var optionsAt place
	for line := range strings.Lines(t.text) {
		at := place{t, t.start}
		name, length := meaningsComment(line)
		if length > 0 && !named {
			t.choose(at, name)
			t.start += length
			named = true
			if length < len(line) {
				break
			}
			continue
		}
		if !strings.HasPrefix(line, optionsPrefix) || options != "" || includer != nil && t.Dialect.IsAnsible() {
			break // Ansible takes that line of an included template as text
		}
		options, optionsAt = line, at
		t.start += len(line)
	}
	if options != "" {
		inherited := t.Dialect
		t.setOptions(optionsAt, strings.TrimPrefix(options, optionsPrefix))
		if includer != nil && t.Dialect != inherited {
			panic(diag.New(optionsAt.pos(), "invalid options", "An included template has the options of the one that includes it.").
				WithHint("Move this line there."))
		}
	}
	t.settleLineEnds(includer != nil)
}

// meaningsComment returns the name in a line that starts with "{# meanings: NAME #}",
// and the comment's length, which includes the line's end if nothing else follows.
func meaningsComment(line string) (name string, length int) {
	comment, rest, closed := strings.Cut(line, "#}")
	comment, opened := strings.CutPrefix(comment, "{#")
	key, name, hasColon := strings.Cut(strings.Trim(comment, "-+"), ":")
	if !opened || !closed || !hasColon || !strings.EqualFold(strings.TrimSpace(key), "meanings") {
		return "", 0
	}
	if strings.TrimSpace(rest) == "" {
		rest = ""
	}
	return strings.ToLower(strings.TrimSpace(name)), len(line) - len(rest)
}

func (t *Template) choose(at place, name string) {
	i := slices.Index(meaningsNames, name)
	if i < 0 {
		panic(diag.New(at.pos(), "unknown meanings", "There are no meanings %s.", brief(name)).
			WithHint(diag.Choices(name, meaningsNames)))
	}
	if m := meanings(i + 1); m != t.Dialect.meanings {
		t.Dialect = newDialect(m)
	}
}

// setOptions obeys the rest of a "#jinja2:" line, which has pairs such as "trim_blocks: False".
func (t *Template) setOptions(at place, pairs string) {
	d := &t.Dialect
	flags := map[string]*bool{
		"trim_blocks": &d.trimBlocks, "lstrip_blocks": &d.lstripBlocks, "keep_trailing_newline": &d.keepFinalNewline,
	}
	texts := map[string]*string{
		"block_start_string": &d.block.start, "block_end_string": &d.block.end,
		"variable_start_string": &d.variable.start, "variable_end_string": &d.variable.end,
		"comment_start_string": &d.comment.start, "comment_end_string": &d.comment.end,
		"newline_sequence": &d.newline,
	}
	invalid := func(format string, args ...any) *diag.Diagnostic {
		return diag.New(at.pos(), "invalid options", format, args...)
	}
	for pair := range strings.SplitSeq(pairs, ",") {
		key, written, _ := strings.Cut(pair, ":")
		key = strings.TrimSpace(key)
		v := optionValue(strings.TrimSpace(written))
		text, _ := v.(starlark.String)
		switch {
		case flags[key] != nil:
			// Ansible takes any string as true, "false" too.
			if v == nil || text != "" && !d.IsAnsible() && !strings.EqualFold(string(text), "true") {
				panic(invalid("%s must be True or False, without quotes.", key).WithHint("Write " + key + ": True."))
			}
			*flags[key] = bool(v.Truth())
		case texts[key] == nil:
			known := slices.Concat(slices.Sorted(maps.Keys(flags)), slices.Sorted(maps.Keys(texts)))
			panic(invalid("There is no option %s.", brief(key)).WithHint(diag.Choices(key, known)))
		case text == "":
			panic(invalid("%s must be a string that is not empty.", key).WithHint("Put it in quotes."))
		default:
			*texts[key] = string(text)
		}
	}
	if d.block.start == d.variable.start || d.block.start == d.comment.start || d.variable.start == d.comment.start {
		panic(invalid("Two kinds of tag start in the same way.").WithHint("Give each its own start string."))
	}
}

// optionValue returns the value of a literal such as True or '[%', or nil.
func optionValue(written string) (v val) {
	defer func() {
		if caught(recover()) != nil {
			v = nil
		}
	}()
	l := lexer{t: &Template{text: written + " }}"}, closer: "}}"}
	first := l.scan()
	switch {
	case first.kind == tokenEnd || l.scan().kind != tokenEnd:
		return nil
	case first.kind == tokenName:
		return constant(first.text)
	}
	return first.value
}

// settleLineEnds applies Ansible's rule for the end of a source: its last newline is
// dropped, and the output is then given as many final newlines as the source had.
func (t *Template) settleLineEnds(included bool) {
	d, body := &t.Dialect, t.text[t.start:]
	if d.meanings == unchosen {
		d.forAnsible = d.forAnsible || strings.Contains(body, "ansible_") || strings.Contains(body, "| ansible.")
	}
	if d.forAnsible && d.newline == "" && strings.Contains(body, "\r") {
		mistake := departure("Ansible writes the CRLF line ends of this template as LF.")
		mistake.Pos = place{t, t.start + strings.IndexByte(body, '\r')}.pos()
		panic(mistake)
	}
	if d.meanings == unchosen || d.IsAnsible() {
		t.finalNewlines = d.meanings.finalNewlines(body)
	}
	t.lineEnd = "\n"
	if d.newline != "" {
		t.lineEnd = d.newline
	} else if strings.HasSuffix(body, "\r\n") {
		t.lineEnd = "\r\n"
	}
	if !d.keepFinalNewline && (!included || d.meanings != unchosen) && strings.HasSuffix(body, "\n") {
		t.text = t.text[:t.start] + strings.TrimSuffix(body[:len(body)-1], "\r")
	}
}

// withLineEnds returns source text with the line ends that d asks for.
func (d *Dialect) withLineEnds(text string) string {
	if d.newline == "" {
		return text
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.ReplaceAll(text, "\n", d.newline)
}
