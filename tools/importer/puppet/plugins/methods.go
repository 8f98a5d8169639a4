package plugins

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A method is one that the file defines, or a block or a constant that becomes a function.
type method struct {
	def  *rubyast.Node
	name string     // in the translation
	file *ruby.File // that has it
	// onClass says that it is called on a module or class.
	onClass    bool
	takesBlock bool
	isBlock    bool // next ends it
	isLegacy   bool // it is the block of newfunction
	isFact     bool // an error in it leaves a fact without a value
	gives      code.Kinds
}

// blockName is that of the parameter which takes a block.
const blockName = "block"

// findMethods adds the methods and constants of a body, and of the modules and blocks in it.
// Those of a class's instances are left out, since objects are not translated.
func (p *plugin) findMethods(body []*rubyast.Node) {
	var find func(nodes []*rubyast.Node, inClass bool)
	find = func(nodes []*rubyast.Node, inClass bool) {
		for _, n := range nodes {
			switch {
			case n.Is(rubyast.Def) && (!inClass || n.Receiver != nil):
				p.addMethod(n)
			case n.Is(rubyast.Assign, rubyast.Update) && n.Receiver.Is(rubyast.Constant) && p.Kind != Template:
				p.addMethod(ruby.Located(n, rubyast.Node{Kind: rubyast.Def, Name: n.Receiver.Name, Body: n.Args}))
			case n.Is(rubyast.Module, rubyast.Singleton, rubyast.Class, rubyast.If, rubyast.Begin):
				find(n.Body, n.Is(rubyast.Class))
			case n.Is(rubyast.Call) && n.Block != nil:
				find(n.Block.Body, inClass)
			}
		}
	}
	find(body, false)
}

// addMethod gives a method a name that hides nothing, and its block a parameter.
func (p *plugin) addMethod(def *rubyast.Node) *method {
	m := &method{def: def, name: p.freeName(ruby.Identifier(def.Name)), file: p.file, gives: code.Any}
	given := ""
	if i := slices.IndexFunc(def.Params, func(n *rubyast.Node) bool { return n.Is(rubyast.Block) }); i >= 0 {
		given, m.takesBlock = def.Params[i].Name, true
	}
	for n := range rubyast.Walk(def.Body...) {
		m.takesBlock = m.takesBlock || n.Is(rubyast.Yield) || n.Calls("block_given?")
		if n.Is(rubyast.Local) && n.Name == given {
			n.Name = blockName
		}
	}
	isAdded := slices.ContainsFunc(def.Params, func(n *rubyast.Node) bool { return n.Name == blockName && !n.Is(rubyast.Block) })
	if m.takesBlock && !isAdded {
		kind := map[bool]rubyast.Kind{true: rubyast.Optional, false: rubyast.Keyword}[p.Kind == Template]
		def.Params = append(def.Params, &rubyast.Node{Kind: kind, Name: blockName, Args: []*rubyast.Node{{Kind: rubyast.Nil}}})
	}
	p.methods = append(p.methods, m)
	return m
}

// addBlock adds the function that a block becomes. No call can name it.
func (p *plugin) addBlock(name string, at *rubyast.Node, params, body []*rubyast.Node) *method {
	m := p.addMethod(ruby.Located(at, rubyast.Node{Kind: rubyast.Def, Name: name, Params: params, Body: body}))
	m.def.Name, m.isBlock = "", true
	return m
}

func (p *plugin) freeName(name string) string {
	for isReserved(name) || slices.ContainsFunc(p.methods, func(m *method) bool { return m.name == name }) {
		name += "_"
	}
	return name
}

func isReserved(name string) bool {
	return ruby.IsReserved(name) || slices.Contains([]string{"pp", "T", "v", "args", blockName, "resource"}, name)
}

// method returns the last one that was defined with a name, or nil.
func (p *plugin) method(name string, onClass bool) *method {
	for _, m := range slices.Backward(p.methods) {
		if m.def.Name == name && m.onClass == onClass {
			return m
		}
	}
	return nil
}

// needed returns the methods that some of them call, directly or not, with those, in the order of the file.
func (p *plugin) needed(first ...*method) []*method {
	names := map[string]bool{}
	wanted := func(m *method) bool { return slices.Contains(first, m) || m.def.Name != "" && names[m.def.Name] }
	for count := -1; count < len(names); {
		count = len(names)
		for _, m := range p.methods {
			if !wanted(m) {
				continue
			}
			for n := range rubyast.Walk(slices.Concat(m.def.Params, m.def.Body)...) {
				if n.Is(rubyast.Call, rubyast.Constant) {
					names[lastName(n.Name)] = true
				}
			}
		}
	}
	all := slices.DeleteFunc(slices.Clone(p.methods), func(m *method) bool { return !wanted(m) })
	slices.SortStableFunc(all, func(a, b *method) int { return a.def.Line - b.def.Line })
	return all
}

func lastName(full string) string { return full[strings.LastIndex(full, ":")+1:] }

// defineAll writes functions, with a blank line after each.
func (t *translator) defineAll(methods []*method) {
	for _, m := range methods {
		outer := t.Reading
		t.Reading = m.file
		t.EmitLead(m.def)
		t.define(m)
		t.Reading = outer
		t.Emit(&code.Statement{Form: code.Blank})
	}
}

// define writes a function. If even its parameters have no translation, it is unported when it is called.
func (t *translator) define(m *method) {
	begin := func() []string {
		t.method = m
		if t.plugin.Kind == Type {
			return []string{t.Global("resource").Text}
		}
		return nil
	}
	why := t.Attempt(func() { m.gives = t.Define(m.name, m.def, begin, func() { methodBody(t, m) }) })
	if why != "" {
		params := []string{"*args, **named", ""}[t.Language]
		body := []*code.Statement{{Form: code.Return, Value: t.Unported(m.def, why)}}
		t.Emit(&code.Statement{Form: code.Def, Target: t.Global(m.name).Text + "(" + params + ")", Body: body})
	}
}

func methodBody(t *translator, m *method) {
	if m.isLegacy {
		beginLegacy(t, m)
	}
	if m.isBlock {
		t.Next = t.Returns
	}
	t.Statements(m.def.Body, t.Returns)
}

// ownMethodCall translates a call of one of the file's methods.
func ownMethodCall(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	if n.Calls("block_given?") && t.method != nil {
		return code.Compare(t.Read(blockName), "!=", t.None()), true
	}
	onSelf := n.Receiver == nil || n.Receiver.Is(rubyast.Self)
	onClass := n.Receiver.Is(rubyast.Call) && n.Receiver.Name == "class" && n.Receiver.Receiver.Is(rubyast.Self)
	onModule := n.Receiver.Is(rubyast.Constant) && t.plugin.file.Declares(lastName(n.Receiver.Name))
	inClass := t.method != nil && t.method.onClass
	m := t.plugin.method(n.Name, t.plugin.Kind == Type && (onClass || inClass))
	if m == nil || !onSelf && !onClass && !onModule {
		return e, false
	}
	var items []code.Item
	if t.plugin.Kind == Type {
		items = code.Items(t.Global("resource"))
	}
	items = append(items, t.Arguments(m.def, n.Args)...)
	if ruby.HasText(n.Block) {
		panic(ruby.Refuse("a block that renders text cannot be given to a macro; use {%% call %%}"))
	}
	if n.Block != nil && m.takesBlock {
		items = t.WithKeyword(items, blockName, t.Lambda(n.Block, blockName))
	}
	return t.Call(t.Global(m.name), items, false).Giving(m.gives), true
}

// constant translates one of the file's, which has become a function, so that only its users can fail on it.
func constant(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	return ownMethodCall(t, ruby.Send(n, nil, lastName(n.Name)))
}
