package jinja

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/emit"
)

// A yamlWriter lays YAML out as PyYAML does, so that a file that Ansible wrote
// does not change. Only it never folds a line.
type yamlWriter struct {
	encoder
	layout    emit.Writer[val]
	flowStyle val // true, false, or none for the innermost collections
}

func toYAML(c *call) val {
	indent := c.count(c.args[0])
	if indent < 2 || indent > 9 {
		panic(badValue("YAML is indented by 2 to 9 spaces, not %d.", indent))
	}
	w := &yamlWriter{encoder: encoder{renderer: c.renderer, sortKeys: c.flag(1)}, flowStyle: c.args[2]}
	w.layout = emit.Writer[val]{Open: w.open, Scalar: w.value, Write: w.write, OneLine: w.oneLine}
	w.layout.Block(c.subject, emit.Block{Indent: indent, Dash: indent, FlushLists: true}, 0)
	w.write("\n")
	return w.o.value()
}

func (w *yamlWriter) oneLine(n emit.Node[val]) bool {
	if w.flowStyle != starlark.None {
		return truth(w.flowStyle)
	}
	return !slices.ContainsFunc(n.Items, func(v val) bool { return isA[starlark.Iterable](w.data(v)) })
}

func (w *yamlWriter) value(v val, at emit.Place) {
	switch {
	case isDeferred(v):
		w.print(&w.o, w.quoted(v, "yaml"))
	case isText(v):
		w.write(w.string(w.text(v), at.Flow))
	case isA[starlark.Iterable](v): // a key that is a tuple
		w.layout.Flow(v, emit.Spaced)
	default:
		w.write(w.scalar(v))
	}
}

func (w *yamlWriter) scalar(v val) string {
	switch v := v.(type) {
	case starlark.NoneType:
		return "null"
	case starlark.Bool, starlark.Int:
		return strings.ToLower(w.str(v))
	case starlark.Float:
		return emit.YAMLFloat(float64(v))
	}
	panic(notData(v))
}

// yamlTyped matches the bare words that YAML 1.1 or 1.2 reads as something other
// than a string.
const yamlTyped = `^(?:~|=|<<|(?i:null|true|false|yes|no|on|off|[-+]?\.inf|\.nan)` +
	`|[-+]?(?:0[box][0-9a-fA-F_]+|(?:[0-9][0-9_]*(?::[0-5]?[0-9])*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?)` +
	`|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt ].*)?)$`

func (w *yamlWriter) string(s string, inFlow bool) string {
	if !utf8.ValidString(s) {
		panic(notUTF8())
	}
	if !all(s, unicode.IsPrint) {
		return strconv.Quote(s) // YAML knows all of Go's escapes
	}
	w.charge(callSteps + len(s))
	spaced := s + " "
	if s == "" || s != strings.Trim(s, " ") || strings.IndexByte("#,[]{}&*!|>'\"%@`", s[0]) >= 0 ||
		strings.HasPrefix(spaced, "- ") || strings.HasPrefix(spaced, "? ") || strings.HasPrefix(s, "---") || strings.HasPrefix(s, "...") ||
		strings.Contains(spaced, ": ") || strings.Contains(s, " #") || inFlow && strings.ContainsAny(s, ",?[]{}:") ||
		w.pattern(yamlTyped, false, false).MatchString(s) {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return s
}
