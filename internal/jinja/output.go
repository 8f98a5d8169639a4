package jinja

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/value"
)

// An output gathers text, of which some may be deferred, within eval's limit.
type output struct {
	pieces []value.Piece   // all but run
	run    strings.Builder // the plain text since the last deferred piece
	size   int
	muted  bool // the rest of a template that extends another prints nothing
}

func (o *output) grow(n int) {
	o.size += n
	if o.size > value.MaxText {
		textFits(float64(o.size))
	}
}

func textFits(length float64) { check(eval.TextFits(length)) }

func listFits(length float64) {
	if length > eval.MaxLength {
		panic(eval.Limit("Look for a list that keeps growing, or a loop over a huge range.", "The list would have more than %d items.", eval.MaxLength))
	}
}

func (o *output) write(s string) {
	o.grow(len(s))
	o.run.WriteString(s)
}

func (o *output) writeText(text value.Value) {
	if text.Kind() == value.StringKind {
		o.write(text.Str())
		return
	}
	o.weigh(text.Pieces(), 0)
	o.pieces = append(append(o.pieces, value.Piece{Literal: o.run.String()}), text.Pieces()...)
	o.run.Reset()
}

// weigh counts pieces as the plan will spell them out. In memory they share
// their parts, so that quoting a text joined to itself would grow unseen.
func (o *output) weigh(pieces []value.Piece, depth int) {
	const pieceSize, mostQuotings = 256, 16
	if depth > mostQuotings {
		panic(eval.Limit("Look for a loop that quotes its own result.", "Deferred text is quoted more than %d times over.", mostQuotings))
	}
	for _, p := range pieces {
		o.grow(pieceSize + len(p.Literal))
		o.weigh(p.Of, depth+1)
	}
}

func (o *output) text() value.Value {
	if o.pieces == nil {
		return value.String(o.run.String())
	}
	return value.Text(append(slices.Clip(o.pieces), value.Piece{Literal: o.run.String()})...)
}

func (o *output) value() val {
	if o.pieces == nil {
		return starlark.String(o.run.String())
	}
	return eval.FromValue(o.text())
}

// print writes v as {{ v }} does.
func (r *renderer) print(o *output, v val) {
	before := o.size
	switch v := v.(type) {
	case starlark.String:
		o.write(string(v))
	case *eval.Deferred:
		o.writeText(v.Text())
	default:
		o.write(r.str(v))
	}
	r.charge((o.size - before) / bytesPerStep)
}

// join prints items with separator between them. Any of these may be deferred.
func (r *renderer) join(separator val, items []val) val {
	var o output
	for i, item := range items {
		if i > 0 {
			r.print(&o, separator)
		}
		r.print(&o, item)
	}
	return o.value()
}

// quoted passes v through one of the filters that a plan can record.
func (r *renderer) quoted(v val, filter string) val {
	var in, out output
	r.print(&in, v)
	out.writeText(value.Filtered(in.text(), filter))
	return out.value()
}
