package datafile

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// How tightly Ruby's operators bind.
const (
	shiftRank = iota + 1
	sumRank
	productRank
	powerRank
)

// maxBits bounds a computed int to about maxDigits digits.
const maxBits = maxDigits * 10 / 3

func (p *rubyParser) operator() (op string, rank int) {
	switch c := p.peek(0); {
	case c == '*' && p.peek(1) == c:
		return "**", powerRank
	case (c == '<' || c == '>') && p.peek(1) == c:
		return p.rest()[:2], shiftRank
	case c == '*', c == '/', c == '%':
		return p.rest()[:1], productRank
	case c == '+', c == '-':
		return p.rest()[:1], sumRank
	}
	return "", 0
}

// expression reads operands joined by operators that rank higher than above.
func (p *rubyParser) expression(above int) value.Value {
	if p.depth > value.MaxDepth {
		return p.fail(value.TooDeep(p.pos()))
	}
	p.depth++
	defer func() { p.depth-- }()
	origin := p.pos()
	p.spend(1, 0)
	v := p.methods(p.operand())
	for {
		p.skipSpace()
		op, rank := p.operator()
		if rank <= above {
			return v.At(origin)
		}
		at := p.at
		p.at += len(op)
		if op == "**" {
			rank-- // it groups from the right
		}
		p.skipLines()
		v = p.apply(at, op, v, p.expression(rank))
	}
}

func (p *rubyParser) operand() value.Value {
	start := p.at
	switch c := p.peek(0); {
	case isDigit(c):
		return p.number()
	case c == '-' && p.peek(1) != '>', c == '+':
		p.at++
		p.skipLines()
		v := p.expression(productRank) // so -2**2 is -4
		switch {
		case !isNumber(v):
			return p.unsupported(start, "a sign before a "+v.Kind().String())
		case c == '-':
			return p.apply(start, "*", value.Int(-1), v)
		}
		return v
	case p.accept("("):
		p.skipLines()
		if p.accept(")") {
			return value.Value{}
		}
		v := p.expression(0)
		if p.peek(0) == ',' || strings.HasPrefix(p.rest(), "=>") {
			return p.invalid(start, "Remove the space between the call's name and its parenthesis.", "These parentheses can hold only one value.")
		}
		p.expect(")")
		return v
	case p.accept("["):
		return value.List(p.arguments("]")...)
	case p.accept("{"):
		if pairs := p.arguments("}"); len(pairs) == 1 {
			return pairs[0]
		}
		return value.NewMap(0).Value()
	case c == '"', c == '\'':
		return p.adjacent(p.quoted())
	case c == '%':
		return p.percent()
	case c == ':' && p.peek(1) != ':':
		return p.symbol()
	case p.accept("<<"):
		return p.adjacent(p.heredoc())
	case c == '/':
		return p.unsupported(start, "a regular expression")
	}
	switch word := p.word(); {
	case word == "nil":
		p.at += len(word)
		return value.Value{}
	case word == "true", word == "false":
		p.at += len(word)
		return value.Bool(word == "true")
	case word != "" && !isKeyword(word):
		return p.named(word)
	}
	return p.unexpected("a value")
}

func (p *rubyParser) number() value.Value {
	start := p.at
	hex := p.peek(0) == '0' && p.peek(1)|0x20 == 'x'
	for {
		c := p.peek(0)
		inside := c == '.' || (c == '-' || c == '+') && !hex && p.text[p.at-1]|0x20 == 'e'
		if !isWordByte(c) && (!inside || !isDigit(p.peek(1))) {
			break
		}
		p.at++
	}
	text := strings.ToLower(p.text[start:p.at])
	if len(text) > maxDigits {
		return p.fail(longNumber(p.pos()))
	}
	// Go's literals are Ruby's, but for 0d and an underscore after the prefix.
	digits := text
	if rest, ok := strings.CutPrefix(text, "0d"); ok && rest != "" && isDigit(rest[0]) {
		digits = strings.TrimLeft(rest[:len(rest)-1], "0") + rest[len(rest)-1:]
	}
	if n, ok := new(big.Int).SetString(digits, 0); ok && (len(text) < 3 || text[1] < 'a' || text[2] != '_') {
		return value.BigInt(n)
	}
	if rubyFloat().MatchString(text) {
		f, _ := readFloat(text)
		return f
	}
	return p.invalid(start, "Put a version, address or other text in quotes. A leading 0 makes a number octal.",
		"%.40s is not a number.", text)
}

var rubyFloat = lazyRegexp(`^(0|[1-9](_?\d)*)(\.\d(_?\d)*)?(e[-+]?\d(_?\d)*)?$`)

func isNumber(v value.Value) bool { return v.Kind() == value.IntKind || v.Kind() == value.FloatKind }

func bigInt(v value.Value) *big.Int {
	if n := v.BigInt(); n != nil {
		return n
	}
	return big.NewInt(v.Int())
}

// apply computes a op b, for the operator at the offset at.
func (p *rubyParser) apply(at int, op string, a, b value.Value) value.Value {
	both := func(kind value.Kind) bool { return a.Kind() == kind && b.Kind() == kind }
	switch {
	case p.err != nil:
	case both(value.IntKind):
		return p.applyInts(at, op, bigInt(a), bigInt(b))
	case isNumber(a) && isNumber(b) && op != "<<" && op != ">>":
		x, _ := asFloat(a)
		y, _ := asFloat(b)
		if op == "**" && x < 0 && y != math.Trunc(y) {
			return p.unsupported(at, "a power that gives a complex number")
		}
		return value.Float(applyFloats(op, x, y))
	case both(value.StringKind) && (op == "+" || op == "<<"):
		if p.spend(0, len(a.Str())+len(b.Str())) {
			return value.String(a.Str() + b.Str())
		}
	case both(value.ListKind) && op == "+":
		if p.spend(len(a.List())+len(b.List()), 0) {
			return value.List(slices.Concat(a.List(), b.List())...)
		}
	case a.Kind() == value.StringKind && b.Kind() == value.IntKind && op == "*" && b.Int() >= 0:
		count := min(b.Int(), value.MaxText+1)
		if p.spend(0, int(min(int64(len(a.Str()))*count, value.MaxText+1))) {
			return value.String(strings.Repeat(a.Str(), int(count)))
		}
	default:
		return p.unsupported(at, "the operation "+a.Kind().String()+" "+op+" "+b.Kind().String())
	}
	return value.Value{}
}

func (p *rubyParser) applyInts(at int, op string, a, b *big.Int) value.Value {
	n, fits := new(big.Int), true
	small := b.CmpAbs(big.NewInt(maxBits)) <= 0
	switch op {
	case "+":
		n.Add(a, b)
	case "-":
		n.Sub(a, b)
	case "*":
		n.Mul(a, b)
	case "/", "%":
		if b.Sign() == 0 {
			return p.invalid(at, "Correct the divisor.", "This divides by zero.")
		}
		_, rem := n.QuoRem(a, b, new(big.Int))
		if rem.Sign() == -b.Sign() { // Ruby rounds down, not towards zero
			n.Sub(n, big.NewInt(1))
			rem.Add(rem, b)
		}
		if op == "%" {
			n = rem
		}
	case "**":
		if b.Sign() < 0 {
			return p.unsupported(at, "a power that gives a fraction")
		}
		if fits = small && int64(a.BitLen()-1)*b.Int64() <= maxBits; fits {
			n.Exp(a, b, nil)
		}
	default:
		if op == ">>" {
			b.Neg(b)
		}
		if fits = small; fits && b.Sign() >= 0 {
			n.Lsh(a, uint(b.Int64()))
		} else if fits {
			n.Rsh(a, uint(-b.Int64()))
		}
	}
	if !fits || n.BitLen() > maxBits {
		return p.fail(diag.New(diag.Offset(p.file, p.text, at), "limit exceeded", "The result has more than %d digits.", maxDigits).
			WithHint("Check the arithmetic."))
	}
	return value.BigInt(n)
}

func applyFloats(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	case "**":
		return math.Pow(a, b)
	}
	rem := math.Mod(a, b)
	if rem*b < 0 { // the remainder takes the divisor's sign
		rem += b
	}
	return rem
}
