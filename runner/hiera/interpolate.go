package hiera

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// An interpolator replaces each "%{...}" in a value.
type interpolator struct {
	search *search
	answer *Answer      // what the value is for; nil in hiera.yaml, which may call no function
	local  *value.Map   // the variable of mapped_paths
	source *eyamlSource // nil unless the value is as a data file has it
}

func (in *interpolator) value(v value.Value, depth int) (_ value.Value, err error) {
	switch v.Kind() {
	case value.StringKind:
		return in.written(v.Str(), v.Origin, depth)
	case value.ListKind:
		items := slices.Clone(v.List())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = in.within(strconv.Itoa(i), items[i], depth+1)
		}
		return value.List(items...).At(v.Origin), err
	case value.MapKind:
		m := value.NewMap(v.Map().Len())
		for _, e := range v.Map().Entries() {
			key, err := in.text(e.Key, e.Value.Origin, depth+1)
			if err == nil && key.HasDeferred() {
				err = in.invalid(e.Value.Origin, "Use a key that is not encrypted.", "A secret cannot be part of a key")
			}
			if err == nil {
				e.Value, err = in.within(e.Key, e.Value, depth+1)
			}
			if err != nil {
				return v, err
			}
			e.Key = string(appendText(nil, key))
			m.Put(e)
		}
		return m.Value().At(v.Origin), nil
	}
	return v, nil
}

// text returns a string, or deferred text if it takes in a secret, unless all of text is an alias.
func (in *interpolator) text(text string, at diag.Pos, depth int) (value.Value, error) {
	var out []value.Piece
	for rest := text; ; {
		before, after, _ := strings.Cut(rest, "%{")
		expression, after, found := strings.Cut(after, "}")
		if !found {
			if out == nil {
				return value.String(rest).At(at), nil
			}
			return value.Text(append(out, value.Piece{Literal: rest})...).At(at), nil
		}
		function, argument := splitCall(strings.TrimSpace(expression))
		if function == "alias" && len(text) != len("%{}")+len(expression) {
			return value.Value{}, in.invalid(at, "Use lookup(...) to put a value into text.", "An alias must be the whole string")
		}
		v, err := in.evaluate(function, argument, at, depth)
		if err != nil || function == "alias" {
			return v, err
		}
		if v.Kind() != value.DeferredKind && v.HasDeferred() {
			return v, in.invalid(at, "Name one part of it, or use alias(...).", "A %s that holds a secret cannot be put into text", v.Kind())
		}
		out, rest = appendPieces(append(out, value.Piece{Literal: before}), v), after
	}
}

// splitCall splits name('argument'). Anything else is a variable, with no function.
func splitCall(expression string) (function, argument string) {
	function, rest, _ := strings.Cut(expression, "(")
	rest, closed := strings.CutSuffix(rest, ")")
	if closed && len(rest) > len(`''`) && (rest[0] == '"' || rest[0] == '\'') && strings.IndexByte(rest[1:], rest[0]) == len(rest)-2 {
		return function, rest[1 : len(rest)-1]
	}
	return "", expression
}

func (in *interpolator) evaluate(function, argument string, at diag.Pos, depth int) (v value.Value, err error) {
	if function != "" && in.answer == nil {
		return v, in.invalid(at, "Use a fact or a constant, as in %{facts.os.family}.", "hiera.yaml cannot call %s", function)
	}
	name := argument
	switch function {
	case "literal":
		return value.String(argument), nil
	case "lookup", "hiera", "alias":
		v, err = in.key(argument, at)
	case "", "scope":
		if slices.Contains([]string{"", "::", `""`, `''`, `"::"`, `'::'`}, argument) {
			return v, nil
		}
		name = "%{" + argument + "}"
		v, err = in.search.variable(argument, in.local, at)
		if err == nil && v.HasDeferred() {
			err = in.invalid(at, "Pass it to the recipe as a parameter instead.", "Hiera cannot interpolate %s", value.DeferredKind)
		}
	default:
		return v, in.invalid(at, diag.Choices(function, []string{"alias", "hiera", "literal", "lookup", "scope"}), "There is no function %.40q", function)
	}
	if err == nil {
		err = in.spend(v, at, depth)
	}
	if err != nil || function == "alias" {
		return v, err
	}
	// Puppet interpolates what it has put in once more.
	if err := in.search.enter(name, at); err != nil {
		return v, err
	}
	defer in.search.leave()
	again := *in
	again.source = nil
	return again.value(v.At(at), depth)
}

// key returns the value of another key, or "" if it has none.
func (in *interpolator) key(key string, at diag.Pos) (_ value.Value, err error) {
	a := in.search.known[key]
	if a == nil {
		if a, err = in.search.lookup(key, nil, at); err != nil {
			return value.Value{}, err
		}
		in.search.known[key] = a
	}
	if !a.Found {
		return value.String("").At(at), nil
	}
	in.answer.Sensitive = in.answer.Sensitive || a.Sensitive
	return a.Value, nil
}

// spend counts v against the limits, since a few keys that each use the next
// twice stand for more than any machine can hold.
func (in *interpolator) spend(v value.Value, at diag.Pos, depth int) (err error) {
	in.search.items++
	in.search.bytes += len(v.Str())
	if v.Kind() == value.DeferredKind {
		for _, piece := range v.Pieces() {
			in.search.items++
			in.search.bytes += len(piece.Literal)
		}
	}
	switch {
	case v.Kind() > value.DeferredKind:
		return in.invalid(at, "Pass it to the recipe as a parameter instead.", "Hiera cannot interpolate %s", v.Kind())
	case depth > value.MaxDepth:
		return value.TooDeep(at)
	case in.search.items > value.MaxItems || in.search.bytes > value.MaxText:
		return diag.New(at, "limit exceeded", "The interpolations in %s give more than %d values or %d MiB of text.",
			in.search.trail[0].name, value.MaxItems, value.MaxText>>20).
			WithHint("Look for keys that each repeat the next.")
	}
	for i, items := 0, v.List(); i < len(items) && err == nil; i++ {
		err = in.spend(items[i], at, depth+1)
	}
	for i, entries := 0, v.Map().Entries(); i < len(entries) && err == nil; i++ {
		in.search.bytes += len(entries[i].Key)
		err = in.spend(entries[i].Value, at, depth+1)
	}
	return err
}

func (in *interpolator) invalid(at diag.Pos, hint, format string, args ...any) error {
	detail := fmt.Sprintf(format, args...)
	if in.answer != nil {
		detail += ", in the value of " + in.answer.Key
	}
	return diag.New(at, "invalid interpolation", "%s.", detail).WithHint(hint)
}

// appendText appends v as Ruby puts it into a string.
func appendText(b []byte, v value.Value) []byte {
	if v.IsNull() || v.Kind() == value.StringKind {
		return append(b, v.Str()...)
	}
	return appendInspected(b, v)
}

func appendInspected(b []byte, v value.Value) []byte {
	switch v.Kind() {
	case value.NullKind:
		return append(b, "nil"...)
	case value.StringKind:
		return append(b, strings.NewReplacer("#{", `\#{`, "#$", `\#$`, "#@", `\#@`).Replace(strconv.Quote(v.Str()))...)
	case value.FloatKind:
		text := value.FormatFloat(v.Float())
		if !strings.Contains(text, ".") {
			text = strings.NewReplacer("e", ".0e", "inf", "Infinity", "nan", "NaN").Replace(text)
		}
		return append(b, text...)
	case value.ListKind:
		b = append(b, '[')
		for i, item := range v.List() {
			if i > 0 {
				b = append(b, ", "...)
			}
			b = appendInspected(b, item)
		}
		return append(b, ']')
	case value.MapKind:
		b = append(b, '{')
		for i, e := range v.Map().Entries() {
			if i > 0 {
				b = append(b, ", "...)
			}
			b = appendInspected(append(appendInspected(b, e.KeyValue()), "=>"...), e.Value)
		}
		return append(b, '}')
	}
	return v.AppendJSON(b)
}
