package datafile

import (
	"strings"
	"unicode/utf8"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A Call is one statement of a Ruby data file, such as `depends "apt", "~> 7.0"`.
type Call struct {
	Name string
	// Args holds symbols as strings, and trailing pairs as one map.
	Args []value.Value
	Pos  diag.Pos
}

// Ruby reads a metadata.rb, role or environment, giving each argument the value that Ruby would.
// It knows calls on literals, arithmetic, variables, loops with each, guards by respond_to?, and
// reads of the files in its own folder, which read serves. It runs nothing, and refuses anything
// else at its line.
func (r *Reader) Ruby(file string, data []byte, read func(name string) ([]byte, error)) ([]Call, error) {
	text, err := sourceText(file, data)
	if err != nil {
		return nil, err
	}
	p := rubyParser{file: file, text: text, line: 1, report: r, read: read, variables: map[string]value.Value{}}
	p.startLine()
	p.statements("")
	if p.err != nil {
		return nil, p.err
	}
	return p.calls, nil
}

// A rubyParser reads text directly, since Ruby's tokens depend on their context.
// The first error sticks and moves it to the end, where every loop stops.
type rubyParser struct {
	file, text string
	at         int
	err        error

	line, counted    int // line is the number of the line at offset counted
	bodyFrom, bodyTo int // the bodies of the heredocs opened on this line, or zeros

	depth, items, bytes int

	report    *Reader
	read      func(name string) ([]byte, error)
	calls     []Call
	variables map[string]value.Value
	unused    bool // nothing uses the call that is being read, so the files that it names need not exist
}

// pos returns the current line, as an origin.
func (p *rubyParser) pos() diag.Pos {
	if p.at > p.counted {
		p.line += strings.Count(p.text[p.counted:p.at], "\n")
		p.counted = p.at
	}
	return diag.At(p.file, p.line, 0)
}

func (p *rubyParser) fail(err error) value.Value {
	if p.err == nil {
		p.err = err
	}
	p.at = len(p.text)
	return value.Value{}
}

// invalid refuses what Ruby would refuse too.
func (p *rubyParser) invalid(at int, hint, format string, args ...any) value.Value {
	if p.err != nil {
		return value.Value{}
	}
	return p.fail(diag.New(diag.Offset(p.file, p.text, at), "invalid Ruby", format, args...).WithHint(hint))
}

// unsupported refuses what only running Ruby could answer.
func (p *rubyParser) unsupported(at int, what string) value.Value {
	if p.err != nil {
		return value.Value{}
	}
	pos := diag.Offset(p.file, p.text, at)
	return p.fail(diag.New(pos, "unsupported Ruby", "The file is read as data, and is not run. This is %s.", what).
		WithHint("Write out the value that it gives, or move the logic to a cookbook's attributes."))
}

// unexpected refuses whatever comes next, by name where it can.
func (p *rubyParser) unexpected(want string) value.Value {
	const hint = "Check the commas, quotes and brackets up to here."
	word, rest := p.word(), p.rest()
	if word != "" && isKeyword(word) {
		return p.unsupported(p.at, "the keyword "+word)
	}
	switch {
	case rest == "":
		return p.invalid(len(strings.TrimRight(p.text, "\n")), hint, "Expected %s, but the file ends.", want)
	case strings.HasPrefix(rest, ".."):
		return p.unsupported(p.at, "a range")
	case rest[0] == '.', strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "&."):
		return p.unsupported(p.at, "a method call")
	case rest[0] == '{':
		return p.unsupported(p.at, "a block")
	case rest[0] == '@', rest[0] == '$':
		return p.unsupported(p.at, "a variable")
	case rest[0] == '`':
		return p.unsupported(p.at, "a shell command")
	case strings.IndexByte("=<>!&|^~?*/%+-[", rest[0]) >= 0 && !strings.HasPrefix(rest, "=>"):
		return p.unsupported(p.at, "a use of the operator "+rest[:1])
	}
	r, _ := utf8.DecodeRuneInString(rest)
	return p.invalid(p.at, hint, "Expected %s, but found %q.", want, r)
}

func isKeyword(word string) bool {
	const keywords = " alias and begin break case class def defined? do else elsif end ensure for if in module next not or " +
		"redo rescue retry return self super then undef unless until when while yield "
	return strings.Contains(keywords, " "+word+" ")
}

// spend counts values and bytes made, and reports whether all is still well.
func (p *rubyParser) spend(items, bytes int) bool {
	p.items += items
	p.bytes += bytes
	if p.items > value.MaxItems {
		p.fail(value.TooMany(p.pos()))
	} else if p.bytes > value.MaxText {
		p.fail(tooMuchText(p.pos()))
	}
	return p.err == nil
}

func (p *rubyParser) rest() string { return p.text[p.at:] }

// peek returns the byte n ahead, or 0 past the end.
func (p *rubyParser) peek(n int) byte {
	if p.at+n >= len(p.text) {
		return 0
	}
	return p.text[p.at+n]
}

func (p *rubyParser) accept(token string) bool {
	if !strings.HasPrefix(p.rest(), token) {
		return false
	}
	p.at += len(token)
	return true
}

func (p *rubyParser) expect(token string) {
	p.skipLines()
	if !p.accept(token) {
		p.unexpected("'" + token + "'")
	}
}

func isWordByte(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// word returns the name that comes next, if any, without passing it.
func (p *rubyParser) word() string {
	n := 0
	for !isDigit(p.peek(0)) && isWordByte(p.peek(n)) {
		n++
	}
	if c := p.peek(n); n > 0 && (c == '?' || c == '!') {
		n++
	}
	return p.rest()[:n]
}

// lineEnd returns the offset after the line that holds the offset at.
func (p *rubyParser) lineEnd(at int) int {
	if i := strings.IndexByte(p.text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(p.text)
}

// skipSpace passes blanks, a comment and continued lines, up to a line break.
func (p *rubyParser) skipSpace() {
	for {
		switch c := p.peek(0); {
		case c != '\n' && isSpace(c):
			p.at++
		case c == '#':
			comment, _, _ := strings.Cut(p.rest(), "\n")
			p.at += len(comment)
		case c == '\\' && p.accept("\\\n"):
			p.startLine()
		default:
			return
		}
	}
}

// skipLines is skipSpace that passes line breaks too.
func (p *rubyParser) skipLines() {
	for p.skipSpace(); p.accept("\n"); p.skipSpace() {
		p.startLine()
	}
}

// startLine passes what may come before a line's code: the bodies of heredocs,
// =begin comments and __END__.
func (p *rubyParser) startLine() {
	p.at = max(p.at, p.bodyTo)
	p.bodyFrom, p.bodyTo = 0, 0
	opens := func(word string) bool {
		return strings.HasPrefix(p.rest(), word) && (len(p.rest()) == len(word) || isSpace(p.peek(len(word))))
	}
	for opens("=begin") {
		start := p.at
		for !opens("=end") {
			p.at = p.lineEnd(p.at)
			if p.rest() == "" {
				p.invalid(start, "Add =end at the start of a line.", "The =begin comment is not closed.")
				return
			}
		}
		p.at = p.lineEnd(p.at)
	}
	if p.rest() == "__END__" || strings.HasPrefix(p.rest(), "__END__\n") {
		p.at = len(p.text)
	}
}

func (p *rubyParser) atStatementEnd() bool {
	p.skipSpace()
	return p.rest() == "" || p.peek(0) == '\n' || p.peek(0) == ';' || p.peek(0) == '}' || p.word() == "end"
}

func (p *rubyParser) call() Call {
	call := Call{Name: p.word(), Pos: p.pos()}
	if call.Name == "" || isKeyword(call.Name) {
		p.unexpected(`a call such as name "web"`)
		return call
	}
	start := p.at
	p.at += len(call.Name)
	p.spend(1, 0)
	p.unused = call.Name == "long_description"
	defer func() { p.unused = false }()
	switch after := p.at; {
	case p.accept("("):
		call.Args = p.arguments(")")
	case p.atStatementEnd():
	case p.peek(0) == '=':
		p.unsupported(start, "an assignment to "+call.Name)
	case p.peek(0) == '{', p.at == after && p.peek(0) != '"' && p.peek(0) != '\'' && p.peek(0) != ':',
		strings.IndexByte("+-%", p.peek(0)) >= 0 && (isSpace(p.peek(1)) || p.peek(1) == '='):
		p.unexpected("an argument") // to Ruby, this acts on the call's result
	default:
		call.Args = p.arguments("")
	}
	return call
}

// arguments reads values and then pairs, which make one last map, up to and
// including end. With no end they stop where no comma follows.
func (p *rubyParser) arguments(end string) []value.Value {
	var args []value.Value
	var pairs *value.Map
	var pairsAt diag.Pos
	for p.err == nil {
		p.skipLines()
		if end != "" && p.accept(end) {
			break
		}
		v, isKey := p.keyOrValue()
		switch {
		case isKey:
			if pairs == nil {
				pairs, pairsAt = &value.Map{}, v.Origin
			}
			p.items-- // keys do not count, as in JSON
			p.skipLines()
			e, err := entry(v, p.expression(0))
			if err != nil {
				p.fail(err)
			}
			if earlier, repeated := pairs.Lookup(e.Key); repeated {
				p.report.Repeated(e.Key, earlier, e.Value)
			}
			pairs.Put(e)
		case pairs != nil || end == "}":
			p.unexpected("'=>'")
		default:
			args = append(args, v)
		}
		p.skipSpace()
		if p.accept(",") {
			continue
		}
		if end != "" {
			p.skipLines()
			if !p.accept(end) {
				p.unexpected("',' or '" + end + "'")
			}
		}
		break
	}
	if pairs != nil {
		args = append(args, pairs.Value().At(pairsAt))
	}
	return args
}

// keyOrValue reads a value, and the ":" or "=>" that makes it a key.
func (p *rubyParser) keyOrValue() (v value.Value, isKey bool) {
	if word := p.word(); word != "" && p.peek(len(word)) == ':' && p.peek(len(word)+1) != ':' {
		v = value.String(word).At(p.pos())
		p.at += len(word) + 1
		return v, p.spend(1, len(word))
	}
	v = p.expression(0)
	if p.err != nil {
		return v, false
	}
	if last := p.text[p.at-1]; (last == '"' || last == '\'') && p.peek(1) != ':' && p.accept(":") {
		return v, true
	}
	return v, p.accept("=>")
}
