package jinja

import (
	"strings"

	"simmer/internal/manual"
)

// A tag declares one statement of the language.
type tag struct {
	name, usage, doc, example string
	// parse starts after the tag's name, and stops before the last "%}".
	parse func(p *parser, word token) statement
}

// Tags documents the statements that templates can use.
func Tags() []manual.Entry {
	var entries []manual.Entry
	for _, t := range tags() {
		entries = append(entries, manual.Entry{Name: t.name, Usage: t.usage, Doc: t.doc, Example: t.example, In: exampleFile})
	}
	return entries
}

func tags() []tag { return library().tags }

func declareTags() []tag {
	return []tag{
		{"if", "{% if TEST %} ... {% elif TEST %} ... {% else %} ... {% endif %}",
			"Renders the first branch whose test is true.",
			"{% if 2 > 1 %}more{% else %}less{% endif %}", (*parser).ifTag},
		{"for", "{% for NAME in ITEMS [if TEST] [recursive] %} ... {% else %} ... {% endfor %}",
			"Renders its body for each item, or the `else` part if there is none. Variables set inside last for one turn.\n\n" +
				"`loop` has `" + strings.Join((&loop{}).AttrNames(), "`, `") + "`. In a `recursive` loop, `loop(ITEMS)` renders the body for other items.",
			"{% for port in [80, 443] %}{{ port }}{{ ', ' if not loop.last }}{% endfor %}", (*parser).forTag},
		{"break", "{% break %}", "Leaves the innermost loop.",
			"{% for n in [1, 2, 3] %}{% if n > 2 %}{% break %}{% endif %}{{ n }}{% endfor %}", (*parser).jumpTag},
		{"continue", "{% continue %}", "Goes on to the loop's next item.",
			"{% for n in [1, 2, 3] %}{% if n == 2 %}{% continue %}{% endif %}{{ n }}{% endfor %}", (*parser).jumpTag},
		{"set", "{% set NAME = VALUE %} or {% set NAME [| FILTER] %} ... {% endset %}",
			"Sets a variable to a value, or to the text that its body renders. To carry a value out of a loop, set a field of a `namespace()`.",
			"{% set ns = namespace(sum=0) %}{% for n in [1, 2] %}{% set ns.sum = ns.sum + n %}{% endfor %}{{ ns.sum }}", (*parser).setTag},
		{"with", "{% with NAME = VALUE, ... %} ... {% endwith %}", "Sets variables for its body alone.",
			"{% with port = 80 %}listen {{ port }}{% endwith %}", (*parser).withTag},
		{"do", "{% do EXPRESSION %}", "Evaluates an expression and prints nothing.",
			"{% set ports = [80] %}{% do ports.append(443) %}{{ ports }}", (*parser).doTag},
		{"macro", "{% macro NAME(PARAMETER, PARAMETER=DEFAULT) %} ... {% endmacro %}",
			"Defines a function that returns what its body renders. It takes further arguments if it reads `varargs` or `kwargs`.",
			"{% macro listen(port=80) %}listen {{ port }};{% endmacro %}{{ listen(443) }}", (*parser).macroTag},
		{"return", "{% return [VALUE] %}",
			"Ends a macro, which then gives the value in place of its text. Jinja2 has no such tag.",
			"{% macro ports(first) %}{% return [first, first + 1] %}{% endmacro %}{{ ports(80) | join(' ') }}", (*parser).returnTag},
		{"call", "{% call[(PARAMETERS)] MACRO(ARGUMENTS) %} ... {% endcall %}", "Calls a macro, which can render this body with `caller()`.",
			"{% macro server() %}server { {{ caller() }} }{% endmacro %}{% call server() %}listen 80;{% endcall %}", (*parser).callTag},
		{"filter", "{% filter FILTER [| FILTER] %} ... {% endfilter %}", "Passes what its body renders through filters.",
			"{% filter upper %}warning{% endfilter %}", (*parser).filterTag},
		{"raw", "{% raw %} ... {% endraw %}", "Prints its body as it is written, tags included.",
			"{% raw %}{{ .Name }}{% endraw %}", nil}, // the lexer's work
		{"include", "{% include NAME [ignore missing] [without context] %}",
			"Renders another template here, with the variables of this one. Of a list of names, it takes the first that exists.",
			`{% include "local.conf.j2" ignore missing %}`, (*parser).includeTag},
		{"import", "{% import NAME as MODULE [with context] %}",
			"Makes another template's macros and variables the fields of a module.",
			`{% import "macros.j2" as macros %}{{ macros.listen(443) }}`, (*parser).importTag},
		{"from", "{% from NAME import MACRO [as ALIAS], ... [with context] %}",
			"Takes macros or variables from another template.",
			`{% from "macros.j2" import listen %}{{ listen(443) }}`, (*parser).fromTag},
		{"extends", "{% extends NAME %}",
			"Renders another template in place of the rest of this one, whose blocks replace those of the same name.",
			`{% extends "base.conf.j2" %}{% block limits %}nofile 4096{% endblock %}`, (*parser).extendsTag},
		{"block", "{% block NAME [scoped] [required] %} ... {% endblock %}",
			"Marks a part that an extending template can replace. `super()` renders the block that was replaced, and `self.NAME()` renders any block again.",
			"{% block limits %}nofile 1024{% endblock %}", (*parser).blockTag},
	}
}

func (p *parser) ifTag(word token) statement {
	s := &ifTag{}
	for end := "elif"; end != "endif"; {
		b := branch{at: p.here()}
		if end == "else" {
			b.body, end = p.body(word, "endif")
		} else {
			b.test = p.tuple(p.or)
			b.body, end = p.body(word, "elif", "else", "endif")
		}
		s.branches = append(s.branches, b)
	}
	return s
}

func (p *parser) forTag(word token) statement {
	s := &forTag{target: p.target()}
	p.expect("in")
	s.at = p.here()
	s.items = p.tuple(p.or)
	if p.accept("if") {
		s.test = p.expression()
	}
	s.recursive = p.accept("recursive")
	defer p.within(p.inMacro && !s.recursive)() // loop(...) renders the body by itself
	var end string
	if s.body, end = p.scopedBody(word, true, "else", "endfor"); end == "else" {
		s.otherwise, _ = p.scopedBody(word, p.inLoop && !s.recursive, "endfor")
	}
	return s
}

func (p *parser) jumpTag(word token) statement {
	if !p.inLoop {
		panic(p.syntaxError(word.offset, "%q is outside any loop.", word.text).WithHint(`Use it between "for" and "endfor".`))
	}
	if word.text == "break" {
		return flowBreak
	}
	return flowContinue
}

func (p *parser) returnTag(word token) statement {
	if !p.inMacro {
		panic(p.syntaxError(word.offset, `"return" is outside any macro.`).WithHint(`Use it between "macro" and "endmacro".`))
	}
	if p.tok.kind == tokenEnd {
		return &returnTag{}
	}
	return &returnTag{p.tuple(p.expression)}
}

// within says whether return can be used in a body that is about to be parsed, and returns a function that undoes that.
func (p *parser) within(macro bool) (restore func()) {
	outer := p.inMacro
	p.inMacro = macro
	return func() { p.inMacro = outer }
}

func (p *parser) setTag(word token) statement {
	t := p.target()
	if p.accept("=") {
		return &setTag{t, p.tuple(p.expression)}
	}
	return p.captureTag(word, &captureTag{target: t})
}

func (p *parser) filterTag(word token) statement {
	return p.captureTag(word, &captureTag{filters: []*application{p.filter()}})
}

func (p *parser) captureTag(word token, s *captureTag) statement {
	for p.accept("|") {
		s.filters = append(s.filters, p.filter())
	}
	s.body, _ = p.scopedBody(word, p.inLoop, "end"+word.text)
	return s
}

func (p *parser) withTag(word token) statement {
	s := &withTag{}
	for p.tok.kind != tokenEnd {
		if s.sets != nil {
			p.expect(",")
		}
		t := p.target()
		p.expect("=")
		s.sets = append(s.sets, setTag{t, p.expression()})
	}
	s.body, _ = p.scopedBody(word, p.inLoop, "endwith")
	return s
}

func (p *parser) doTag(token) statement { return &doTag{p.tuple(p.expression)} }

func (p *parser) macroTag(word token) statement {
	m := &macroTag{name: p.variable()}
	m.params = p.parameters()
	p.macroBody(word, m)
	return m
}

func (p *parser) macroBody(word token, m *macroTag) {
	defer p.within(true)()
	outer := p.uses
	p.uses = specials{}
	m.body, _ = p.scopedBody(word, false, "end"+word.text)
	m.uses = p.uses
	p.uses = specials{outer.caller || m.uses.caller, outer.varargs || m.uses.varargs, outer.kwargs || m.uses.kwargs}
}

func (p *parser) callTag(word token) statement {
	caller := &macroTag{name: "caller"}
	if p.is("(") {
		caller.params = p.parameters()
	}
	call, ok := p.expression().(*callExpr)
	if !ok {
		panic(p.syntaxError(word.offset, `"call" needs a call of a macro.`).WithHint("Write {% call name(...) %}."))
	}
	p.macroBody(word, caller)
	call.args.named = append(call.args.named, binding{"caller", caller})
	return &printTag{call.at, call}
}

func (p *parser) reference() reference { return reference{at: p.here(), name: p.expression()} }

func (p *parser) atContext() bool { return p.is("with", "without") && p.peek().text == "context" }

func (p *parser) context(usual bool) bool {
	if !p.atContext() {
		return usual
	}
	with := p.next().text == "with"
	p.next()
	return with
}

func (p *parser) includeTag(token) statement {
	s := &includeTag{reference: p.reference()}
	if s.optional = p.accept("ignore"); s.optional {
		p.expect("missing")
	}
	s.withContext = p.context(true)
	return s
}

func (p *parser) importTag(token) statement {
	s := &importTag{reference: p.reference()}
	p.expect("as")
	s.alias = p.variable()
	s.withContext = p.context(false)
	return s
}

func (p *parser) fromTag(token) statement {
	s := &importTag{reference: p.reference()}
	p.expect("import")
	for s.members == nil || p.accept(",") && !p.atContext() {
		m := member{at: p.here(), name: p.variable()}
		if strings.HasPrefix(m.name, "_") {
			panic(p.syntaxError(m.at.offset, "%q is private to its template.", m.name).WithHint("Rename it without the underscore."))
		}
		m.alias = m.name
		if p.accept("as") {
			m.alias = p.variable()
		}
		s.members = append(s.members, m)
	}
	s.withContext = p.context(false)
	return s
}

func (p *parser) extendsTag(word token) statement {
	if p.inScope {
		panic(p.syntaxError(word.offset, `"extends" is inside another tag.`).WithHint("Move it to the top of the template."))
	}
	return &extendsTag{p.reference()}
}

func (p *parser) blockTag(word token) statement {
	b := &blockTag{at: p.here(), name: p.name()}
	b.scoped = p.accept("scoped")
	b.required = p.accept("required")
	if earlier := p.t.blocks[b.name]; earlier != nil {
		panic(p.syntaxError(b.at.offset, "There is already a block %q.", b.name).WithHint("Rename one.").WithNote(earlier.at.pos(), "it is here"))
	}
	if p.t.blocks == nil {
		p.t.blocks = map[string]*blockTag{}
	}
	p.t.blocks[b.name] = b
	defer p.within(false)()
	b.body, _ = p.scopedBody(word, false, "endblock")
	p.accept(b.name)
	return b
}
