package ruby

import (
	"slices"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// CallGlobal translates any call that gives a value.
func call(t *Translator, n *rubyast.Node) code.Expr {
	receiver := n.Receiver
	switch {
	case n.Safe:
		return safeCall(t, n)
	case receiver == nil, receiver.Is(rubyast.Self) && !t.HasValue(receiver):
		return t.Function(n.Name, n)
	case receiver.Is(rubyast.Constant) && !t.HasValue(receiver):
		return t.Function(receiver.Name+"."+n.Name, n)
	case n.Name == "[]" && n.Block == nil:
		return indexing(t, n, false)
	case n.Name == "call" && receiver.Is(rubyast.Local, rubyast.Constant) && n.Block == nil:
		return callLambda(t, n)
	case n.Name == "<<" && isShift(n):
		return t.Fill("($0 << $1) :: rb_append", code.Int, t.Expression(receiver), t.Expression(n.Args[0]))
	case n.Name == "<<" && len(n.Args) == 1 && (!isPlace(receiver) || n.Args[0].Is(rubyast.Integer)):
		return t.Helper("rb_append", t.Expression(receiver), t.Expression(n.Args[0]))
	case slices.Contains([]string{"merge!", "sort!", "map!", "reverse!", "sort_by!"}, n.Name): // these give their receiver
		subject := t.Hold(container(t, receiver), "changed")
		copying := Send(n, t.Known(n, subject), pureForms[n.Name], n.Args...)
		copying.Block = n.Block
		return t.Helper("rb_replace", subject, call(t, copying)).Giving(subject.Kinds)
	case pureForms[n.Name] != "" && n.Name != "concat":
		return changeValue(t, n)
	case n.Block != nil:
		return callWithBlock(t, n)
	}
	return methodCall(t, n)
}

// HasValue reports whether n can be translated. A constant that names a module or a class cannot.
func (t *Translator) HasValue(n *rubyast.Node) bool {
	return t.Attempt(func() { t.PlainExpression(n) }) == ""
}

// safeCall translates "a&.b".
func safeCall(t *Translator, n *rubyast.Node) code.Expr {
	subject := t.Expression(n.Receiver)
	if onlyOnce(subject, n.Receiver) {
		subject = t.Hold(subject, "value")
	}
	plain := *n
	plain.Safe, plain.Receiver = false, t.Known(n, subject.Giving(subject.Kinds&^code.Nil))
	return t.PlainExpression(Located(n, rubyast.Node{
		Kind: rubyast.If, Receiver: t.Known(n, code.Compare(subject, "!=", t.None())), Body: []*rubyast.Node{&plain},
	}))
}

// container translates what is about to be indexed or looped over. That fails on nil,
// so a missing key may fail at once.
func container(t *Translator, n *rubyast.Node) code.Expr {
	isItem := n.Is(rubyast.Call) && n.Name == "[]" && n.Block == nil && !n.Safe
	if !isItem || n.Receiver == nil || n.Receiver.Is(rubyast.Constant) {
		return t.Expression(n)
	}
	return t.Expression(t.MadeUp(n, func() code.Expr {
		if e, found := t.dialect.OwnExpression(n); found {
			return e
		}
		return indexing(t, n, true)
	}))
}

// indexing translates "a[b]". If needed is set, the key need not be allowed to be missing.
func indexing(t *Translator, n *rubyast.Node, needed bool) code.Expr {
	subject := container(t, n.Receiver)
	if len(n.Args) == 1 && n.Args[0].Is(rubyast.Range) {
		bounds := t.Expressions(n.Args[0].Args)
		return t.Helper("rb_slice", subject, bounds[0], bounds[1], t.Bool(n.Args[0].Name == "..")).Giving(subject.Kinds | code.Nil)
	}
	keys := t.Expressions(n.Args)
	if len(keys) == 0 {
		panic(Refuse("[] without a key has no translation"))
	}
	// A String takes a string too, but so rarely that .get may fail on one.
	likelyHash := keys[0].Kinds == code.Str && subject.Kinds != code.Str && notNil(subject).Kinds != matched
	byName := len(keys) == 1 && (subject.Kinds.Within(code.Dict|code.Nil) || likelyHash)
	switch {
	case byName && (needed || t.Language == code.Jinja), len(keys) == 1 && needed && subject.Kinds&code.Str == 0:
		return code.Index(subject, keys[0])
	case byName:
		return code.Fill("$0.get($1)", code.Any, subject, keys[0])
	}
	return t.Helper("rb_at", append([]code.Expr{subject}, keys...)...)
}

// Arguments translates those of a call. A last hash without braces gives keywords, if the method takes any.
func (t *Translator) Arguments(def *rubyast.Node, args []*rubyast.Node) (items []code.Item) {
	takesKeywords := slices.ContainsFunc(def.Params, func(p *rubyast.Node) bool { return p.Is(rubyast.Keyword, rubyast.Keywords) })
	var keywords []*rubyast.Node
	if last := len(args) - 1; takesKeywords && last >= 0 && args[last].Is(rubyast.Hash) && !args[last].Braces {
		args, keywords = args[:last], args[last].Args
	}
	if slices.ContainsFunc(args, func(arg *rubyast.Node) bool { return arg.Is(rubyast.Splat) }) {
		items = append(items, code.Item{Label: "*", Value: t.Array(args)})
	} else {
		items = code.Items(t.Expressions(args)...)
	}
	for _, pair := range keywords {
		switch {
		case pair.Is(rubyast.Splat) && pair == keywords[len(keywords)-1]:
			items = append(items, code.Item{Label: "**", Value: t.Expression(pair.Args[0])})
		case pair.Is(rubyast.Pair) && pair.Args[0].Word() != "":
			items = t.WithKeyword(items, Identifier(pair.Args[0].Word()), t.Expression(pair.Args[1]))
		default:
			panic(Refuse("only literal keywords are translated"))
		}
	}
	return items
}

// WithKeyword adds a keyword argument to those of a call. Starlark wants it before a splat.
func (t *Translator) WithKeyword(items []code.Item, name string, value code.Expr) []code.Item {
	at := len(items)
	if at > 0 && items[at-1].Label == "*" {
		at--
	}
	return slices.Insert(items, at, t.Named(name, value))
}

// methodCall translates a call on any other value.
func methodCall(t *Translator, n *rubyast.Node) code.Expr {
	if e, found := specialMethod(t, n); found {
		return e
	}
	if e, found := tableMethod(t, rubyMethods(), n); found {
		return e
	}
	if e, found := t.dialect.OwnMethod(n); found {
		return e
	}
	if e, found := tableMethod(t, rareMethods(), n); found {
		return e
	}
	if why := t.Attempt(func() { t.PlainExpression(n.Receiver) }); why != "" {
		panic(why) // that is the first thing in the way
	}
	panic(Refuse("the method %s has no translation", n.Name))
}

// tableMethod translates a call by the first row that fits it, if the table has its method.
func tableMethod(t *Translator, table map[string][]method, n *rubyast.Node) (e code.Expr, found bool) {
	hasSplat := slices.ContainsFunc(n.Args, func(arg *rubyast.Node) bool { return arg.Is(rubyast.Splat) })
	rows := slices.DeleteFunc(slices.Clone(table[n.Name]), func(m method) bool { return !m.takes(n) || hasSplat && m.most != many })
	if len(rows) == 0 {
		return e, false
	}
	subject := t.Expression(n.Receiver)
	if !slices.Contains(methodsOfNil, n.Name) && !isOperator(n.Name) {
		subject = notNil(subject)
	}
	for _, m := range rows {
		if subject.Kinds.Within(m.on) {
			return m.translate(t, subject, n), true
		}
	}
	panic(Refuse("%s has no translation for this value", n.Name))
}

// methodsOfNil are those in the table that nil has too. Any other fails on it, in Starlark as in Ruby.
var methodsOfNil = []string{"to_s", "to_a", "to_h", "to_i", "to_f", "inspect", "dup", "clone", "freeze", "to_json", "to_sym", "class"}

// notNil returns a receiver without nil among its kinds.
func notNil(e code.Expr) code.Expr {
	if e.Kinds != code.Nil {
		e.Kinds &^= code.Nil
	}
	return e
}

// isShift reports whether "a << b" surely moves bits.
func isShift(n *rubyast.Node) bool { return n.Receiver.Is(rubyast.Integer) && len(n.Args) == 1 }
