package compile

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/cookbook"
)

// embeddedDir stands before the names of the built-in types' files, which no repo holds.
const embeddedDir = "builtin:"

func typeBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "resource_type", Usage: `resource_type(name, doc = "", props = {}, actions = ["create"], removes = [], extends = None, example = "", manages = None)`,
			Doc: "Declares a type that recipes call like a built-in one. `actions` is a list, or a dict that gives each its doc, and the first is the default. " +
				"`removes` names those that take the resource away. The type also takes every common property, so its own cannot have their names.\n\n" +
				"`manages` is a function of the resource that says what it manages, for purges, pruning, conflicts and drift. It returns a dict whose keys are " +
				"`file`, `folder`, `link`, `tree` (a folder with all it holds), `uses` (a path that is only read), `package`, `user`, `group` or `unit`, " +
				"each with a name or a list of names, or `key`, with a dict from a file's path to its keys. Parts need not be listed.\n\n" +
				"`extends` names a type, or is what its declaration returned. The new type inherits its properties, actions and providers. " +
				"It keeps its parent's default action, unless its own list holds that action too.",
			Example: "resource_type(\n    \"web_site\",\n    doc = \"A site that nginx serves.\",\n    props = {\"port\": prop(\"int\", default = 80, doc = \"Where it listens.\")},\n" +
				"    actions = {\"create\": \"Publishes it.\", \"delete\": \"Takes it down.\"},\n    removes = [\"delete\"],\n)",
			In: "resources/site.star",
		},
		where: inLibrary | inDeclarations, call: (*compiler).resourceType,
	}}
}

// A declaredType is a type as a cookbook declared it. It is also what the
// declaration returns, which can be called, extended and provided.
type declaredType struct {
	handle
	c       *compiler
	typ     *resources.Type
	extends string
	manages starlark.Callable // nil if it declares none of its own
	linked  bool
}

// A handle is the shared part of what declarations return.
type handle struct {
	standIn
	name string
}

func (h handle) Name() string        { return h.name }
func (h handle) AttrNames() []string { return []string{"name"} }

func (h handle) Attr(field string) (starlark.Value, error) {
	if field != "name" {
		return nil, nil
	}
	return starlark.String(h.name), nil
}

// CallInternal implements starlark.Callable.
func (t *declaredType) CallInternal(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return t.c.callType(t.typ, args, kwargs)
}

// A nameArgument is a name, given as text or as what stands for the named thing.
type nameArgument string

// Unpack implements starlark.Unpacker.
func (n *nameArgument) Unpack(v starlark.Value) error {
	switch v := v.(type) {
	case starlark.String:
		*n = nameArgument(v)
	case *declaredType, *declaredProvider, *starlark.Builtin:
		*n = nameArgument(v.(interface{ Name() string }).Name())
	default:
		return invalidCall("Give its name, or what its declaration returned.", "A %s names no type or provider.", v.Type())
	}
	return nil
}

func (c *compiler) resourceType(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	t := &resources.Type{Pos: c.machine.Caller()}
	var props *starlark.Dict
	var actions, removes starlark.Value
	var extends nameArgument
	var manages starlark.Callable
	err := eval.Unpack("resource_type", args, kwargs, "name", &t.Name, "doc?", &t.Doc, "props??", &props,
		"actions??", &actions, "removes??", &removes, "extends??", &extends, "example?", &t.Example, "manages??", &manages)
	if err == nil {
		err = c.claim("resource type", t.Name, t.Pos)
	}
	if err != nil {
		return c.abandon(t.Pos, err)
	}
	t.Props, t.Removes, t.Actions = c.schema(t.Pos, "props", props), c.words(t.Pos, "removes", removes), c.actionDocs(t.Pos, actions)
	for _, p := range t.Props {
		// Types had properties called "throttle" before every resource did.
		if c.common.Find(p.Name) != nil && p.Name != "throttle" || p.Name == "name" {
			c.report(diag.New(cmp.Or(p.Pos, t.Pos), "property is common to all resources", "Every resource has %q already, so %s cannot declare it.", p.Name, t.Name).
				WithHint("Give it another name. With from_name = True, a property defaults to the resource's name."))
		}
	}
	declared := &declaredType{handle: handle{standIn{"resource type " + t.Name, "Call it, or pass it as extends or provides."}, t.Name}, c: c, typ: t, extends: string(extends), manages: manages}
	c.types[t.Name], c.declaredTypes[t] = t, declared
	c.unlinkedTypes = append(c.unlinkedTypes, declared)
	return declared, nil
}

// abandon reports why a declaration cannot be made, and lets its file go on.
func (c *compiler) abandon(pos diag.Pos, err error) (starlark.Value, error) {
	c.reportAt(pos, "", err)
	c.loadingCutShort = true
	return eval.Broken, nil
}

func (c *compiler) actionDocs(pos diag.Pos, given starlark.Value) (actions []resources.Action) {
	docs, documented := given.(*starlark.Dict)
	if documented {
		given = starlark.NewList(docs.Keys())
	}
	for _, name := range c.words(pos, "actions", given) {
		action := resources.Action{Name: name}
		if documented {
			doc, _, _ := docs.Get(starlark.String(name))
			action.Doc, _ = starlark.AsString(doc)
		}
		if !slices.ContainsFunc(actions, func(a resources.Action) bool { return a.Name == name }) {
			actions = append(actions, action)
		}
	}
	return actions
}

// claim takes a name for a type or a definition, which are called alike.
func (c *compiler) claim(noun, name string, pos diag.Pos) error {
	if isEmbedded(pos) {
		return nil
	}
	t, d, b := c.types[name], c.definitions[name], c.builtin(name)
	builtIn := t != nil || isEmbeddedType(name)
	switch {
	case !isIdentifier(name) || eval.IsKeyword(name):
		return invalidName(noun, `"`+name+`"`)
	case d != nil:
		return duplicate(noun, name, pos, d.pos)
	case t != nil && t.Pos.File != "":
		return duplicate(noun, name, pos, t.Pos)
	case b != nil && b.yields:
	case resources.Reserved(name) || name == "recipe" || eval.IsUniversal(name) || !builtIn && c.Lookup(name) != nil:
		return duplicate(noun, name, pos, diag.Pos{})
	case builtIn:
		c.reportAt(pos, "", shadows(noun, name, pos))
		delete(c.types, name)
		for _, p := range c.in.Providers {
			p.Provides = slices.DeleteFunc(p.Provides, func(provided string) bool { return provided == name })
		}
	}
	return nil
}

func shadows(noun, name string, pos diag.Pos) *diag.Diagnostic {
	return diag.New(pos, noun+" hides a built-in one", "On this node %q means this one, in every cookbook.", name).
		WithHint("Give it another name, or use the built-in one.").AsWarning()
}

func isEmbedded(pos diag.Pos) bool { return strings.HasPrefix(pos.File, embeddedDir) }

// findType returns the named type or nil, first loading it if it is built in as Starlark.
func (c *compiler) findType(name string) *resources.Type {
	if c.books != nil && c.types[name] == nil && c.definitions[name] == nil && isEmbeddedType(name) {
		c.module(embeddedDir+name+".star", diag.Pos{})
		if c.linked {
			c.link()
		}
	}
	return c.types[name]
}

func isEmbeddedType(name string) bool {
	_, found := embedded.Source(name + ".star")
	return found && !strings.HasPrefix(name, "_")
}

// mayUse returns an error unless the code at pos depends on the cookbook in which
// something was declared. Otherwise it would work only beside certain other cookbooks.
func (c *compiler) mayUse(declared, pos diag.Pos) error {
	book, _ := cookbook.Split(declared.File)
	if book == "" {
		return nil
	}
	_, err := c.use(book, pos)
	return err
}

// link resolves what the declarations so far extend and provide.
func (c *compiler) link() {
	c.linked = false // what is loaded on the way joins the lists
	var ready []*declaredProvider
	for len(c.unlinkedTypes)+len(c.unlinkedProviders) > 0 {
		types, providers := c.unlinkedTypes, c.unlinkedProviders
		c.unlinkedTypes, c.unlinkedProviders = nil, nil
		for _, t := range types {
			c.linkType(t, nil)
		}
		for _, p := range providers {
			c.linkProvider(p, nil)
		}
		ready = append(ready, providers...)
	}
	c.register(ready)
	c.linked = true
}

func (c *compiler) linkType(declared *declaredType, heirs []*declaredType) {
	t := declared.typ
	if i := slices.Index(heirs, declared); i >= 0 {
		var circle []diag.Note
		for _, heir := range heirs[i:] {
			circle = append(circle, diag.Note{Pos: heir.typ.Pos, Text: heir.name})
		}
		c.report(inheritanceCycle(circle))
	}
	if declared.linked {
		return
	}
	declared.linked = true
	if declared.extends != "" {
		parent := c.findType(declared.extends)
		if above := c.declaredTypes[parent]; above != nil {
			c.linkType(above, append(heirs, declared))
		}
		switch {
		case parent == nil:
			c.reportAt(t.Pos, "extends", c.unknownType(declared.extends, "resource type", c.typeNames()))
			c.loadingCutShort = true
		case parent.Is(t.Name) || slices.Contains(heirs, c.declaredTypes[parent]): // a circle
			c.loadingCutShort = true
		default:
			c.reportAt(t.Pos, "extends", c.mayUse(parent.Pos, t.Pos))
			t.Inherit(parent)
		}
	}
	if len(t.Actions) == 0 {
		t.Actions = []resources.Action{{Name: "create"}}
	}
	c.checkActionNames(t, t.Pos, "removes", t.Removes)
	for _, p := range t.Props {
		c.checkActionNames(t, p.Pos, "required", p.RequiredFor)
	}
}

func (c *compiler) checkActionNames(t *resources.Type, pos diag.Pos, argument string, names []string) {
	for _, name := range names {
		if !t.HasAction(name) {
			c.reportAt(pos, argument, unlessEcho(c.loadingCutShort, unknownAction(pos, t.Name, t, name)))
		}
	}
}

// inheritanceCycle returns the error for declarations that each extend the next,
// and the last the first.
func inheritanceCycle(circle []diag.Note) *diag.Diagnostic {
	d := diag.New(circle[len(circle)-1].Pos, "circular inheritance", "").WithHint("One of them must extend none of the others.")
	for i, member := range circle {
		d.Detail += member.Text + " -> "
		d.WithNote(member.Pos, "%s extends %s", member.Text, circle[(i+1)%len(circle)].Text)
	}
	d.Detail += circle[0].Text + "."
	return d
}
