package jinja

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/value"
)

// A yamlWriter lays YAML out as PyYAML does, so that a file that Ansible wrote
// does not change. Only it never folds a line.
type yamlWriter struct {
	*renderer
	o         output
	indent    int
	sortKeys  bool
	flowStyle val // true, false, or none for the innermost collections
}

func toYAML(c *call) val {
	w := yamlWriter{renderer: c.renderer, indent: c.count(c.args[0]), sortKeys: c.flag(1), flowStyle: c.args[2]}
	if w.indent < 2 || w.indent > 9 {
		panic(badValue("YAML is indented by 2 to 9 spaces, not %d.", w.indent))
	}
	if v := w.data(c.subject); w.isBlock(v) {
		w.block(v, 0)
	} else {
		w.inline(v, false)
	}
	w.o.write("\n")
	return w.o.value()
}

func (w *yamlWriter) data(v val) val {
	if isDeferred(v) {
		return v
	}
	return w.plain(v, "be encoded")
}

func (w *yamlWriter) isBlock(v val) bool {
	nests := func(v val) bool { return isA[starlark.Iterable](w.data(v)) }
	switch {
	case !nests(v) || starlark.Len(v) == 0:
		return false
	case w.flowStyle != starlark.None:
		return !truth(w.flowStyle)
	case isDict(v):
		return slices.ContainsFunc(w.pairs(v), func(pair starlark.Tuple) bool { return nests(pair[1]) })
	}
	return slices.ContainsFunc(w.items(v), nests)
}

// block starts where the line already has its indentation.
func (w *yamlWriter) block(v val, column int) {
	w.descend()
	for i, item := range w.members(v) {
		if i > 0 {
			w.newline(column)
		}
		if isDict(v) {
			item = w.key(item, false)
		} else {
			w.o.write("-")
		}
		switch item = w.data(item); {
		case !w.isBlock(item):
			w.o.write(" ")
			w.inline(item, false)
		case !isDict(v):
			w.o.write(repeat(" ", w.indent-1))
			w.block(item, column+w.indent)
		case isDict(item):
			w.newline(column + w.indent)
			w.block(item, column+w.indent)
		default:
			w.newline(column)
			w.block(item, column)
		}
	}
	w.depth--
}

func (w *yamlWriter) newline(column int) {
	w.charge(column / bytesPerStep)
	w.o.write("\n" + repeat(" ", column))
}

func (w *yamlWriter) members(v val) []val {
	if isDict(v) {
		return w.entries(v, w.sortKeys)
	}
	return w.items(v)
}

// key writes the key of a pair, and returns its value.
func (w *yamlWriter) key(entry val, inFlow bool) val {
	pair := entry.(starlark.Tuple)
	w.inline(pair[0], inFlow)
	w.o.write(":")
	return pair[1]
}

func (w *yamlWriter) inline(v val, inFlow bool) {
	w.descend()
	switch v = w.data(v); {
	case isDeferred(v):
		w.print(&w.o, w.quoted(v, "yaml"))
	case isText(v):
		w.o.write(w.string(w.text(v), inFlow))
	case isA[starlark.Iterable](v):
		brackets := "[]"
		if isDict(v) {
			brackets = "{}"
		}
		w.o.write(brackets[:1])
		for i, item := range w.members(v) {
			if i > 0 {
				w.o.write(", ")
			}
			if isDict(v) {
				item = w.key(item, true)
				w.o.write(" ")
			}
			w.inline(item, true)
		}
		w.o.write(brackets[1:])
	default:
		w.o.write(w.scalar(v))
	}
	w.depth--
}

func (w *yamlWriter) scalar(v val) string {
	switch v := v.(type) {
	case starlark.NoneType:
		return "null"
	case starlark.Bool, starlark.Int:
		return strings.ToLower(w.str(v))
	case starlark.Float:
		text := value.FormatFloat(float64(v))
		if !isFinite(float64(v)) {
			return text[:len(text)-len("inf")] + "." + text[len(text)-len("inf"):]
		} else if !strings.Contains(text, ".") {
			return strings.Replace(text, "e", ".0e", 1)
		}
		return text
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
