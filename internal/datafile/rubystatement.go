package datafile

import (
	"maps"
	"strings"

	"simmer/internal/value"
)

// statements reads up to and including end, which is "end" or "}", or with no end all that is left.
func (p *rubyParser) statements(end string) {
	if p.depth > value.MaxDepth {
		p.fail(value.TooDeep(p.pos()))
	}
	p.depth++
	defer func() { p.depth-- }()
	for p.err == nil {
		p.skipLines()
		switch {
		case p.accept(";"):
		case end == "}" && p.accept(end), end == "end" && p.acceptWord(end):
			return
		case p.rest() != "":
			p.statement()
		case end != "":
			p.unexpected("'" + end + "'")
		default:
			return
		}
	}
}

func (p *rubyParser) acceptWord(word string) bool {
	p.skipSpace()
	return p.word() == word && p.accept(word)
}

func (p *rubyParser) statement() {
	word := p.word()
	after := strings.TrimLeft(p.rest()[len(word):], " \t")
	_, isVariable := p.variables[word]
	switch {
	case p.acceptWord("if"):
		p.condition()
		p.acceptWord("then")
		p.statements("end")
	case word != "" && strings.HasPrefix(after, "=") && !strings.HasPrefix(after, "=="):
		p.at = len(p.text) - len(after) + len("=")
		p.skipLines()
		p.variables[word] = p.expression(0)
	case isVariable && strings.HasPrefix(after, "."), strings.IndexByte("%[{", p.peek(0)) >= 0:
		p.loop()
	default:
		p.calls = append(p.calls, p.call())
	}
	if p.acceptWord("rescue") { // nothing has failed, or the parser would have stopped
		p.skipSpace()
		p.expression(0)
	}
	if p.acceptWord("if") {
		p.condition()
	}
	if !p.atStatementEnd() {
		p.unexpected("a comma or the end of the line")
	}
}

// condition reads a test of whether Chef is new enough to have a method, and takes it to be.
func (p *rubyParser) condition() {
	p.skipSpace()
	start := p.at
	p.accept("self.")
	if !p.acceptWord("respond_to?") && !p.acceptWord("defined?") {
		p.unsupported(start, "a condition other than respond_to? or defined?")
		return
	}
	p.skipSpace()
	enclosed := p.accept("(")
	p.skipSpace()
	switch c := p.peek(0); {
	case 'a' <= c && c <= 'z':
		p.at += len(p.word())
	case c == ':' && p.peek(1) != ':', c == '"', c == '\'':
		p.operand()
	default:
		p.unsupported(start, "a test of something other than a method")
	}
	if enclosed {
		p.expect(")")
	}
}

// loop reads LIST.each and its block, whose text it reads once for each item.
func (p *rubyParser) loop() {
	start := p.at
	over := p.expression(0)
	if !p.accept(".") || !p.acceptWord("each") && !p.acceptWord("each_pair") {
		p.unsupported(start, "a statement that is neither a call nor a loop with each")
		return
	}
	items := over.List()
	for _, e := range over.Map().Entries() {
		items = append(items, value.List(e.KeyValue(), e.Value))
	}
	if over.Kind() != value.ListKind && over.Kind() != value.MapKind {
		p.invalid(start, "Write a list, such as %w(a b).", "A %s has no method each.", over.Kind())
	}
	end := "end"
	if !p.acceptWord("do") {
		p.expect("{")
		end = "}"
	}
	names := p.blockParameters()
	body, line, counted := p.at, p.line, p.counted
	run := func(item value.Value) {
		outer := maps.Clone(p.variables)
		p.bind(names, item)
		p.at, p.line, p.counted = body, line, counted
		p.statements(end)
		p.spend(1+len(outer), p.at-body)
		for _, name := range names {
			delete(p.variables, name)
			if hidden, ok := outer[name]; ok {
				p.variables[name] = hidden
			}
		}
	}
	for i := 0; i < len(items) && p.err == nil; i++ {
		run(items[i])
	}
	if len(items) == 0 && p.err == nil { // the block is read only to find its end
		calls, variables := p.calls, maps.Clone(p.variables)
		run(value.String(""))
		p.calls, p.variables = calls, variables
	}
}

func (p *rubyParser) blockParameters() (names []string) {
	p.expect("|")
	for more := true; more && p.err == nil; more = p.accept(",") {
		p.skipSpace()
		name := p.word()
		if name == "" {
			p.unexpected("a name")
		}
		p.accept(name)
		p.skipSpace()
		names = append(names, name)
	}
	p.expect("|")
	return names
}

// bind gives an item to a block's one parameter, or spreads it over several.
func (p *rubyParser) bind(names []string, item value.Value) {
	if len(names) == 1 {
		p.variables[names[0]] = item
		return
	}
	for i, name := range names {
		p.variables[name] = value.Value{}
		if i < len(item.Items()) {
			p.variables[name] = item.Items()[i]
		}
	}
}
