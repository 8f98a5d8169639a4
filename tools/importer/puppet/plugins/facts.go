package plugins

import (
	"slices"
	"strconv"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A resolution is one call of Facter.add.
type resolution struct {
	fact   string
	weight int
	method *method
}

// handWritten gives the helper for each of stdlib's facts that asks Puppet itself, or asks a command what a fact knows.
var handWritten = map[string]string{
	"root_home": "facter_root_home", "package_provider": "facter_package_provider", "service_provider": "facter_service_provider",
	"puppet_vardir": "facter_puppet_vardir",
}

// prepareFacts makes a function of each resolution. Facter runs a whole file at once, but here
// nothing may run before its fact is read, so each function gets those of the file's statements that it needs.
func (p *plugin) prepareFacts() {
	body := p.file.Tree.Body
	p.findFrozen(body)
	p.findMethods(body)
	var all []resolution
	p.findResolutions(body, nil, &all)
	var first []*method
	for _, r := range all {
		if !slices.Contains(p.result.Defines, r.fact) {
			p.result.Defines = append(p.result.Defines, r.fact)
		}
		first = append(first, r.method)
	}
	if all == nil {
		return
	}
	slices.SortStableFunc(all, func(a, b resolution) int { return b.weight - a.weight })
	p.write = func(t *translator) {
		t.EmitLead(body[0])
		t.defineAll(p.needed(first...))
		for _, fact := range p.result.Defines {
			t.Do(t.pp("custom_fact", t.String(fact), resolver(t, fact, all)))
		}
	}
}

// resolver returns the function that gives a fact's value: the first that one of its resolutions has.
func resolver(t *translator, fact string, all []resolution) code.Expr {
	var functions []code.Expr
	for _, r := range all {
		switch {
		case r.fact != fact:
		case r.method == nil:
			t.Load(t.Library(handWritten[fact]), handWritten[fact])
			return t.Global(handWritten[fact])
		default:
			functions = append(functions, t.Global(r.method.name))
		}
	}
	if len(functions) == 1 {
		return functions[0]
	}
	return t.Helper("facter_first", functions...)
}

func isAdd(n *rubyast.Node) bool { return calledName(n) == "Facter.add" && len(n.Args) > 0 }

func hasAdd(n *rubyast.Node) bool {
	for part := range rubyast.Walk(n) {
		if isAdd(part) {
			return true
		}
	}
	return false
}

// findResolutions goes through a body. before holds the statements that have run, with a return for each condition around it.
func (p *plugin) findResolutions(body, before []*rubyast.Node, all *[]resolution) {
	for _, n := range body {
		before = slices.Clip(before)
		switch {
		case !hasAdd(n):
			before = append(before, n)
		case isAdd(n) && n.Args[0].Word() != "":
			*all = append(*all, p.resolve(n, before))
			before = append(before, n)
		case n.Is(rubyast.If):
			p.findResolutions(n.Body, append(before, returnUnless(n, n.Receiver)), all)
			p.findResolutions(n.Else, append(before, returnUnless(n, ruby.Send(n, n.Receiver, "!"))), all)
		case n.Is(rubyast.Module, rubyast.Begin, rubyast.Rescue):
			p.findResolutions(n.Body, before, all)
		default:
			p.leave(n, "only a fact with a literal name is translated, so this one is undef; put it in facts.d")
		}
	}
}

func returnUnless(at, condition *rubyast.Node) *rubyast.Node {
	leave := &rubyast.Node{Kind: rubyast.Return, Args: []*rubyast.Node{{Kind: rubyast.Nil}}}
	if condition.Is(rubyast.Call) && condition.Name == "!" {
		condition = condition.Receiver
	} else {
		condition = ruby.Send(condition, condition, "!")
	}
	guard := ruby.Located(at, rubyast.Node{Kind: rubyast.If, Receiver: condition, Body: []*rubyast.Node{leave}})
	guard.EndLine = guard.Line // the comments below are not its own
	return guard
}

// resolve makes the function for one call of Facter.add.
func (p *plugin) resolve(add *rubyast.Node, before []*rubyast.Node) resolution {
	r := resolution{fact: strings.ToLower(add.Args[0].Word())}
	if p.Module == "stdlib" && handWritten[r.fact] != "" {
		return r
	}
	var conditions, body, value []*rubyast.Node
	weight := -1
	for _, n := range slices.Concat(optionsOf(add), blockBody(add)) {
		switch {
		case n.Calls("confine"):
			for _, condition := range confines(n) {
				conditions = append(conditions, returnUnless(n, condition))
			}
		case n.Calls("has_weight") && len(n.Args) == 1 && n.Args[0].Is(rubyast.Integer):
			weight, _ = strconv.Atoi(n.Args[0].Text) // Ruby has written it
		case n.Calls("setcode"):
			value = valueOf(n)
		default:
			body = append(body, withSetcode(n))
		}
	}
	r.weight = len(conditions)
	if weight >= 0 {
		r.weight = weight
	}
	if value == nil {
		value = []*rubyast.Node{{Kind: rubyast.Nil}}
	}
	body = append(needs(before, slices.Concat(conditions, body, value)), body...)
	if sharesVariables(conditions, body) {
		body = slices.Concat(body, conditions, value)
	} else { // nothing runs on a node that is ruled out
		body = slices.Concat(conditions, body, value)
	}
	r.method = p.addBlock(r.fact, add, nil, body)
	r.method.isFact = true
	return r
}

func blockBody(n *rubyast.Node) []*rubyast.Node {
	if n.Block.Is(rubyast.Block) {
		return n.Block.Body
	}
	return nil
}

// optionsOf returns the options of Facter.add as the calls that mean the same.
func optionsOf(add *rubyast.Node) (calls []*rubyast.Node) {
	for pair := range rubyast.Walk(add.Args[1:]...) {
		if !pair.Is(rubyast.Pair) {
			continue
		}
		switch pair.Args[0].Word() {
		case "weight":
			calls = append(calls, ruby.Send(add, nil, "has_weight", pair.Args[1]))
		case "value":
			call := ruby.Send(add, nil, "setcode")
			call.Block = ruby.Located(add, rubyast.Node{Kind: rubyast.Block, Body: pair.Args[1:]})
			calls = append(calls, call)
		}
	}
	return calls
}

// valueOf returns the statements that give the value of a setcode.
func valueOf(setcode *rubyast.Node) []*rubyast.Node {
	if setcode.Block.Is(rubyast.Block) {
		return setcode.Block.Body
	}
	module := ruby.Located(setcode, rubyast.Node{Kind: rubyast.Constant, Name: "Facter::Util::Resolution"})
	return []*rubyast.Node{ruby.Send(setcode, module, "exec", setcode.Args...)}
}

// withSetcode rewrites each setcode under a condition as the return of its value.
func withSetcode(n *rubyast.Node) *rubyast.Node {
	for part := range rubyast.Walk(n) {
		if part.Calls("setcode") {
			value := ruby.Located(part, rubyast.Node{Kind: rubyast.Begin, Body: valueOf(part)})
			*part = *ruby.Located(part, rubyast.Node{Kind: rubyast.Return, Args: []*rubyast.Node{value}})
		}
	}
	return n
}

// confineCall names a made-up function, which compares a fact with what a confine allows.
const confineCall = "__confine"

// confines returns the conditions of a call of confine.
func confines(n *rubyast.Node) (conditions []*rubyast.Node) {
	value := func(name *rubyast.Node) *rubyast.Node {
		return ruby.Send(n, ruby.Located(n, rubyast.Node{Kind: rubyast.Constant, Name: "Facter"}), "value", name)
	}
	switch {
	case len(n.Args) == 1 && n.Args[0].Is(rubyast.Hash) && !slices.ContainsFunc(n.Args[0].Args, isSplat):
		for _, pair := range n.Args[0].Args {
			conditions = append(conditions, ruby.Send(n, nil, confineCall, value(pair.Args[0]), pair.Args[1]))
		}
		return conditions
	case len(n.Args) == 0 && n.Block.Is(rubyast.Block):
		return []*rubyast.Node{ruby.Located(n, rubyast.Node{Kind: rubyast.Begin, Body: n.Block.Body})}
	case len(n.Args) == 1 && n.Block.Is(rubyast.Block):
		call := ruby.Send(n, nil, confineCall, value(n.Args[0]))
		call.Block = n.Block
		return []*rubyast.Node{call}
	}
	return []*rubyast.Node{n}
}
