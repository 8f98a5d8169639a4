package jinja

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/eval"
)

// Limits on whole numbers. The second is Python's own, for reading them.
const (
	maxBits   = 1 << 16
	maxDigits = 4300
)

func isText(v val) bool {
	switch v.(type) {
	case starlark.String, markup, *eval.Deferred:
		return true
	}
	return false
}

func isMarkup(v val) bool {
	_, ok := v.(markup)
	return ok
}

func isDeferred(v val) bool {
	_, ok := v.(*eval.Deferred)
	return ok
}

// binary is Python's arithmetic.
func (r *renderer) binary(op string, x, y val) val {
	if a, b := numeric(x), numeric(y); a != nil && b != nil {
		return r.arithmetic(op, a, b)
	}
	if op == "+" && isText(x) && isText(y) {
		if (isMarkup(x) || isMarkup(y)) && !isDeferred(x) && !isDeferred(y) {
			return markup{r.escape(x).text + r.escape(y).text}
		}
		return r.join(starlark.String(""), []val{x, y})
	}
	x = r.plain(x, `be used with "`+op+`"`)
	if format, ok := x.(starlark.String); ok && op == "%" {
		return r.percent(string(format), y)
	}
	y = r.plain(y, `be used with "`+op+`"`)
	if a, b := numeric(x), numeric(y); a != nil && b != nil {
		return r.arithmetic(op, a, b)
	} else if op == "*" && a != nil {
		x, y = y, a
	} else if op == "*" && b != nil {
		y = b
	}
	var result val
	var err error
	switch _, repeats := y.(starlark.Int); {
	case op == "*" && repeats && (isText(x) || isList(x)):
		result, err = eval.Binary(syntax.STAR, x, integer(r.count(y)))
	case op == "+" && isList(x) && x.Type() == y.Type():
		result, err = eval.Binary(syntax.PLUS, x, y)
	default:
		d := wrongType("%q cannot be used on %s and %s.", op, aType(x), aType(y))
		if isText(x) || isText(y) {
			d.Hint = `Join text with "~", or convert it with | int.`
		}
		panic(d)
	}
	check(err)
	if s, ok := result.(starlark.String); ok {
		r.charge(len(s) / bytesPerStep)
	} else {
		r.charge(starlark.Len(result))
	}
	return result
}

// arithmetic works on what numeric returns.
func (r *renderer) arithmetic(op string, x, y val) val {
	if !bool(y.Truth()) && (op == "/" || op == "//" || op == "%") {
		panic(badValue("Division by zero.").WithHint("Test the divisor first."))
	}
	a, xInt := x.(starlark.Int)
	b, yInt := y.(starlark.Int)
	if !xInt || !yInt || op == "**" && b.Sign() < 0 {
		return starlark.Float(floatArithmetic(op, r.float(x), r.float(y)))
	}
	bits := bitLength(a) + bitLength(b)
	r.charge(bits / 16)
	switch op {
	case "+":
		return a.Add(b)
	case "-":
		return a.Sub(b)
	case "*":
		return must(eval.Binary(syntax.STAR, a, b))
	case "//":
		return a.Div(b)
	case "%":
		return a.Mod(b)
	case "/":
		if bits == 0 {
			return a.Float() / b.Float()
		}
		f, _ := new(big.Rat).SetFrac(a.BigInt(), b.BigInt()).Float64()
		return starlark.Float(f)
	}
	base := a.BigInt()
	if base.BitLen() > 1 && float64(base.BitLen()-1)*float64(b.Float()) > maxBits {
		panic(eval.Limit("Look for a number that keeps growing.", "The power would have more than %d bits.", maxBits))
	}
	r.charge(base.Exp(base, b.BigInt(), nil).BitLen() / 16)
	return starlark.MakeBigInt(base)
}

// bitLength is 0 for a number that a float holds exactly.
func bitLength(n starlark.Int) int {
	if small, ok := n.Int64(); ok && -1<<53 <= small && small <= 1<<53 {
		return 0
	}
	return n.BigInt().BitLen()
}

func floatArithmetic(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		return power(x, y)
	}
	rest := math.Mod(x, y)
	quotient := (x - rest) / y
	if rest != 0 && rest < 0 != (y < 0) {
		rest, quotient = rest+y, quotient-1
	}
	if op == "%" {
		return math.Copysign(rest, y)
	}
	return math.Copysign(math.Round(quotient), x/y)
}

// power rounds whole powers correctly, as C does. math.Pow would print 10 ** -5
// with a wrong last digit.
func power(x, y float64) float64 {
	const precision, mostExact = 256, 2048
	result := math.Pow(x, y)
	if !isFinite(result) && isFinite(x) && isFinite(y) {
		panic(badValue("The power is too large, or not a real number."))
	}
	if y != math.Trunc(y) || math.Abs(y) > mostExact || !isFinite(x) || x == 0 {
		return result
	}
	exact, square := big.NewFloat(1).SetPrec(precision), big.NewFloat(x).SetPrec(precision)
	for n := int(math.Abs(y)); n > 0; n /= 2 {
		if n%2 == 1 {
			exact.Mul(exact, square)
		}
		square.Mul(square, square)
	}
	if y < 0 {
		exact.Quo(big.NewFloat(1), exact)
	}
	result, _ = exact.Float64()
	return result
}

func isFinite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

func isNaN(v val) bool {
	f, ok := v.(starlark.Float)
	return ok && math.IsNaN(float64(f))
}

func (r *renderer) compare(op string, x, y val) bool {
	switch op {
	case "==":
		return r.equal(x, y)
	case "!=":
		return !r.equal(x, y)
	case "in":
		return r.contains(y, x)
	case "not in":
		return !r.contains(y, x)
	}
	switch order := r.order(x, y); {
	case isNaN(x) || isNaN(y):
		return false
	case order == 0:
		return op == "<=" || op == ">="
	default:
		return order < 0 == (op[0] == '<')
	}
}

// comparand is plain, but makes a tuple of a group.
func (r *renderer) comparand(v val) val {
	if s, ok := v.(*sequence); ok && s.kind == groupKind {
		return s.items
	}
	return r.plain(v, "be compared")
}

func (r *renderer) equal(x, y val) bool {
	if isBlank(x) || isBlank(y) {
		return isBlank(x) && isBlank(y)
	}
	if x == starlark.None || y == starlark.None { // even deferred text can say whether it is set
		return (defined(x) == starlark.None) == (defined(y) == starlark.None)
	}
	x, y = r.comparand(x), r.comparand(y)
	if a, ok := x.(starlark.String); ok {
		return a == y
	}
	if r.meanings == rubyMeanings && isA[starlark.Bool](x) != isA[starlark.Bool](y) {
		return false
	}
	if a, b := numeric(x), numeric(y); a != nil || b != nil {
		return a != nil && b != nil && !isNaN(a) && must(starlark.Equal(a, b))
	}
	if x.Type() != y.Type() || starlark.Len(x) != starlark.Len(y) {
		return false
	}
	r.descend()
	defer func() { r.depth-- }()
	switch {
	case x.Type() == "dict_keys" || x.Type() == "dict_items":
		return !slices.ContainsFunc(r.items(x), func(item val) bool { return !r.contains(y, item) })
	case isList(x):
		return slices.EqualFunc(r.items(x), r.items(y), r.equal)
	case isDict(x):
		return !slices.ContainsFunc(r.pairs(x), func(pair starlark.Tuple) bool {
			other := r.element(y, pair[0])
			return other == nil || !r.equal(pair[1], other)
		})
	}
	return must(starlark.Equal(x, y))
}

// order returns a negative number if x sorts before y, and a positive if after.
func (r *renderer) order(x, y val) int {
	x, y = r.comparand(x), r.comparand(y)
	s, xString := x.(starlark.String)
	t, yString := y.(starlark.String)
	switch a, b := numeric(x), numeric(y); {
	case xString && yString:
		return strings.Compare(string(s), string(t))
	case a != nil && b != nil:
		if must(starlark.Compare(syntax.LT, a, b)) {
			return -1
		} else if must(starlark.Compare(syntax.GT, a, b)) {
			return 1
		}
		return 0
	case isList(x) && x.Type() == y.Type():
		r.descend()
		defer func() { r.depth-- }()
		return slices.CompareFunc(r.items(x), r.items(y), func(a, b val) int {
			if r.equal(a, b) {
				return 0
			}
			return r.order(a, b)
		})
	}
	panic(wrongType("%s and %s cannot be put in order.", capitalize(aType(x)), aType(y)).WithHint("Convert one with | int or | string."))
}

func (r *renderer) contains(container, item val) bool {
	if isBlank(container) {
		return false
	}
	if _, isView := container.(*eval.View); !isView {
		container = r.plain(container, "be searched")
	}
	switch c := container.(type) {
	case starlark.String:
		return strings.Contains(string(c), r.text(item))
	case starlark.Mapping:
		return r.element(c, r.key(item)) != nil
	}
	return slices.ContainsFunc(r.items(container), func(other val) bool { return r.equal(item, other) })
}
