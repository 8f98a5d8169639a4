// Package ruby gives Starlark values the meanings that they have in Ruby 3.1. The
// ruby module of recipes and the templates that ask for Ruby's meanings both use it.
package ruby

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

// Truthy reports whether Ruby takes v as true, as it does all but nil and false.
func Truthy(v starlark.Value) bool {
	if secret, ok := v.(*eval.Deferred); ok {
		return bool(secret.Truth()) // which has the run confirm it
	}
	return v != starlark.None && v != starlark.False
}

// textKey holds the text of a dict that stands for an object.
const textKey = "#to_s"

// Str is Ruby's to_s.
func Str(v starlark.Value) (string, error) {
	if resource, ok := v.(starlark.HasAttrs); ok && slices.Contains(resource.AttrNames(), "is_set") {
		id, err := resource.Attr("id")
		text, _ := starlark.AsString(id)
		return text, err
	}
	v, err := eval.Plain(v)
	if err != nil {
		return "", err
	}
	switch v := v.(type) {
	case starlark.NoneType:
		return "", nil
	case starlark.String:
		return string(v), nil
	case starlark.Bytes:
		return string(v), nil
	case starlark.Mapping:
		if text, isObject, _ := v.Get(starlark.String(textKey)); isObject {
			return Str(text)
		}
	}
	return Inspect(v)
}

// Inspect is Ruby's inspect, for data.
func Inspect(v starlark.Value) (string, error) {
	var b strings.Builder
	err := inspect(&b, v, 0)
	return b.String(), err
}

func inspect(b *strings.Builder, v starlark.Value, depth int) error {
	const maxDepth = 1000
	if depth > maxDepth {
		return eval.Limit("Look for a list or dict that holds itself.", "The value is nested more than %d deep.", maxDepth)
	}
	v, err := eval.Plain(v)
	if err != nil {
		return err
	}
	switch v := v.(type) {
	case starlark.NoneType:
		b.WriteString("nil")
	case starlark.Bool:
		b.WriteString(strconv.FormatBool(bool(v)))
	case starlark.Int:
		b.WriteString(v.String())
	case starlark.Float:
		b.WriteString(formatFloat(float64(v)))
	case starlark.String:
		writeQuoted(b, string(v))
	case starlark.Bytes:
		writeQuoted(b, string(v))
	case eval.Unknown:
		return v.Misuse("be printed inside a list or dict")
	case starlark.IterableMapping:
		err = inspectHash(b, v, depth)
	case starlark.Iterable:
		err = inspectArray(b, v, depth)
	default:
		return diag.New(diag.Pos{}, "value has no printed form", "A value of type %s cannot be printed.", v.Type()).
			WithHint("Use strings, numbers, bools, None, lists and dicts.")
	}
	if err != nil {
		return err
	}
	return eval.TextFits(float64(b.Len()))
}

func inspectHash(b *strings.Builder, hash starlark.IterableMapping, depth int) error {
	b.WriteString("{")
	for i, pair := range hash.Items() {
		if i > 0 {
			b.WriteString(", ")
		}
		if err := inspect(b, pair[0], depth+1); err != nil {
			return err
		}
		b.WriteString("=>")
		if err := inspect(b, pair[1], depth+1); err != nil {
			return err
		}
	}
	b.WriteString("}")
	return nil
}

func inspectArray(b *strings.Builder, array starlark.Iterable, depth int) error {
	b.WriteString("[")
	separator := ""
	for item := range starlark.Elements(array) {
		b.WriteString(separator)
		separator = ", "
		if err := inspect(b, item, depth+1); err != nil {
			return err
		}
	}
	b.WriteString("]")
	return nil
}

func formatFloat(f float64) string {
	if math.IsNaN(f) {
		return "NaN"
	}
	text := strings.Replace(value.FormatFloat(f), "inf", "Infinity", 1)
	if math.Abs(f) >= 1e15 && strings.HasSuffix(text, ".0") {
		text = strconv.FormatFloat(f, 'e', -1, 64)
	}
	if !strings.Contains(text, ".") {
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}

func writeQuoted(b *strings.Builder, s string) {
	const escaped, letters = "\"\\\n\r\t\f\v\b\a\x1b", `"\nrtfvbae`
	b.WriteByte('"')
	for i, c := range s {
		short := strings.IndexRune(escaped, c)
		switch {
		case short >= 0:
			b.WriteString(`\` + letters[short:short+1])
		case c == '#' && strings.IndexAny(s[i+1:min(i+2, len(s))], "{$@") == 0:
			b.WriteString(`\#`)
		case c == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError)):
			fmt.Fprintf(b, `\x%02X`, s[i])
		case unicode.IsGraphic(c) || c == 0x85 || unicode.In(c, unicode.Cf, unicode.Co):
			b.WriteRune(c)
		case c <= 0xffff:
			fmt.Fprintf(b, `\u%04X`, c)
		default:
			fmt.Fprintf(b, `\u{%X}`, c)
		}
	}
	b.WriteByte('"')
}

// Round is Ruby's round, in which halves go away from zero. n is an Int or a finite Float.
// The result is a Float only if n is one and places is above zero.
func Round(n starlark.Value, places int) starlark.Value {
	const mostPlaces = 400 // more than any float has, on either side of the point
	places = max(-mostPlaces, min(mostPlaces, places))
	f, isFloat := n.(starlark.Float)
	exact, _ := new(big.Rat).SetString(n.String()) // a float's shortest form, so that 2.675 is a half
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(places, -places))), nil))
	if places < 0 {
		scale.Inv(scale)
	}
	exact.Mul(exact, scale)
	exact.Add(exact, big.NewRat(int64(exact.Sign()), 2))
	exact.SetInt(new(big.Int).Quo(exact.Num(), exact.Denom()))
	exact.Quo(exact, scale)
	if !isFloat || places <= 0 {
		return starlark.MakeBigInt(exact.Num())
	}
	rounded, _ := exact.Float64()
	return starlark.Float(math.Copysign(rounded, float64(f)))
}
