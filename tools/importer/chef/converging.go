package chef

import (
	"slices"

	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// An action that does its work in Ruby becomes parts too. load_current_value is a function that asks the
// machine while compiling, and what a converge_by block does becomes the resources that do the same.

// currentValue names the function that load_current_value becomes. It gives a dict of properties, or None.
const currentValue = "load_current_value"

func translateCurrentValue(t *translator, n *rubyast.Node) {
	if !n.Block.Is(rubyast.Block) {
		panic(ruby.Refuse("a block that is passed as a value is not translated"))
	}
	current := t.Global("current").Giving(code.Dict)
	t.EmitLead(n)
	body := t.BlockBody(n.Block, func() {
		t.resource, t.late, t.EndLine = true, true, n.EndLine
		t.block = &declaration{typ: t.typ, at: n, gathered: current.Text, isCurrent: true}
		t.Returns = &ruby.Sink{Take: func(code.Expr) { t.Emit(&code.Statement{Form: code.Return, Value: current}) }}
		t.Next = t.Returns
		for _, p := range n.Block.Params {
			if p.Name != "new_resource" {
				t.Set(p.Name, t.Global("new_resource"))
			}
		}
		t.Emit(&code.Statement{Form: code.Assign, Target: current.Text, Value: code.Atom("{}", code.Dict)})
		t.Statements(n.Block.Body, nil)
		t.Returns.Take(current)
	})
	t.Emit(&code.Statement{Form: code.Def, Target: t.Global(currentValue).Text + "(new_resource)", Body: body})
}

func currentResource(t *translator, _ *rubyast.Node) code.Expr {
	loads := func(p part) bool { return p.node.Calls(currentValue) }
	if !t.resource || !slices.ContainsFunc(t.index.partsOf(t.file), loads) {
		panic(ruby.Refuse("current_resource is translated only where the file has load_current_value"))
	}
	return t.CallGlobal(currentValue, t.Global("new_resource")).Giving(code.Dict | code.Nil)
}

// convergeStatement translates converge_by, converge_if_changed and what they do, and reports whether n is one of those.
func convergeStatement(t *translator, n *rubyast.Node) bool {
	switch {
	case n.Calls("current_value_does_not_exist!") && t.block != nil && t.block.isCurrent:
		t.Emit(&code.Statement{Form: code.Return, Value: t.None()})
	case n.Calls("converge_by") && n.Block.Is(rubyast.Block) && len(n.Args) == 1:
		convergeBlock(t, n.Block, t.Expression(n.Args[0]))
	case n.Calls("converge_if_changed") && n.Block.Is(rubyast.Block):
		differs := t.Helper("chef_differs", newResource(t, n), currentResource(t, n), compared(t, n))
		body := t.Maybe(func() { convergeBlock(t, n.Block, code.Member(newResource(t, n), "id")) })
		t.Emit(&code.Statement{Form: code.If, Value: differs, Body: body})
	case t.converging != nil:
		return effectAsResource(t, n)
	default:
		return false
	}
	return true
}

// compared returns the properties that converge_if_changed looks at.
func compared(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) > 0 {
		return t.Array(n.Args)
	}
	var names []code.Expr
	for _, p := range t.typ.props {
		if p.isState && !slices.Contains(commonProperties, p.name) {
			names = append(names, t.String(p.name))
		}
	}
	return t.List(names...)
}

func convergeBlock(t *translator, block *rubyast.Node, summary code.Expr) {
	t.InBlock(block, func() {
		t.converging, t.Next, t.Breaks = &summary, nil, false
		t.Statements(block.Body, nil)
	})
}

// effectAsResource translates a command or a change to a file, and reports whether n is one.
func effectAsResource(t *translator, n *rubyast.Node) bool {
	declare := func(typ string, name code.Expr, properties ...code.Item) {
		t.Do(t.Call(t.Global(typ), append(code.Items(name), properties...), len(properties) > 1))
	}
	called := n.Name
	if n.Receiver != nil {
		called = n.Receiver.Name + "." + n.Name
	}
	switch arity := len(n.Args); {
	case (called == "shell_out!" || called == "shell_out") && arity > 0:
		declare("execute", *t.converging, commandProperties(t, n)...)
	case (called == "File.write" || called == "IO.write") && arity == 2:
		declare("file", t.Expression(n.Args[0]), t.Named("content", t.Text(t.Expression(n.Args[1]))))
	case slices.Contains([]string{"File.delete", "File.unlink"}, called) && arity == 1:
		declare("file", t.Expression(n.Args[0]), t.Named("action", t.String("delete")))
	case called == "FileUtils.mkdir_p" && arity == 1:
		declare("directory", t.Expression(n.Args[0]), t.Named("recursive", t.Bool(true)))
	default:
		return false
	}
	return true
}

// commandProperties returns those of the execute that a call of shell_out stands for.
func commandProperties(t *translator, n *rubyast.Node) []code.Item {
	words, options := n.Args, &rubyast.Node{}
	if last := words[len(words)-1]; last.Is(rubyast.Hash) && len(words) > 1 {
		words, options = words[:len(words)-1], last
	}
	properties := []code.Item{t.Named("command", t.Array(words))}
	if len(words) == 1 && !words[0].Is(rubyast.Splat) {
		properties[0].Value = t.Expression(words[0])
	}
	for _, pair := range options.Args {
		name := pair.Args[0].Word()
		if name == "env" {
			name = "environment"
		}
		if !slices.Contains([]string{"user", "group", "cwd", "environment", "input", "returns", "timeout"}, name) {
			panic(ruby.Refuse("execute has no counterpart for this option"))
		}
		properties = append(properties, t.Named(name, t.Expression(pair.Args[1])))
	}
	if n.Name == "shell_out" {
		properties = append(properties, t.Named("ignore_failure", t.Bool(true)))
	}
	return properties
}
