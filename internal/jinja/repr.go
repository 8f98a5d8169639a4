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
	var o output
	r.writeRepr(&o, v)
	return o.run.String()
}

func (r *renderer) writeRepr(o *output, v val) {
	r.descend()
	switch v := r.plain(v, "be printed inside a list or dict").(type) {
	case starlark.NoneType, starlark.Bool:
		o.write(v.String())
	case starlark.Int:
		o.write(r.str(v))
	case starlark.Float:
		o.write(value.FormatFloat(float64(v)))
	case starlark.String:
		o.write(quoteString(string(v)))
	case starlark.Tuple:
		if len(v) == 1 {
			r.writeItems(o, "(", v, ",)")
		} else {
			r.writeItems(o, "(", v, ")")
		}
	case *sequence:
		switch v.kind {
		case rangeKind:
			r.writeItems(o, "range(", v.bounds, ")")
		case groupKind:
			r.writeRepr(o, v.items)
		default:
			r.writeItems(o, v.kind+"([", v.items, "])")
		}
	case starlark.IterableMapping:
		o.write("{")
		for i, pair := range r.pairs(v) {
			if i > 0 {
				o.write(", ")
			}
			r.writeRepr(o, pair[0])
			o.write(": ")
			r.writeRepr(o, pair[1])
		}
		o.write("}")
	case starlark.Iterable:
		r.writeItems(o, "[", r.items(v), "]")
	default:
		o.write(printedForm(v))
	}
	r.depth--
}

func (r *renderer) writeItems(o *output, opener string, items []val, closer string) {
	o.write(opener)
	for i, item := range items {
		if i > 0 {
			o.write(", ")
		}
		r.writeRepr(o, item)
	}
	o.write(closer)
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
