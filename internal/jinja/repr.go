package jinja

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/ruby"
	"simmer/internal/value"
)

// str is Python's str, or under Ruby's meanings to_s.
func (r *renderer) str(v val) string {
	if isBlank(v) {
		return ""
	}
	v = r.plain(v, "be read")
	switch v := v.(type) {
	case starlark.String:
		return string(v)
	case starlark.Int:
		r.charge(bitLength(v))
		return v.String()
	}
	switch {
	case r.meanings == unchosen && v == starlark.None:
		panic(printsNone())
	case r.meanings == rubyMeanings && (v == starlark.None || numeric(v) != nil || isCollection(v)):
		text := must(ruby.Str(v))
		r.charge(len(text))
		return text
	}
	return r.repr(v)
}

// repr is Python's repr, for data. What Python would print with its address is
// a mistake.
func (r *renderer) repr(v val) string {
	w := reprWriter{r: r}
	w.value(v)
	return w.o.run.String()
}

// A reprWriter gathers the text of one call of repr.
type reprWriter struct {
	r *renderer
	o output
}

func (w *reprWriter) value(v val) {
	w.r.descend()
	switch v := w.r.plain(v, "be printed inside a list or dict").(type) {
	case starlark.NoneType, starlark.Bool:
		w.o.write(v.String())
	case starlark.Int:
		w.o.write(w.r.str(v))
	case starlark.Float:
		w.o.write(value.FormatFloat(float64(v)))
	case starlark.String:
		w.o.write(quoteString(string(v)))
	case starlark.Tuple:
		if len(v) == 1 {
			w.items("(", v, ",)")
		} else {
			w.items("(", v, ")")
		}
	case *sequence:
		switch v.kind {
		case rangeKind:
			w.items("range(", v.bounds, ")")
		case groupKind:
			w.value(v.items)
		default:
			w.items(v.kind+"([", v.items, "])")
		}
	case starlark.IterableMapping:
		w.o.write("{")
		for i, pair := range w.r.pairs(v) {
			if i > 0 {
				w.o.write(", ")
			}
			w.value(pair[0])
			w.o.write(": ")
			w.value(pair[1])
		}
		w.o.write("}")
	case starlark.Iterable:
		w.items("[", w.r.items(v), "]")
	default:
		w.o.write(printedForm(v))
	}
	w.r.depth--
}

func (w *reprWriter) items(opener string, items []val, closer string) {
	w.o.write(opener)
	for i, item := range items {
		if i > 0 {
			w.o.write(", ")
		}
		w.value(item)
	}
	w.o.write(closer)
}

// printedForm lets another package's value, such as a version, print itself.
func printedForm(v val) string {
	d := fault("value has no printed form", "%s cannot be printed.", capitalize(aType(v)))
	switch v := v.(type) {
	case starlark.Callable:
		panic(d.WithHint(callHint))
	case eval.StandIn:
		panic(v.Misplaced())
	}
	text := v.String()
	if eval.CheckPrinted(text) != nil {
		panic(d.WithHint("Print one of its fields."))
	}
	return text
}

// quoteString is Python's repr of a string.
func quoteString(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	b := append(make([]byte, 0, len(s)+2), byte(quote))
	for i, c := range s {
		switch short := strings.IndexRune("\n\r\t", c); {
		case c == quote || c == '\\':
			b = append(b, '\\', byte(c))
		case short >= 0:
			b = append(b, '\\', "nrt"[short])
		case c == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError)):
			b = fmt.Appendf(b, `\x%02x`, s[i])
		case unicode.IsPrint(c):
			b = utf8.AppendRune(b, c)
		case c <= 0xff:
			b = fmt.Appendf(b, `\x%02x`, c)
		case c <= 0xffff:
			b = fmt.Appendf(b, `\u%04x`, c)
		default:
			b = fmt.Appendf(b, `\U%08x`, c)
		}
	}
	return string(append(b, byte(quote)))
}
