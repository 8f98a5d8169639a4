package chef

import (
	"slices"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// ownCall translates a call that means something in Chef, or in the repo.
func ownCall(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	receiver := n.Receiver
	switch {
	case (n.Name == "delayed_action" || n.Name == "action" && len(n.Args) == 1) && receiver.Calls("declare_resource") && receiver.Block == nil:
		declared := *receiver
		block := rubyast.Node{Kind: rubyast.Block, Body: []*rubyast.Node{ruby.Send(n, nil, n.Name, n.Args...)}}
		declared.Block = t.Stable(n, ruby.Located(n, block))
		return t.PlainExpression(&declared), true
	case receiver == nil, receiver.Is(rubyast.Self) && !isNode(t, receiver), standsForSelf(t, receiver):
		return bareCall(t, n), true
	case receiver.Is(rubyast.Constant) && !t.HasValue(receiver):
		return moduleCall(t, n), true
	case attributeOf(n, t.inAttributes()) != nil:
		return readWritten(t, n, attributeOf(n, t.inAttributes())), true
	case n.Name == "[]" && n.Block == nil:
		return readAutomatic(t, n)
	case isNode(t, receiver):
		return nodeCall(t, n), true
	case receiver.Calls("current_resource") && t.typ != nil && t.typ.property(n.Name) != nil:
		return code.Fill("$0.get($1)", code.Any, t.Expression(receiver), t.String(n.Name)), true
	case receiver.Is(rubyast.Local) && strings.HasSuffix(receiver.Name, "resource") && len(n.Args) == 0 && t.index.isProperty(n.Name, t.file):
		// A property may be named like one of Ruby's methods. On anything but a resource, this fails.
		return code.Member(t.Expression(receiver), ruby.Identifier(propertyWord(n.Name))), true
	case isResource(t, receiver):
		return resourceCall(t, n), true
	case len(n.Args) > 0 || n.Block != nil:
	case receiver.Is(rubyast.Command) && (n.Name == "chomp" || n.Name == "strip"):
		return commandOutput(t, receiver), true
	case receiver.Calls("resources"):
		return code.Member(t.CallGlobal("amend", reference(t, receiver)), ruby.Identifier(propertyWord(n.Name))), true
	case n.Name == "nil?" && attributeOf(receiver, t.inAttributes()) != nil:
		panic(ruby.Refuse("reading a level makes an empty hash in Chef, so this is hardly ever true; ask node instead"))
	}
	return e, false
}

// commandOutput translates a command in backquotes, less its last newline.
func commandOutput(t *translator, n *rubyast.Node) code.Expr {
	t.Review(n, "Chef ran this command once, while compiling; "+
		"simmer runs it at the turn of each resource that uses its output, and takes it to end in one newline")
	return t.CallGlobal("deferred", t.List(t.String("/bin/sh"), t.String("-c"), t.Interpolate(n.Args))).Giving(code.Str)
}

// standsForSelf reports whether n is a variable that a recipe has set to itself, to reach its methods from a block.
func standsForSelf(t *translator, n *rubyast.Node) bool {
	return n.Is(rubyast.Local) && t.file.segment == cookbook.Recipes && slices.ContainsFunc(t.file.tree.Body, func(s *rubyast.Node) bool {
		return s.Is(rubyast.Assign) && s.Receiver.Name == n.Name && s.Args[0].Is(rubyast.Self)
	})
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
		return code.Index(t.Global("self"), t.String(reader))
	}
	typ := t.index.types[n.Name]
	if f := t.index.bare(&plain, t.file); f != nil && (typ == nil || n.Block == nil) {
		return callFunction(t, f, n)
	}
	switch {
	case t.definition && n.Name == "params":
		return t.Global(n.Name).Giving(code.Dict)
	case t.resource && t.typ != nil && t.typ.property(n.Name) != nil && len(n.Args) == 0 && n.Block == nil,
		t.resource && t.typ == nil && t.index.readsOwnProperty(&plain, t.file):
		return resourceCall(t, n)
	case typ != nil && t.Language == code.Starlark && (len(n.Args) > 0 || typ.nameless):
		return declareResource(t, typ, n, n.Args)
	case t.index.provided[n.Name] != nil:
		return t.index.provided[n.Name](t, n)
	case ruby.HasFunction(n.Name):
		return t.Function(n.Name, n)
	case t.function != nil && t.function.role == nodeMethod:
		return nodeCall(t, ruby.Send(n, ruby.Located(n, rubyast.Node{Kind: rubyast.Self}), n.Name, n.Args...))
	case n.Block != nil && len(n.Args) == 1:
		panic(ruby.Refuse("simmer has no resource %s, and no cookbook here defines it", n.Name))
	}
	panic(ruby.Refuse("%s has no translation", n.Name))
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
		return []code.Expr{t.Global("node")}
	case instanceMethod:
		return []code.Expr{t.Global("self")}
	}
	return nil
}

// callFunction calls one of the repo's own methods. self holds its receiver, if it takes one.
func callFunction(t *translator, f *function, n *rubyast.Node, self ...code.Expr) code.Expr {
	switch {
	case n.Block != nil:
		panic(ruby.Refuse("a method that takes a block is not translated"))
	case f.takesResource && !t.resource:
		panic(ruby.Refuse("%s needs new_resource, which is not in reach here", f.rubyName))
	case f.takesResource:
		self = append(self, t.Global("new_resource"))
	}
	args := append(code.Items(self...), t.Arguments(f.def, n.Args)...)
	t.use(f.file)
	if t.Language == code.Jinja {
		return callFilter(t, f, args).Giving(f.gives)
	}
	if f.file != t.file {
		if strings.HasPrefix(f.name, "_") {
			panic(ruby.Refuse("Starlark cannot load a name that starts with an underscore"))
		}
		t.Load(f.file.label(t.file.book.name), f.name)
	}
	return t.Call(t.Global(f.name), args, false).Giving(f.gives)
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
	if translate := t.index.provided[module+"."+n.Name]; translate != nil {
		return translate(t, n)
	}
	return t.Function(module+"."+n.Name, n)
}

// objectMethods gives the forms for the methods of Chef's nodes, data bag items and resources.
var objectMethods = map[string]struct {
	arguments int
	form      string
	gives     code.Kinds
}{
	"id":               {0, `$0["id"]`, code.Str},
	"name":             {0, `$0["name"]`, code.Str},
	"variables":        {0, `$0["variables"]`, code.Dict},
	"chef_environment": {0, `$0["chef_environment"]`, code.Str},
	"send":             {1, "getattr($0, $1)", code.Any},
	"public_send":      {1, "getattr($0, $1)", code.Any},
	"property_is_set?": {1, "$0.is_set($1)", code.Bool},
	"attribute?":       {1, "in", code.Bool},
}

// OwnMethod translates a method of Chef's objects, or one that the repo defines on its own classes or on nodes.
func (t *translator) OwnMethod(n *rubyast.Node) (e code.Expr, found bool) {
	if m, known := objectMethods[n.Name]; known && len(n.Args) == m.arguments {
		operands := append([]*rubyast.Node{n.Receiver}, n.Args...)
		return t.Fill(m.form, m.gives, t.Expressions(operands)...), true
	}
	onObjects := func(f *function) bool { return f.role == instanceMethod || f.role == nodeMethod }
	defined := slices.ContainsFunc(t.index.functions[n.Name], onObjects)
	isReader := t.index.hasReader(n.Name) && len(n.Args) == 0
	f := t.index.nearest(n.Name, t.file, onObjects)
	switch {
	case f != nil && !isReader:
		return callFunction(t, f, n, t.Expression(n.Receiver)), true
	case isReader && !defined:
		return code.Index(t.Expression(n.Receiver), t.String(n.Name)), true
	case defined:
		panic(ruby.Refuse("several classes have a method %s", n.Name))
	case len(n.Args) == 0 && t.index.isProperty(n.Name, t.file): // on anything but a resource, this fails
		return code.Member(t.Expression(n.Receiver), ruby.Identifier(n.Name)), true
	}
	return e, false
}
