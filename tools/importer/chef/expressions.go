package chef

import (
	"slices"
	"strconv"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// The kinds of Ruby's objects that have a translation.
const (
	digest  = code.FirstOwn << iota // a list of what has been fed to it
	address                         // an IPAddr
	release                         // a Gem::Version, as its text
)

// expression translates n, or else leaves it unported. It may emit statements that must come first.
func expression(t *translator, n *rubyast.Node) (e code.Expr) {
	why := t.attempt(func() { e = plainExpression(t, n) })
	if why != "" && n.Line == 0 {
		panic(why)
	}
	if why != "" {
		return t.unported(n, why)
	}
	return e
}

func expressions(t *translator, nodes []*rubyast.Node) []code.Expr {
	all := make([]code.Expr, len(nodes))
	for i, n := range nodes {
		if n.Is(rubyast.Splat) {
			panic(refuse("a splat is not translated here"))
		}
		all[i] = expression(t, n)
	}
	return all
}

func plainExpression(t *translator, n *rubyast.Node) code.Expr {
	if translate := t.ready[n]; translate != nil {
		return translate()
	}
	switch n.Kind {
	case rubyast.Nil:
		return t.None()
	case rubyast.True, rubyast.False:
		return t.Bool(n.Is(rubyast.True))
	case rubyast.String, rubyast.Symbol:
		return t.String(n.Text)
	case rubyast.Integer, rubyast.Float:
		return number(n)
	case rubyast.Interpolation:
		return interpolate(t, n.Args)
	case rubyast.Regexp:
		return pattern(t, n)
	case rubyast.Array:
		return list(t, n)
	case rubyast.Hash:
		return dict(t, n)
	case rubyast.Range:
		return rangeList(t, n)
	case rubyast.Local, rubyast.Field, rubyast.Global, rubyast.Constant, rubyast.Self:
		return name(t, n)
	case rubyast.Call:
		return call(t, n)
	case rubyast.And, rubyast.Or:
		return logic(t, n, false)
	case rubyast.Defined:
		return defined(t, n.Args[0])
	case rubyast.If, rubyast.Case, rubyast.Begin, rubyast.Rescue, rubyast.Assign, rubyast.Update:
		return valueOf(t, func() { plainStatement(t, n, results(t, false)) })
	case rubyast.Command:
		panic(refuse("compiling runs no command; use deferred([...]) or a guard"))

	}
	panic(refuse("this Ruby has no translation"))
}

// valueOf returns the value of statements that end in Results: as one expression if it can, or else in a variable.
func valueOf(t *translator, write func()) code.Expr {
	written := t.capture(write)
	for i := range written {
		if e, ok := code.Fold(written[i:]); ok && !hasResults(written[:i]) {
			t.emit(written[:i]...)
			return e
		}
	}
	name := t.temporary("result")
	kinds := code.Resolve(written, func(s *code.Statement) { s.Form, s.Target = code.Assign, name })
	t.emit(written...)
	return code.Atom(name, kinds)
}

func hasResults(statements []*code.Statement) bool {
	return code.Resolve(statements, func(*code.Statement) {}) != 0
}

func integer(n int) code.Expr {
	return number(&rubyast.Node{Kind: rubyast.Integer, Text: strconv.Itoa(n)})
}

func number(n *rubyast.Node) code.Expr {
	e := code.Atom(n.Text, code.Int)
	if n.Is(rubyast.Float) {
		e.Kinds = code.Float
	}
	if strings.HasPrefix(n.Text, "-") {
		e.Precedence = code.Unary
	}
	return e
}

func name(t *translator, n *rubyast.Node) code.Expr {
	inObject := t.function != nil && t.function.role == instanceMethod
	switch {
	case n.Is(rubyast.Local):
		return t.read(n.Name)
	case n.Is(rubyast.Global):
		return lastMatchGlobal(t, n)
	case n.Is(rubyast.Constant):
		return constantValue(t, n)
	case isNode(t, n):
		return t.global("node").Giving(code.Dict)
	case n.Is(rubyast.Self) && inObject:
		return t.global("self").Giving(code.Dict)
	case n.Is(rubyast.Self):
		panic(refuse("self has no counterpart here"))
	case inObject:
		return code.Fill("$0.get($1)", code.Any, t.global("self"), t.String(n.Name))
	case t.Language == code.Jinja:
		return templateVariable(t, n)
	case t.block != nil && t.block.only == "":
		panic(refuse("inside a resource's block, @%s is the resource's own, and so nil", n.Name))
	case n.Name == "new_resource" && t.resource:
		return t.global(n.Name)
	case t.lookup("@"+n.Name) == nil:
		panic(refuse("@%s is not set in this file", n.Name))
	}
	return t.read("@" + n.Name)
}

func constantValue(t *translator, n *rubyast.Node) code.Expr {
	if n.Name == "Chef::VERSION" {
		return t.String("18.0.0") // the release whose meanings are kept
	}
	for part := range rubyast.Walk(t.file.tree.Body...) {
		if part.Is(rubyast.Assign) && part.Receiver.Is(rubyast.Constant) && part.Receiver.Name == n.Name && t.module == "" {
			return t.global(n.Name)
		}
	}
	c := t.index.constant(n.Name, t.module)
	if c == nil || t.Language == code.Jinja {
		panic(refuse("%s has no translation", n.Name))
	}
	if c.file != t.file {
		t.use(c.file)
		t.load(c.file.label(t.file.book.name), c.name)
	}
	return t.global(c.name)
}

func defined(t *translator, n *rubyast.Node) code.Expr {
	switch {
	case n.Is(rubyast.Local):
		return t.Bool(true)
	case n.Is(rubyast.Constant) && n.Name == "ChefSpec":
		return t.Bool(false)
	}
	panic(refuse("Starlark cannot ask what is defined"))
}

// text returns what to_s gives.
func text(t *translator, e code.Expr) code.Expr {
	switch {
	case e.Kinds == code.Str:
		return e
	case e.Kinds == code.Int && t.Language == code.Starlark:
		return t.call("str", e).Giving(code.Str)
	}
	made := code.Fill("$0.str($1)", code.Str, t.global("ruby"), e)
	made.Plain = e.Plain
	return made
}

// join joins two strings. Unlike "%", that works for secrets too.
func join(t *translator, a, b code.Expr) code.Expr {
	joined := code.Binary(a, "+", b, code.Sum, code.Str)
	if t.Language == code.Jinja {
		joined = code.Binary(a, "~", b, code.Tilde, code.Str)
	} else if b.Precedence == code.Sum && b.Kinds == code.Str {
		joined.Text = a.At(code.Sum) + " + " + b.Text
	}
	joined.Plain = a.Plain && b.Plain
	return joined
}

func interpolate(t *translator, parts []*rubyast.Node) code.Expr {
	var pieces []code.Expr
	literal := ""
	flush := func() {
		if literal != "" {
			pieces, literal = append(pieces, t.String(literal)), ""
		}
	}
	for _, part := range parts {
		switch {
		case part.Is(rubyast.String):
			literal += part.Text
		case part.Is(rubyast.Interpolation):
			flush()
			pieces = append(pieces, interpolate(t, part.Args))
		default:
			flush()
			pieces = append(pieces, expression(t, part))
		}
	}
	flush()
	if len(pieces) == 0 {
		return t.String("")
	}
	for i, piece := range pieces {
		if t.Language == code.Starlark || len(pieces) == 1 {
			piece = text(t, piece)
		}
		pieces[i] = piece
		if i > 0 {
			pieces[0] = join(t, pieces[0], piece)
		}
	}
	return pieces[0]
}

func list(t *translator, n *rubyast.Node) code.Expr {
	if slices.ContainsFunc(n.Args, func(item *rubyast.Node) bool { return item.Is(rubyast.Splat) }) {
		return array(t, n.Args)
	}
	items := make([]code.Item, len(n.Args))
	for i, item := range n.Args {
		if n.EndLine > n.Line {
			items[i].Comments = t.commentsOf(item)
		}
		items[i].Value = expression(t, item)
	}
	return t.Enclose("[]", items, n.EndLine > n.Line, code.List)
}

// array returns the list of some arguments, which may be splats.
func array(t *translator, args []*rubyast.Node) code.Expr {
	var runs []code.Expr
	for len(args) > 0 {
		plain := slices.IndexFunc(args, func(n *rubyast.Node) bool { return n.Is(rubyast.Splat) })
		switch plain {
		case 0:
			runs, args = append(runs, t.helper("rb_array", expression(t, args[0].Args[0]))), args[1:]
		case -1:
			runs, args = append(runs, t.List(expressions(t, args)...)), nil
		default:
			runs, args = append(runs, t.List(expressions(t, args[:plain])...)), args[plain:]
		}
	}
	if len(runs) == 0 {
		return t.List()
	}
	for _, run := range runs[1:] {
		runs[0] = code.Binary(runs[0], "+", run, code.Sum, code.List)
	}
	return runs[0].Giving(code.List)
}

func dict(t *translator, n *rubyast.Node) code.Expr {
	if i := slices.IndexFunc(n.Args, func(item *rubyast.Node) bool { return item.Is(rubyast.Splat) }); i >= 0 {
		part := func(pairs []*rubyast.Node) code.Expr { return dict(t, located(n, rubyast.Node{Args: pairs})) }
		return t.helper("rb_merge", part(n.Args[:i]), expression(t, n.Args[i].Args[0]), part(n.Args[i+1:])).Giving(code.Dict)
	}
	var items []code.Item
	for _, pair := range n.Args {
		var comments []string
		if n.EndLine > n.Line {
			comments = t.commentsOf(pair.Args[0])
		}
		item := code.Entry(expression(t, pair.Args[0]), expression(t, pair.Args[1]))
		item.Comments = comments
		// Of two equal keys the first has the place, and the last the value.
		if i := slices.IndexFunc(items, func(other code.Item) bool { return other.Label == item.Label }); i >= 0 {
			items[i] = item
		} else {
			items = append(items, item)
		}
	}
	return t.Enclose("{}", items, n.EndLine > n.Line, code.Dict)
}

func rangeList(t *translator, n *rubyast.Node) code.Expr {
	from, to := expression(t, n.Args[0]), expression(t, n.Args[1])
	if from.Kinds&code.Int == 0 || to.Kinds&code.Int == 0 {
		panic(refuse("only a range of whole numbers is translated"))
	}
	if last, err := strconv.Atoi(to.Text); err == nil && n.Name == ".." {
		to = integer(last + 1)
	} else if n.Name == ".." {
		to = code.Binary(to, "+", integer(1), code.Sum, code.Int)
	}
	if t.Language == code.Jinja {
		return t.Apply("list", code.Items(t.call("range", from, to))).Giving(code.List)
	}
	return t.call("list", t.call("range", from, to)).Giving(code.List)
}

// truth returns an expression that is true just where Ruby takes e as true.
func truth(t *translator, e code.Expr) code.Expr {
	switch {
	case t.Language == code.Jinja, e.Kinds.Within(code.Nil | code.Bool | matched):
		return e
	case e.Kinds&code.Bool == 0:
		return code.Compare(e, "!=", t.None())
	}
	return code.Fill("$0.truthy($1)", code.Bool, t.global("ruby"), e)
}

// condition translates n where only its truth matters.
func condition(t *translator, n *rubyast.Node) code.Expr {
	switch {
	case n.Is(rubyast.And, rubyast.Or):
		return logic(t, n, true)
	case n.Is(rubyast.Begin) && len(n.Body) == 1:
		return condition(t, n.Body[0])
	case n.Is(rubyast.Call) && n.Name == "=~" && len(n.Args) == 1:
		return expression(t, t.madeUp(n, func() code.Expr { return match(t, n) }))
	}
	return truth(t, expression(t, n))
}

// logic translates "a && b" or "a || b". If test is set, only its truth matters.
func logic(t *translator, n *rubyast.Node, test bool) code.Expr {
	translate := expression
	if test {
		translate = condition
	}
	left := translate(t, n.Args[0])
	for _, operand := range n.Args[1:] {
		var right code.Expr
		first, _ := t.branch(func() { right = translate(t, operand) })
		left = combine(t, n.Is(rubyast.Or), test, left, first, right)
	}
	return left
}

// combine joins two operands. first must run before right, and only if that is needed.
func combine(t *translator, or, test bool, left code.Expr, first []*code.Statement, right code.Expr) code.Expr {
	operator, precedence, kinds := "and", code.And, left.Kinds&(code.Nil|code.Bool)|right.Kinds
	if or {
		operator, precedence, kinds = "or", code.Or, left.Kinds&^code.Nil|right.Kinds
	}
	switch same := test || t.Language == code.Jinja || left.Kinds.Within(code.Nil|code.Bool); {
	case len(first) > 0:
		result := code.Atom(t.temporary("result"), left.Kinds)
		needed := truth(t, result)
		if or {
			needed = code.Negate(needed)
		}
		t.emit(&code.Statement{Form: code.Assign, Target: result.Text, Value: left})
		t.emit(&code.Statement{Form: code.If, Value: needed, Body: append(first, &code.Statement{Form: code.Assign, Target: result.Text, Value: right})})
		return result.Giving(kinds)
	case same:
		return code.Binary(left, operator, right, precedence, kinds)
	case or && right.Plain && !left.Plain:
		return t.helper("rb_or", left, right).Giving(kinds)
	case or:
		return code.Choose(truth(t, left), left, right).Giving(kinds)
	}
	return code.Choose(truth(t, left), right, left).Giving(kinds)
}
