package chef

import (
	"maps"
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A sink takes the value of a body. A nil sink, or one without take, lets it go.
type sink struct {
	take func(code.Expr)
	test bool // only the value's truth matters
}

func (s *sink) wanted() bool { return s != nil && s.take != nil }

// results returns a sink that leaves each value as a Result.
func results(t *translator, test bool) *sink {
	return &sink{test: test, take: func(e code.Expr) { t.emit(&code.Statement{Form: code.Result, Value: e}) }}
}

// deliverNil ends a statement that has no value of its own.
func deliverNil(t *translator, to *sink) {
	if to.wanted() {
		to.take(t.None())
	}
}

// statements translates a body, whose last statement gives its value.
func statements(t *translator, body []*rubyast.Node, to *sink) {
	if len(body) == 0 {
		deliverNil(t, to)
	}
	for i, n := range body {
		var last *sink
		if i == len(body)-1 {
			last = to
		}
		t.emitLead(n)
		t.scope.depth++
		written := t.capture(func() { statement(t, n, last) })
		t.scope.depth--
		if t.scope.depth == 0 {
			t.emit(t.firstValues()...)
		}
		t.emit(written...)
		t.emitComments(n.Line, n.EndLine)
	}
}

// statement translates n, or else leaves it unported, with the variables that it sets.
func statement(t *translator, n *rubyast.Node, to *sink) {
	why := t.attempt(func() { plainStatement(t, n, to) })
	if why == "" {
		return
	}
	call := t.unported(n, why)
	for part := range rubyast.Walk(n) {
		if part.Is(rubyast.Block) {
			break
		}
		if part.Is(rubyast.Assign) && part.Receiver.Is(rubyast.Local) && t.attempt(func() { t.set(part.Receiver.Name, call) }) == "" {
			call = t.read(part.Receiver.Name)
		}
	}
	deliver(t, call, to)
}

func deliver(t *translator, e code.Expr, to *sink) {
	switch {
	case to.wanted():
		to.take(e)
	case !e.Plain:
		t.do(e)
	}
}

func plainStatement(t *translator, n *rubyast.Node, to *sink) {
	switch {
	case n.Is(rubyast.If):
		ifStatement(t, n, to)
	case n.Is(rubyast.Case):
		statements(t, caseAsIf(t, n), to)
	case n.Is(rubyast.While):
		whileLoop(t, n)
		deliverNil(t, to)
	case n.Is(rubyast.Begin):
		statements(t, n.Body, to)
	case n.Is(rubyast.Rescue):
		statements(t, withoutRescue(t, n), to)
	case n.Is(rubyast.Assign, rubyast.Update):
		assignment(t, n)
		if to.wanted() {
			statement(t, n.Receiver, to)
		}
	case n.Is(rubyast.Return, rubyast.Next, rubyast.Break):
		jump(t, n)
	case n.Is(rubyast.Def) && t.index.byDef[defKey{t.file, n}] != nil && t.scope.parent == nil && t.function == nil:
		translateFunction(t, t.index.byDef[defKey{t.file, n}])
	case n.Is(rubyast.And, rubyast.Or) && !to.wanted():
		shortCircuit(t, n)
	case to.wanted() && changesInPlace(n) && n.Receiver != nil && !isPlace(n.Receiver):
		deliver(t, plainExpression(t, n), to)
	case n.Is(rubyast.Call) && callStatement(t, n):
		deliverAfter(t, n, to)
	case to.wanted() && to.test:
		to.take(condition(t, n))
	default:
		deliver(t, plainExpression(t, n), to)
	}
}

// isPlace reports whether n is a variable or an item, which can be read again after a change.
func isPlace(n *rubyast.Node) bool {
	return n.Is(rubyast.Local, rubyast.Field) || n.Is(rubyast.Call) && n.Name == "[]"
}

// deliverAfter gives the value of a loop or of a change in place, which is its receiver.
func deliverAfter(t *translator, n *rubyast.Node, to *sink) {
	if to.wanted() && isPlace(n.Receiver) && attributeOf(n.Receiver, t.inAttributes()) == nil {
		statement(t, n.Receiver, to)
	} else {
		deliverNil(t, to)
	}
}

// callStatement translates a call that becomes a statement, and reports whether n is one.
func callStatement(t *translator, n *rubyast.Node) bool {
	if n.Safe && (isLoop(n) || changesInPlace(n)) {
		plain := *n
		plain.Safe = false
		ifStatement(t, located(n, rubyast.Node{Kind: rubyast.If, Receiver: send(n, n.Receiver, "nil?"), Else: []*rubyast.Node{&plain}}), nil)
		return true
	}
	return templateStatement(t, n) || convergeStatement(t, n) ||
		propertyStatement(t, n) || attributeStatement(t, n) || loopStatement(t, n) || changeStatement(t, n)
}

func ifStatement(t *translator, n *rubyast.Node, to *sink) {
	test := condition(t, n.Receiver)
	yes, afterYes := t.branch(func() { statements(t, n.Body, to) })
	no, afterNo := t.branch(func() { statements(t, n.Else, to) })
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
	t.emit(&code.Statement{Form: code.If, Value: test, Body: yes, Else: no})
}

// shortCircuit translates "a and b" or "a or b" that is there for what b does.
func shortCircuit(t *translator, n *rubyast.Node) {
	last := len(n.Args) - 1
	test := located(n, rubyast.Node{Kind: n.Kind, Args: n.Args[:last]})
	if n.Is(rubyast.Or) {
		test = send(n, test, "!")
	}
	ifStatement(t, located(n, rubyast.Node{Kind: rubyast.If, Receiver: test, Body: n.Args[last:]}), nil)
}

// caseAsIf returns the chain of ifs that a case stands for.
func caseAsIf(t *translator, n *rubyast.Node) []*rubyast.Node {
	var subject *rubyast.Node
	if n.Receiver != nil {
		e := expression(t, n.Receiver)
		if len(n.Args) > 2 && len(e.Text) > len("new_resource.property") {
			e = t.hold(e, "subject")
		}
		subject = t.known(n.Receiver, e)
	}
	rest := n.Else
	for _, arm := range slices.Backward(n.Args) {
		first := arm.Args[0]
		if first.Line == 0 {
			first = n
		}
		rest = []*rubyast.Node{located(first, rubyast.Node{Kind: rubyast.If, Receiver: armTest(t, subject, first, arm.Args), Body: arm.Body, Else: rest})}
	}
	return rest
}

func armTest(t *translator, subject, at *rubyast.Node, patterns []*rubyast.Node) *rubyast.Node {
	isValue := func(n *rubyast.Node) bool {
		return n.Is(rubyast.String, rubyast.Symbol, rubyast.Interpolation, rubyast.Integer, rubyast.Float, rubyast.Nil, rubyast.True, rubyast.False)
	}
	if subject != nil && len(patterns) > 1 && !slices.ContainsFunc(patterns, func(n *rubyast.Node) bool { return !isValue(n) }) {
		return send(at, located(at, rubyast.Node{Kind: rubyast.Array, Args: patterns}), "include?", subject)
	}
	either := located(at, rubyast.Node{Kind: rubyast.Or})
	for _, p := range patterns {
		switch {
		case subject == nil:
		case isValue(p):
			p = send(at, subject, "==", p)
		case p.Is(rubyast.Regexp):
			p = send(at, subject, "=~", p)
		case p.Is(rubyast.Range):
			p = send(at, p, "cover?", subject)
		case p.Is(rubyast.Splat):
			p = send(at, p.Args[0], "include?", subject)
		case p.Is(rubyast.Constant) && t.index.constant(p.Name, t.module) == nil:
			p = send(at, subject, "is_a?", p)
		default:
			p = send(at, p, "===", subject)
		}
		either.Args = append(either.Args, p)
	}
	return either
}

func jump(t *translator, n *rubyast.Node) {
	switch {
	case n.Is(rubyast.Break) && t.breaks && n.Args[0].Is(rubyast.Nil):
		t.emit(&code.Statement{Form: code.Break})
	case n.Is(rubyast.Next) && t.next != nil && t.next != t.returns:
		statement(t, n.Args[0], t.next)
		t.emit(&code.Statement{Form: code.Continue})
	case n.Is(rubyast.Return) && t.returns != nil, n.Is(rubyast.Next) && t.next != nil:
		written := t.capture(func() { statement(t, n.Args[0], t.returns) })
		t.emit(written...)
		if !code.Leaves(written) {
			t.emit(&code.Statement{Form: code.Return})
		}
	default:
		panic(refuse("this %s has no counterpart here", n.Kind))
	}
}

// assignment translates "a = b" and "a op= b".
func assignment(t *translator, n *rubyast.Node) {
	target, value := n.Receiver, n.Args[0]
	switch {
	case assignAttribute(t, n), value.Is(rubyast.Self) && standsForSelf(t, target):
	case target.Is(rubyast.Field) && t.function != nil && t.function.role != instanceMethod:
		panic(refuse("Starlark keeps nothing from one call to the next"))
	case n.Is(rubyast.Update) && !target.Is(rubyast.Constant): // a constant is set only once
		update(t, n)
	case target.Is(rubyast.Targets):
		unpack(t, target, expression(t, value))

	default:
		if target.Is(rubyast.Local) {
			t.writable(target.Name) // Ruby knows it from here on
		}
		store(t, target, expression(t, value))
	}
}

func update(t *translator, n *rubyast.Node) {
	target, value := n.Receiver, n.Args[0]
	assign := func(value *rubyast.Node) *rubyast.Node {
		return located(n, rubyast.Node{Kind: rubyast.Assign, Receiver: target, Args: []*rubyast.Node{value}})
	}
	target = located(n, *target)
	if target.Is(rubyast.Local) {
		t.writable(target.Name)
	}
	switch n.Name {
	case "||":
		ifStatement(t, located(n, rubyast.Node{Kind: rubyast.If, Receiver: send(n, target, "!"), Body: []*rubyast.Node{assign(value)}}), nil)
	case "&&":
		ifStatement(t, located(n, rubyast.Node{Kind: rubyast.If, Receiver: target, Body: []*rubyast.Node{assign(value)}}), nil)
	default:
		assignment(t, assign(send(n, target, n.Name, value)))
	}
}

// unpack translates "a, b = value", which in Ruby fills up with nil and drops what is over.
func unpack(t *translator, targets *rubyast.Node, value code.Expr) {
	value = t.hold(t.helper("rb_array", value), "parts")
	for i, target := range targets.Args {
		store(t, target, t.helper("rb_at", value, integer(i)))
	}
}

func store(t *translator, target *rubyast.Node, value code.Expr) {
	switch {
	case target.Is(rubyast.Local):
		t.set(target.Name, value)
	case target.Is(rubyast.Constant) && t.function == nil:
		name := target.Name
		if c := t.index.constant(name, t.module); c != nil && c.file == t.file {
			name = c.name
		}
		t.emit(&code.Statement{Form: code.Assign, Target: t.global(name).Text, Value: value})
	case target.Is(rubyast.Field) && t.function == nil && t.Language == code.Starlark:
		t.set("@"+target.Name, value)
	case target.Is(rubyast.Field) && t.Language == code.Jinja && t.loops == 0:
		t.emit(&code.Statement{Form: code.Assign, Target: t.global(target.Name).Text, Value: value})
	case target.Is(rubyast.Field) && t.function != nil:
		storeItem(t, t.global("self"), t.String(target.Name), value)
	case target.Is(rubyast.Call) && target.Name == "[]" && len(target.Args) == 1:
		storeItem(t, container(t, target.Receiver), expression(t, target.Args[0]), value)
	default:
		panic(refuse("this cannot be assigned to"))
	}
}

func storeItem(t *translator, into, key, value code.Expr) {
	if t.Language == code.Jinja {
		t.do(t.helper("rb_store", into, key, value))
		return
	}
	t.emit(&code.Statement{Form: code.Assign, Target: code.Index(into, key).Text, Value: value})
}

func changesInPlace(n *rubyast.Node) bool {
	_, pure := pureForms[n.Name]
	return pure || slices.Contains([]string{"<<", "push", "append"}, n.Name)
}

// pureForms gives, for each method that changes its receiver, the one that returns the changed copy.
var pureForms = map[string]string{
	"merge!": "merge", "concat": "+", "sort!": "sort", "uniq!": "uniq", "compact!": "compact", "flatten!": "flatten", "reverse!": "reverse",
	"map!": "map", "collect!": "map", "select!": "select", "keep_if": "select", "reject!": "reject", "delete_if": "reject", "sort_by!": "sort_by",
	"gsub!": "gsub", "sub!": "sub", "strip!": "strip", "chomp!": "chomp", "downcase!": "downcase", "upcase!": "upcase", "tr!": "tr",
	"transform_keys!": "transform_keys", "transform_values!": "transform_values", "delete_suffix!": "delete_suffix",
}

// changeStatement translates a call that changes a list, a dict or a string in place. Starlark's
// strings cannot change, so a variable that may hold one is assigned again.
func changeStatement(t *translator, n *rubyast.Node) bool {
	if n.Receiver == nil || !changesInPlace(n) || t.block != nil && t.block.propertyName(t, n) != "" {
		return false
	}
	if n.Receiver.Is(rubyast.Call) && n.Receiver.Name == "<<" { // a << b << c
		statement(t, n.Receiver, nil)
		first := n.Receiver
		for first.Is(rubyast.Call) && first.Name == "<<" {
			first = first.Receiver
		}
		return changeStatement(t, send(n, first, n.Name, n.Args...))
	}
	subject := container(t, n.Receiver)
	mayBeText := subject.Kinds&code.Str != 0 && n.Receiver.Is(rubyast.Local) && t.lookup(n.Receiver.Name) != nil &&
		n.Name != "merge!" && n.Name != "push"
	if mayBeText && strings.HasSuffix(n.Name, "!") && t.lookup(n.Receiver.Name).isParameter && n.Block == nil {
		t.review(n, "if this is a string, the change stays in this variable, and does not reach where it came from")
	}
	var changed code.Expr
	switch pure := pureForms[n.Name]; {
	case pure != "":
		subject = t.hold(subject, "changed")
		copying := send(n, t.known(n, subject), pure, n.Args...)
		copying.Block = n.Block
		changed = plainExpression(t, copying)
		if !subject.Kinds.Within(code.Str) {
			changed = t.helper("rb_replace", subject, changed).Giving(subject.Kinds)
		}
	case len(n.Args) != 1 || n.Args[0].Is(rubyast.Splat):
		t.do(code.Fill("$0.extend($1)", code.Nil, subject, array(t, n.Args)))
		return true
	case subject.Kinds.Within(code.Str | code.Nil):
		changed = join(t, subject.Giving(code.Str), text(t, expression(t, n.Args[0])))
	case mayBeText:
		changed = t.helper("rb_append", subject, expression(t, n.Args[0])).Giving(subject.Kinds)
	default:
		changed = code.Fill("$0.append($1)", code.Nil, subject, expression(t, n.Args[0]))
	}
	switch {
	case mayBeText && t.attempt(func() { t.set(n.Receiver.Name, changed) }) == "":
	case subject.Kinds.Within(code.Str | code.Nil):
		store(t, n.Receiver, changed)
	default:
		t.do(changed)
	}
	return true
}
