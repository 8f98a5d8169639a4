package eval

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// own returns the builtins that this package puts in every file: the checked
// operators, and checked forms of some of Starlark's own. It is nil for others.
func own(name string) starlark.Value {
	switch name {
	case opEqual:
		return test(name, Equal, true)
	case opNotEqual:
		return test(name, Equal, false)
	case opIn:
		return test(name, In, true)
	case opNotIn:
		return test(name, In, false)
	case opAdd:
		return arithmetic(name, syntax.PLUS)
	case opMultiply:
		return arithmetic(name, syntax.STAR)
	case opOperand:
		return starlark.NewBuiltin(name, wrapOperand)
	case opFactor:
		return starlark.NewBuiltin(name, wrapFactor)
	case opReceiver:
		return starlark.NewBuiltin(name, wrapReceiver)
	case opWatched:
		return starlark.NewBuiltin(name, wrapWatched)
	case "range":
		return starlark.NewBuiltin(name, boundedRange)
	case "type":
		return starlark.NewBuiltin(name, typeName)
	}
	return nil
}

func test(name string, holds func(*starlark.Thread, starlark.Value, starlark.Value) (bool, error), want bool) starlark.Value {
	return starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		got, err := holds(t, args[0], args[1])
		return starlark.Bool(got == want), err
	})
}

func arithmetic(name string, op syntax.Token) starlark.Value {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		return Binary(op, args[0], args[1])
	})
}

// Binary is starlark.Binary, but refuses a result beyond the limits before it
// is made.
func Binary(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	var err error
	switch op {
	case syntax.PLUS:
		err = fits(x, float64(starlark.Len(x))+float64(starlark.Len(y)))
	case syntax.STAR:
		err = productFits(x, y)
	}
	if err != nil {
		return nil, err
	}
	return starlark.Binary(op, x, y)
}

func productFits(x, y starlark.Value) error {
	const maxBits = 1 << 16
	a, xInt := x.(starlark.Int)
	b, yInt := y.(starlark.Int)
	switch {
	case xInt && yInt:
		_, smallA := a.Int64()
		_, smallB := b.Int64()
		if (!smallA || !smallB) && a.BigInt().BitLen()+b.BigInt().BitLen() > maxBits {
			return Limit("Look for a number that keeps growing.", "The product would have more than %d bits.", maxBits)
		}
	case yInt:
		return fits(x, float64(max(starlark.Len(x), 0))*float64(b.Float()))
	case xInt:
		return fits(y, float64(max(starlark.Len(y), 0))*float64(a.Float()))
	}
	return nil
}

// fits checks the length of a result of the same type as like.
func fits(like starlark.Value, length float64) error {
	switch like.(type) {
	case starlark.String, starlark.Bytes:
		return TextFits(length)
	}
	if length > MaxLength {
		return Limit("Look for a list that keeps growing, or a loop over a huge range.", "The %s would have more than %d items.", like.Type(), MaxLength)
	}
	return nil
}

// TextFits returns an error if text of the given length is beyond the limit.
func TextFits(length float64) error {
	if length > value.MaxText {
		return Limit("Ship large content as a cookbook file.", "The text would be longer than %d MiB.", value.MaxText>>20)
	}
	return nil
}

// An operand is the right side of "+=" or "*=". Starlark hands an operation on
// a type it does not know to that type, which lets Binary see both sides.
type operand struct{ starlark.Value }

func wrapOperand(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	if _, extends := args[0].(starlark.Iterable); extends { // "+=" on a list must stay in place
		return args[0], fits(args[0], float64(starlark.Len(args[0])))
	}
	return operand{args[0]}, nil
}

func wrapFactor(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return operand{args[0]}, nil
}

func (o operand) Binary(op syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return Binary(op, x, o.Value)
}

// A receiver is a string that is about to be sliced, or to have a method called.
type receiver struct {
	starlark.Value
	text    starlark.String
	machine *Machine
}

func wrapReceiver(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	if s, ok := args[0].(starlark.String); ok {
		return receiver{s, s, Of(t)}, nil
	}
	return args[0], nil
}

// mayGrow reports whether a string's method of that name can give far more than the string holds.
func mayGrow(method string) bool {
	switch method {
	case "join", "replace", "split", "rsplit", "splitlines", "elems", "elem_ords", "codepoints", "codepoint_ords":
		return true
	}
	return false
}

// pieces returns how many items a method gives of the text, or 0 if it gives no list.
func (r receiver) pieces(method string, args starlark.Tuple) (count int) {
	text := string(r.text)
	switch method {
	case "elems", "elem_ords":
		return len(text)
	case "codepoints", "codepoint_ords":
		return utf8.RuneCountInString(text)
	case "splitlines":
		return strings.Count(text, "\n")
	case "split", "rsplit":
	default:
		return 0
	}
	if len(args) == 2 {
		if most, err := starlark.AsInt32(args[1]); err == nil && most >= 0 && most < MaxLength {
			return most + 1
		}
	}
	if len(args) > 0 && args[0] != starlark.None {
		separator, _ := starlark.AsString(args[0])
		return strings.Count(text, separator) + 1
	}
	for range strings.FieldsSeq(text) {
		count++
	}
	return count
}

func (r receiver) AttrNames() []string { return r.text.AttrNames() }

func (r receiver) Attr(name string) (starlark.Value, error) {
	method, err := r.text.Attr(name)
	return starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		switch {
		case len(r.text) >= MaxLength && r.pieces(name, args) > MaxLength:
			return nil, fits(starlark.NewList(nil), MaxLength+1)
		case name == "join" && len(args) == 1 && kwargs == nil:
			if items, ok := args[0].(starlark.Iterable); ok {
				return Join(string(r.text), slices.Collect(starlark.Elements(items)))
			}
			if u, ok := args[0].(Unknown); ok {
				return nil, u.Misuse("be joined")
			}
		case name == "replace" && len(args) >= 2:
			old, _ := starlark.AsString(args[0])
			replacement, _ := starlark.AsString(args[1])
			count := strings.Count(string(r.text), old)
			if most, err := starlark.AsInt32(args[len(args)-1]); err == nil && most >= 0 {
				count = min(count, most)
			}
			if err := TextFits(float64(len(r.text)) + float64(count)*float64(len(replacement)-len(old))); err != nil {
				return nil, err
			}
		}
		result, err := method.(*starlark.Builtin).CallInternal(t, args, kwargs)
		if err == nil {
			r.machine.Excerpt(result, r.text)
		}
		return result, err
	}), err
}

func boundedRange(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	result, err := starlark.Universe["range"].(*starlark.Builtin).CallInternal(t, args, kwargs)
	if err != nil {
		return nil, err
	}
	return result, fits(result, float64(uint(starlark.Len(result)))) // a length that overflowed is huge too
}

func typeName(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(args) != 1 || kwargs != nil {
		return nil, diag.New(diag.Pos{}, "invalid call", "type takes one value.")
	}
	switch v := args[0].(type) {
	case *View:
		return starlark.String("dict"), nil
	case Proxy:
		plain, err := v.Plain()
		if err != nil {
			return nil, err
		}
		return starlark.String(plain.Type()), nil
	}
	return starlark.String(args[0].Type()), nil
}
