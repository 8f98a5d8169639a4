package load

import (
	"cmp"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/resources"
	"simmer/runner/interp"
)

// Types holds the resource types and definitions that a node knows. It implements interp.Declarations.
type Types struct {
	// Common holds the properties that every resource takes.
	Common      resources.Schema
	Definitions map[string]*Definition

	star      *interp.Interpreter
	errs      *interp.Reporter
	modules   *modules
	props     *Props
	providers *Providers
	declarer  Declarer

	byName    map[string]*resources.Type
	declared  map[*resources.Type]*declaredType
	propNames map[*resources.Type][]string
	unlinked  []*declaredType
	linked    bool // the segments have loaded, so a new declaration is linked at once
}

func (ts *Types) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: `resource_type(name, doc = "", props = {}, actions = ["create"], removes = [], extends = None, example = "", manages = None, ` +
			`default_action = None, notifies = None, subscribes = None, late = False)`,
		Doc: "Declares a type that recipes call like a built-in one. `actions` is a list, or a dict that gives each its doc, and the first is the default. " +
			"`removes` names those that take the resource away. The type also takes every common property, so its own cannot have their names.\n\n" +
			"`default_action` is an action, or a list to take in turn. `notifies` and `subscribes` are as a resource's, or functions of the resource that " +
			"return such a list. Every resource of the type has them, beside its own.\n\n" +
			"With `late`, its resources are expanded after the last recipe, in their order, as Chef runs a custom resource's action. " +
			"They then see all that recipes contribute, and cannot include a recipe that has not run.\n\n" +
			"`manages` is a function of the resource that says what it manages, for purges, pruning, conflicts and drift. It returns a dict whose keys are " +
			"`file`, `folder`, `link`, `tree` (a folder with all it holds), `uses` (a path that is only read), `package`, `user`, `group` or `unit`, " +
			"each with a name or a list of names, or `key`, with a dict from a file's path to its keys. Parts need not be listed.\n\n" +
			"`extends` names a type, or is what its declaration returned. The new type inherits its properties, actions and providers. " +
			"It keeps its parent's default action, unless its own list holds that action too.",
		Example: "resource_type(\n    \"web_site\",\n    doc = \"A site that nginx serves.\",\n    props = {\"port\": prop(\"int\", default = 80, doc = \"Where it listens.\")},\n" +
			"    actions = {\"create\": \"Publishes it.\", \"delete\": \"Takes it down.\"},\n    removes = [\"delete\"],\n)",
		In:    "resources/site.star",
		Where: interp.InLibrary | interp.InDeclarations, Call: ts.resourceType,
	}, {
		Usage: `definition(name, function, props = {}, doc = "")`,
		Doc: "Declares a macro that recipes call like a resource. The function gets the name and the checked parameters, and declares resources in its caller's place. " +
			"A definition has no identity: nothing can notify or guard it. The call returns what the function does.",
		Example: "def banner(name, p):\n    file(\"/etc/motd.d/\" + name, content = p.text)\n\ndefinition(\"banner\", banner, props = {\"text\": prop(\"string\", required = True)})",
		In:      "definitions/motd.star",
		Where:   interp.InLibrary | interp.InDeclarations, Call: ts.definition,
	}}
}

// A declaredType is a type as a cookbook declared it. It is also what the
// declaration returns, which can be called, extended and provided.
type declaredType struct {
	interp.Handle
	declarer Declarer
	typ      *resources.Type
	extends  string
	manages  starlark.Callable // nil if it declares none of its own
	// notifications holds its notifies and subscribes, each a list or a function.
	notifications []starlark.Tuple
	late          bool
	linked        bool
}

// CallInternal implements starlark.Callable.
func (t *declaredType) CallInternal(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return t.declarer.CallType(t.typ, args, kwargs)
}

// A NameArgument is a name, given as text or as what stands for the named thing.
type NameArgument string

// Unpack implements starlark.Unpacker.
func (n *NameArgument) Unpack(v starlark.Value) error {
	switch v := v.(type) {
	case starlark.String:
		*n = NameArgument(v)
	case *declaredType, *DeclaredProvider, *starlark.Builtin:
		*n = NameArgument(v.(interface{ Name() string }).Name())
	default:
		return interp.InvalidCall("Give its name, or what its declaration returned.", "A %s names no type or provider.", v.Type())
	}
	return nil
}

func (ts *Types) resourceType(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	t := &resources.Type{Pos: ts.star.Caller()}
	var props *starlark.Dict
	var actions, removes, defaultAction, notifies, subscribes starlark.Value
	var extends NameArgument
	var manages starlark.Callable
	var late bool
	err := eval.Unpack("resource_type", args, kwargs, "name", &t.Name, "doc?", &t.Doc, "props??", &props,
		"actions??", &actions, "removes??", &removes, "extends??", &extends, "example?", &t.Example, "manages??", &manages,
		"default_action??", &defaultAction, "notifies??", &notifies, "subscribes??", &subscribes, "late?", &late)
	if err == nil {
		err = ts.claim("resource type", t.Name, t.Pos)
	}
	if err != nil {
		return ts.errs.Abandon(t.Pos, err)
	}
	t.Props, t.Removes, t.Actions = ts.props.Schema(t.Pos, "props", props), ts.star.Words(t.Pos, "removes", removes), ts.actionDocs(t.Pos, actions)
	for _, p := range t.Props {
		// These two are also settings of what some types manage, such as a yum repository.
		if ts.Common.Find(p.Name) != nil && p.Name != "throttle" && p.Name != "timeout" || p.Name == "name" {
			ts.errs.Report(diag.New(cmp.Or(p.Pos, t.Pos), "property is common to all resources",
				"Every resource has %q already, so %s cannot declare it.", p.Name, t.Name).
				WithHint("Give it another name. With from_name = True, a property defaults to the resource's name."))
		}
	}
	declared := &declaredType{
		Handle:   interp.NewHandle("resource type", t.Name, "Call it, or pass it as extends or provides."),
		declarer: ts.declarer, typ: t, extends: string(extends), manages: manages, late: late,
	}
	t.DefaultActions = ts.star.Words(t.Pos, "default_action", defaultAction)
	for _, pair := range []starlark.Tuple{{starlark.String("notifies"), notifies}, {starlark.String("subscribes"), subscribes}} {
		if pair[1] != nil {
			declared.notifications = append(declared.notifications, pair)
		}
	}
	ts.byName[t.Name], ts.declared[t] = t, declared
	ts.unlinked = append(ts.unlinked, declared)
	return declared, nil
}

func (ts *Types) actionDocs(pos diag.Pos, given starlark.Value) (actions []resources.Action) {
	docs, documented := given.(*starlark.Dict)
	if documented {
		given = starlark.NewList(docs.Keys())
	}
	for _, name := range ts.star.Words(pos, "actions", given) {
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

// link resolves what the declarations so far extend and provide.
func (ts *Types) link() {
	ts.linked = false // what is loaded on the way joins the lists
	var ready []*DeclaredProvider
	for len(ts.unlinked)+len(ts.providers.unlinked) > 0 {
		types, providers := ts.unlinked, ts.providers.unlinked
		ts.unlinked, ts.providers.unlinked = nil, nil
		for _, t := range types {
			ts.linkType(t, nil)
		}
		for _, p := range providers {
			ts.providers.link(p, nil)
		}
		ready = append(ready, providers...)
	}
	ts.providers.register(ready)
	ts.linked = true
}

func (ts *Types) linkType(declared *declaredType, heirs []*declaredType) {
	t := declared.typ
	if i := slices.Index(heirs, declared); i >= 0 {
		var circle []diag.Note
		for _, heir := range heirs[i:] {
			circle = append(circle, diag.Note{Pos: heir.typ.Pos, Text: heir.Name()})
		}
		ts.errs.Report(interp.InheritanceCycle(circle))
	}
	if declared.linked {
		return
	}
	declared.linked = true
	if declared.extends != "" {
		parent := ts.Find(declared.extends)
		if above := ts.declared[parent]; above != nil {
			ts.linkType(above, append(heirs, declared))
		}
		switch {
		case parent == nil:
			ts.errs.ReportAt(t.Pos, "extends", ts.Unknown(declared.extends, "resource type", ts.Names()))
			ts.errs.LoadingCutShort = true
		case parent.Is(t.Name) || slices.Contains(heirs, ts.declared[parent]): // a circle
			ts.errs.LoadingCutShort = true
		default:
			ts.errs.ReportAt(t.Pos, "extends", ts.star.MayUse(parent.Pos, t.Pos))
			t.Inherit(parent)
		}
	}
	if len(t.Actions) == 0 {
		t.Actions = []resources.Action{{Name: "create"}}
	}
	ts.checkActionNames(t, t.Pos, "removes", t.Removes)
	ts.checkActionNames(t, t.Pos, "default_action", t.DefaultActions)
	for _, p := range t.Props {
		ts.checkActionNames(t, p.Pos, "required", p.RequiredFor)
	}
}

func (ts *Types) checkActionNames(t *resources.Type, pos diag.Pos, argument string, names []string) {
	for _, name := range names {
		if !t.HasAction(name) {
			ts.errs.ReportAt(pos, argument, interp.UnlessEcho(ts.errs.LoadingCutShort, interp.UnknownAction(pos, t.Name, t, name)))
		}
	}
}

// Manages returns the manages function of t or its nearest ancestor that has one, with the
// name of that type. The function is nil if there is none.
func (ts *Types) Manages(t *resources.Type) (fn starlark.Callable, owner string) {
	for declared := ts.declared[t]; declared != nil; declared = ts.declared[declared.typ.Parent] {
		if declared.manages != nil {
			return declared.manages, declared.Name()
		}
	}
	return nil, ""
}

// Notifications returns the notifies and subscribes that t and its ancestors declare, as keyword arguments.
func (ts *Types) Notifications(t *resources.Type) (all []starlark.Tuple) {
	for declared := ts.declared[t]; declared != nil; declared = ts.declared[declared.typ.Parent] {
		all = slices.Concat(declared.notifications, all)
	}
	return all
}

// IsLate reports whether the resources of t wait for the last recipe.
func (ts *Types) IsLate(t *resources.Type) bool {
	declared := ts.declared[t]
	return declared != nil && (declared.late || ts.IsLate(t.Parent))
}

// PropNames returns the names of t's properties.
func (ts *Types) PropNames(t *resources.Type) []string {
	if ts.propNames[t] == nil {
		ts.propNames[t] = t.Props.Names()
	}
	return ts.propNames[t]
}
