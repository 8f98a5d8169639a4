package puppet

import (
	"slices"
	"strconv"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// condition translates n for its truth: only undef and false are false.
func condition(t *translator, n *puppetast.Node) code.Expr { return truth(t, expression(t, n)) }

func truth(t *translator, e code.Expr) code.Expr {
	switch {
	case e.Kinds.Within(code.Bool|code.Nil) || t.Language == code.Jinja: // a template has Ruby's truth
		return e
	case e.Kinds&code.Bool == 0:
		return code.Compare(e, "!=", t.None())
	}
	return t.helper("truthy", code.Bool, e)
}

// boolean is condition for a place that needs true or false.
func boolean(t *translator, n *puppetast.Node) code.Expr {
	e := condition(t, n)
	if e.Kinds == code.Bool {
		return e
	}
	return t.helper("truthy", code.Bool, e)
}

func minus(t *translator, e code.Expr) code.Expr {
	if !e.Kinds.Within(code.Number) {
		return t.helper("subtract", code.Number, code.Atom("0", code.Int), e)
	}
	return code.Expr{Text: "-" + e.At(code.Primary), Precedence: code.Unary, Kinds: e.Kinds, Plain: e.Plain}
}

func binary(t *translator, n *puppetast.Node) code.Expr {
	switch n.Name {
	case "and", "or":
		return logical(t, n, boolean)
	case "=~":
		return like(t, expression(t, n.Left), asPattern(t, n.Right))
	case "!~":
		return code.Negate(like(t, expression(t, n.Left), asPattern(t, n.Right)))
	}
	a, b := expression(t, n.Left), expression(t, n.Right)
	switch {
	case (a.Kinds == dataType || b.Kinds == dataType) && n.Name != "in":
		return t.unported(n, "a data type can only be tested for")
	case n.Name == "==":
		return equal(t, a, b)
	case n.Name == "!=":
		return code.Negate(equal(t, a, b))
	case n.Name == "in":
		return within(t, a, b, n.Right)
	case !slices.Contains([]string{"<", "<=", ">", ">="}, n.Name):
		return arithmetic(t, a, n.Name, b)
	case (a.Kinds | b.Kinds).Within(code.Number):
		return code.Compare(a, n.Name, b)
	}
	return code.Compare(t.helper("order", code.Int, a, b), n.Name, code.Atom("0", code.Int))
}

// test is condition, but spares the operands of and and or from being made true or false.
func test(t *translator, n *puppetast.Node) code.Expr {
	if n.Is(puppetast.Binary) && (n.Name == "and" || n.Name == "or") {
		return logical(t, n, test)
	}
	return condition(t, n)
}

func logical(t *translator, n *puppetast.Node, operand func(*translator, *puppetast.Node) code.Expr) code.Expr {
	a := operand(t, n.Left)
	var b code.Expr
	before := t.capture(func() { b = operand(t, n.Right) })
	if before == nil {
		return code.Binary(a, n.Name, b, map[string]code.Precedence{"and": code.And, "or": code.Or}[n.Name], a.Kinds|b.Kinds)
	}
	result := code.Atom(t.temporary("holds"), a.Kinds|b.Kinds)
	t.assign(result.Text, a)
	undecided := result
	if n.Name == "or" {
		undecided = code.Negate(result)
	}
	t.emit(&code.Statement{Form: code.If, Value: undecided, Body: append(before, &code.Statement{Form: code.Assign, Target: result.Text, Value: b})})
	return result
}

// ignoresNoCase reports whether a is surely equal to b, or not, whether or not letter case counts.
func ignoresNoCase(t *translator, a, b code.Expr) bool {
	text, err := strconv.Unquote(b.Text)
	switch {
	case b.Kinds.Within(code.Nil|code.Bool|code.Number) || b.Text == "[]" || b.Text == "{}":
		return true
	case err != nil || text == "" && t.choices[a.Text] == nil: // a secret may be compared with the empty string
		return false
	case strings.ToLower(text) == strings.ToUpper(text) || slices.Contains(t.spellings[a.Text], text):
		return true
	}
	choices := t.choices[a.Text]
	return choices != nil && !slices.ContainsFunc(choices, func(choice string) bool { return choice != text && strings.EqualFold(choice, text) })
}

func equal(t *translator, a, b code.Expr) code.Expr {
	if ignoresNoCase(t, a, b) || ignoresNoCase(t, b, a) {
		return code.Compare(a, "==", b)
	}
	return t.helper("equal", code.Bool, a, b)
}

// capturing adds to the arguments of a match the list that takes its groups, if code reads them.
func capturing(t *translator, args ...code.Expr) []code.Item {
	items := code.Items(args...)
	if t.captures != nil {
		items = append(items, t.Named("captures", *t.captures))
	}
	return items
}

func like(t *translator, subject, pattern code.Expr) code.Expr {
	if pattern.Kinds == dataType {
		return t.helper("is_a", code.Bool, subject, pattern)
	}
	return t.Call(t.member("like"), capturing(t, subject, pattern), false).Giving(code.Bool)
}

func within(t *translator, item, whole code.Expr, written *puppetast.Node) code.Expr {
	plain := func(n *puppetast.Node) bool {
		return n.Is(puppetast.String, puppetast.Bool, puppetast.Int, puppetast.Undef) && ignoresNoCase(t, item, literal(t, n))
	}
	isValue := item.Kinds&(code.Pattern|dataType) == 0
	if isValue && written.Is(puppetast.List) && !slices.ContainsFunc(written.Args, func(n *puppetast.Node) bool { return !plain(n) }) {
		return code.Compare(item, "in", whole)
	}
	if isValue {
		return t.helper("within", code.Bool, item, whole)
	}
	return t.Call(t.member("within"), capturing(t, item, whole), false).Giving(code.Bool)
}

func arithmetic(t *translator, a code.Expr, operator string, b code.Expr) code.Expr {
	both := a.Kinds | b.Kinds
	switch {
	case (operator == "+" || operator == "-") && both.Within(code.Number), operator == "+" && both == code.List:
		return code.Binary(a, operator, b, code.Sum, both)
	case operator == "*" && both.Within(code.Number), operator == "%" && both == code.Int:
		return code.Binary(a, operator, b, code.Product, both)
	case operator == "/" && both == code.Int:
		return code.Binary(a, "//", b, code.Product, both)
	case operator == "+" && both == code.Dict && t.Language == code.Starlark:
		return code.Binary(a, "|", b, code.Union, both)
	}
	kinds := code.Number
	if slices.Contains([]string{"+", "-", "<<"}, operator) {
		kinds = a.Kinds & (code.List | code.Dict)
		if a.Kinds&(code.Number|code.Str) != 0 || kinds == 0 {
			kinds |= code.Number
		}
	}
	name := map[string]string{"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "modulo", "<<": "shift_left", ">>": "shift_right"}
	return t.helper(name[operator], kinds, a, b)
}
