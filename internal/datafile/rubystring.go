package datafile

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"simmer/internal/value"
)

// A quoting says how a string ends and what it means inside.
type quoting struct {
	open, end byte
	escapes   bool // as between double quotes
	words     bool // white space ends a word, as in %w[]
}

// quoted reads a string in single or double quotes.
func (p *rubyParser) quoted() string {
	c := p.peek(0)
	p.at++
	return p.delimited(quoting{open: c, end: c, escapes: c == '"'})[0].Str()
}

// adjacent joins first to the quoted strings that follow it.
func (p *rubyParser) adjacent(first string) value.Value {
	parts := []string{first}
	for p.skipSpace(); (p.peek(0) == '"' || p.peek(0) == '\'') && p.spend(1, 0); p.skipSpace() {
		parts = append(parts, p.quoted())
	}
	return value.String(strings.Join(parts, ""))
}

func (p *rubyParser) symbol() value.Value {
	p.at++
	if p.peek(0) == '"' || p.peek(0) == '\'' {
		return value.String(p.quoted())
	}
	word := p.word()
	if word == "" {
		return p.invalid(p.at-1, `Write it as a string in quotes.`, "A name must follow the colon of a symbol.")
	}
	p.at += len(word)
	return value.String(word)
}

// percent reads %w[], %q() and their kin.
func (p *rubyParser) percent() value.Value {
	start, letter := p.at, byte('Q')
	p.at++
	if isWordByte(p.peek(0)) {
		letter = p.peek(0)
		p.at++
	}
	open := p.peek(0)
	if strings.IndexByte("qQwWiIs", letter) < 0 || open <= ' ' || open == '\\' || isWordByte(open) {
		return p.unsupported(start, "a % literal other than a string or a list of words")
	}
	p.at++
	q := quoting{open: open, end: open, escapes: letter < 'a', words: letter|0x20 == 'w' || letter|0x20 == 'i'}
	if i := strings.IndexByte("([{<", open); i >= 0 {
		q.end = ")]}>"[i]
	}
	parts := p.delimited(q)
	if q.words {
		return value.List(parts...)
	}
	return p.adjacent(parts[0].Str())
}

// delimited reads past the end of an open string. It returns the words, or else
// exactly one string.
func (p *rubyParser) delimited(q quoting) []value.Value {
	var parts []value.Value
	var text []byte
	start, nested := p.at, 0
	for p.at < len(p.text) {
		if p.bodyFrom > 0 && p.at >= p.bodyFrom {
			p.unsupported(start, "a string that runs on past the start of a heredoc")
			break
		}
		c, next := p.peek(0), p.peek(1)
		ends := c == q.end && nested == 0
		switch {
		case ends || q.words && isSpace(c):
			if !q.words || len(text) > 0 && p.spend(1, 0) {
				parts = append(parts, value.String(string(text)).At(p.pos()))
			}
			text = text[:0]
			if p.err == nil {
				p.at++
			}
			if ends {
				return parts
			}
		case c == '\\' && (next == q.open || next == q.end || next == c || q.words && isSpace(next)):
			text = append(text, next)
			p.at += 2
		case q.escapes && (c == '\\' || c == '#'):
			text = p.special(text)
		default:
			switch c {
			case q.end:
				nested--
			case q.open:
				nested++
			}
			text = append(text, c)
			p.at++
		}
	}
	return []value.Value{p.invalid(start-1, "Close it with "+string(q.end)+".", "The string or list of words is not closed.")}
}

// special appends what the backslash or # that comes next means between double quotes.
func (p *rubyParser) special(text []byte) []byte {
	start := p.at
	if p.accept("#") {
		name := strings.TrimPrefix(strings.TrimPrefix(p.rest(), "@"), "@")
		instance := p.peek(0) == '@' && name != "" && isWordByte(name[0]) && !isDigit(name[0])
		global := p.peek(0) == '$' && (isWordByte(p.peek(1)) || strings.IndexByte("~*$?!@/\\;,.=:<>\"&`'+-", p.peek(1)) >= 0)
		if p.accept("{") {
			return append(text, p.interpolation(start)...)
		}
		if instance || global {
			p.unsupported(start, "string interpolation")
		}
		return append(text, '#')
	}
	c := p.peek(1)
	p.at = min(p.at+2, len(p.text))
	if i := strings.IndexByte("abefnrstv", c); i >= 0 {
		return append(text, "\a\b\x1b\f\n\r \t\v"[i])
	}
	switch {
	case c == '\n':
		return text
	case '0' <= c && c <= '7':
		p.at--
		n, _ := p.digits(8, 3)
		return append(text, byte(n))
	case c == 'x':
		if n, count := p.digits(16, 2); count > 0 {
			return append(text, byte(n))
		}
	case c == 'u':
		if text, ok := p.codePoints(text); ok {
			return text
		}
	case c == 'c' || c == 'C' && p.accept("-"):
		if c = p.peek(0); c >= ' ' && c < utf8.RuneSelf && c != '\\' {
			p.at++
			if c == '?' {
				return append(text, 0x7f)
			}
			return append(text, c&0x1f)
		}
	case c != 'C' && c != 'M':
		return append(text, c)
	}
	p.invalid(start, `Write a backslash as \\, a byte as \xNN and a character as \uNNNN.`, "The string has an escape that cannot be read.")
	return text
}

// digits reads a number of up to most digits.
func (p *rubyParser) digits(base, most int) (n rune, count int) {
	for ; count < most; count++ {
		digit, err := strconv.ParseUint(string(rune(p.peek(0))), base, 8)
		if err != nil {
			break
		}
		n = n*rune(base) + rune(digit)
		p.at++
	}
	return n, count
}

// codePoints appends the characters that follow \u.
func (p *rubyParser) codePoints(text []byte) ([]byte, bool) {
	if !p.accept("{") {
		r, count := p.digits(16, 4)
		return utf8.AppendRune(text, r), count == 4 && utf8.ValidRune(r)
	}
	for !p.accept("}") {
		if p.accept(" ") || p.accept("\t") {
			continue
		}
		r, count := p.digits(16, 7)
		if count == 0 || count > 6 || !utf8.ValidRune(r) {
			return text, false
		}
		text = utf8.AppendRune(text, r)
	}
	return text, true
}

// heredoc reads the rest of an opener after "<<", and the body on the lines below.
func (p *rubyParser) heredoc() string {
	start := p.at - len("<<")
	squiggly := p.accept("~")
	indented := squiggly || p.accept("-")
	escapes := p.peek(0) != '\''
	name := strings.TrimRight(p.word(), "?!")
	if p.peek(0) == '"' || p.peek(0) == '\'' {
		name = p.quoted()
	} else {
		p.at += len(name)
	}
	if name == "" {
		p.unexpected("the name that ends the heredoc")
		return ""
	}
	if p.bodyFrom == 0 {
		p.bodyFrom = p.lineEnd(p.at)
		p.bodyTo = p.bodyFrom
	}
	var starts []int // of the lines that do not continue another
	continued := false
	for at := p.bodyTo; at < len(p.text); at = p.lineEnd(at) {
		line := strings.TrimSuffix(p.text[at:p.lineEnd(at)], "\n")
		if !continued {
			if line == name || indented && strings.TrimLeft(line, " \t") == name {
				p.bodyTo = p.lineEnd(at)
				return p.heredocBody(starts, at, squiggly, escapes)
			}
			starts = append(starts, at)
			if len(starts) > value.MaxItems {
				p.fail(value.TooMany(p.pos()))
				return ""
			}
		}
		continued = escapes && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
	}
	p.invalid(start, "End it with a line that holds only "+name+".", "The heredoc is not closed.")
	return ""
}

// heredocBody returns the text of the lines at starts, the last of which stops at end.
func (p *rubyParser) heredocBody(starts []int, end int, squiggly, escapes bool) string {
	margin := 0
	if squiggly {
		margin = math.MaxInt
		for _, at := range starts {
			if width, size := indentation(p.text[at:], math.MaxInt); p.text[at+size] != '\n' {
				margin = min(margin, width)
			}
		}
		if margin == math.MaxInt {
			margin = 0
		}
	}
	var text []byte
	resume := p.at
	for i, at := range starts {
		stop := end
		if i+1 < len(starts) {
			stop = starts[i+1]
		}
		_, size := indentation(p.text[at:], margin)
		for p.at = at + size; p.at < stop; {
			if c := p.peek(0); escapes && (c == '\\' || c == '#') {
				text = p.special(text)
			} else {
				text = append(text, c)
				p.at++
			}
		}
		if p.err != nil {
			return ""
		}
	}
	p.at = resume
	return string(text)
}

// indentation measures the blanks that text starts with, up to most columns. A
// tab reaches the next multiple of eight.
func indentation(text string, most int) (width, size int) {
	for ; size < len(text) && (text[size] == ' ' || text[size] == '\t'); size++ {
		next := width + 1
		if text[size] == '\t' {
			next = width/8*8 + 8
		}
		if next > most {
			break
		}
		width = next
	}
	return width, size
}
