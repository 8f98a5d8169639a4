package chef

import (
	"slices"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

func (t *translator) inAttributes() bool { return t.file.segment == cookbook.Attributes }

func (t *translator) inNodeMethod() bool { return t.function != nil && t.function.role == nodeMethod }

// isNode reports whether n is the node.
func isNode(t *translator, n *rubyast.Node) bool {
	switch {
	case n.Is(rubyast.Self):
		return t.inAttributes() || t.inNodeMethod()
	case n.Is(rubyast.Field):
		return n.Name == "node" && t.Language == code.Jinja
	}
	return n.Calls("node") && len(n.Args) == 0
}

// nodeCall translates a method of the node.
func nodeCall(t *translator, n *rubyast.Node) code.Expr {
	if f := t.index.nearest(n.Name, t.file, func(f *function) bool { return f.role == nodeMethod }); f != nil {
		return callFunction(t, f, n, t.Global("node"))
	}
	field := func(name string) *rubyast.Node {
		return ruby.Send(n, n.Receiver, "[]", ruby.Located(n, rubyast.Node{Kind: rubyast.String, Text: name}))
	}
	switch n.Name {
	case "[]":
		return t.PlainExpression(ruby.Send(n, n.Receiver, n.Name, n.Args...))
	case "name", "chef_environment", "roles", "recipes", "tags":
		return t.PlainExpression(field(n.Name))
	case "environment":
		return t.PlainExpression(field("chef_environment"))
	case "role?", "recipe?":
		return t.PlainExpression(ruby.Send(n, field(strings.TrimSuffix(n.Name, "?")+"s"), "include?", n.Args...))
	case "attributes", "construct_attributes", "merged_attributes":
		return t.Global("node").Giving(code.Dict)
	case "platform?", "platform_family?", "tagged?", "value_for_platform", "value_for_platform_family":
		return t.index.provided[n.Name](t, n)
	case "dig", "read":
		return nodeDig(t, n)
	case "attribute?", "key?", "has_key?", "include?", "exist?":
		if len(n.Args) == 1 && !isAutomatic(n.Args[0].Word()) {
			return code.Compare(t.Expression(n.Args[0]), "in", t.Global("node"))
		}
		return code.Compare(nodeDig(t, n), "!=", t.None())
	case "run_state":
		return t.CallGlobal("run_state").Giving(code.Dict)
	}
	panic(ruby.Refuse("node.%s has no translation", n.Name))
}

func nodeDig(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 0 || !isAutomatic(n.Args[0].Word()) {
		return t.Call(code.Member(t.Global("node"), "dig"), t.Arguments(&rubyast.Node{}, n.Args), false)
	}
	checkOhai(ruby.LiteralKeys(n.Args))
	return t.Helper("rb_dig", append([]code.Expr{ohai(t, n.Args[0].Word())}, t.Expressions(n.Args[1:])...)...)
}

// An attribute is one as it is written to: node.default[:a][:b].
type attribute struct {
	level  string
	unless bool
	keys   []*rubyast.Node
}

// attributeOf returns the attribute that n names at some level, or nil.
func attributeOf(n *rubyast.Node, inAttributes bool) *attribute {
	root, keys := ruby.KeysOf(n)
	if !root.Is(rubyast.Call) || len(root.Args) > 0 || len(keys) == 0 {
		return nil
	}
	onNode := root.Receiver.Calls("node") || inAttributes && (root.Receiver == nil || root.Receiver.Is(rubyast.Self))
	level, unless := strings.CutSuffix(strings.TrimSuffix(root.Name, "!"), "_unless")
	if !onNode || !slices.Contains([]string{"default", "force_default", "normal", "set", "override", "force_override"}, level) {
		return nil
	}
	return &attribute{level, unless, keys}
}

// writer returns the attribute as an attribute file writes it.
func (a *attribute) writer(t *translator) code.Expr {
	if a.level == "normal" || a.level == "set" {
		panic(ruby.Refuse("normal attributes are the node file's; set it there, or use default or override"))
	}
	e := t.Global(a.level)
	for _, key := range a.keys {
		e = code.Index(e, t.Expression(key))
	}
	return e
}

// merged returns the attribute's value from all levels, or None.
func (a *attribute) merged(t *translator) code.Expr {
	return t.Call(code.Member(t.Global("node"), "dig"), code.Items(t.Expressions(a.keys)...), false)
}

// readWritten translates the reading of one level.
func readWritten(t *translator, n *rubyast.Node, a *attribute) code.Expr {
	if t.inAttributes() {
		return a.writer(t)
	}
	t.Review(n, "Chef read only this level of the attribute; simmer reads its merged value")
	return a.merged(t)
}

// contribute emits the call that merges value into the attribute, or replaces it.
func (a *attribute) contribute(t *translator, value code.Expr, replaces bool) {
	if t.Language == code.Jinja {
		panic(ruby.Refuse("a template cannot set attributes"))
	}
	if replaces {
		value = t.CallGlobal("replace", value)
	}
	args := code.Items(t.List(t.Expressions(a.keys)...), value)
	if level := strings.Replace(a.level, "set", "normal", 1); level != "default" {
		args = append(args, t.Named("level", t.String(level)))
	}
	t.Do(t.Call(t.Global("contribute"), args, false))
}

func (a *attribute) assign(t *translator, value *rubyast.Node) {
	if t.inAttributes() {
		t.Emit(&code.Statement{Form: code.Assign, Target: a.writer(t).Text, Value: t.Expression(value)})
	} else {
		a.contribute(t, t.Expression(value), true)
	}
}

// assignAttribute translates an assignment to an attribute, and reports whether n is one.
func assignAttribute(t *translator, n *rubyast.Node) bool {
	a, value := attributeOf(n.Receiver, t.inAttributes()), n.Args[0]
	switch {
	case a == nil:
		return false
	case a.unless && n.Is(rubyast.Assign), n.Name == "||":
		if !a.unless {
			t.Review(n, "where the attribute was unset, Chef's ||= made it an empty hash; simmer sets it, as default_unless does")
		}
		unset := code.Compare(a.merged(t), "==", t.None())
		body := t.Maybe(func() { a.assign(t, value) })
		t.Emit(&code.Statement{Form: code.If, Value: unset, Body: body})
	case n.Is(rubyast.Assign):
		a.assign(t, value)
	case t.inAttributes():
		a.assign(t, ruby.Send(n, t.Known(n, t.Helper("rb_copy", a.writer(t))), n.Name, value))
	case n.Name == "|":
		a.contribute(t, t.Helper("rb_minus", t.Expression(value), t.Helper("rb_array", a.merged(t))), false)
	case n.Name == "+" && value.Is(rubyast.Array):
		a.contribute(t, t.Expression(value), false)
	default:
		a.assign(t, ruby.Send(n, t.Known(n, readWritten(t, n, a)), n.Name, value))
	}
	return true
}

// attributeStatement translates a call that changes an attribute in place, and reports whether n is one.
func attributeStatement(t *translator, n *rubyast.Node) bool {
	a := attributeOf(n.Receiver, t.inAttributes())
	if a == nil || !ruby.ChangesInPlace(n) && n.Name != "delete" {
		return false
	}
	var more code.Expr
	switch {
	case slices.Contains([]string{"<<", "push", "append"}, n.Name):
		more = t.Array(n.Args)
	case n.Name == "concat" && len(n.Args) == 1:
		more = t.Expression(n.Args[0])
	case n.Name == "merge!" && len(n.Args) == 1 && t.inAttributes():
		t.Do(code.Fill("$0.update($1)", code.Nil, a.writer(t), t.Expression(n.Args[0])))
		return true
	default:
		panic(ruby.Refuse("%s on an attribute has no translation", n.Name))
	}
	if t.inAttributes() {
		t.Do(code.Fill("$0.extend($1)", code.Nil, a.writer(t), more))
	} else {
		a.contribute(t, more, false)
	}
	return true
}
