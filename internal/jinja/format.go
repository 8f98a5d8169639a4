package jinja

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/value"
)

// A layout says how "%" or str.format writes one value.
type layout struct {
	fill      string
	align     byte // one of "<>^=", or 0 for the type's own
	sign      string
	alternate bool
	width     int
	grouping  string
	precision int // -1 for none
	verb      byte
}

// A cursor reads a format from left to right.
type cursor string

// take passes and returns the next byte if it is one of set, and otherwise 0.
func (c *cursor) take(set string) byte {
	if *c == "" || strings.IndexByte(set, (*c)[0]) < 0 {
		return 0
	}
	b := (*c)[0]
	*c = (*c)[1:]
	return b
}

func (c *cursor) number() (n int) {
	for d := c.take("0123456789"); d != 0; d = c.take("0123456789") {
		n = n*10 + int(d-'0')
		textFits(float64(n))
	}
	return n
}

// repeat is strings.Repeat within the limit, and takes a negative count as 0.
func repeat(s string, count int) string {
	textFits(float64(len(s)) * float64(count))
	return strings.Repeat(s, max(count, 0))
}

// pad fills the width. prefix, a number's sign and base, goes before "=" padding.
func (l layout) pad(prefix, body string, usual byte) string {
	gap := max(l.width-len(prefix)-utf8.RuneCountInString(body), 0)
	if l.align != 0 {
		usual = l.align
	}
	switch usual {
	case '<':
		return prefix + body + repeat(l.fill, gap)
	case '^':
		return repeat(l.fill, gap/2) + prefix + body + repeat(l.fill, gap-gap/2)
	case '=':
		return prefix + repeat(l.fill, gap) + body
	}
	return repeat(l.fill, gap) + prefix + body
}

// firstRunes returns the first n characters of s, or all if n is negative.
func firstRunes(s string, n int) string {
	for i := range s {
		n--
		if n == -1 {
			return s[:i]
		}
	}
	return s
}

func (l layout) int(n starlark.Int) string {
	base, every, prefix := 10, 3, l.sign
	if n.Sign() < 0 {
		prefix = "-"
	}
	if i := strings.IndexByte("boxX", l.verb); i >= 0 {
		base, every = [...]int{2, 8, 16, 16}[i], 4
		if l.alternate {
			prefix += "0" + string(l.verb)
		}
	}
	digits := strings.TrimPrefix(n.BigInt().Text(base), "-")
	if l.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return l.number(prefix, repeat("0", l.precision-len(digits))+digits, "", every)
}

func (l layout) float(f float64) string {
	prefix, suffix := l.sign, ""
	if math.Signbit(f) && !math.IsNaN(f) {
		prefix, f = "-", -f
	}
	if l.verb == '%' {
		f, suffix = f*100, "%"
	}
	text := l.floatDigits(f)
	if 'A' <= l.verb && l.verb <= 'Z' {
		text = strings.ToUpper(text)
	}
	fraction := strings.TrimLeft(text, "0123456789")
	whole := text[:len(text)-len(fraction)]
	if l.alternate && isFinite(f) && !strings.HasPrefix(fraction, ".") {
		fraction = "." + fraction
	}
	return l.number(prefix, whole, fraction+suffix, 3)
}

func (l layout) floatDigits(f float64) string {
	precision := l.precision
	switch {
	case !isFinite(f) || l.verb == 0 && precision < 0:
		return value.FormatFloat(f)
	case precision < 0:
		precision = 6
	}
	switch l.verb {
	case 'e', 'E':
		return strconv.FormatFloat(f, 'e', precision, 64)
	case 'f', 'F', '%':
		return strconv.FormatFloat(f, 'f', precision, 64)
	}
	precision = max(precision, 1)
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	magnitude, _ := strconv.Atoi(exponent)
	exponent = "e" + exponent
	if -4 <= magnitude && magnitude < precision && (l.verb != 0 || magnitude < precision-1) {
		digits, exponent = strconv.FormatFloat(f, 'f', precision-1-magnitude, 64), ""
	}
	if !l.alternate && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if l.verb == 0 && exponent == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}

// number groups the whole digits, which zeros that fill the width are part of.
func (l layout) number(prefix, whole, rest string, every int) string {
	if l.grouping != "" && whole != "" {
		room := l.width - len(prefix) - len(rest)
		if l.fill == "0" && l.align == '=' {
			whole = repeat("0", room-(room-1)/(every+1)-len(whole)) + whole
		}
		var b strings.Builder
		for i := range len(whole) {
			if i > 0 && (len(whole)-i)%every == 0 {
				b.WriteString(l.grouping)
			}
			b.WriteByte(whole[i])
		}
		whole = b.String()
	}
	return l.pad(prefix, whole+rest, '>')
}

func (r *renderer) character(v val) string {
	code := rune(r.count(v))
	if !utf8.ValidRune(code) {
		panic(badValue("No character has the code %d.", code))
	}
	return string(code)
}
