package plugins

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// FunctionName returns what the translation of a Ruby function is called in its file.
func FunctionName(name string) string {
	return (&plugin{}).freeName(ruby.Identifier(strings.ReplaceAll(name, "::", "_")))
}

// prepareFunction finds the function of a file, in either of Puppet's ways to write one.
func (p *plugin) prepareFunction() {
	body := p.file.Tree.Body
	for n := range rubyast.Walk(body...) {
		isLegacy := n.Is(rubyast.Call) && n.Name == "newfunction"
		if !isLegacy && calledName(n) != "Puppet::Functions.create_function" {
			continue
		}
		if len(n.Args) == 0 || n.Args[0].Word() == "" || !n.Block.Is(rubyast.Block) {
			p.leave(n, "only a function with a literal name and a block is translated")
			return
		}
		name := n.Args[0].Word()
		p.result.Defines, p.isLegacy = []string{name}, isLegacy
		p.findFrozen(body)
		if isLegacy {
			p.prepareLegacy(name, n)
		} else {
			p.prepareDispatch(name, n)
		}
		return
	}
}

// dropHiddenFunctions leaves one of two functions that have the same name. Puppet takes the newer kind,
// but that is often there only to warn, and then calls the older.
func dropHiddenFunctions(plugins []*plugin) {
	legacy := map[string]*plugin{}
	for _, p := range plugins {
		if p.isLegacy {
			legacy[p.result.Defines[0]] = p
		}
	}
	for _, p := range plugins {
		if p.Kind != Function || p.isLegacy || p.write == nil || legacy[p.result.Defines[0]] == nil {
			continue
		}
		hidden := legacy[p.result.Defines[0]]
		if strings.Contains(p.Text, "function_"+p.result.Defines[0]) {
			hidden = p
		}
		hidden.write, hidden.result.Defines = nil, nil
	}
}

func (p *plugin) prepareLegacy(name string, n *rubyast.Node) {
	entry := p.addBlock(FunctionName(name), n, nil, n.Block.Body)
	entry.isLegacy = true
	given := &rubyast.Node{Kind: rubyast.Splat, Name: "_"}
	if len(n.Block.Params) > 0 {
		given.Name = n.Block.Params[0].Name
	}
	entry.def.Params = []*rubyast.Node{given}
	if len(n.Block.Params) > 1 || len(n.Block.Params) == 1 && !n.Block.Params[0].Is(rubyast.Local) {
		entry.def.Params = []*rubyast.Node{{Kind: rubyast.Other}}
	}
	p.findMethods(p.file.Tree.Body)
	p.write = func(t *translator) {
		t.EmitLead(p.file.Tree.Body[0])
		t.defineAll(p.needed(entry))
		t.Do(t.pp("function", t.String(name), t.Global(entry.name)))
	}
}

// beginLegacy has a function of the old kind get and give values as Puppet converts them for it.
func beginLegacy(t *translator, m *method) {
	if name := m.def.Params[0].Name; name != "_" {
		t.Set(name, t.Helper("puppet_legacy_arguments", t.Read(name)).Giving(code.List))
	}
	if t.plugin.makesUndef {
		returns := t.Returns
		t.Returns = &ruby.Sink{Take: func(e code.Expr) { returns.Take(t.Helper("puppet_legacy_result", e)) }}
	}
}

// A signature is what one dispatch block says.
type signature struct {
	at                 *rubyast.Node
	method             *method
	required, optional []*rubyast.Node // the types of its parameters
	repeated           *rubyast.Node
	takesScope         bool
	takesBlock         bool
	needsBlock         bool
	why                string // it is not translated
}

func (p *plugin) prepareDispatch(name string, n *rubyast.Node) {
	entry := p.addBlock(FunctionName(name), n, nil, nil)
	p.findMethods(p.file.Tree.Body)
	p.methods = slices.DeleteFunc(p.methods, func(m *method) bool { return m == entry })
	var signatures []*signature
	var first []*method
	for _, inner := range n.Block.Body {
		if inner.Calls("dispatch") && len(inner.Args) == 1 && inner.Block.Is(rubyast.Block) {
			signatures = append(signatures, p.readSignature(inner))
		}
	}
	if own := p.method(lastName(name), false); signatures == nil && own != nil {
		anything := &rubyast.Node{Kind: rubyast.String, Text: "Any"}
		signatures = []*signature{{at: n, method: own, repeated: anything, takesBlock: own.takesBlock}}
		if !p.changesArguments { // it needs nothing before it
			own.name, signatures, first = entry.name, nil, []*method{own}
		}
	}
	for _, s := range signatures {
		first = append(first, s.method)
	}
	p.write = func(t *translator) {
		t.EmitLead(n)
		for _, s := range signatures {
			t.EmitLead(s.at)
		}
		if signatures != nil || first == nil {
			writeDispatch(t, name, entry.name, signatures)
		}
		t.defineAll(p.needed(first...))
		t.Do(t.pp("function", t.String(name), t.Global(entry.name)))
	}
}

func (p *plugin) readSignature(dispatch *rubyast.Node) *signature {
	s := &signature{at: dispatch, method: p.method(dispatch.Args[0].Word(), false)}
	if s.method == nil {
		s.why = "the file does not define this method"
	}
	for _, n := range dispatch.Block.Body {
		switch {
		case n.Calls("return_type"):
		case n.Calls("scope_param"):
			s.takesScope = true
		case n.Calls(n.Name) && strings.HasSuffix(n.Name, "block_param"):
			s.takesBlock, s.needsBlock = true, n.Name != "optional_block_param"
		case len(n.Args) != 2:
			s.why = n.Name + " has no translation"
		case n.Calls("param"), n.Calls("required_param"):
			s.required = append(s.required, n.Args[0])
		case n.Calls("optional_param"):
			s.optional = append(s.optional, n.Args[0])
		case n.Calls("repeated_param"), n.Calls("optional_repeated_param"):
			s.repeated = n.Args[0]
		case n.Calls("required_repeated_param"):
			s.required, s.repeated = append(s.required, n.Args[0]), n.Args[0]
		default:
			s.why = n.Name + " has no translation"
		}
	}
	return s
}

// writeDispatch writes the function that calls the first method whose signature fits its arguments.
func writeDispatch(t *translator, name, function string, signatures []*signature) {
	args := t.Global("args")
	head := "*args"
	var body []*code.Statement
	if t.plugin.changesArguments {
		body = append(body, &code.Statement{Form: code.Assign, Target: args.Text, Value: t.Helper("rb_deep_copy", args)})
	}
	for _, s := range signatures {
		if s.takesBlock {
			head = "*args, " + blockName + " = None"
		}
	}
	for _, s := range signatures {
		why := ruby.Refusal(s.why)
		if why == "" {
			why = t.Attempt(func() { body = append(body, s.branch(t, len(signatures) > 1, head != "*args")) })
		}
		if why != "" {
			body = append(body, &code.Statement{Form: code.Return, Value: t.Unported(s.at, why)})
			break
		}
	}
	if !code.Leaves(body) {
		body = append(body, &code.Statement{Form: code.Return, Value: t.Helper("puppet_mismatch", t.String(name), args)})
	}
	t.Emit(&code.Statement{Form: code.Def, Target: t.Global(function).Text + "(" + head + ")", Body: body})
	t.Emit(&code.Statement{Form: code.Blank})
}

// branch returns the statement that calls the signature's method, if it fits. If it is among
// others, it must not take what is theirs. hasBlock says that the function can be given a block.
func (s *signature) branch(t *translator, amongOthers, hasBlock bool) *code.Statement {
	list := func(nodes []*rubyast.Node) code.Expr {
		var types []code.Expr
		for _, n := range nodes {
			types = append(types, dataType(t, n, amongOthers))
		}
		return t.List(types...)
	}
	items := code.Items(t.Global("args"), list(s.required))
	if s.optional != nil {
		items = append(items, t.Named("optional", list(s.optional)))
	}
	if s.repeated != nil {
		items = append(items, t.Named("repeated", dataType(t, s.repeated, amongOthers)))
	}
	t.Load(t.Library("puppet_fits"), "puppet_fits")
	fits := t.Call(t.Global("puppet_fits"), items, false)
	block := code.Atom(blockName, code.Any)
	switch {
	case s.needsBlock:
		fits = code.Binary(block, "and", fits, code.And, code.Bool)
	case hasBlock && !s.takesBlock:
		fits = code.Binary(code.Negate(block), "and", fits, code.And, code.Bool)
	}
	given := []code.Item{{Label: "*", Value: t.Global("args")}}
	if s.takesScope {
		given = slices.Insert(given, 0, code.Item{Value: t.None()})
	}
	if s.takesBlock && s.method.takesBlock {
		given = t.WithKeyword(given, blockName, block)
	}
	call := &code.Statement{Form: code.Return, Value: t.Call(t.Global(s.method.name), given, false)}
	return &code.Statement{Form: code.If, Value: fits, Body: []*code.Statement{call}}
}
