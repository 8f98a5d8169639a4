package pure

import (
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

const maxIndent = 16

func jsonModule() member {
	return member{
		usage: "json", doc: "Writes and reads JSON. Keys keep their order, and ints stay apart from floats.",
		example: `json.decode(json.encode({"b": 1, "a": 2.0}))`, gives: `{"b": 1, "a": 2.0}`,
		members: func() []member {
			return []member{{
				usage: "json.encode(value, indent = None, sort_keys = False)",
				doc: "Writes a value as JSON, with no final newline. It is compact, unless `indent` gives the spaces for each level.\n\n" +
					"Int keys become strings. Deferred text is quoted at its step, and makes the result deferred.",
				example: `json.encode({"ports": [80, 443]})`, gives: `"{\"ports\":[80,443]}"`,
				run: encodeJSON,
			}, {
				usage: "json.decode(text)", doc: "Reads JSON. As in data files, comments are allowed.",
				example: `json.decode('{"on": true, "user": null}')`, gives: `{"on": True, "user": None}`,
				run: decoder(".json"),
			}}
		},
	}
}

// decoder makes a function that reads text as a data file with that extension.
func decoder(extension string) func(*call) (starlark.Value, error) {
	return onText("text", func(c *call, text string) (starlark.Value, error) {
		v, err := datafile.Parse(extension, []byte(text))
		if d, ok := errors.AsType[*diag.Diagnostic](err); ok { // its position is in no file
			return nil, diag.New(diag.Pos{}, d.Summary, "%s cannot read line %d of the text. %s", c.name, d.Pos.Line, d.Detail).WithHint(d.Hint)
		}
		return eval.FromValue(v), err
	})
}

// An encoder holds what the JSON and YAML writers have in common.
type encoder struct {
	output
	call     *call
	indent   int // negative for compact JSON
	sortKeys bool
}

// start reads the arguments of an encode function, and returns the data.
func (e *encoder) start(leastIndent int) (value.Value, error) {
	var arg, indent starlark.Value
	c := e.call
	if err := eval.Unpack(c.name, c.args, c.kwargs, "value", &arg, "indent??", &indent, "sort_keys?", &e.sortKeys); err != nil {
		return value.Value{}, err
	}
	if indent != nil && (starlark.AsInt(indent, &e.indent) != nil || e.indent < leastIndent || e.indent > maxIndent) {
		return value.Value{}, c.invalid("Write indent = 2.", "indent must be an int from %d to %d", leastIndent, maxIndent)
	}
	return eval.ToData(arg, diag.Pos{})
}

func (e *encoder) entries(v value.Value) []value.Entry {
	entries := v.Map().Entries()
	if e.sortKeys {
		entries = slices.Clone(entries)
		slices.SortFunc(entries, func(a, b value.Entry) int { return strings.Compare(a.Key, b.Key) })
	}
	return entries
}

func encodeJSON(c *call) (starlark.Value, error) {
	e := encoder{call: c, indent: -1}
	v, err := e.start(0)
	if err != nil {
		return nil, err
	}
	e.json(v, 0)
	return e.result(c)
}

func (e *encoder) json(v value.Value, depth int) {
	switch v.Kind() {
	case value.ListKind:
		e.jsonItems("[", "]", len(v.List()), depth, func(i int) { e.json(v.List()[i], depth+1) })
	case value.MapKind:
		entries := e.entries(v)
		e.jsonItems("{", "}", len(entries), depth, func(i int) {
			e.json(value.String(entries[i].Key), depth+1)
			e.write(":")
			if e.indent >= 0 {
				e.write(" ")
			}
			e.json(entries[i].Value, depth+1)
		})
	case value.StringKind, value.DeferredKind:
		if !utf8.ValidString(v.Str()) {
			e.fail(e.call.invalid("Encode it as base64 first.", "%.40q is not UTF-8, so JSON cannot hold it", v.Str()))
		}
		e.filtered(v, "json")
	default:
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			e.fail(e.call.invalid("Pass a string or None in its place.", "JSON cannot hold %s", value.FormatFloat(f)))
		}
		e.write(v.String())
	}
}

func (e *encoder) jsonItems(open, end string, count, depth int, item func(i int)) {
	e.write(open)
	for i := 0; i < count && e.err == nil; i++ {
		if i > 0 {
			e.write(",")
		}
		if e.indent >= 0 {
			e.newline((depth + 1) * e.indent)
		}
		item(i)
	}
	if count > 0 && e.indent >= 0 {
		e.newline(depth * e.indent)
	}
	e.write(end)
}
