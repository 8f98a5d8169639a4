package compile

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/cookbook"
	"simmer/runner/plan"
)

// maxResources bounds one plan. It is listed in docs/limits.md.
const maxResources = 250_000

// callType serves a call such as file("/etc/motd", mode = "0644"). It reports
// mistakes and returns, so that the recipe goes on to show its others.
func (c *compiler) callType(t *resources.Type, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := c.within(inRecipe, t.Name); err != nil {
		return nil, err
	}
	if len(c.resources) >= maxResources {
		return nil, eval.Limit("Look for a loop that does not end.", "The plan would have more than %d resources.", maxResources)
	}
	pos := c.machine.Caller()
	name, given := c.arguments(t.Name, pos, args, kwargs)
	if r := c.declare(t, name, given, pos); r != nil {
		return r, nil
	}
	return eval.Broken, nil
}

// arguments copies a call's name and keyword arguments. One that cannot be
// copied is reported, and stands as eval.Broken.
func (c *compiler) arguments(callee string, pos diag.Pos, args starlark.Tuple, kwargs []starlark.Tuple) (name value.Value, given *value.Map) {
	given = c.keywords(pos, kwargs)
	name, named := given.Lookup("name")
	if named {
		given.Delete("name")
	}
	switch {
	case len(args) == 1 && !named:
		name = c.argument(pos, "", args[0])
	case len(args) > 0 || !named:
		c.reportAt(pos, "", diag.New(pos, "invalid call", "%s takes one name, and then only keyword arguments.", callee).
			WithHint("Write "+callee+`("name", key = value).`))
		name = value.Opaque(eval.Broken)
	}
	return name, given
}

func (c *compiler) keywords(pos diag.Pos, kwargs []starlark.Tuple) *value.Map {
	given := value.NewMap(len(kwargs))
	for _, pair := range kwargs {
		key := eval.Unescape(string(pair[0].(starlark.String)))
		given.Set(key, c.argument(pos, key, pair[1]))
	}
	return given
}

func (c *compiler) argument(pos diag.Pos, key string, arg starlark.Value) value.Value {
	v, err := eval.ToDraft(arg, pos)
	if err != nil {
		c.reportAt(pos, key, err)
		return value.Opaque(eval.Broken)
	}
	return v
}

func isBroken(v value.Value) bool { return v.Opaque() == eval.Broken }

// draft starts checking what is declared at pos. given is consulted only for the
// lines of its values, which a YAML file knows.
func (c *compiler) draft(label, noun string, pos diag.Pos, given *value.Map) *resources.Draft {
	return &resources.Draft{
		Label: label, Noun: noun, Pos: pos, Props: value.NewMap(given.Len()),
		Report: func(prop string, d *diag.Diagnostic) {
			if origin := given.Get(prop).Origin; origin.File == pos.File && path.Ext(pos.File) != ".star" {
				d.Pos = origin
			}
			c.reportAt(pos, prop, d)
		},
	}
}

// set is Draft.Set for a value that must be plain data.
func (c *compiler) set(d *resources.Draft, p *resources.Prop, v value.Value) {
	if v.Holds(value.OpaqueKind) {
		c.reportAt(d.Pos, p.Name, misplaced(v))
		d.Props.Set(p.Name, value.Value{})
		return
	}
	d.Set(p, v)
}

// declare adds a resource to the current scope. It returns nil if the resource
// has no usable name.
func (c *compiler) declare(t *resources.Type, name value.Value, given *value.Map, pos diag.Pos) *resource {
	text, ok := c.resourceName(t, name, pos)
	if !ok {
		c.recipesCutShort = true
		return nil
	}
	r := &resource{typ: t, pos: pos, recipe: c.recipe, scope: c.scope}
	r.Step = plan.Step{
		ID: resources.ID(t.Name, text), Type: t.Name, Name: text,
		Source: source(pos), Recipe: c.recipe.name, Extra: emptyMap(),
	}
	r.Key = c.newKey(r.ID)
	c.scope.add(r)
	c.resources = append(c.resources, r)

	before := len(c.faults)
	d := c.draft(r.ID, "property", pos, given)
	d.Name = text
	var common *value.Map
	for key, v := range given.All() {
		switch p := t.Props.Find(key); {
		case p != nil:
			c.set(d, p, v)
		case c.common.Find(key) == nil:
			c.refuse(d, t, key)
		case !isBroken(v):
			if common == nil {
				common = &value.Map{}
			}
			common.Set(key, v)
		}
	}
	if p := listProp(t); name.Kind() == value.ListKind && d.Props.Get(p.Name).IsNull() {
		d.Set(p, name)
	}
	c.applyCommon(r, d, common)
	d.Actions = r.Actions
	d.Complete(t.Props)
	if t.Validate != nil && len(c.faults) == before {
		t.Validate(d)
	}
	r.Props = d.Props.Value()
	return r
}

func source(pos diag.Pos) string { return cookbook.Short(pos.String()) }

// listProp returns the property that takes a list given as the name, if t has one.
func listProp(t *resources.Type) *resources.Prop {
	for i := range t.Props {
		if p := &t.Props[i]; p.FromName && p.Kind&resources.List != 0 {
			return p
		}
	}
	return nil
}

func (c *compiler) resourceName(t *resources.Type, name value.Value, pos diag.Pos) (string, bool) {
	words := name.Items()
	plain := len(words) > 0 && !slices.ContainsFunc(words, func(v value.Value) bool { return v.Str() == "" || !utf8.ValidString(v.Str()) })
	switch {
	case name.Kind() == value.StringKind && plain:
		return name.Str(), true
	case plain && listProp(t) != nil:
		return strings.Join(name.Strings(), ", "), true
	case !isBroken(name):
		d := diag.New(pos, "invalid name", "The name of a %s must be text that is not empty, not the %s %s.", t.Name, name.Kind(), name.Brief())
		if name.HasDeferred() || name.Str() != "" {
			d.Detail, d.Hint = "The name of a "+t.Name+" must be plain UTF-8 text, known while compiling.", "Give it a fixed name, and put this value in a property."
		} else if name.Kind() == value.ListKind && len(words) > 0 {
			d.Hint = "Declare one for each item, in a for loop."
		}
		c.reportAt(pos, "", d.WithHint("Give the name as a string."))
	}
	return "", false
}

// refuse reports a property that t lacks: by name if Chef has it.
func (c *compiler) refuse(d *resources.Draft, t *resources.Type, key string) {
	for _, refusal := range slices.Concat(t.Refused, resources.CommonRefused()) {
		if refusal.Name == key {
			d.Report(key, diag.New(d.Pos, "unsupported property", "%s cannot take Chef's property %q.", d.Label, key).WithHint(refusal.Remedy))
			return
		}
	}
	known := t.Props.Names()
	if diag.Nearest(key, c.common.Names()) != "" || len(known) == 0 {
		known = append(known, c.common.Names()...)
	}
	d.Unknown(key, known)
}
