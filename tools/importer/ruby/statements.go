package ruby

import (
	"maps"
	"slices"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A Sink takes the value of a body. A nil sink, or one without Take, lets it go.
type Sink struct {
	Take func(code.Expr)
	test bool // only the value's truth matters
}

// Wanted reports whether the value is taken.
func (s *Sink) Wanted() bool { return s != nil && s.Take != nil }

// results returns a sink that leaves each value as a Result.
func results(t *Translator, test bool) *Sink {
	return &Sink{test: test, Take: func(e code.Expr) { t.Emit(&code.Statement{Form: code.Result, Value: e}) }}
}

// deliverNil ends a statement that has no value of its own.
func deliverNil(t *Translator, to *Sink) {
	if to.Wanted() {
		to.Take(t.None())
	}
}

// Statements translates a body, whose last statement gives its value.
func (t *Translator) Statements(body []*rubyast.Node, to *Sink) {
	if len(body) == 0 {
		deliverNil(t, to)
	}
	for i, n := range body {
		var last *Sink
		if i == len(body)-1 {
			last = to
		}
		t.EmitLead(n)
		t.scope.depth++
		written := t.Capture(func() { t.Statement(n, last) })
		t.scope.depth--
		if t.scope.depth == 0 {
			t.Emit(t.firstValues()...)
		}
		t.Emit(written...)
		emitComments(t, n.Line, n.EndLine)
	}
}

// Statement translates n, or else leaves it unported, with the variables that it sets.
func (t *Translator) Statement(n *rubyast.Node, to *Sink) {
	why := t.Attempt(func() { plainStatement(t, n, to) })
	if why == "" {
		return
	}
	call := t.Unported(n, why)
	for part := range rubyast.Walk(n) {
		if part.Is(rubyast.Block) {
			break
		}
		if part.Is(rubyast.Assign) && part.Receiver.Is(rubyast.Local) && t.Attempt(func() { t.Set(part.Receiver.Name, call) }) == "" {
			call = t.Read(part.Receiver.Name)
		}
	}
	deliver(t, call, to)
}

func deliver(t *Translator, e code.Expr, to *Sink) {
	switch {
	case to.Wanted():
		to.Take(e)
	case !e.Plain:
		t.Do(e)
	}
}

func plainStatement(t *Translator, n *rubyast.Node, to *Sink) {
	switch {
	case t.dialect.OwnStatement(n, to):
	case n.Is(rubyast.If):
		ifStatement(t, n, to)
	case n.Is(rubyast.Case):
		t.Statements(caseAsIf(t, n), to)
	case n.Is(rubyast.While):
		whileLoop(t, n)
		deliverNil(t, to)
	case n.Is(rubyast.Begin):
		t.Statements(n.Body, to)
	case n.Is(rubyast.Rescue):
		t.Review(n, "Starlark cannot catch errors, so what this would rescue fails the compile")
		t.Statements(n.Body, to)
	case n.Is(rubyast.Assign, rubyast.Update):
		assignment(t, n)
		if to.Wanted() {
			t.Statement(n.Receiver, to)
		}
	case n.Is(rubyast.Return, rubyast.Next, rubyast.Break):
		jump(t, n)
	case n.Is(rubyast.And, rubyast.Or) && !to.Wanted():
		shortCircuit(t, n)
	case to.Wanted() && ChangesInPlace(n) && n.Receiver != nil && !isPlace(n.Receiver):
		deliver(t, t.PlainExpression(n), to)
	case n.Is(rubyast.Call) && callStatement(t, n):
		deliverAfter(t, n, to)
	case to.Wanted() && to.test:
		to.Take(t.Condition(n))
	default:
		deliver(t, t.PlainExpression(n), to)
	}
}

// isPlace reports whether n is a variable or an item, which can be read again after a change.
func isPlace(n *rubyast.Node) bool {
	return n.Is(rubyast.Local, rubyast.Field) || n.Is(rubyast.Call) && n.Name == "[]"
}

// deliverAfter gives the value of a loop or of a change in place, which is its receiver.
func deliverAfter(t *Translator, n *rubyast.Node, to *Sink) {
	if to.Wanted() && isPlace(n.Receiver) {
		t.Statement(n.Receiver, to)
	} else {
		deliverNil(t, to)
	}
}

// callStatement translates a call that becomes a statement, and reports whether n is one.
func callStatement(t *Translator, n *rubyast.Node) bool {
	if n.Safe && (IsLoop(n) || ChangesInPlace(n)) {
		plain := *n
		plain.Safe = false
		ifStatement(t, Located(n, rubyast.Node{Kind: rubyast.If, Receiver: Send(n, n.Receiver, "nil?"), Else: []*rubyast.Node{&plain}}), nil)
		return true
	}
	return templateStatement(t, n) || loopStatement(t, n) || changeStatement(t, n)
}

func ifStatement(t *Translator, n *rubyast.Node, to *Sink) {
	test := t.Condition(n.Receiver)
	yes, afterYes := t.branch(func() { t.Statements(n.Body, to) })
	no, afterNo := t.branch(func() { t.Statements(n.Else, to) })
	switch {
	case code.Leaves(yes):
		t.assigned = afterNo
	case code.Leaves(no):
		t.assigned = afterYes
	default:
		maps.DeleteFunc(afterYes, func(v *variable, _ bool) bool { return !afterNo[v] })
		t.assigned = afterYes
	}
	if len(yes) == 0 && len(no) > 0 {
		test, yes, no = code.Negate(test), no, nil
	}
	t.Emit(&code.Statement{Form: code.If, Value: test, Body: yes, Else: no})
}

// shortCircuit translates "a and b" or "a or b" that is there for what b does.
func shortCircuit(t *Translator, n *rubyast.Node) {
	last := len(n.Args) - 1
	test := Located(n, rubyast.Node{Kind: n.Kind, Args: n.Args[:last]})
	if n.Is(rubyast.Or) {
		test = Send(n, test, "!")
	}
	ifStatement(t, Located(n, rubyast.Node{Kind: rubyast.If, Receiver: test, Body: n.Args[last:]}), nil)
}

// caseAsIf returns the chain of ifs that a case stands for.
func caseAsIf(t *Translator, n *rubyast.Node) []*rubyast.Node {
	var subject *rubyast.Node
	if n.Receiver != nil {
		e := t.Expression(n.Receiver)
		if len(n.Args) > 2 && len(e.Text) > len("new_resource.property") {
			e = t.Hold(e, "subject")
		}
		subject = t.Known(n.Receiver, e)
	}
	rest := n.Else
	for _, arm := range slices.Backward(n.Args) {
		first := arm.Args[0]
		if first.Line == 0 {
			first = n
		}
		rest = []*rubyast.Node{Located(first, rubyast.Node{Kind: rubyast.If, Receiver: armTest(t, subject, first, arm.Args), Body: arm.Body, Else: rest})}
	}
	return rest
}

func armTest(t *Translator, subject, at *rubyast.Node, patterns []*rubyast.Node) *rubyast.Node {
	isValue := func(n *rubyast.Node) bool {
		return n.Is(rubyast.String, rubyast.Symbol, rubyast.Interpolation, rubyast.Integer, rubyast.Float, rubyast.Nil, rubyast.True, rubyast.False)
	}
	if subject != nil && len(patterns) > 1 && !slices.ContainsFunc(patterns, func(n *rubyast.Node) bool { return !isValue(n) }) {
		return Send(at, Located(at, rubyast.Node{Kind: rubyast.Array, Args: patterns}), "include?", subject)
	}
	either := Located(at, rubyast.Node{Kind: rubyast.Or})
	for _, p := range patterns {
		switch {
		case subject == nil:
		case isValue(p):
			p = Send(at, subject, "==", p)
		case p.Is(rubyast.Regexp):
			p = Send(at, subject, "=~", p)
		case p.Is(rubyast.Range):
			p = Send(at, p, "cover?", subject)
		case p.Is(rubyast.Splat):
			p = Send(at, p.Args[0], "include?", subject)
		case p.Is(rubyast.Constant) && !t.HasValue(p):
			p = Send(at, subject, "is_a?", p)
		default:
			p = Send(at, p, "===", subject)
		}
		either.Args = append(either.Args, p)
	}
	return either
}

func jump(t *Translator, n *rubyast.Node) {
	switch {
	case n.Is(rubyast.Break) && t.Breaks && n.Args[0].Is(rubyast.Nil):
		t.Emit(&code.Statement{Form: code.Break})
	case n.Is(rubyast.Next) && t.Next != nil && t.Next != t.Returns:
		t.Statement(n.Args[0], t.Next)
		t.Emit(&code.Statement{Form: code.Continue})
	case n.Is(rubyast.Return) && t.Returns != nil, n.Is(rubyast.Next) && t.Next != nil:
		written := t.Capture(func() { t.Statement(n.Args[0], t.Returns) })
		t.Emit(written...)
		if !code.Leaves(written) {
			t.Emit(&code.Statement{Form: code.Return})
		}
	default:
		panic(Refuse("this %s has no counterpart here", n.Kind))
	}
}
