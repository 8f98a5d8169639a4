package jinja

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// maxNesting bounds tags and brackets inside each other.
const maxNesting = 200

type parser struct {
	lexer
	tok     token
	nesting int
	inLoop  bool     // whether break has a loop to leave
	inMacro bool     // whether return has a macro to end
	inScope bool     // whether this is below the top level, not counting "if"
	uses    specials // of the macro being parsed
}

func newParser(t *Template) *parser {
	p := &parser{lexer: lexer{t: t, at: t.start}}
	p.next()
	return p
}

// next returns the current token and moves on.
func (p *parser) next() token {
	t := p.tok
	p.tok = p.scan()
	return t
}

func (p *parser) peek() token {
	ahead := p.lexer
	return ahead.scan()
}

func (p *parser) here() place { return place{p.t, p.tok.offset} }

// is reports whether the current token is one of the given words or symbols.
func (p *parser) is(texts ...string) bool {
	return (p.tok.kind == tokenName || p.tok.kind == tokenSymbol) && slices.Contains(texts, p.tok.text)
}

func (p *parser) accept(text string) bool {
	found := p.is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.unexpected(fmt.Sprintf("%q", text)))
	}
}

func (p *parser) unexpected(want string) *diag.Diagnostic {
	d := p.syntaxError(p.tok.offset, "Expected %s, but found %s.", want, brief(p.tok.text))
	switch {
	case p.is("."):
		d.Hint = rawHint
	case p.is("="):
		d.Hint = `Compare with "==", and assign with {% set name = value %}.`
	case p.is("{"):
		d.Hint = "Inside a tag, write a variable without braces."
	case p.is("for"):
		d.Hint = "There are no comprehensions: use the filters map and select."
	}
	return d.WithHint("Check the quotes, commas and brackets up to here.")
}

func (p *parser) name() string {
	if p.tok.kind != tokenName {
		panic(p.unexpected("a name"))
	}
	return p.next().text
}

// end passes the end of a tag.
func (p *parser) end() {
	if p.tok.kind != tokenEnd {
		panic(p.unexpected(fmt.Sprintf("%q", p.closer)))
	}
	p.next()
}

func (p *parser) descend() {
	p.nesting++
	if p.nesting > maxNesting {
		d := eval.Limit("Move the inner parts into variables or macros.", "The template is nested more than %d deep.", maxNesting)
		d.Pos = p.here().pos()
		panic(d)
	}
}

// statements parses up to a tag with one of the names in ends, passes that name
// and returns it. The last of ends closes opener, which is nil for a whole file.
func (p *parser) statements(opener *token, ends ...string) (body []statement, end string) {
	p.descend()
	defer func() { p.nesting-- }()
	for {
		at := p.here()
		switch t := p.next(); {
		case t.kind == tokenEOF && opener == nil:
			return body, ""
		case t.kind == tokenEOF:
			panic(p.syntaxError(opener.offset, "This %q is never closed.", opener.text).WithHint("Add {% " + ends[len(ends)-1] + " %}."))
		case t.kind == tokenText:
			body = append(body, &textRun{at, t.text})
		case t.kind == tokenPrint:
			body = append(body, &printTag{p.here(), p.tuple(p.expression)})
			p.end()
		case p.is(ends...):
			return body, p.next().text
		default:
			body = append(body, p.statement(opener, ends))
			p.end()
		}
	}
}

func (p *parser) statement(opener *token, ends []string) statement {
	word := p.tok
	name := p.name()
	known := slices.Clone(ends)
	for _, t := range tags() {
		if t.name == name && t.parse != nil {
			return t.parse(p, word)
		}
		known = append(known, t.name)
	}
	switch {
	case name == "raw":
		panic(p.unexpected(`"%}"`))
	case name != "else" && name != "elif" && !strings.HasPrefix(name, "end"):
		panic(diag.New(place{p.t, word.offset}.pos(), "unknown tag", "There is no tag %q.", name).WithHint(diag.Choices(name, known)))
	case opener == nil:
		panic(p.syntaxError(word.offset, "Nothing is open that %q could belong to.", name).WithHint("Remove it, or add the opening tag."))
	}
	panic(p.syntaxError(word.offset, "%q does not belong to the open %q.", name, opener.text).
		WithHint("Close that first, with {% "+ends[len(ends)-1]+" %}.").WithNote(place{p.t, opener.offset}.pos(), "it was opened here"))
}

// body ends the current tag, and parses what it encloses.
func (p *parser) body(opener token, ends ...string) ([]statement, string) {
	p.accept(":")
	p.end()
	return p.statements(&opener, ends...)
}

// scopedBody is body for a tag whose variables end with it.
func (p *parser) scopedBody(opener token, inLoop bool, ends ...string) ([]statement, string) {
	defer func(loop, scope bool) { p.inLoop, p.inScope = loop, scope }(p.inLoop, p.inScope)
	p.inLoop, p.inScope = inLoop, true
	return p.body(opener, ends...)
}

// separated calls item for each entry of a list with commas, and passes closer.
func (p *parser) separated(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") && !p.is(closer) {
			panic(p.unexpected(fmt.Sprintf(`"," or %q`, closer)))
		}
	}
}

// brief quotes text at a length that suits a message.
func brief(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "..."
	}
	return fmt.Sprintf("%q", text)
}
