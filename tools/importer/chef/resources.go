package chef

import (
	"slices"
	"strings"

	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A resourceFile gathers what a file in resources/ or providers/ says of its type.
type resourceFile struct {
	props         []code.Item
	actions       []string
	expansions    []code.Item
	defaultAction *code.Expr
	doc           *code.Expr
	notifications []code.Item
	when          []code.Item
}

// translateResource writes a custom resource, or one half of an LWRP.
func translateResource(t *translator) {
	t.typ = t.index.typeOf[t.file]
	if t.typ == nil {
		t.typ = t.index.types[defaultTypeName(t.file)]
	}
	if t.typ == nil || t.typ.file == nil {
		t.Do(t.UnportedAt(1, t.file.Name, "no file in resources/ declares the type that this provides"))
		return
	}
	t.typ.file.uses[t.file.target], t.TellsSymbols = true, t.typ.tellsSymbols
	var rf resourceFile
	for _, part := range t.index.partsOf(t.file) {
		t.Reading = part.file.parsed
		rf.add(t, part.node)
	}
	t.Reading = t.file.parsed
	t.Emit(&code.Statement{Form: code.Blank})
	if t.file.segment == cookbook.Resources && t.index.types[t.typ.name] == t.typ { // several files may provide one type
		rf.emitType(t)
	}
	if rf.expansions != nil {
		t.Emit(&code.Statement{Form: code.Blank})
		name := t.String(t.typ.name)
		t.Do(t.Call(t.Global("provider"), append([]code.Item{
			{Value: t.String(defaultTypeName(t.file) + "_provider")},
			t.Named("provides", name),
			t.Named("expand", t.Enclose("{}", rf.expansions, true, code.Dict)),
		}, rf.when...), true))
	}
}

// withoutEffect lists what a resource's file may say that needs no translation.
const withoutEffect = "unified_mode resource_name use_inline_resources include extend require require_relative " +
	"introduced examples chef_version_for_provides private protected public deprecated"

func (rf *resourceFile) add(t *translator, n *rubyast.Node) {
	why := t.Attempt(func() {
		switch {
		case n.Calls("provides") && len(n.Args) > 0:
			rf.addProvides(t, n)
		case n.Is(rubyast.Call) && n.Receiver == nil && slices.Contains(strings.Fields(withoutEffect), n.Name):
		case n.Is(rubyast.Def) && n.Name == "whyrun_supported?":
		case n.Calls("property"), n.Calls("attribute"):
			rf.addProperty(t, n)
		case n.Calls("actions"), n.Calls("allowed_actions"):
			rf.actions = append(rf.actions, ruby.Words(n.Args)...)
		case n.Calls("default_action") && len(n.Args) == 1:
			rf.defaultAction = new(t.Expression(n.Args[0]))
			rf.actions = append(rf.actions, ruby.Words(n.Args)...)
		case n.Calls("description") && len(n.Args) == 1:
			rf.doc = new(t.Expression(n.Args[0]))
		case n.Calls("action") && len(n.Args) > 0 && n.Args[0].Word() != "" && n.Block.Is(rubyast.Block):
			rf.addAction(t, n)
		case n.Block.Is(rubyast.Block) && (n.Calls("action_class") || n.Name == "class_eval" && n.Receiver.Calls("action_class")):
			for _, inner := range n.Block.Body {
				rf.add(t, inner)
			}
		case n.Is(rubyast.Def) && n.Name == "after_created":
			rf.addNotifications(t, n)
		case n.Calls("deprecated_property_alias"):
		case n.Calls("load_current_value"):
			translateCurrentValue(t, n)
		default:
			t.Statements([]*rubyast.Node{n}, nil)
		}
	})
	if why != "" {
		t.Do(t.Unported(n, why))
	}
}

// addProvides translates the platforms for which the file provides its type.
func (rf *resourceFile) addProvides(t *translator, n *rubyast.Node) {
	if n.Block != nil {
		panic(ruby.Refuse("only platform and platform_family can limit what a resource provides"))
	}
	if resources.Find(n.Args[0].Word()) != nil || slices.Contains(embedded.Types(), n.Args[0].Word()) {
		t.Review(n, "this hides simmer's own type of that name, where Chef may have kept its own; delete the file to use the built-in one")
	}
	for pair := range rubyast.Walk(n.Args[1:]...) {
		if !pair.Is(rubyast.Pair) {
			continue
		}
		if test := map[string]string{"platform": "named", "platform_family": "in_family"}[pair.Args[0].Word()]; test != "" {
			holds := code.Fill("lambda facts: platform."+test+"($0)", code.Any, t.Expression(pair.Args[1]))
			rf.when = []code.Item{t.Named("when", holds)}
		}
	}
}

func (rf *resourceFile) addAction(t *translator, n *rubyast.Node) {
	action := n.Args[0].Word()
	name := t.Global("action_" + ruby.Identifier(action))
	t.EmitLead(n)
	body := t.BlockBody(n.Block, func() {
		t.resource, t.late, t.Returns, t.EndLine = true, true, &ruby.Sink{}, n.EndLine
		t.Next = t.Returns
		t.Global("ctx")
		t.Statements(n.Block.Body, nil)
	})
	t.Emit(&code.Statement{Form: code.Def, Target: name.Text + "(ctx, " + t.Global("new_resource").Text + ")", Body: body})
	rf.actions, rf.expansions = append(rf.actions, action), append(rf.expansions, code.Entry(t.String(action), name))
}

// addNotifications translates after_created, into a function for each kind that it declares.
func (rf *resourceFile) addNotifications(t *translator, def *rubyast.Node) {
	body := slices.DeleteFunc(slices.Clone(def.Body), func(n *rubyast.Node) bool { return n.Is(rubyast.Super) })
	t.EmitLead(def)
	for _, kind := range []string{"notifies", "subscribes"} {
		declares := slices.ContainsFunc(slices.Collect(rubyast.Walk(body...)), func(n *rubyast.Node) bool { return n.Calls(kind) })
		if !declares && (kind == "notifies" || rf.notifications != nil) {
			continue
		}
		found := code.Atom("found", code.List)
		written := t.MethodBody(def, func() {
			t.block = &declaration{typ: t.typ, at: def, gathered: t.Global(found.Text).Text, only: kind}
			t.resource, t.Returns = true, &ruby.Sink{Take: func(code.Expr) { t.Emit(&code.Statement{Form: code.Return, Value: found}) }}
			t.Emit(&code.Statement{Form: code.Assign, Target: found.Text, Value: t.List()})
			t.Statements(body, nil)
			t.Returns.Take(found)
		})
		name := t.Global("own_" + kind)
		t.Emit(&code.Statement{Form: code.Def, Target: name.Text + "(new_resource)", Body: written})
		rf.notifications = append(rf.notifications, t.Named(kind, name))
	}
}

func (rf *resourceFile) addProperty(t *translator, n *rubyast.Node) {
	if len(n.Args) == 0 || n.Args[0].Word() == "" {
		panic(ruby.Refuse("only a property with a literal name is translated"))
	}
	d := readDeclared(n)
	if d.name == "name" || d.name == "compile_time" || slices.Contains(commonProperties, d.name) && d.name != "timeout" {
		if d.options["coerce"] != nil {
			panic(ruby.Refuse("every resource has %s, so it cannot be coerced", d.name))
		}
		if d.options["default"] != nil && !slices.Contains([]string{"name", "compile_time", "sensitive"}, d.name) {
			t.Review(n, "every resource has "+d.name+", so this default for it is dropped")
		}
		return
	}
	comments := t.CommentsOf(n)
	args := code.Items(t.String(kindNames(t.typ.property(d.name).kinds)))
	if d.fromName() {
		args = append(args, t.Named("from_name", t.Bool(true)))
	}
	if coerce := d.options["coerce"]; d.accepts("Symbol") && mentionsClass(coerce, "String", "Symbol") {
		t.Review(coerce, "symbols have become strings, so this coerce, which tells them apart, is dropped")
		delete(d.options, "coerce")
	}
	for _, option := range []string{"default", "required", "equal_to", "is", "coerce", "sensitive", "description"} {
		if given := d.options[option]; given != nil {
			args = append(args, propertyOption(t, option, given)...)
		}
	}
	if d.options["regex"] != nil || d.options["callbacks"] != nil {
		t.Review(n, "the check of this property's values is dropped; give it one with check = ...")
	}
	item := code.Entry(t.String(propertyWord(d.name)), t.Call(t.Global("prop"), args, false))
	item.Comments = comments
	rf.props = append(slices.DeleteFunc(rf.props, func(other code.Item) bool { return other.Label == item.Label }), item)
}

func mentionsClass(n *rubyast.Node, classes ...string) bool {
	for part := range rubyast.Walk(n) {
		if part.Is(rubyast.Constant) && slices.Contains(classes, part.Name) {
			return true
		}
	}
	return false
}

func kindNames(kinds code.Kinds) string {
	if kinds|code.Nil == code.Any {
		return "any"
	}
	var all []string
	for i, kind := range []code.Kinds{code.Str, code.Int, code.Float, code.Bool, code.List, code.Dict} {
		if kinds&kind != 0 {
			all = append(all, []string{"string", "int", "float", "bool", "list", "dict"}[i])
		}
	}
	return strings.Join(all, "|")
}

func propertyOption(t *translator, option string, given *rubyast.Node) []code.Item {
	name := map[string]string{"equal_to": "one_of", "is": "one_of", "description": "doc"}[option]
	if name == "" {
		name = option
	}
	block := given.Block
	switch {
	case option == "default" && given.Calls("lazy"):
		given = t.MadeUp(given, func() code.Expr {
			return t.Closure(block, option, func() []string {
				t.resource, t.late = true, true
				for _, p := range block.Params {
					t.Set(p.Name, t.Global("new_resource"))
				}
				return []string{t.Global("new_resource").Text}
			})
		})
	case option == "coerce" && block.Is(rubyast.Block) && len(block.Params) == 1:
		given = t.MadeUp(given, func() code.Expr {
			return t.Closure(block, option, func() []string { return []string{t.Parameter(block.Params[0].Name, code.Any)} })
		})
	case given.Is(rubyast.Nil):
		return nil
	case name == "one_of" && (!given.Is(rubyast.Array) || slices.ContainsFunc(given.Args, isPatternOrClass)):
		t.Review(given, "the check of this property's values is dropped; give it one with check = ...")
		return nil
	case name == "one_of":
		choices := slices.DeleteFunc(slices.Clone(given.Args), func(n *rubyast.Node) bool { return n.Is(rubyast.Nil) })
		given = ruby.Located(given, rubyast.Node{Kind: rubyast.Array, Args: choices})
	}
	return []code.Item{t.Named(name, t.Expression(given))}
}

func isPatternOrClass(n *rubyast.Node) bool {
	return n.Is(rubyast.Regexp, rubyast.Constant, rubyast.Call, rubyast.Range)
}

func (rf *resourceFile) emitType(t *translator) {
	args := code.Items(t.String(t.typ.name))
	if rf.doc != nil {
		args = append(args, t.Named("doc", *rf.doc))
	}
	if rf.props != nil {
		args = append(args, t.Named("props", t.Enclose("{}", rf.props, true, code.Dict)))
	}
	var actions []code.Expr
	for i, action := range rf.actions {
		if action != "nothing" && slices.Index(rf.actions, action) == i {
			actions = append(actions, t.String(action))
		}
	}
	if actions != nil {
		args = append(args, t.Named("actions", t.List(actions...)))
	}
	if rf.defaultAction != nil && (actions == nil || rf.defaultAction.Text != actions[0].Text) {
		args = append(args, t.Named("default_action", *rf.defaultAction))
	}
	if t.index.isLate(t.typ) {
		args = append(args, t.Named("late", t.Bool(true)))
	}
	t.Do(t.Call(t.Global("resource_type"), append(args, rf.notifications...), true))
}

// isResource reports whether n is the custom resource at hand.
func isResource(t *translator, n *rubyast.Node) bool {
	if n.Is(rubyast.Local) && n.Name == "new_resource" {
		return t.resource
	}
	return t.resource && (n.Calls("new_resource") && len(n.Args) == 0 || n.Is(rubyast.Field) && n.Name == "new_resource")
}

// resourceCall translates a method of the custom resource at hand.
func resourceCall(t *translator, n *rubyast.Node) code.Expr {
	if !t.resource {
		panic(ruby.Refuse("%s has no translation here", n.Name))
	}
	resource := t.Global("new_resource")
	own := t.index.nearest(n.Name, t.file, func(f *function) bool { return f.role == local && f.file == t.file })
	var p *property
	if t.typ != nil {
		p = t.typ.property(n.Name)
	}
	switch plain := len(n.Args) == 0 && n.Block == nil; {
	case n.Name == "property_is_set?" && len(n.Args) == 1:
		return code.Fill("$0.is_set($1)", code.Bool, resource, t.Expression(n.Args[0]))
	case plain && n.Name == "sensitive": // simmer hides the parts of a sensitive resource by itself
		return t.None()
	case plain && p != nil:
		return code.Atom(code.Member(resource, ruby.Identifier(propertyWord(n.Name))).Text, p.kinds)
	case plain && t.typ == nil && t.index.isProperty(n.Name, t.file): // a library's method serves several types
		return code.Member(resource, ruby.Identifier(propertyWord(n.Name)))
	case own != nil:
		return callFunction(t, own, n)
	case t.index.bare(ruby.Send(n, nil, n.Name), t.file) != nil:
		return callFunction(t, t.index.bare(ruby.Send(n, nil, n.Name), t.file), n)
	case (n.Name == "send" || n.Name == "public_send") && len(n.Args) == 1:
		return t.CallGlobal("getattr", resource, t.Expression(n.Args[0]))
	case n.Name == "updated_by_last_action": // it has changed when one of its parts has
		return t.None()
	case !plain:
		panic(ruby.Refuse("a resource cannot change its own properties"))
	case n.Name == "to_hash" || n.Name == "to_h":
		return t.Call(t.Global("dict"), []code.Item{{Value: resource}, t.Named("name", code.Member(resource, "name"))}, false).Giving(code.Dict)
	case n.Name == "cookbook_name" || n.Name == "recipe_name":
		return t.index.provided[n.Name](t, n)
	case n.Name == "name", n.Name == "action" && n.Receiver == nil:
		return code.Atom(code.Member(resource, n.Name).Text, code.Str)
	case n.Name == "declared_type" || n.Name == "resource_name":
		return code.Atom(code.Member(resource, "type").Text, code.Str)
	case t.typ == nil:
		return code.Member(resource, ruby.Identifier(n.Name))
	}
	panic(ruby.Refuse("%s has no property %s", t.typ.name, n.Name))
}
