package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/ruby"
)

func numberFilters() []declaration {
	return []declaration{
		{"abs", "Drops a number's sign.", "{{ -3 | abs }}", func(c *call) val {
			if n, ok := c.number(c.subject).(starlark.Int); ok {
				return n.Mul(starlark.MakeInt(n.Sign()))
			}
			return starlark.Float(math.Abs(c.float(c.subject)))
		}},
		{"int(default=0, base=10)", "Converts to a whole number, or gives `default` if it cannot.", "{{ '80' | int + 1 }}", intFilter},
		{"float(default=0.0)", "Converts to a float, or gives `default` if it cannot.", "{{ '1.5' | float }}", func(c *call) val {
			if f, ok := c.toFloat(c.subject); ok {
				return starlark.Float(f)
			}
			return c.args[0]
		}},
		{"round(precision=0, method='common')", "Rounds to `precision` decimal places. `method` may also be `ceil` or `floor`.", "{{ 2.71 | round(1) }}", round},
		{"filesizeformat(binary=false)", "Writes a number of bytes in kB, MB and so on, or with `binary` in KiB and MiB.", "{{ 2048 | filesizeformat(true) }}", fileSize},
	}
}

// withoutUnderscores drops the underscores that stand between digits. Any other
// is kept, to spoil the number.
func withoutUnderscores(s string) string {
	for i := range len(s) {
		if s[i] == '_' && (i == 0 || i == len(s)-1 || s[i+1] == '_' || !isWord(rune(s[i-1])) || !isWord(rune(s[i+1]))) {
			return s
		}
	}
	return strings.ReplaceAll(s, "_", "")
}

// parseInt is Python's int(s, base). It returns nil for what is not a number.
func parseInt(s string, base int) val {
	c := cursor(withoutUnderscores(strings.ToLower(strings.TrimFunc(s, isSpace))))
	sign := c.take("+-")
	digits := string(c)
	for prefix, named := range map[string]int{"0b": 2, "0o": 8, "0x": 16} {
		if strings.HasPrefix(string(c), prefix) && (base == 0 || base == named) {
			digits, base = digits[2:], named
		}
	}
	base = cmp.Or(base, 10)
	if base < 2 || base > 36 || len(digits) > maxDigits || strings.ContainsAny(digits, "+-") {
		return nil
	}
	n, ok := new(big.Int).SetString(digits, base)
	if !ok {
		return nil
	}
	if sign == '-' {
		n.Neg(n)
	}
	return starlark.MakeBigInt(n)
}

// toFloat is Python's float.
func (c *call) toFloat(v val) (float64, bool) {
	v = c.plain(v, "be a number")
	if numeric(v) != nil {
		return c.float(v), true
	}
	s, ok := v.(starlark.String)
	if !ok || strings.ContainsAny(string(s), "xX") {
		return 0, false
	}
	f, err := strconv.ParseFloat(withoutUnderscores(strings.TrimFunc(string(s), isSpace)), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func intFilter(c *call) val {
	v := c.plain(c.subject, "be a number")
	if n, ok := numeric(v).(starlark.Int); ok {
		return n
	}
	if s, ok := v.(starlark.String); ok {
		if n := parseInt(string(s), c.count(c.args[1])); n != nil {
			return n
		}
	}
	if f, ok := c.toFloat(v); ok && !math.IsNaN(f) {
		return truncate(starlark.Float(f))
	}
	return c.args[0]
}

func round(c *call) val {
	const mostPlaces = 400 // more than any float has, on either side of the point
	n, places := c.number(c.subject), max(-mostPlaces, min(mostPlaces, c.count(c.args[0])))
	switch method := c.text(c.args[1]); method {
	case "ceil", "floor":
		scale := c.arithmetic("**", integer(10), integer(places))
		scaled := c.arithmetic("*", n, scale)
		if f, ok := scaled.(starlark.Float); ok && method == "ceil" {
			scaled = starlark.Float(math.Ceil(float64(f)))
		} else if ok {
			scaled = starlark.Float(math.Floor(float64(f)))
		}
		return c.arithmetic("/", truncate(scaled), scale)
	case "common":
	default:
		panic(badValue("round has no method %s.", brief(method)).WithHint(`Choose from: common, ceil, floor.`))
	}
	c.charge(callSteps + max(places, -places))
	if c.meanings == rubyMeanings && isFinite(c.float(n)) {
		return ruby.Round(n, places)
	}
	if whole, ok := n.(starlark.Int); ok {
		return starlark.MakeBigInt(roundToEven(new(big.Rat).SetInt(whole.BigInt()), places).Num())
	}
	f := c.float(n)
	if !isFinite(f) {
		return n
	}
	rounded, _ := roundToEven(new(big.Rat).SetFloat64(f), places).Float64()
	return starlark.Float(math.Copysign(rounded, f))
}

// roundToEven works on the exact value, as Python does: 2.675 is a little less.
func roundToEven(x *big.Rat, places int) *big.Rat {
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(places, -places))), nil))
	if places < 0 {
		scale.Inv(scale)
	}
	x.Mul(x, scale)
	floor, rest := new(big.Int).DivMod(x.Num(), x.Denom(), new(big.Int))
	if side := rest.Lsh(rest, 1).Cmp(x.Denom()); side > 0 || side == 0 && floor.Bit(0) == 1 {
		floor.Add(floor, big.NewInt(1))
	}
	return x.Quo(x.SetInt(floor), scale)
}

func fileSize(c *call) val {
	size, ok := c.toFloat(c.subject)
	if !ok {
		size = c.float(c.subject)
	}
	base, prefixes, unit := 1000.0, "kMGTPEZY", "B"
	if c.flag(0) {
		base, prefixes, unit = 1024, "KMGTPEZY", "iB"
	}
	switch {
	case size == 1:
		return starlark.String("1 Byte")
	case size < base:
		return starlark.String(truncate(starlark.Float(size)).String() + " Bytes")
	}
	i := 0
	for i < len(prefixes)-1 && size >= power(base, float64(i+2)) {
		i++
	}
	return starlark.String(fmt.Sprintf("%.1f %c%s", base*size/power(base, float64(i+2)), prefixes[i], unit))
}
