package jinja

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/value"
)

// A jsonWriter writes what Python's json.dumps does.
type jsonWriter struct {
	*renderer
	o            output
	indent       val // none for one line
	comma, colon string
	sortKeys     bool
	ascii        bool
	alsoEscaped  string
}

func (w *jsonWriter) document(v val) val {
	if w.colon == "" {
		w.comma, w.colon = ",", ": "
		if w.indent == starlark.None {
			w.comma = ", "
		}
	}
	if w.indent != starlark.None && !isText(w.indent) {
		w.indent = starlark.String(repeat(" ", w.count(w.indent)))
	}
	w.value(v, 0)
	w.charge(w.o.size / bytesPerStep)
	return w.o.value()
}

func (w *jsonWriter) value(v val, level int) {
	if isDeferred(v) {
		w.print(&w.o, w.quoted(v, "json"))
		return
	}
	w.descend()
	switch v = w.plain(v, "be encoded"); {
	case isText(v):
		w.string(w.text(v))
	case isDict(v):
		pairs := w.entries(v, w.sortKeys)
		w.container("{", "}", len(pairs), level, func(i int) {
			pair := pairs[i].(starlark.Tuple)
			if isText(pair[0]) {
				w.string(w.text(pair[0]))
			} else {
				w.string(w.scalar(pair[0]))
			}
			w.o.write(w.colon)
			w.value(pair[1], level+1)
		})
	case isA[starlark.Iterable](v):
		items := w.items(v)
		w.container("[", "]", len(items), level, func(i int) { w.value(items[i], level+1) })
	default:
		w.o.write(w.scalar(v))
	}
	w.depth--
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

func (w *jsonWriter) container(opener, closer string, length, level int, item func(i int)) {
	newline := func(level int) {
		if w.indent != starlark.None {
			w.o.write("\n" + repeat(w.text(w.indent), level))
		}
	}
	w.o.write(opener)
	for i := range length {
		if i > 0 {
			w.o.write(w.comma)
		}
		newline(level + 1)
		item(i)
	}
	if length > 0 {
		newline(level)
	}
	w.o.write(closer)
}

func (w *jsonWriter) string(s string) {
	if !utf8.ValidString(s) {
		panic(notUTF8())
	}
	quoted := string(value.AppendQuoted(nil, s))
	start := 0
	for i, r := range quoted {
		if w.ascii && r > '~' || strings.ContainsRune(w.alsoEscaped, r) {
			w.o.write(quoted[start:i])
			for _, unit := range utf16.AppendRune(nil, r) {
				w.o.write(fmt.Sprintf(`\u%04x`, unit))
			}
			start = i + utf8.RuneLen(r)
		}
	}
	w.o.write(quoted[start:])
}
