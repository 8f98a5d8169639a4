package chef

import (
	"slices"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// Chef's idiom for a file that many resources fill is a template in the root run context, with a delayed
// action, whose variables each of them changes. Here that is a template at the end of the main order,
// whose variables are a dict in run_state.

// withRunContext translates "with_run_context :root".
func withRunContext(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) != 1 || n.Args[0].Word() != "root" || n.Block == nil || ruby.ReturnsEarly(n.Block.Body) {
		panic(ruby.Refuse("only a plain block in the root run context is translated"))
	}
	return t.CallGlobal("in_main_order", t.Closure(n.Block, "declare", func() []string {
		t.inRoot = true
		return nil
	}))
}

// delayedAction returns the call of delayed_action in the resource's block, or nil.
func (d *declaration) delayedAction() *rubyast.Node {
	if d.at.Block == nil || d.typ.definition != nil {
		return nil
	}
	for _, n := range d.at.Block.Body {
		if n.Calls("delayed_action") && len(n.Args) == 1 {
			return n
		}
	}
	return nil
}

// accumulates reports whether the resource is a template whose variables may change after its declaration.
func (d *declaration) accumulates() bool {
	if d.typ.name != "template" || d.delayedAction() == nil {
		return false
	}
	return !slices.ContainsFunc(d.at.Block.Body, func(n *rubyast.Node) bool {
		return n.Calls("variables") && len(n.Args) == 1 && n.Args[0].Calls("lazy")
	})
}

func (d *declaration) sharedVariables(t *translator) code.Expr {
	return t.Helper("chef_variables", d.id(t)).Giving(code.Dict)
}

// declareDelayed declares a resource with its own actions, if it has any, and again at the end with its delayed ones.
func (d *declaration) declareDelayed(t *translator, properties []code.Item) code.Expr {

	own := slices.IndexFunc(d.at.Block.Body, func(n *rubyast.Node) bool { return n.Calls("action") })
	idle := own >= 0 && d.at.Block.Body[own].Args[0].Word() == "nothing" || own < 0 && d.typ.name == "service"
	if !idle {
		t.Do(t.Call(t.Global(d.typ.name), append(code.Items(d.name), properties...), true))
	}
	late := []code.Item{t.Named("action", t.Expression(d.delayedAction().Args[0]))}
	if d.accumulates() {
		variables := code.Expr{Text: "lambda variables = " + d.sharedVariables(t).Text + ": variables"}
		late = append(late, t.Named("variables", t.CallGlobal("derived", variables)))
	}
	if len(properties) == 1 && properties[0].Label == "**" {
		properties = []code.Item{{Label: "**", Value: t.Call(t.Global("dict"), append(code.Items(properties[0].Value), late...), false)}}
	} else {
		properties = append(slices.DeleteFunc(properties, func(item code.Item) bool { return strings.HasPrefix(item.Label, "action =") }), late...)
	}
	declare := t.Call(t.Global(d.typ.name), append(code.Items(d.name), properties...), true)
	if !t.inRoot && t.file.segment != cookbook.Recipes {
		t.Review(d.at, "Chef took this delayed action at the end of the custom resource; simmer takes it here")
		return declare
	}
	return t.Call(t.Global("in_main_order"), []code.Item{{Value: code.Expr{Text: "lambda: " + declare.Text}}, t.Named("last", t.Bool(true))}, true)
}

// editAccumulator translates edit_resource on such a template. The first call declares it, and the others add to its variables.
func (d *declaration) editAccumulator(t *translator) code.Expr {
	first := t.Hold(code.Negate(t.Helper("chef_has_resource", d.id(t)).Giving(code.Bool)), "is_first")
	properties := d.translate(t)
	t.Emit(&code.Statement{Form: code.If, Value: first, Body: t.Capture(func() { t.Do(d.declareDelayed(t, properties)) })})
	return t.None()
}

func templateID(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) != 2 || n.Args[0].Word() != "template" || n.Block != nil {
		panic(ruby.Refuse("only a template that has a delayed action can be looked up"))
	}
	d := &declaration{typ: typeNamed(t, n), at: n, name: t.Expression(n.Args[1])}
	return d.id(t)
}

func findResource(t *translator, n *rubyast.Node) code.Expr {
	return t.Helper("chef_find_resource", templateID(t, n))
}
