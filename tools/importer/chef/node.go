package chef

import (
	"slices"
	"strings"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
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
		return callFunction(t, f, n, t.global("node"))
	}
	field := func(name string) *rubyast.Node {
		return send(n, n.Receiver, "[]", located(n, rubyast.Node{Kind: rubyast.String, Text: name}))
	}
	switch n.Name {
	case "[]":
		return indexing(t, n, false)
	case "name", "chef_environment", "roles", "recipes", "tags":
		return indexing(t, field(n.Name), false)
	case "environment":
		return indexing(t, field("chef_environment"), false)
	case "role?", "recipe?":
		return plainExpression(t, send(n, field(strings.TrimSuffix(n.Name, "?")+"s"), "include?", n.Args...))
	case "attributes", "construct_attributes", "merged_attributes":
		return t.global("node").Giving(code.Dict)
	case "platform?", "platform_family?", "tagged?", "value_for_platform", "value_for_platform_family":
		return chefFunctions()[n.Name](t, n)
	case "dig", "read":
		return nodeDig(t, n)
	case "attribute?", "key?", "has_key?", "include?", "exist?":
		if len(n.Args) == 1 && !isAutomatic(n.Args[0].Word()) {
			return code.Compare(expression(t, n.Args[0]), "in", t.global("node"))
		}
		return code.Compare(nodeDig(t, n), "!=", t.None())
	case "run_state":
		return t.call("run_state").Giving(code.Dict)
	}
	panic(refuse("node.%s has no translation", n.Name))
}

func nodeDig(t *translator, n *rubyast.Node) code.Expr {
	if len(n.Args) == 0 || !isAutomatic(n.Args[0].Word()) {
		return t.Call(code.Member(t.global("node"), "dig"), arguments(t, &rubyast.Node{}, n.Args), false)
	}
	checkOhai(literalKeys(n.Args))
	return t.helper("rb_dig", append([]code.Expr{ohai(t, n.Args[0].Word())}, expressions(t, n.Args[1:])...)...)
}

// keysOf returns the keys of a chain such as root[:a][:b], and its root.
func keysOf(n *rubyast.Node) (root *rubyast.Node, keys []*rubyast.Node) {
	for n.Is(rubyast.Call) && n.Name == "[]" && n.Receiver != nil && len(n.Args) == 1 && !n.Safe {
		n, keys = n.Receiver, slices.Insert(keys, 0, n.Args[0])
	}
	return n, keys
}

// literalKeys returns the keys up to the first that is computed.
func literalKeys(keys []*rubyast.Node) (words []string) {
	for _, key := range keys {
		if key.Word() == "" {
			break
		}
		words = append(words, key.Word())
	}
	return words
}

// An attribute is one as it is written to: node.default[:a][:b].
type attribute struct {
	level  string
	unless bool
	keys   []*rubyast.Node
}

// attributeOf returns the attribute that n names at some level, or nil.
func attributeOf(n *rubyast.Node, inAttributes bool) *attribute {
	root, keys := keysOf(n)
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
		panic(refuse("normal attributes are the node file's; set it there, or use default or override"))
	}
	e := t.global(a.level)
	for _, key := range a.keys {
		e = code.Index(e, expression(t, key))
	}
	return e
}

// merged returns the attribute's value from all levels, or None.
func (a *attribute) merged(t *translator) code.Expr {
	return t.Call(code.Member(t.global("node"), "dig"), code.Items(expressions(t, a.keys)...), false)
}

// readWritten translates the reading of one level.
func readWritten(t *translator, n *rubyast.Node, a *attribute) code.Expr {
	if t.inAttributes() {
		return a.writer(t)
	}
	t.review(n, "Chef read only this level of the attribute; simmer reads its merged value")
	return a.merged(t)
}

// contribute emits the call that merges value into the attribute, or replaces it.
func (a *attribute) contribute(t *translator, value code.Expr, replaces bool) {
	if t.Language == code.Jinja {
		panic(refuse("a template cannot set attributes"))
	}
	if replaces {
		value = t.call("replace", value)
	}
	args := code.Items(t.List(expressions(t, a.keys)...), value)
	if level := strings.Replace(a.level, "set", "normal", 1); level != "default" {
		args = append(args, t.Named("level", t.String(level)))
	}
	t.do(t.Call(t.global("contribute"), args, false))
}

func (a *attribute) assign(t *translator, value *rubyast.Node) {
	if t.inAttributes() {
		t.emit(&code.Statement{Form: code.Assign, Target: a.writer(t).Text, Value: expression(t, value)})
	} else {
		a.contribute(t, expression(t, value), true)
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
			t.review(n, "where the attribute was unset, Chef's ||= made it an empty hash; simmer sets it, as default_unless does")
		}
		unset := code.Compare(a.merged(t), "==", t.None())
		body, _ := t.branch(func() { a.assign(t, value) })
		t.emit(&code.Statement{Form: code.If, Value: unset, Body: body})
	case n.Is(rubyast.Assign):
		a.assign(t, value)
	case t.inAttributes():
		a.assign(t, send(n, t.known(n, t.helper("rb_copy", a.writer(t))), n.Name, value))
	case n.Name == "|":
		a.contribute(t, t.helper("rb_minus", expression(t, value), t.helper("rb_array", a.merged(t))), false)
	case n.Name == "+" && value.Is(rubyast.Array):
		a.contribute(t, expression(t, value), false)
	default:
		a.assign(t, send(n, t.known(n, readWritten(t, n, a)), n.Name, value))
	}
	return true
}

// attributeStatement translates a call that changes an attribute in place, and reports whether n is one.
func attributeStatement(t *translator, n *rubyast.Node) bool {
	a := attributeOf(n.Receiver, t.inAttributes())
	if a == nil || !changesInPlace(n) && n.Name != "delete" {
		return false
	}
	var more code.Expr
	switch {
	case slices.Contains([]string{"<<", "push", "append"}, n.Name):
		more = array(t, n.Args)
	case n.Name == "concat" && len(n.Args) == 1:
		more = expression(t, n.Args[0])
	case n.Name == "merge!" && len(n.Args) == 1 && t.inAttributes():
		t.do(code.Fill("$0.update($1)", code.Nil, a.writer(t), expression(t, n.Args[0])))
		return true
	default:
		panic(refuse("%s on an attribute has no translation", n.Name))
	}
	if t.inAttributes() {
		t.do(code.Fill("$0.extend($1)", code.Nil, a.writer(t), more))
	} else {
		a.contribute(t, more, false)
	}
	return true
}
