package jinja

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/emit"
	"simmer/internal/value"
)

// An encoder holds what the JSON and YAML writers have in common.
type encoder struct {
	*renderer
	o        output
	sortKeys bool
}

func (e *encoder) write(text string) {
	e.charge(len(text) / bytesPerStep)
	e.o.write(text)
}

func (e *encoder) data(v val) val {
	if isDeferred(v) {
		return v
	}
	return e.plain(v, "be encoded")
}

func (e *encoder) open(v val, depth int) emit.Node[val] {
	e.depth += depth
	e.descend() // a list may hold itself
	e.depth -= depth + 1
	n := emit.Node[val]{Value: e.data(v)}
	switch {
	case isDeferred(n.Value), isText(n.Value):
	case isDict(n.Value):
		n.Kind = emit.Map
		for _, entry := range e.entries(n.Value, e.sortKeys) {
			n.Keys = append(n.Keys, entry.(starlark.Tuple)[0])
			n.Items = append(n.Items, entry.(starlark.Tuple)[1])
		}
	case isA[starlark.Iterable](n.Value):
		n.Kind, n.Items = emit.List, e.items(n.Value)
	}
	return n
}

// A jsonWriter writes what Python's json.dumps does.
type jsonWriter struct {
	encoder
	indent       val // none for one line
	comma, colon string
	ascii        bool
	alsoEscaped  string
}

func (w *jsonWriter) document(v val) val {
	style := emit.Spaced
	switch {
	case isText(w.indent):
		style = emit.Flow{Comma: ",", Colon: ": ", Newline: "\n", Step: w.text(w.indent)}
	case w.indent != starlark.None:
		style = emit.Flow{Comma: ",", Colon: ": ", Newline: "\n", Step: repeat(" ", w.count(w.indent))}
	}
	if w.colon != "" {
		style.Comma, style.Colon = w.comma, w.colon
	}
	writer := emit.Writer[val]{Open: w.open, Scalar: w.value, Write: w.write}
	writer.Flow(v, style)
	return w.o.value()
}

func (w *jsonWriter) value(v val, at emit.Place) {
	switch {
	case isDeferred(v) && !at.Key:
		w.print(&w.o, w.quoted(v, "json"))
	case isText(v):
		w.string(w.text(v))
	case at.Key:
		w.string(w.scalar(v))
	default:
		w.write(w.scalar(v))
	}
}

// entries returns the pairs of a dict, in its own order or in that of its keys.
func (r *renderer) entries(d val, sortKeys bool) []val {
	pairs := pairValues(r.pairs(d))
	if sortKeys {
		return r.sorted(pairs, false, func(pair val) val { return pair.(starlark.Tuple)[0] })
	}
	return pairs
}

func (w *jsonWriter) scalar(v val) string {
	switch v := v.(type) {
	case starlark.NoneType:
		return "null"
	case starlark.Bool, starlark.Int:
		return strings.ToLower(w.str(v))
	case starlark.Float:
		if math.IsNaN(float64(v)) {
			return "NaN"
		}
		return strings.Replace(value.FormatFloat(float64(v)), "inf", "Infinity", 1)
	}
	panic(notData(v))
}

func (w *jsonWriter) string(s string) {
	if !utf8.ValidString(s) {
		panic(notUTF8())
	}
	quoted := string(value.AppendQuoted(nil, s))
	start := 0
	for i, r := range quoted {
		if w.ascii && r > '~' || strings.ContainsRune(w.alsoEscaped, r) {
			w.write(quoted[start:i])
			for _, unit := range utf16.AppendRune(nil, r) {
				w.write(fmt.Sprintf(`\u%04x`, unit))
			}
			start = i + utf8.RuneLen(r)
		}
	}
	w.write(quoted[start:])
}
