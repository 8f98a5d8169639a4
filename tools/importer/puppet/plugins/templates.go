package plugins

import (
	"slices"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// prepareTemplate makes a variable of each field that the template assigns or changes, and of each constant.
func (p *plugin) prepareTemplate() {
	body := p.file.Tree.Body
	p.findFrozen(body)
	p.findMethods(body)
	var own []string
	changed := map[string]*rubyast.Node{}
	for n := range rubyast.Walk(body...) {
		target := n
		if n.Is(rubyast.Assign, rubyast.Update) {
			target = n.Receiver
		} else if !p.frozen[n] {
			continue
		}
		for part := range rubyast.Walk(target) {
			isOwn := part.Is(rubyast.Field, rubyast.Constant) && (part == target || target.Is(rubyast.Targets))
			if isOwn && !slices.Contains(own, part.Name) {
				own = append(own, part.Name)
			}
		}
		if n.Is(rubyast.Field) && changed[n.Name] == nil {
			changed[n.Name] = n
		}
	}
	isField := map[string]bool{}
	for n := range rubyast.Walk(body...) {
		if n.Is(rubyast.Field, rubyast.Constant) && slices.Contains(own, n.Name) {
			isField[n.Name] = n.Is(rubyast.Field)
			n.Kind, n.Name = rubyast.Local, "@"+n.Name
		}
	}
	p.write = func(t *translator) {
		t.Global("v")
		for n := range rubyast.Walk(body...) {
			if p.frozen[n] && !p.setByRuby[lookedUp(t, n).Word()] {
				t.Review(n, "the template may change this value; under Puppet, later code saw the change too")
				break
			}
		}
		var first []*rubyast.Node
		for _, name := range own {
			value := t.None()
			if isField[name] {
				value = field(t, name)
			}
			if changed[name] != nil {
				value = t.Helper("rb_deep_copy", value)
			}
			at := &rubyast.Node{}
			target := &rubyast.Node{Kind: rubyast.Local, Name: "@" + name}
			first = append(first, &rubyast.Node{Kind: rubyast.Assign, Receiver: target, Args: []*rubyast.Node{t.Known(at, value)}})
		}
		t.Statements(append(first, body...), nil)
	}
}

// isBuffer reports whether n adds text to ERB's output.
func isBuffer(n *rubyast.Node) bool {
	return n.Receiver.Calls("_erbout") && (n.Name == "<<" || n.Name == "concat") && len(n.Args) == 1
}

// templateCall translates a method of the object that a template runs in.
func templateCall(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	if len(n.Args) != 1 {
		if len(n.Args) == 0 && n.Block == nil && !ruby.HasFunction(n.Name) {
			panic(whyUnknown(n))
		}
		return e, false
	}
	switch n.Name {
	case "has_variable?":
		return code.Compare(variable(t, n.Args[0]), "!=", t.None()), true
	case "eval":
		if text := n.Args[0]; text.Is(rubyast.Interpolation) && len(text.Args) == 2 && text.Args[0].Word() == "@" {
			return variable(t, text.Args[1]), true
		}
	case "instance_variable_get", "instance_variable_defined?":
		e = code.Index(t.Global("v"), code.Fill(`$0.removeprefix("@")`, code.Str, t.Text(t.Expression(n.Args[0]))))
		if n.Name == "instance_variable_defined?" {
			e = code.Compare(e, "!=", t.None())
		}
		return e, true
	}
	return e, false
}

// whyUnknown says why a bare name has no translation.
func whyUnknown(n *rubyast.Node) ruby.Refusal {
	switch n.Name {
	case "file":
		return "the template's path on Puppet's server has no counterpart"
	case "classes", "all_tags":
		return "Puppet's catalog is not listed; ask tagged(...) or pp.defined(...)"
	}
	return ruby.Refuse("%s is neither a variable nor a method here; Puppet's variable is v.%[1]s", n.Name)
}
