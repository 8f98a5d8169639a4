package pure

import (
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/value"
)

// An output gathers text, some of which may be deferred, within the limits.
// After the first error it takes no more.
type output struct {
	pieces []value.Piece
	run    strings.Builder // the literal text since the last piece
	size   int
	err    error
}

func (o *output) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

func (o *output) write(text string) {
	o.size += len(text)
	o.fail(eval.TextFits(float64(o.size)))
	if o.err == nil {
		o.run.WriteString(text)
	}
}

// filtered writes text through a value.TextFilter.
func (o *output) filtered(text value.Value, filter string) {
	if text = value.Filtered(text, filter); text.Kind() == value.StringKind {
		o.write(text.Str())
		return
	}
	o.pieces = append(append(o.pieces, value.Piece{Literal: o.run.String()}), text.Pieces()...)
	o.run.Reset()
}

func (o *output) result(c *call) (starlark.Value, error) {
	o.fail(c.charge(o.size))
	if o.err != nil {
		return nil, o.err
	}
	return eval.FromValue(value.Text(append(o.pieces, value.Piece{Literal: o.run.String()})...)), nil
}
