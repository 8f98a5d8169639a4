package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	printing bool   // whether that is a {{ }}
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
	d := &l.t.Dialect
	for l.at < len(l.t.text) {
		start := l.at
		n, kind := d.nextTag(l.rest())
		if n > 0 {
			l.at += n
			return l.text(start, l.at, kind)
		}
		l.opened = start
		l.skipOpener(kind)
		switch {
		case kind == &d.comment:
			l.skipComment()
		case kind == &d.variable:
			l.closer, l.printing = kind.end, true
			return token{kind: tokenPrint, offset: start, text: kind.start}
		case l.skipRawOpener():
			return l.scanRaw()
		default:
			l.closer, l.printing = kind.end, false
			return token{kind: tokenTag, offset: start, text: kind.start}
		}
	}
	return token{kind: tokenEOF, offset: l.at}
}

// nextTag returns the length of the text before the first tag in s, and that
// tag's kind or nil. Of two that start at one place, the longer start wins.
func (d *Dialect) nextTag(s string) (at int, kind *delimiters) {
	for ; at < len(s); at++ {
		if c := s[at]; c != d.block.start[0] && c != d.variable.start[0] && c != d.comment.start[0] {
			continue
		}
		for _, k := range [...]*delimiters{&d.block, &d.variable, &d.comment} {
			if strings.HasPrefix(s[at:], k.start) && (kind == nil || len(k.start) > len(kind.start)) {
				kind = k
			}
		}
		if kind != nil {
			break
		}
	}
	return at, kind
}

// text returns the source from start to end as the tag after it, if any, wants it.
func (l *lexer) text(start, end int, next *delimiters) token {
	d, text := &l.t.Dialect, l.t.text[start:end]
	if next != nil {
		sign := l.t.text[end+len(next.start):]
		switch {
		case strings.HasPrefix(sign, "-"):
			text = strings.TrimRightFunc(text, isSpace)
		case d.lstripBlocks && next != &d.variable && !strings.HasPrefix(sign, "+"):
			line := strings.LastIndexByte(text, '\n') + 1
			startsLine := line > 0 || start == l.t.start || l.t.text[start-1] == '\n'
			if startsLine && strings.TrimFunc(text[line:], isSpace) == "" {
				text = text[:line]
			}
		}
	}
	return token{kind: tokenText, offset: start, text: d.withLineEnds(text)}
}

func (l *lexer) skipOpener(kind *delimiters) {
	l.at += len(kind.start)
	_ = l.skip("-") || l.skip("+")
}

// skipCloser passes closer, if it is next, and the white space that it trims.
func (l *lexer) skipCloser(closer string, printing bool) bool {
	rest := l.rest()
	signed := rest != "" && strings.HasPrefix(rest[1:], closer)
	switch {
	case signed && rest[0] == '-':
		l.at += 1 + len(closer)
		l.skipSpace()
	case signed && rest[0] == '+' && !printing:
		l.at += 1 + len(closer)
	case l.skip(closer):
		_ = printing || !l.t.Dialect.trimBlocks || l.skip("\r\n") || l.skip("\n") || l.skip("\r")
	default:
		return false
	}
	return true
}

func (l *lexer) skipComment() {
	closer := l.t.Dialect.comment.end
	n := strings.Index(l.rest(), closer)
	if n < 0 {
		panic(l.syntaxError(l.opened, "This comment has no %q.", closer).
			WithHint(`To print "{#", as in a shell's ${#name}, put it between {% raw %} and {% endraw %}.`))
	}
	line, _, _ := strings.Cut(l.t.text[l.opened:l.at+n+len(closer)], "\n")
	if name, _ := meaningsComment(line); slices.Contains(meaningsNames, name) {
		panic(l.syntaxError(l.opened, "The meanings are chosen once, at the start of the first line.").
			WithHint("Move this comment there."))
	}
	l.at += max(n-1, 0)
	for !l.skipCloser(closer, false) {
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
	start, closer := l.at, l.t.Dialect.block.end
	if l.skipWord("raw") && (l.skip(closer) || l.skipCloser(closer, false)) {
		return true
	}
	l.at = start
	return false
}

func (l *lexer) scanRaw() token {
	start, block := l.at, &l.t.Dialect.block
	for {
		n := strings.Index(l.rest(), block.start)
		if n < 0 {
			panic(l.syntaxError(l.opened, `This "raw" is never closed.`).WithHint("Add {% endraw %}."))
		}
		l.at += n
		end := l.at
		l.skipOpener(block)
		if l.skipWord("endraw") && l.skipCloser(block.end, false) {
			return l.text(start, end, block)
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
	case l.brackets == 0 && l.skipCloser(l.closer, l.printing):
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
