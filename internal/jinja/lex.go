package jinja

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

type tokenKind uint8

const (
	tokenEOF     tokenKind = iota
	tokenText              // output between tags
	tokenPrint             // {{
	tokenTag               // {%
	tokenEnd               // }} or %}
	tokenName              // keywords too
	tokenLiteral           // a string or a number
	tokenSymbol
)

type token struct {
	kind   tokenKind
	offset int
	text   string
	value  val // of a literal
}

// A lexer yields tokens on demand. It applies whitespace control, and drops
// comments and the tags of raw blocks.
type lexer struct {
	t        *Template
	at       int
	opened   int    // where the current tag starts
	closer   string // what ends it, or "" between tags
	brackets int
}

func (l *lexer) syntaxError(offset int, format string, args ...any) *diag.Diagnostic {
	return diag.New(place{l.t, offset}.pos(), "template syntax error", format, args...)
}

func (l *lexer) rest() string { return l.t.text[l.at:] }

func (l *lexer) skip(prefix string) bool {
	found := strings.HasPrefix(l.rest(), prefix)
	if found {
		l.at += len(prefix)
	}
	return found
}

func (l *lexer) skipSpace() { l.at = len(l.t.text) - len(strings.TrimLeftFunc(l.rest(), isSpace)) }

// isSpace is Python's idea of white space.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func (l *lexer) scan() token {
	if l.closer != "" {
		return l.scanCode()
	}
	for l.at < len(l.t.text) {
		start, rest := l.at, l.rest()
		if n := nextTag(rest); n > 0 {
			l.at += n
			return token{kind: tokenText, offset: start, text: trimBefore(rest[:n], rest[n:])}
		}
		l.opened = start
		l.skipOpener()
		switch {
		case rest[1] == '#':
			l.skipComment()
		case rest[1] == '{':
			l.closer = "}}"
			return token{kind: tokenPrint, offset: start, text: "{{"}
		case l.skipRawOpener():
			return l.scanRaw()
		default:
			l.closer = "%}"
			return token{kind: tokenTag, offset: start, text: "{%"}
		}
	}
	return token{kind: tokenEOF, offset: l.at}
}

// nextTag returns the length of the text before the first tag in s.
func nextTag(s string) int {
	for at := 0; ; at++ {
		n := strings.IndexByte(s[at:], '{')
		at += n
		if n < 0 || at+1 == len(s) {
			return len(s)
		}
		if c := s[at+1]; c == '{' || c == '%' || c == '#' {
			return at
		}
	}
}

// trimBefore returns text as the tag after it wants it.
func trimBefore(text, tag string) string {
	if len(tag) > 2 && tag[2] == '-' {
		return strings.TrimRightFunc(text, isSpace)
	}
	return text
}

func (l *lexer) skipOpener() {
	l.at += len("{%")
	_ = l.skip("-") || l.skip("+")
}

// skipCloser passes closer, if it is next, and the white space that it trims.
func (l *lexer) skipCloser(closer string) bool {
	rest := l.rest()
	signed := rest != "" && strings.HasPrefix(rest[1:], closer)
	switch {
	case signed && rest[0] == '-':
		l.at += 1 + len(closer)
		l.skipSpace()
	case signed && rest[0] == '+' && closer != "}}":
		l.at += 1 + len(closer)
	case l.skip(closer):
		_ = closer == "}}" || l.skip("\r\n") || l.skip("\n") || l.skip("\r")
	default:
		return false
	}
	return true
}

func (l *lexer) skipComment() {
	n := strings.Index(l.rest(), "#}")
	if n < 0 {
		panic(l.syntaxError(l.opened, `This comment has no "#}".`).
			WithHint(`To print "{#", as in a shell's ${#name}, put it between {% raw %} and {% endraw %}.`))
	}
	l.at += max(n-1, 0)
	for !l.skipCloser("#}") {
		l.at++
	}
}

func (l *lexer) skipWord(word string) bool {
	l.skipSpace()
	found := l.skip(word)
	l.skipSpace()
	return found
}

// skipRawOpener passes "raw %}", after which Jinja2 keeps a newline.
func (l *lexer) skipRawOpener() bool {
	start := l.at
	if l.skipWord("raw") && (l.skip("%}") || l.skipCloser("%}")) {
		return true
	}
	l.at = start
	return false
}

func (l *lexer) scanRaw() token {
	start := l.at
	for {
		n := strings.Index(l.rest(), "{%")
		if n < 0 {
			panic(l.syntaxError(l.opened, `This "raw" is never closed.`).WithHint("Add {% endraw %}."))
		}
		l.at += n
		end := l.at
		l.skipOpener()
		if l.skipWord("endraw") && l.skipCloser("%}") {
			return token{kind: tokenText, offset: start, text: trimBefore(l.t.text[start:end], l.t.text[end:])}
		}
	}
}

func (l *lexer) scanCode() token {
	l.skipSpace()
	rest := l.rest()
	t := token{offset: l.at}
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		panic(l.syntaxError(l.opened, "This tag has no %q.", l.closer).WithHint("Close it, and any bracket inside it."))
	case l.brackets == 0 && l.skipCloser(l.closer):
		t.kind, t.text, l.closer = tokenEnd, l.closer, ""
		return t
	case isDigit(rest[0]):
		t.kind, t.value = tokenLiteral, l.scanNumber()
	case first == '"' || first == '\'':
		t.kind, t.value = tokenLiteral, l.scanString()
	case isWord(first):
		t.kind = tokenName
		l.at += len(rest) - len(strings.TrimLeftFunc(rest, isWord))
	default:
		t.kind = tokenSymbol
		l.scanSymbol(first)
	}
	t.text = l.t.text[t.offset:l.at]
	return t
}

func (l *lexer) scanSymbol(first rune) {
	switch {
	case l.skip("==") || l.skip("!=") || l.skip("<=") || l.skip(">=") || l.skip("//") || l.skip("**"):
		return
	case strings.ContainsRune("([{", first):
		l.brackets++
	case strings.ContainsRune(")]}", first):
		l.brackets = max(l.brackets-1, 0)
	case strings.ContainsRune("!&", first):
		panic(l.syntaxError(l.at, "%q is not an operator.", string(first)).WithHint(`Write "and", "or" and "not".`))
	case !strings.ContainsRune("+-*/%~<>=.:|,", first):
		panic(l.syntaxError(l.at, "%q has no meaning inside a tag.", string(first)).WithHint(rawHint))
	}
	l.at++
}

const rawHint = "If this is meant for another program, put it between {% raw %} and {% endraw %}."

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
