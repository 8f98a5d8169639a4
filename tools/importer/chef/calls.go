package chef

import (
	"slices"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// call translates any call that gives a value.
func call(t *translator, n *rubyast.Node) code.Expr {
	switch receiver := n.Receiver; {
	case n.Safe:
		return safeCall(t, n)
	case n.Name == "delayed_action" && receiver.Calls("declare_resource") && receiver.Block == nil:
		declared := *receiver
		declared.Block = t.stable(n, located(n, rubyast.Node{Kind: rubyast.Block, Body: []*rubyast.Node{send(n, nil, n.Name, n.Args...)}}))
		return call(t, &declared)
	case receiver == nil, receiver.Is(rubyast.Self) && !isNode(t, receiver), standsForSelf(t, receiver):
		return bareCall(t, n)
	case receiver.Is(rubyast.Constant) && !isValueConstant(t, receiver):
		return moduleCall(t, n)
	case attributeOf(n, t.inAttributes()) != nil:
		return readWritten(t, n, attributeOf(n, t.inAttributes()))
	case isNode(t, receiver):
		return nodeCall(t, n)
	case receiver.Calls("current_resource") && t.typ != nil && t.typ.property(n.Name) != nil:
		return code.Fill("$0.get($1)", code.Any, expression(t, receiver), t.String(n.Name))
	case receiver.Is(rubyast.Local) && strings.HasSuffix(receiver.Name, "resource") && len(n.Args) == 0 && t.index.isProperty(n.Name, t.file):
		// A property may be named like one of Ruby's methods. On anything but a resource, this fails.
		return code.Member(expression(t, receiver), identifier(propertyWord(n.Name)))
	case isResource(t, receiver):
		return resourceCall(t, n)
	case n.Name == "[]" && n.Block == nil:
		return indexing(t, n, false)
	case receiver.Is(rubyast.Command) && slices.Contains([]string{"chomp", "strip"}, n.Name) && len(n.Args) == 0:
		return commandOutput(t, receiver)
	case receiver.Calls("resources") && len(n.Args) == 0 && n.Block == nil:
		return code.Member(t.call("amend", reference(t, receiver)), identifier(propertyWord(n.Name)))
	case n.Name == "call" && receiver.Is(rubyast.Local, rubyast.Constant) && n.Block == nil:
		return t.Call(expression(t, receiver), arguments(t, &rubyast.Node{}, n.Args), false)
	case n.Name == "<<" && !isPlace(receiver) && len(n.Args) == 1:
		return t.helper("rb_append", expression(t, receiver), expression(t, n.Args[0]))
	case slices.Contains([]string{"merge!", "sort!", "map!", "reverse!", "sort_by!"}, n.Name): // these give their receiver
		subject := t.hold(container(t, receiver), "changed")
		copying := send(n, t.known(n, subject), pureForms[n.Name], n.Args...)
		copying.Block = n.Block
		return t.helper("rb_replace", subject, call(t, copying)).Giving(subject.Kinds)
	case n.Block != nil:
		return callWithBlock(t, n)
	}
	return methodCall(t, n)
}

// commandOutput translates a command in backquotes, less its last newline.
func commandOutput(t *translator, n *rubyast.Node) code.Expr {
	t.review(n, "Chef ran this command once, while compiling; "+
		"simmer runs it at the turn of each resource that uses its output, and takes it to end in one newline")
	return t.call("deferred", t.List(t.String("/bin/sh"), t.String("-c"), interpolate(t, n.Args))).Giving(code.Str)
}

// standsForSelf reports whether n is a variable that a recipe has set to itself, to reach its methods from a block.
func standsForSelf(t *translator, n *rubyast.Node) bool {
	return n.Is(rubyast.Local) && t.file.segment == cookbook.Recipes && slices.ContainsFunc(t.file.tree.Body, func(s *rubyast.Node) bool {
		return s.Is(rubyast.Assign) && s.Receiver.Name == n.Name && s.Args[0].Is(rubyast.Self)
	})
}

func isValueConstant(t *translator, n *rubyast.Node) bool {
	return t.attempt(func() { constantValue(t, n) }) == ""
}

// safeCall translates "a&.b".
func safeCall(t *translator, n *rubyast.Node) code.Expr {
	subject := expression(t, n.Receiver)
	plain := *n
	plain.Safe, plain.Receiver = false, t.known(n, subject.Giving(subject.Kinds&^code.Nil))
	return plainExpression(t, located(n, rubyast.Node{
		Kind: rubyast.If, Receiver: t.known(n, code.Compare(subject, "!=", t.None())), Body: []*rubyast.Node{&plain},
	}))
}

// container translates what is about to be indexed or looped over. That fails on nil,
// so a missing key may fail at once.
func container(t *translator, n *rubyast.Node) code.Expr {
	if n.Is(rubyast.Call) && n.Name == "[]" && n.Block == nil && !n.Safe && n.Receiver != nil && !n.Receiver.Is(rubyast.Constant) &&
		attributeOf(n, t.inAttributes()) == nil {
		return expression(t, t.madeUp(n, func() code.Expr { return indexing(t, n, true) }))
	}
	return expression(t, n)
}

// indexing translates "a[b]". If needed is set, the key need not be allowed to be missing.
func indexing(t *translator, n *rubyast.Node, needed bool) code.Expr {
	if e, automatic := readAutomatic(t, n); automatic {
		return e
	}
	subject := container(t, n.Receiver)
	if len(n.Args) == 1 && n.Args[0].Is(rubyast.Range) {
		bounds := expressions(t, n.Args[0].Args)
		return t.helper("rb_slice", subject, bounds[0], bounds[1], t.Bool(n.Args[0].Name == "..")).Giving(subject.Kinds | code.Nil)
	}
	keys := expressions(t, n.Args)
	if len(keys) == 0 {
		panic(refuse("[] without a key has no translation"))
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
	return t.helper("rb_at", append([]code.Expr{subject}, keys...)...)
}

// bareCall translates a call without a receiver.
func bareCall(t *translator, n *rubyast.Node) code.Expr {
	plain := *n
	plain.Receiver = nil
	if e, found := readProperty(t, &plain); found {
		return e
	}
	if f := ownMethod(t, n.Name); f != nil {
		return callFunction(t, f, n, selfOf(t, f)...)
	}
	if reader := readerOf(t, n); reader != "" {
		return code.Index(t.global("self"), t.String(reader))
	}
	typ := t.index.types[n.Name]
	if f := t.index.bare(&plain, t.file); f != nil && (typ == nil || n.Block == nil) {
		return callFunction(t, f, n)
	}
	switch {
	case t.definition && n.Name == "params":
		return t.global(n.Name).Giving(code.Dict)
	case t.resource && t.typ != nil && t.typ.property(n.Name) != nil && len(n.Args) == 0 && n.Block == nil,
		t.resource && t.typ == nil && t.index.readsOwnProperty(&plain, t.file):
		return resourceCall(t, n)
	case typ != nil && t.Language == code.Starlark && (len(n.Args) > 0 || typ.nameless):
		return declareResource(t, typ, n, n.Args)
	case chefFunctions()[n.Name] != nil:
		return chefFunctions()[n.Name](t, n)
	case t.function != nil && t.function.role == nodeMethod:
		return nodeCall(t, send(n, located(n, rubyast.Node{Kind: rubyast.Self}), n.Name, n.Args...))
	case n.Block != nil && len(n.Args) == 1:
		panic(refuse("simmer has no resource %s, and no cookbook here defines it", n.Name))
	}
	panic(refuse("%s has no translation", n.Name))
}

// ownMethod returns the method of the class or module at hand that a bare name means, or nil.
func ownMethod(t *translator, name string) *function {
	own := t.function
	if own == nil || own.role == local || own.role == definition {
		return nil
	}
	return t.index.nearest(name, t.file, func(f *function) bool {
		return f.role == own.role && (f.owner == own.owner || f.role == nodeMethod)
	})
}

func selfOf(t *translator, f *function) []code.Expr {
	switch f.role {
	case nodeMethod:
		return []code.Expr{t.global("node")}
	case instanceMethod:
		return []code.Expr{t.global("self")}
	}
	return nil
}

// callFunction calls one of the repo's own methods. self holds its receiver, if it takes one.
func callFunction(t *translator, f *function, n *rubyast.Node, self ...code.Expr) code.Expr {
	switch {
	case n.Block != nil:
		panic(refuse("a method that takes a block is not translated"))
	case f.takesResource && !t.resource:
		panic(refuse("%s needs new_resource, which is not in reach here", f.rubyName))
	case f.takesResource:
		self = append(self, t.global("new_resource"))
	}
	args := append(code.Items(self...), arguments(t, f.def, n.Args)...)
	t.use(f.file)
	if t.Language == code.Jinja {
		return callFilter(t, f, args).Giving(f.gives)
	}
	if f.file != t.file {
		if strings.HasPrefix(f.name, "_") {
			panic(refuse("Starlark cannot load a name that starts with an underscore"))
		}
		t.load(f.file.label(t.file.book.name), f.name)
	}
	return t.Call(t.global(f.name), args, false).Giving(f.gives)
}

// arguments translates those of a call. A last hash without braces gives keywords, if the method takes any.
func arguments(t *translator, def *rubyast.Node, args []*rubyast.Node) (items []code.Item) {
	takesKeywords := slices.ContainsFunc(def.Params, func(p *rubyast.Node) bool { return p.Is(rubyast.Keyword, rubyast.Keywords) })
	var keywords []*rubyast.Node
	if last := len(args) - 1; takesKeywords && last >= 0 && args[last].Is(rubyast.Hash) && !args[last].Braces {
		args, keywords = args[:last], args[last].Args
	}
	if slices.ContainsFunc(args, func(arg *rubyast.Node) bool { return arg.Is(rubyast.Splat) }) {
		items = append(items, code.Item{Label: "*", Value: array(t, args)})
	} else {
		items = code.Items(expressions(t, args)...)
	}
	for _, pair := range keywords {
		switch {
		case pair.Is(rubyast.Splat) && pair == keywords[len(keywords)-1]:
			items = append(items, code.Item{Label: "**", Value: expression(t, pair.Args[0])})
		case pair.Is(rubyast.Pair) && pair.Args[0].Word() != "":
			items = append(items, t.Named(identifier(pair.Args[0].Word()), expression(t, pair.Args[1])))
		default:
			panic(refuse("only literal keywords are translated"))
		}
	}
	return items
}

// moduleCall translates a call on a module or class: one of the repo's, or one of Ruby's or Chef's.
func moduleCall(t *translator, n *rubyast.Node) code.Expr {
	module := n.Receiver.Name
	wanted := func(f *function) bool { return names(module, f.owner) && (f.role == singleton || f.role == mixin) }
	if f := t.index.nearest(n.Name, t.file, wanted); f != nil {
		return callFunction(t, f, n)
	}
	if n.Name == "new" {
		if f := t.index.nearest("initialize", t.file, func(f *function) bool { return names(module, f.owner) }); f != nil {
			return callFunction(t, f, n)
		}
	}
	if into, _ := mixing(n); into == "Chef::Node" || isRecipeDSL(into) {
		return t.None()
	}
	if translate := moduleFunctions()[module+"."+n.Name]; translate != nil {
		return translate(t, n)
	}
	panic(refuse("%s.%s has no translation", module, n.Name))
}

// methodCall translates a call on any other value.
func methodCall(t *translator, n *rubyast.Node) code.Expr {
	if e, found := specialMethod(t, n); found {
		return e
	}
	if !slices.ContainsFunc(rubyMethods(), func(m method) bool { return m.isCalled(n) }) {
		return objectCall(t, n)
	}
	subject := expression(t, n.Receiver)
	if !slices.Contains(methodsOfNil, n.Name) && !isOperator(n.Name) {
		subject = notNil(subject)
	}
	for _, m := range rubyMethods() {
		if m.isCalled(n) && subject.Kinds.Within(m.on) {
			return m.translate(t, subject, n)
		}
	}
	panic(refuse("%s has no translation for this value", n.Name))
}

// methodsOfNil are those in the table that nil has too. Any other fails on it, in Starlark as in Ruby.
var methodsOfNil = []string{"to_s", "to_a", "to_h", "to_i", "to_f", "inspect", "dup", "clone", "freeze", "to_json", "to_sym"}

// notNil returns a receiver without nil among its kinds.
func notNil(e code.Expr) code.Expr {
	if e.Kinds != code.Nil {
		e.Kinds &^= code.Nil
	}
	return e
}

// objectCall translates a method that only the repo defines: on its own classes, or on nodes.
func objectCall(t *translator, n *rubyast.Node) code.Expr {
	onObjects := func(f *function) bool { return f.role == instanceMethod || f.role == nodeMethod }
	defined := slices.ContainsFunc(t.index.functions[n.Name], onObjects)
	isReader := t.index.hasReader(n.Name) && len(n.Args) == 0
	switch f := t.index.nearest(n.Name, t.file, onObjects); {
	case f != nil && !isReader:
		return callFunction(t, f, n, expression(t, n.Receiver))
	case isReader && !defined:
		return code.Index(expression(t, n.Receiver), t.String(n.Name))
	case defined:
		panic(refuse("several classes have a method %s", n.Name))
	case len(n.Args) == 0 && t.index.isProperty(n.Name, t.file): // on anything but a resource, this fails
		return code.Member(expression(t, n.Receiver), identifier(n.Name))
	}
	if why := t.attempt(func() { plainExpression(t, n.Receiver) }); why != "" {
		panic(why) // that is the first thing in the way
	}
	panic(refuse("the method %s has no translation", n.Name))
}
