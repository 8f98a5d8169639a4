package ruby

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

func isOperator(name string) bool {
	return !strings.ContainsFunc(name, func(c rune) bool { return c >= 'a' && c <= 'z' })
}

// specialMethod translates the operators, and the methods that look at how their arguments are written.
func specialMethod(t *Translator, n *rubyast.Node) (e code.Expr, found bool) {
	switch arity := len(n.Args); {
	case arity == 0 && n.Name == "!":
		return code.Negate(t.Condition(n.Receiver)), true
	case n.Receiver.Is(rubyast.Defined) && (n.Name == "nil?" || n.Name == "==" && n.Args[0].Is(rubyast.Nil)): // it is translated to a bool
		return code.Negate(t.Condition(n.Receiver)), true
	case n.Receiver.Is(rubyast.Defined) && n.Name == "!=" && n.Args[0].Is(rubyast.Nil):
		return t.Condition(n.Receiver), true
	case arity == 0 && n.Name == "nil?":
		return code.Compare(t.Expression(n.Receiver), "==", t.None()), true
	case arity == 0 && n.Name == "-@":
		subject := t.Expression(n.Receiver)
		return code.Expr{Text: "-" + subject.At(code.Primary), Precedence: code.Unary, Kinds: subject.Kinds & code.Number}, true
	case arity == 0 && n.Name == "to_s" && !n.Receiver.Is(rubyast.Range):
		return t.Text(t.Expression(n.Receiver)), true
	case arity == 0 && (n.Name == "first" || n.Name == "last") && n.Receiver.Is(rubyast.Call) && n.Receiver.Name == "to_range":
		ends := t.Helper("rb_address_ends", t.Expression(n.Receiver.Receiver))
		return code.Index(ends, Integer(map[string]int{"first": 0, "last": 1}[n.Name])).Giving(address), true
	case arity == 0 && n.Name == "name" && isClassOf(n.Receiver):
		return t.Expression(n.Receiver).Giving(code.Str), true
	case arity != 1 || n.Args[0].Is(rubyast.Splat):
		return e, false
	}
	return binaryMethod(t, n)
}

func binaryMethod(t *Translator, n *rubyast.Node) (e code.Expr, found bool) {
	argument := n.Args[0]
	switch n.Name {
	case "=~":
		return t.Helper("rb_position", match(t, n)).Giving(code.Int | code.Nil), true
	case "match":
		return match(t, n), true
	case "match?", "!~":
		found := t.Helper("rb_match", searchOperand(t, n.Receiver), searchOperand(t, argument))
		return code.Compare(found, map[string]string{"match?": "!=", "!~": "=="}[n.Name], t.None()), true
	case "is_a?", "kind_of?", "instance_of?":
		return isA(t, t.Expression(n.Receiver), argument), true
	case "==", "!=", "eql?", "equal?", "<", "<=", ">", ">=":
		return comparison(t, n), true
	case "+", "-", "*", "/", "%", "&", "|":
		return arithmetic(t, n.Name, t.Expression(n.Receiver), t.Expression(argument)), true
	case "inject", "reduce":
		if argument.Word() == "+" {
			return t.Helper("rb_sum", t.Expression(n.Receiver), t.None()), true
		}
		if argument.Is(rubyast.Symbol) {
			return foldWithMethod(t, n), true
		}
	case "slice":
		if argument.Is(rubyast.Range, rubyast.Integer, rubyast.Regexp) {
			return t.PlainExpression(Send(n, n.Receiver, "[]", argument)), true
		}
	case "grep", "grep_v":
		return grep(t, n), true
	case "include?", "cover?", "member?":
		if n.Receiver.Is(rubyast.Array) && slices.ContainsFunc(n.Receiver.Args, isDataClass) {
			var names []code.Expr
			for _, item := range n.Receiver.Args {
				names = append(names, className(t, item))
			}
			return code.Compare(t.Expression(argument), "in", t.List(names...)), true
		}
		if n.Receiver.Is(rubyast.Range) {
			subject := t.Known(n, t.Hold(t.Expression(argument), "value"))
			below := map[string]string{"..": "<=", "...": "<"}[n.Receiver.Name]
			return t.Condition(Located(n, rubyast.Node{Kind: rubyast.And, Args: []*rubyast.Node{
				Send(n, n.Receiver.Args[0], "<=", subject), Send(n, subject, below, n.Receiver.Args[1]),
			}})), true
		}
	}
	return e, false
}

func comparison(t *Translator, n *rubyast.Node) code.Expr {
	if isDataClass(n.Args[0]) && (n.Name == "==" || n.Name == "!=") {
		return code.Compare(t.Expression(n.Receiver), n.Name, className(t, n.Args[0]))
	}
	operator, a, b := n.Name, t.Expression(n.Receiver), t.Expression(n.Args[0])
	if strings.HasSuffix(operator, "?") {
		operator = "=="
	}
	switch {
	case a.Kinds == release || b.Kinds == release:
		return code.Compare(code.Fill("$0.compare($1, $2)", code.Int, t.Global("version"), a, b), operator, Integer(0))
	case n.Args[0].Is(rubyast.Symbol) && t.TellsSymbols && a.Kinds&code.Dict != 0:
		a = t.Text(a)
	}
	return code.Compare(a, operator, b)
}

func arithmetic(t *Translator, operator string, a, b code.Expr) code.Expr {
	a, b = notNil(a), notNil(b)
	kinds := code.Number
	switch {
	case a.Kinds == code.Int && b.Kinds == code.Int:
		kinds = code.Int
	case a.Kinds == code.Float || b.Kinds == code.Float:
		kinds = code.Float
	}
	numeric := a.Kinds.Within(code.Number)
	switch {
	case operator == "+" && (a.Kinds == code.Str || b.Kinds == code.Str):
		return code.Binary(a, "+", b, code.Sum, code.Str)
	case operator == "+" && (a.Kinds == code.List || b.Kinds == code.List):
		return code.Binary(a, "+", b, code.Sum, code.List)
	case (operator == "+" || operator == "-") && (numeric || b.Kinds.Within(code.Number)):
		return code.Binary(a, operator, b, code.Sum, kinds)
	case operator == "+":
		return code.Binary(a, "+", b, code.Sum, a.Kinds)
	case operator == "*" && numeric, operator == "%" && kinds == code.Int, operator == "/" && (kinds == code.Float || t.Language == code.Jinja):
		return code.Binary(a, operator, b, code.Product, kinds)
	case operator == "*" && b.Kinds.Within(code.Number):
		return code.Binary(a, operator, b, code.Product, a.Kinds&(code.Str|code.List)|kinds)
	case operator == "/" && kinds == code.Int:
		return code.Binary(a, "//", b, code.Product, kinds)
	case operator == "/":
		return t.Helper("rb_divide", a, b).Giving(kinds)
	}
	name := map[string]string{"-": "rb_minus", "*": "rb_times", "%": "rb_modulo", "&": "rb_both", "|": "rb_either"}[operator]
	if b.Kinds == code.List && operator != "%" {
		a.Kinds = code.List
	}
	if a.Kinds&code.Number != 0 {
		a.Kinds |= code.Number
	}
	return t.Helper(name, a, b).Giving(a.Kinds)
}
