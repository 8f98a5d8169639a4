package pure

import (
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/emit"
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

func (e *encoder) writer(scalar func(value.Value, emit.Place)) *emit.Writer[value.Value] {
	open := func(v value.Value, _ int) emit.Node[value.Value] { return emit.Open(v, e.sortKeys) }
	return &emit.Writer[value.Value]{Open: open, Scalar: scalar, Write: e.write}
}

func encodeJSON(c *call) (starlark.Value, error) {
	e := encoder{call: c, indent: -1}
	v, err := e.start(0)
	if err != nil {
		return nil, err
	}
	style := emit.Flow{Comma: ",", Colon: ":"}
	if e.indent >= 0 {
		style = emit.Flow{Comma: ",", Colon: ": ", Newline: "\n", Step: strings.Repeat(" ", e.indent)}
	}
	e.writer(e.jsonScalar).Flow(v, style)
	return e.result(c)
}

func (e *encoder) jsonScalar(v value.Value, at emit.Place) {
	if at.Key {
		v = value.String(v.String())
	}
	if !utf8.ValidString(v.Str()) {
		e.fail(e.call.invalid("Encode it as base64 first.", "%.40q is not UTF-8, so JSON cannot hold it", v.Str()))
	}
	if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
		e.fail(e.call.invalid("Pass a string or None in its place.", "JSON cannot hold %s", value.FormatFloat(f)))
	}
	if v.IsText() {
		e.filtered(v, "json")
	} else {
		e.write(v.String())
	}
}
