package jinja

import (
	"slices"

	"go.starlark.net/starlark"
)

// tuple parses one item, or several with commas between them.
func (p *parser) tuple(item func() expr) expr {
	first := item()
	if !p.is(",") {
		return first
	}
	t := &listExpr{tuple: true, items: []expr{first}}
	for p.accept(",") && p.tok.kind != tokenEnd && !p.is(")") {
		t.items = append(t.items, item())
	}
	return t
}

func (p *parser) expression() expr {
	p.descend()
	e, nesting := p.or(), p.nesting
	for p.is("if") {
		c := &conditionalExpr{at: p.here(), then: e}
		p.next()
		c.test = p.or()
		if p.accept("else") {
			c.otherwise = p.expression()
		}
		e = c
	}
	p.nesting = nesting - 1
	return e
}

func (p *parser) or() expr {
	e := p.and()
	for p.accept("or") {
		e = &logicExpr{decidedBy: true, left: e, right: p.and()}
	}
	return e
}

func (p *parser) and() expr {
	e := p.not()
	for p.accept("and") {
		e = &logicExpr{decidedBy: false, left: e, right: p.not()}
	}
	return e
}

func (p *parser) not() expr {
	if !p.accept("not") {
		return p.comparison()
	}
	p.descend()
	e := &notExpr{p.not()}
	p.nesting--
	return e
}

func (p *parser) comparison() expr {
	first := p.sum()
	var links []link
	for p.is("==", "!=", "<", "<=", ">", ">=", "in") || p.is("not") && p.peek().text == "in" {
		l := link{at: p.here(), op: p.next().text}
		if l.op == "not" {
			l.op += " " + p.next().text
		}
		l.right = p.sum()
		links = append(links, l)
	}
	if links == nil {
		return first
	}
	return &compareExpr{first, links}
}

func (p *parser) arithmetic(operand func() expr, ops ...string) expr {
	e := operand()
	for p.is(ops...) {
		b := &binaryExpr{left: e, link: link{at: p.here(), op: p.next().text}}
		b.right, e = operand(), b
	}
	return e
}

func (p *parser) sum() expr     { return p.arithmetic(p.concat, "+", "-") }
func (p *parser) product() expr { return p.arithmetic(p.power, "*", "/", "//", "%") }
func (p *parser) power() expr   { return p.arithmetic(p.filtered, "**") }

func (p *parser) concat() expr {
	first := p.product()
	if !p.is("~") {
		return first
	}
	c := &concatExpr{at: p.here(), parts: []expr{first}}
	for p.accept("~") {
		c.parts = append(c.parts, p.product())
	}
	return c
}

func (p *parser) filtered() expr {
	e := p.signed()
	for {
		switch {
		case p.accept("|"):
			e = &filterExpr{e, p.filter()}
		case p.accept("is"):
			e = p.test(e)
		case p.is("("):
			e = &callExpr{p.here(), e, p.arguments()}
		default:
			return e
		}
	}
}

func (p *parser) signed() expr {
	if !p.is("-", "+") {
		return p.postfix()
	}
	p.descend()
	e := &signExpr{at: p.here(), op: p.next().text}
	e.operand = p.signed()
	p.nesting--
	return e
}

func (p *parser) dottedName() string {
	name := p.name()
	for p.accept(".") {
		name += "." + p.name()
	}
	return name
}

func (p *parser) filter() *application {
	f := &application{at: p.here(), name: p.dottedName()}
	f.builtin = library().filters.find(f.name)
	if p.is("(") {
		f.args = p.arguments()
	}
	return f
}

func (p *parser) test(subject expr) expr {
	negated := p.accept("not")
	t := &application{at: p.here(), name: p.dottedName()}
	t.builtin = library().tests.find(t.name)
	switch {
	case p.is("("):
		t.args = p.arguments()
	case p.is("else", "or", "and", "if"):
	case p.tok.kind == tokenName || p.tok.kind == tokenLiteral || p.is("[", "{"):
		t.args.positional = []expr{p.postfix()}
	}
	if negated {
		return &notExpr{&testExpr{subject, t}}
	}
	return &testExpr{subject, t}
}

func (p *parser) postfix() expr {
	start := p.tok.offset
	e := p.primary()
	for {
		owner := p.t.text[start:p.tok.offset]
		switch {
		case p.accept("."):
			at := p.here()
			if n, ok := p.tok.value.(starlark.Int); ok {
				p.next()
				e = &itemExpr{at, owner, e, &literal{n}}
			} else {
				name := p.name()
				e = &attrExpr{at, owner, e, name, starlark.String(name)}
			}
		case p.accept("["):
			e = p.subscript(owner, e)
			p.expect("]")
		case p.is("("):
			e = &callExpr{place{p.t, start}, e, p.arguments()}
		default:
			return e
		}
	}
}

func (p *parser) subscript(owner string, of expr) expr {
	s := &sliceExpr{at: p.here(), of: of}
	if !p.is(":") {
		s.bounds[0] = p.tuple(p.expression)
	}
	if !p.is(":") {
		return &itemExpr{s.at, owner, of, s.bounds[0]}
	}
	for i := 1; i < len(s.bounds) && p.accept(":"); i++ {
		if !p.is(":", "]") {
			s.bounds[i] = p.expression()
		}
	}
	return s
}

// constant returns the value of a word such as "true", or nil.
func constant(word string) val {
	switch word {
	case "true", "True":
		return starlark.True
	case "false", "False":
		return starlark.False
	case "none", "None":
		return starlark.None
	}
	return nil
}

func (p *parser) primary() expr {
	at := p.here()
	switch {
	case p.tok.kind == tokenName:
		name := p.name()
		if v := constant(name); v != nil {
			return &literal{v}
		}
		p.uses.note(name)
		return &nameExpr{at, name, p.is(".", "(")}
	case p.tok.kind == tokenLiteral:
		return p.literal()
	case p.accept("("):
		if p.accept(")") {
			return &listExpr{tuple: true}
		}
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.accept("["):
		l := &listExpr{}
		p.separated("]", func() { l.items = append(l.items, p.expression()) })
		return l
	case p.accept("{"):
		d := &dictExpr{at: at}
		p.separated("}", func() {
			key := p.expression()
			p.expect(":")
			d.pairs = append(d.pairs, [2]expr{key, p.expression()})
		})
		return d
	}
	panic(p.unexpected("a value"))
}

// literal parses a number, or strings that stand side by side.
func (p *parser) literal() expr {
	if _, isString := p.tok.value.(starlark.String); !isString {
		return &literal{p.next().value}
	}
	var joined []byte
	for {
		s, isString := p.tok.value.(starlark.String)
		if !isString {
			return &literal{starlark.String(joined)}
		}
		joined = append(joined, s...)
		p.next()
	}
}

func (p *parser) arguments() (a arguments) {
	p.expect("(")
	p.separated(")", func() {
		at := p.tok.offset
		switch {
		case a.mapping != nil:
			panic(p.syntaxError(at, `Nothing can follow the "**" argument.`).WithHint("Put that one last."))
		case p.accept("**"):
			a.mapping = p.expression()
		case a.sequence == nil && p.accept("*"):
			a.sequence = p.expression()
		case p.tok.kind == tokenName && p.peek().text == "=":
			name := p.name()
			if slices.ContainsFunc(a.named, func(b binding) bool { return b.name == name }) {
				panic(p.syntaxError(at, "The argument %q is given twice.", name).WithHint("Remove one."))
			}
			p.next()
			a.named = append(a.named, binding{name, p.expression()})
		case a.named != nil || a.sequence != nil:
			panic(p.syntaxError(at, `An argument without a name cannot follow one with a name or "*".`).WithHint("Move it to the front."))
		default:
			a.positional = append(a.positional, p.expression())
		}
	})
	return a
}

// parameters parses those of a macro, each with its default or nil.
func (p *parser) parameters() (params []binding) {
	p.expect("(")
	p.separated(")", func() {
		at := p.tok.offset
		param := binding{name: p.variable()}
		if slices.ContainsFunc(params, func(b binding) bool { return b.name == param.name }) {
			panic(p.syntaxError(at, "The parameter %q is named twice.", param.name).WithHint("Rename one."))
		}
		if p.accept("=") {
			param.value = p.expression()
		} else if len(params) > 0 && params[len(params)-1].value != nil {
			panic(p.syntaxError(at, "%q has no default, but follows a parameter that has one.", param.name).WithHint("Move it to the front."))
		}
		params = append(params, param)
	})
	return params
}

// variable parses a name that can be assigned to.
func (p *parser) variable() string {
	if p.tok.kind == tokenName && constant(p.tok.text) != nil {
		panic(p.syntaxError(p.tok.offset, "%q cannot be assigned to.", p.tok.text).WithHint("Choose another name."))
	}
	return p.name()
}

// target parses the left side of an assignment.
func (p *parser) target() *target {
	p.descend()
	defer func() { p.nesting-- }()
	one := func() *target {
		if p.accept("(") {
			t := p.target()
			p.expect(")")
			return t
		}
		t := &target{at: p.here(), name: p.variable()}
		if p.accept(".") {
			t.field = p.name()
		}
		if p.is("[", ".") {
			panic(p.syntaxError(p.tok.offset, "Only a variable or a namespace's field can be assigned to.").
				WithHint("Change a dict with {% do d.update({key: value}) %}."))
		}
		return t
	}
	first := one()
	if !p.is(",") {
		return first
	}
	t := &target{at: first.at, parts: []*target{first}}
	for p.accept(",") && !p.is("in", ")", "=") {
		t.parts = append(t.parts, one())
	}
	return t
}
