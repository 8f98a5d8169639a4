package chef

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"simmer/resources"
	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A setting is a property with its value, or with one more entry if it is listed.
type setting struct {
	name  string
	value code.Expr
}

func (d *declaration) accepts(name string) bool {
	return d.typ.definition != nil || d.typ.property(name) != nil && name != "compile_time" || slices.Contains(commonProperties, name)
}

// settings translates one call in the block. A property that simmer lacks is left unported before the resource.
func (d *declaration) settings(t *translator, n *rubyast.Node) []setting {
	switch name := d.propertyName(t, n); {
	case d.typ.definition != nil:
	case n == d.delayedAction():
		return nil
	case name == "variables" && d.accumulates() && len(n.Args) == 1 && !n.Args[0].Calls("lazy"):
		t.Do(t.Helper("rb_replace", d.sharedVariables(t), t.Helper("rb_copy", d.value(t, name, n))))
		return nil
	case name == "only_if" || name == "not_if":
		return guards(t, d, n)
	case name == "notifies" || name == "subscribes":
		return []setting{{name, t.Expression(t.MadeUp(n, func() code.Expr { return notification(t, n) }))}}
	case len(n.Args) == 0:
		t.Do(t.Unported(n, ruby.Refuse("%s with a block runs Ruby at the resource's turn", name)))
		return nil
	case name == "helpers" && n.Args[0].Is(rubyast.Constant), // a template finds the methods by name
		name == "compile_time" && d.typ.file != nil && !t.index.isLate(d.typ),      // it is expanded at once
		name == "use_conditional_get" && n.Args[0].Is(rubyast.True),                // that is the default
		name == "enable_checkout" && n.Args[0].Is(rubyast.False),                   // simmer makes no branch unless asked to
		name == "provider" && n.Args[0].Name == "Chef::Provider::Service::Systemd": // it is the one wherever systemd runs
		return nil
	case !d.accepts(name):
		t.Do(t.Unported(n, d.lacks(name)))
		return nil
	}
	name := d.propertyName(t, n)
	return []setting{{propertyWord(name), t.Expression(t.MadeUp(n, func() code.Expr { return d.value(t, name, n) }))}}
}

// lacks says why a property cannot be given.
func (d *declaration) lacks(name string) ruby.Refusal {
	refusals := resources.CommonRefused()
	if d.typ.builtin != nil {
		refusals = append(refusals, d.typ.builtin.Refused...)
	}
	for _, r := range refusals {
		if r.Name == name {
			return ruby.Refuse("%s has no %s here. %s", d.typ.name, name, strings.TrimSuffix(r.Remedy, "."))
		}
	}
	return ruby.Refuse("%s has no property %s here", d.typ.name, name)
}

// value translates what a call in the block gives to a property.
func (d *declaration) value(t *translator, name string, n *rubyast.Node) code.Expr {
	var given *rubyast.Node
	switch {
	case n.Receiver != nil: // variables(...).merge!(more)
		given = ruby.Send(n, n.Receiver.Args[0], "merge", n.Args...)
	case len(n.Args) == 1 && n.Args[0].Calls("lazy") && n.Block != nil: // "lazy do" gives its block to the property
		given = ruby.Send(n, nil, "lazy")
		given.Block = n.Block
	case n.Block != nil:
		panic(ruby.Refuse("%s with a block runs Ruby at the resource's turn", name))
	case len(n.Args) > 1 || n.Args[0].Is(rubyast.Splat):
		return t.Array(n.Args)
	default:
		given = n.Args[0]
	}
	if d.canWait(t) && changesLater(t, given) { // Chef keeps the list or hash itself, and so sees the changes
		now := given
		given = ruby.Send(n, nil, "lazy")
		given.Block = t.Stable(n, ruby.Located(n, rubyast.Node{Kind: rubyast.Block, Body: []*rubyast.Node{now}}))
	}
	if d.typ.file == nil {
		return builtinValue(t, d.typ, name, given)
	}
	p := d.typ.property(name)
	if p != nil && p.keepsSymbols && given.Is(rubyast.Symbol) {
		return t.Helper("rb_symbol", t.String(given.Text))
	}
	e := t.Expression(given)
	if p != nil && p.keepsNil && e.Kinds&code.Nil != 0 && !given.Calls("lazy") {
		return t.Helper("chef_not_nil", e, t.String(name)).Giving(e.Kinds)
	}
	return e
}

// canWait reports whether the resource may be given something that is known only after the last recipe.
func (d *declaration) canWait(t *translator) bool {
	return d.typ.definition == nil && !d.isCurrent && (d.typ.file == nil || t.index.isLate(d.typ))
}

// changesLater reports whether n is, or holds, a variable whose list or hash is changed further down.
func changesLater(t *translator, n *rubyast.Node) bool {
	if n.Is(rubyast.Array, rubyast.Hash, rubyast.Pair) {
		return slices.ContainsFunc(n.Args, func(inner *rubyast.Node) bool { return changesLater(t, inner) })
	}
	root, _ := ruby.KeysOf(n)
	return root.Name == "run_state" || n.Is(rubyast.Local) && setLater(t, n, false)
}

// setLater reports whether a later line changes a variable in place or, if assigned is set, assigns it.
func setLater(t *translator, local *rubyast.Node, assigned bool) bool {
	last := t.LastLineOf(local.Name)
	for _, n := range t.Reading.Changes(local.Name) {
		inPlace := n.Is(rubyast.Call) || !n.Receiver.Is(rubyast.Local)
		if (inPlace || assigned) && n.Line > local.Line && n.Line <= last {
			return true
		}
	}
	return false
}

// propertyWord returns what a custom resource's property is called here, where every resource has some more.
func propertyWord(name string) string {
	if name == "extra" || name == "provider" {
		return name + "_"
	}
	return name
}

// builtinValue translates the value of a built-in type's property, where simmer takes another form than Chef.
func builtinValue(t *translator, typ *resourceType, name string, given *rubyast.Node) code.Expr {
	isMode := strings.HasSuffix(name, "mode") && name != "ssl_verify_mode" || name == "umask"
	isTemplate := typ.name == "template" && name == "source" || name == "response_file" || typ.name == "sudo" && name == "template"
	switch {
	case name == "content" && given.Is(rubyast.Command):
		return t.Join(commandOutput(t, given), t.String("\n"))
	case isMode && given.Is(rubyast.Integer):
		mode, _ := strconv.Atoi(given.Text)
		return t.String(fmt.Sprintf("%04o", mode))
	case strings.HasSuffix(name, "backup") && given.Is(rubyast.False):
		return ruby.Integer(0)
	case isTemplate && given.Word() != "":
		t.file.uses[bookFile(t.file.book.name, string(templates), path.Base(templateName(given.Word())))] = true
		return t.String(templateName(given.Word()))
	case isTemplate && given.Is(rubyast.Interpolation) && strings.HasSuffix(given.Args[len(given.Args)-1].Word(), erbEnding):
		parts := slices.Clone(given.Args)
		parts[len(parts)-1] = &rubyast.Node{Kind: rubyast.String, Text: templateName(parts[len(parts)-1].Text)}
		return t.Interpolate(parts)
	case name == "cookbook" && given.Word() != "":
		t.file.book.uses[given.Word()] = true
	}
	e := t.Expression(given)
	switch {
	case given.Calls("lazy"):
	case isMode && e.Kinds&code.Int != 0:
		return t.Helper("chef_mode", e)
	case isTemplate:
		return t.Helper("chef_template", e)
	case (name == "members" || name == "supports") && !e.Kinds.Within(code.List|code.Dict), name == "supports" && e.Kinds == code.List:
		return t.Helper("chef_"+name, e)
	}
	return e
}

// withDefaults adds what Chef does by default, and simmer only when it is asked.
func (d *declaration) withDefaults(t *translator, all []setting) []setting {
	find := func(name string) int {
		return slices.IndexFunc(all, func(s setting) bool { return s.name == name })
	}
	if d.typ.sensitive && find("sensitive") < 0 && !d.amends {
		all = append(all, setting{"sensitive", t.Bool(true)})
	}
	if d.typ.builtin == nil || d.amends {
		return all
	}
	if d.typ.name == "group" && find("members") >= 0 && find("append") < 0 {
		all = append(all, setting{"append", t.Bool(false)})
	}
	// Outside a recipe, Chef looks for a source in the cookbook of the recipe that is running.
	if d.typ.property("cookbook") != nil && t.file.segment != cookbook.Recipes {
		switch i := find("cookbook"); {
		case i < 0:
			all = append(all, setting{"cookbook", t.Helper("chef_cookbook_name")})
		case all[i].value.Kinds&code.Nil != 0:
			all[i].value = code.Binary(all[i].value, "or", t.Helper("chef_cookbook_name"), code.Or, code.Str)
		}
	}
	return all
}
