package chef

import (
	"slices"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A declaration is one resource with its block.
type declaration struct {
	typ    *resourceType
	at     *rubyast.Node
	name   code.Expr
	amends bool
	// isCurrent says that the block is load_current_value's.
	isCurrent bool

	values map[string]code.Expr // the properties that are surely set, for the block to read
	// gathered names the dict that collects the properties, if the block is more than a list of them.
	gathered string
	// only, in after_created, is the one kind of notification that is being collected in gathered.
	only string
}

// listedProperties may be given several times, and add up.
var listedProperties = []string{"only_if", "not_if", "notifies", "subscribes", "verify"}

// declareResource translates the declaration n, whose name is in args.
func declareResource(t *translator, typ *resourceType, n *rubyast.Node, args []*rubyast.Node) code.Expr {
	d := &declaration{typ: typ, at: n, name: t.String(typ.name)}
	switch {
	case len(args) > 1:
		panic(ruby.Refuse("a resource takes one name"))
	case len(args) == 1 && (!args[0].Is(rubyast.String) || args[0].Text != ""): // simmer has no empty names
		d.name = t.Expression(args[0])
	}
	if d.name.Kinds.Within(code.Number) {
		d.name = t.Text(d.name)
	}
	t.declared[d.id(t).Text] = true
	if typ.file != nil {
		t.use(typ.file)
	}
	if typ.definition != nil && typ.file != t.file {
		t.Load(typ.file.label(t.file.book.name), typ.name)
	}
	if d.delayedAction() != nil {
		return d.declareDelayed(t, d.translate(t))
	}
	items := append(code.Items(d.name), d.translate(t)...)
	return t.Call(t.Global(typ.name), items, len(items) > 2)
}

// id returns the reference to the resource.
func (d *declaration) id(t *translator) code.Expr {
	name := d.at.Args[max(len(d.at.Args)-1, 0):]
	parts := []*rubyast.Node{{Kind: rubyast.String, Text: d.typ.name + "["}}
	switch {
	case len(name) == 1 && name[0].Word() != "":
		parts = append(parts, &rubyast.Node{Kind: rubyast.String, Text: name[0].Word()})
	case len(name) == 1 && name[0].Is(rubyast.Interpolation):
		parts = append(parts, name[0].Args...)
	default:
		parts = append(parts, t.Known(d.at, d.name))
	}
	var id code.Expr
	parts = append(parts, &rubyast.Node{Kind: rubyast.String, Text: "]"})
	t.Quietly(func() { id = t.Interpolate(parts) }) // the name has what is unported
	return id
}

// translate returns the keyword arguments that the block stands for.
func (d *declaration) translate(t *translator) (items []code.Item) {
	var body []*rubyast.Node
	if block := d.at.Block; block != nil && (!block.Is(rubyast.Block) || len(block.Params) > 0) {
		panic(ruby.Refuse("only a plain block is translated for a resource"))
	} else if block != nil {
		body = block.Body
	}
	d.values = map[string]code.Expr{}
	t.InBlock(d.at.Block, func() {
		t.block, t.Next, t.Breaks = d, nil, false
		if d.isFlat(t, body, true) {
			items = d.flat(t, body)
		} else {
			items = d.gather(t, body)
		}
	})
	return items
}

// propertyName returns the property that a statement of the block sets, or "".
func (d *declaration) propertyName(t *translator, n *rubyast.Node) string {
	if n.Is(rubyast.Call) && n.Name == "merge!" && n.Receiver.Is(rubyast.Call) && len(n.Receiver.Args) == 1 {
		n = n.Receiver
	}
	if !n.Is(rubyast.Call) || n.Receiver != nil || len(n.Args) == 0 && n.Block == nil {
		return ""
	}
	if other := otherNames[d.typ.name+"."+n.Name]; other != "" && d.typ.file == nil {
		return other
	}
	if d.isCurrent && d.typ.property(n.Name) == nil {
		return ""
	}
	own := d.typ.property(n.Name) != nil || slices.Contains(commonProperties, n.Name) || slices.Contains(listedProperties, n.Name)
	if !own && (t.index.provides(n.Name) || t.index.bare(n, t.file) != nil) {
		return ""
	}
	return n.Name
}

// isFlat reports whether body only sets properties, perhaps under conditions.
func (d *declaration) isFlat(t *translator, body []*rubyast.Node, top bool) bool {
	for _, n := range body {
		name := d.propertyName(t, n)
		switch {
		case n.Is(rubyast.If) && d.isFlat(t, slices.Concat(n.Body, n.Else), false):
		case name == "", name == "send", name == "public_send", !top && (slices.Contains(listedProperties, name) || !d.accepts(name)):
			return false
		}
	}
	return true
}

// flat translates a block that only sets properties.
func (d *declaration) flat(t *translator, body []*rubyast.Node) []code.Item {
	var order []string
	values, lists, comments := map[string]*rubyast.Node{}, map[string][]code.Expr{}, map[string][]string{}
	place := func(name string, n *rubyast.Node) {
		if !slices.Contains(order, name) {
			order = append(order, name)
		}
		comments[name] = append(comments[name], t.CommentsOf(n)...)
	}
	for _, n := range body {
		if !n.Is(rubyast.If) {
			for _, s := range d.settings(t, n) {
				place(s.name, n)
				if slices.Contains(listedProperties, s.name) {
					lists[s.name] = append(lists[s.name], s.value)
				} else {
					values[s.name], d.values[s.name] = d.over(n, s.name, values[s.name], t.Known(n, s.value)), s.value
				}
			}
			continue
		}
		for _, name := range d.namesIn(t, n) {
			place(name, n)
			values[name] = d.choice(t, []*rubyast.Node{n}, name, values[name])
			delete(d.values, name)
		}
	}
	var all []setting
	for _, name := range order {
		switch listed := lists[name]; {
		case listed == nil:
			all = append(all, setting{name, t.Expression(values[name])})
		case len(listed) == 1 && name != "notifies" && name != "subscribes":
			all = append(all, setting{name, listed[0]})
		default:
			all = append(all, setting{name, t.List(listed...)})
		}
	}
	var items []code.Item
	for _, s := range d.withDefaults(t, all) {
		item := t.Named(ruby.Identifier(propertyWord(s.name)), s.value)
		item.Comments = comments[s.name]
		items = append(items, item)
	}
	return items
}

// namesIn returns the properties that a condition may set.
func (d *declaration) namesIn(t *translator, n *rubyast.Node) (names []string) {
	if !n.Is(rubyast.If) {
		return []string{d.propertyName(t, n)}
	}
	for _, inner := range slices.Concat(n.Body, n.Else) {
		for _, name := range d.namesIn(t, inner) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// choice returns a node for the value that a property has after body, if it had earlier before.
func (d *declaration) choice(t *translator, body []*rubyast.Node, name string, earlier *rubyast.Node) *rubyast.Node {
	if earlier == nil {
		earlier = &rubyast.Node{Kind: rubyast.Nil}
	}
	for _, n := range body {
		switch {
		case !slices.Contains(d.namesIn(t, n), name):
		case n.Is(rubyast.If):
			earlier = ruby.Located(n, rubyast.Node{
				Kind: rubyast.If, Receiver: n.Receiver,
				Body: []*rubyast.Node{d.choice(t, n.Body, name, earlier)}, Else: []*rubyast.Node{d.choice(t, n.Else, name, earlier)},
			})
		default:
			earlier = d.over(n, name, earlier, t.MadeUp(n, func() code.Expr { return d.value(t, name, n) }))
		}
	}
	return earlier
}

// over returns the value of a property that a call sets again. To a file's owner, group and mode, nil says nothing.
func (d *declaration) over(call *rubyast.Node, name string, earlier, later *rubyast.Node) *rubyast.Node {
	isOfFile := d.typ.builtin != nil && d.typ.property("mode") != nil && slices.Contains([]string{"owner", "group", "mode"}, name)
	if !isOfFile || earlier == nil || earlier.Is(rubyast.Nil) || len(call.Args) == 0 || call.Args[0].Is(rubyast.String, rubyast.Integer) {
		return later
	}
	return ruby.Located(later, rubyast.Node{Kind: rubyast.Or, Args: []*rubyast.Node{later, earlier}})
}

// gather translates a block of any statements, which fill a dict.
func (d *declaration) gather(t *translator, body []*rubyast.Node) []code.Item {
	d.gathered = t.Temporary("properties")
	var first []code.Item
	var mentioned []setting
	for n := range rubyast.Walk(body...) {
		if name := d.propertyName(t, n); name == "members" {
			mentioned = append(mentioned, setting{name, t.None()})
		}
	}
	for _, s := range d.withDefaults(t, mentioned)[len(mentioned):] {
		first = append(first, code.Entry(t.String(s.name), s.value))
	}
	t.Emit(&code.Statement{Form: code.Assign, Target: d.gathered, Value: t.Enclose("{}", first, false, code.Dict)})
	t.Statements(body, nil)
	return []code.Item{{Label: "**", Value: code.Atom(d.gathered, code.Dict)}}
}

// propertyStatement translates the setting of a property in a block that is gathered, and reports whether n is one.
func propertyStatement(t *translator, n *rubyast.Node) bool {
	d := t.block
	if d == nil || d.gathered == "" || d.propertyName(t, n) == "" {
		return false
	}
	into := code.Atom(d.gathered, code.Dict)
	if (n.Calls("send") || n.Calls("public_send")) && len(n.Args) == 2 && d.typ.builtin == nil {
		t.StoreItem(into, t.Expression(n.Args[0]), t.Expression(n.Args[1]))
		return true
	}
	if name := d.propertyName(t, n); d.only != "" && name != "notifies" && name != "subscribes" {
		panic(ruby.Refuse("after_created is translated only for its notifications"))
	}
	for _, s := range d.settings(t, n) {
		switch {
		case d.only == s.name:
			t.Do(code.Fill("$0.append($1)", code.Nil, into, s.value))
		case d.only != "":
		case slices.Contains(listedProperties, s.name):
			t.Do(code.Fill("$0.setdefault($1, []).append($2)", code.Nil, into, t.String(s.name), s.value))
		case s.name == "cookbook" && s.value.Kinds&code.Nil != 0 && t.file.segment != cookbook.Recipes:
			t.StoreItem(into, t.String(s.name), d.withDefaults(t, []setting{s})[0].value)
		default:
			t.StoreItem(into, t.String(s.name), s.value)
		}
	}
	return true
}

// readProperty translates the reading of a property inside its resource's block.
func readProperty(t *translator, n *rubyast.Node) (e code.Expr, found bool) {
	d := t.block
	if d == nil || d.only != "" || len(n.Args) > 0 || n.Block != nil {
		return e, false
	}
	value, set := d.values[n.Name]
	switch p := d.typ.property(n.Name); {
	case n.Name == "variables" && d.accumulates():
		return d.sharedVariables(t), true
	case d.isCurrent && p != nil && p.isState:
		return code.Fill("$0.get($1)", code.Any, code.Atom(d.gathered, code.Dict), t.String(n.Name)), true
	case d.isCurrent: // Chef copies the others
		return e, false
	case set:
		return value, true
	case n.Name == "name", p != nil && p.fromName && d.gathered == "":
		return d.name, true
	case p != nil:
		panic(ruby.Refuse("the block reads the property %s of its own resource", n.Name))
	}
	return e, false
}
