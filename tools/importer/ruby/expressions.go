package ruby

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
	matched                         // a match, which is true in Starlark as in Ruby
	printer                         // a lambda of a template that renders text
	class                           // one of data, as its name
)

// Expression translates n, or else leaves it unported. It may emit statements that must come first.
func (t *Translator) Expression(n *rubyast.Node) (e code.Expr) {
	why := t.Attempt(func() { e = t.PlainExpression(n) })
	if why != "" && n.Line == 0 {
		panic(why)
	}
	if why != "" {
		return t.Unported(n, why)
	}
	return e
}

// Expressions translates each of the nodes, which must not be splats.
func (t *Translator) Expressions(nodes []*rubyast.Node) []code.Expr {
	all := make([]code.Expr, len(nodes))
	for i, n := range nodes {
		if n.Is(rubyast.Splat) {
			panic(Refuse("a splat is not translated here"))
		}
		all[i] = t.Expression(n)
	}
	return all
}

// PlainExpression translates n, or refuses.
func (t *Translator) PlainExpression(n *rubyast.Node) code.Expr {
	if translate := t.ready[n]; translate != nil {
		return translate()
	}
	if e, found := t.dialect.OwnExpression(n); found {
		return e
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
		return t.Interpolate(n.Args)
	case rubyast.Regexp:
		return pattern(t, n)
	case rubyast.Array:
		return list(t, n)
	case rubyast.Hash:
		return dict(t, n)
	case rubyast.Range:
		return rangeList(t, n)
	case rubyast.Local:
		return local(t, n.Name)
	case rubyast.Global:
		return lastMatchGlobal(t, n)
	case rubyast.Constant:
		panic(Refuse("%s has no translation", n.Name))
	case rubyast.Self:
		panic(Refuse("self has no counterpart here"))
	case rubyast.Call:
		return call(t, n)
	case rubyast.And, rubyast.Or:
		return logic(t, n, false)
	case rubyast.Defined:
		if !n.Args[0].Is(rubyast.Local) {
			panic(Refuse("Starlark cannot ask what is defined"))
		}
		return t.Bool(true)
	case rubyast.If, rubyast.Case, rubyast.Begin, rubyast.Rescue, rubyast.Assign, rubyast.Update:
		return valueOf(t, func() { plainStatement(t, n, results(t, false)) })
	case rubyast.Command:
		panic(Refuse("compiling runs no command; use deferred([...]) or a guard"))
	}
	panic(Refuse("this Ruby has no translation"))
}

// valueOf returns the value of statements that end in Results: as one expression if it can, or else in a variable.
func valueOf(t *Translator, write func()) code.Expr {
	written := t.Capture(write)
	for i := range written {
		if e, ok := code.Fold(written[i:]); ok && !hasResults(written[:i]) {
			t.Emit(written[:i]...)
			if i > 0 && strings.Contains(e.Text, lastMatch) { // the next operand may search too
				return t.Hold(e, "result")
			}
			return e
		}
	}
	name := t.Temporary("result")
	kinds := code.Resolve(written, func(s *code.Statement) { s.Form, s.Target = code.Assign, name })
	t.Emit(written...)
	return code.Atom(name, kinds)
}

func hasResults(statements []*code.Statement) bool {
	return code.Resolve(statements, func(*code.Statement) {}) != 0
}

// Integer returns a literal.
func Integer(n int) code.Expr {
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

// Text returns what to_s gives.
func (t *Translator) Text(e code.Expr) code.Expr {
	switch {
	case e.Kinds == code.Str:
		return e
	case e.Kinds == code.Int && t.Language == code.Starlark:
		return t.CallGlobal("str", e).Giving(code.Str)
	}
	made := code.Fill("$0.str($1)", code.Str, t.Global("ruby"), e)
	made.Plain = e.Plain
	return made
}

// Join joins two strings. Unlike "%", that works for secrets too.
func (t *Translator) Join(a, b code.Expr) code.Expr {
	joined := code.Binary(a, "+", b, code.Sum, code.Str)
	if t.Language == code.Jinja {
		joined = code.Binary(a, "~", b, code.Tilde, code.Str)
	} else if b.Precedence == code.Sum && b.Kinds == code.Str {
		joined.Text = a.At(code.Sum) + " + " + b.Text
	}
	joined.Plain = a.Plain && b.Plain
	return joined
}

// Interpolate returns the text that the parts of a string make.
func (t *Translator) Interpolate(parts []*rubyast.Node) code.Expr {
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
			pieces = append(pieces, t.Interpolate(part.Args))
		default:
			flush()
			pieces = append(pieces, t.Expression(part))
		}
	}
	flush()
	if len(pieces) == 0 {
		return t.String("")
	}
	for i, piece := range pieces {
		if t.Language == code.Starlark || len(pieces) == 1 {
			piece = t.Text(piece)
		}
		pieces[i] = piece
		if i > 0 {
			pieces[0] = t.Join(pieces[0], piece)
		}
	}
	return pieces[0]
}

func list(t *Translator, n *rubyast.Node) code.Expr {
	if slices.ContainsFunc(n.Args, func(item *rubyast.Node) bool { return item.Is(rubyast.Splat) }) {
		return t.Array(n.Args)
	}
	items := make([]code.Item, len(n.Args))
	for i, item := range n.Args {
		if n.EndLine > n.Line {
			items[i].Comments = t.CommentsOf(item)
		}
		items[i].Value = t.Expression(item)
	}
	return t.Enclose("[]", items, n.EndLine > n.Line, code.List)
}

// Array returns the list of some arguments, which may be splats.
func (t *Translator) Array(args []*rubyast.Node) code.Expr {
	var runs []code.Expr
	for len(args) > 0 {
		plain := slices.IndexFunc(args, func(n *rubyast.Node) bool { return n.Is(rubyast.Splat) })
		switch plain {
		case 0:
			runs, args = append(runs, t.Helper("rb_array", t.Expression(args[0].Args[0]))), args[1:]
		case -1:
			runs, args = append(runs, t.List(t.Expressions(args)...)), nil
		default:
			runs, args = append(runs, t.List(t.Expressions(args[:plain])...)), args[plain:]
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

func dict(t *Translator, n *rubyast.Node) code.Expr {
	if i := slices.IndexFunc(n.Args, func(item *rubyast.Node) bool { return item.Is(rubyast.Splat) }); i >= 0 {
		part := func(pairs []*rubyast.Node) code.Expr { return dict(t, Located(n, rubyast.Node{Args: pairs})) }
		return t.Helper("rb_merge", part(n.Args[:i]), t.Expression(n.Args[i].Args[0]), part(n.Args[i+1:])).Giving(code.Dict)
	}
	var items []code.Item
	for _, pair := range n.Args {
		var comments []string
		if n.EndLine > n.Line {
			comments = t.CommentsOf(pair.Args[0])
		}
		item := code.Entry(t.Expression(pair.Args[0]), t.Expression(pair.Args[1]))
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

func rangeList(t *Translator, n *rubyast.Node) code.Expr {
	from, to := t.Expression(n.Args[0]), t.Expression(n.Args[1])
	if len(n.Args[0].Word()) == 1 && len(n.Args[1].Word()) == 1 && n.Name == ".." {
		return t.Helper("rb_letters", from, to).Giving(code.List)
	}
	if from.Kinds&code.Int == 0 || to.Kinds&code.Int == 0 {
		panic(Refuse("only a range of whole numbers is translated"))
	}
	if last, err := strconv.Atoi(to.Text); err == nil && n.Name == ".." {
		to = Integer(last + 1)
	} else if n.Name == ".." {
		to = code.Binary(to, "+", Integer(1), code.Sum, code.Int)
	}
	if t.Language == code.Jinja {
		return t.Apply("list", code.Items(t.CallGlobal("range", from, to))).Giving(code.List)
	}
	return t.CallGlobal("list", t.CallGlobal("range", from, to)).Giving(code.List)
}
