package ruby

import (
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// truth returns an expression that is true just where Ruby takes e as true.
func truth(t *Translator, e code.Expr) code.Expr {
	switch {
	case t.Language == code.Jinja, e.Kinds.Within(code.Nil | code.Bool | matched):
		return e
	case e.Kinds&code.Bool == 0:
		return code.Compare(e, "!=", t.None())
	}
	return code.Fill("$0.truthy($1)", code.Bool, t.Global("ruby"), e)
}

// Condition translates n where only its truth matters.
func (t *Translator) Condition(n *rubyast.Node) code.Expr {
	switch {
	case n.Is(rubyast.And, rubyast.Or):
		return logic(t, n, true)
	case n.Is(rubyast.Begin) && len(n.Body) == 1:
		return t.Condition(n.Body[0])
	case n.Is(rubyast.Call) && n.Name == "=~" && len(n.Args) == 1:
		return t.Expression(t.MadeUp(n, func() code.Expr { return match(t, n) }))
	}
	return truth(t, t.Expression(n))
}

// logic translates "a && b" or "a || b". If test is set, only its truth matters.
func logic(t *Translator, n *rubyast.Node, test bool) code.Expr {
	translate := t.Expression
	if test {
		translate = t.Condition
	}
	left := translate(n.Args[0])
	for i, operand := range n.Args[1:] {
		var right code.Expr
		first, _ := t.branch(func() { right = translate(operand) })
		once := onlyOnce(left, n.Args[:i+1]...)
		left = combine(t, n.Is(rubyast.Or), test, once, left, first, right)
	}
	return left
}

// onlyOnce reports whether e, the translation of nodes, must not be written twice. It may call a method of
// the repo's own, which can do anything. Or it is long, as it would soon be in a chain that doubled at each link.
func onlyOnce(e code.Expr, nodes ...*rubyast.Node) bool {
	const long = 200
	if e.Plain || len(e.Text) > long {
		return !e.Plain
	}
	for n := range rubyast.Walk(nodes...) {
		onNoValue := n.Receiver == nil || n.Receiver.Is(rubyast.Constant, rubyast.Self)
		if n.Is(rubyast.Call) && onNoValue && strings.Contains(e.Text, strings.TrimRight(n.Name, "?!")+"(") {
			return true
		}
	}
	return false
}

// combine joins two operands. first must run before right, and only if that is needed.
func combine(t *Translator, or, test, once bool, left code.Expr, first []*code.Statement, right code.Expr) code.Expr {
	operator, precedence, kinds := "and", code.And, left.Kinds&(code.Nil|code.Bool)|right.Kinds
	if or {
		operator, precedence, kinds = "or", code.Or, left.Kinds&^code.Nil|right.Kinds
	}
	switch same := test || t.Language == code.Jinja || left.Kinds.Within(code.Nil|code.Bool); {
	case len(first) > 0:
		result := code.Atom(t.Temporary("result"), left.Kinds)
		needed := truth(t, result)
		if or {
			needed = code.Negate(needed)
		}
		t.Emit(&code.Statement{Form: code.Assign, Target: result.Text, Value: left})
		t.Emit(&code.Statement{Form: code.If, Value: needed, Body: append(first, &code.Statement{Form: code.Assign, Target: result.Text, Value: right})})
		return result.Giving(kinds)
	case same:
		return code.Binary(left, operator, right, precedence, kinds)
	case or && right.Plain && !left.Plain:
		return t.Helper("rb_or", left, right).Giving(kinds)
	case once:
		later := code.Fill("lambda: $0", code.Any, right)
		return t.Helper("rb_"+operator+"_then", left, later).Giving(kinds)
	case or:
		return code.Choose(truth(t, left), left, right).Giving(kinds)
	}
	return code.Choose(truth(t, left), right, left).Giving(kinds)
}
