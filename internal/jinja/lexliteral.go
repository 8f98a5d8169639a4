package jinja

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

func (l *lexer) skipDigits(digits string) {
	for rest := l.rest(); rest != ""; rest = l.rest() {
		next := strings.TrimPrefix(rest, "_")
		if next == "" || strings.IndexByte(digits, next[0]) < 0 {
			return
		}
		l.at += len(rest) - len(next) + 1
	}
}

// skipDigitsAfter passes one of the marks and the digits after it, if any follow.
func (l *lexer) skipDigitsAfter(marks ...string) bool {
	for _, mark := range marks {
		if after, ok := strings.CutPrefix(l.rest(), mark); ok && after != "" && isDigit(after[0]) {
			l.at += len(mark)
			l.skipDigits("0123456789")
			return true
		}
	}
	return false
}

func (l *lexer) scanNumber() val {
	start, rest := l.at, l.rest()
	if len(rest) > 2 && rest[0] == '0' && strings.IndexByte("xXoObB", rest[1]) >= 0 {
		l.at += len("0x")
		l.skipDigits("0123456789abcdefABCDEF")
	} else {
		l.skipDigits("0123456789")
		isIndex := start > 0 && l.t.text[start-1] == '.' // as in rows.0.1
		fraction := !isIndex && l.skipDigitsAfter(".")
		exponent := !isIndex && l.skipDigitsAfter("e", "e+", "e-", "E", "E+", "E-")
		digits := strings.ReplaceAll(rest[:l.at-start], "_", "")
		if fraction || exponent {
			f, _ := strconv.ParseFloat(digits, 64) // out of range is infinity, as in Python
			return starlark.Float(f)
		}
		if digits[0] == '0' && strings.Trim(digits, "0") != "" {
			panic(l.syntaxError(start, "A number cannot start with 0.").WithHint(`If it is a mode, put it in quotes, like "0644".`))
		}
	}
	if text := rest[:l.at-start]; len(text) <= maxDigits {
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return starlark.MakeBigInt(n)
		}
	}
	panic(l.syntaxError(start, "This is not a number that a template can hold.").WithHint("If it is text, put it in quotes."))
}

func (l *lexer) scanString() val {
	start, quote := l.at, l.t.text[l.at]
	var text []byte
	for l.at++; l.at < len(l.t.text); {
		c := l.t.text[l.at]
		l.at++
		switch {
		case c == quote:
			return starlark.String(text)
		case c == '\\' && l.at < len(l.t.text):
			text = l.appendEscape(text)
		case (c == '\r' || c == '\n') && l.t.Dialect.newline != "":
			_ = c == '\r' && l.skip("\n")
			text = append(text, l.t.Dialect.newline...)
		default:
			text = append(text, c)
		}
	}
	panic(l.syntaxError(start, "This string has no closing quote.").WithHint("Add " + string(quote) + " where it ends."))
}

// appendEscape reads what follows a backslash, by Python's rules: one that it
// does not know stays as written.
func (l *lexer) appendEscape(text []byte) []byte {
	rest := l.rest()
	if i := strings.IndexByte(`abfnrtv\'"`, rest[0]); i >= 0 {
		l.at++
		return append(text, "\a\b\f\n\r\t\v\\'\""[i])
	}
	digits, base := "", 16
	switch c := rest[0]; {
	case l.skip("\r\n") || l.skip("\n"):
		return text
	case '0' <= c && c <= '7':
		digits, base = rest[:min(3, len(rest))], 8
		digits = digits[:len(digits)-len(strings.TrimLeft(digits, "01234567"))]
	case c == 'x' || c == 'u' || c == 'U':
		if n := 2 << strings.IndexByte("xuU", c); n < len(rest) {
			digits = rest[1 : 1+n]
		}
	case c != 'N':
		return append(text, '\\')
	}
	code, err := strconv.ParseUint(digits, base, 31)
	if err != nil || !utf8.ValidRune(rune(code)) {
		panic(l.syntaxError(l.at-1, `The escape \%c is incomplete or not supported.`, rest[0]).WithHint("For a backslash, write two."))
	}
	l.at += len(digits)
	if base == 16 {
		l.at++
	}
	return utf8.AppendRune(text, rune(code))
}
