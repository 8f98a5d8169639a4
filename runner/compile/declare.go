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
	if err := c.within(inRecipe|inExpansion, t.Name); err != nil {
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
	if p, ok := arg.(*declaredProvider); ok && key == "provider" {
		return value.String(p.name).At(pos)
	}
	v, err := eval.ToDraft(arg, pos)
	if err != nil {
		c.mistakes++ // even if it is only an echo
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

// declare adds a resource to the current scope. It returns nil if the resource
// has no usable name.
func (c *compiler) declare(t *resources.Type, name value.Value, given *value.Map, pos diag.Pos) *resource {
	before := c.mistakes
	c.reportAt(pos, "", c.mayUse(t.Pos, pos))
	text, ok := c.resourceName(t, name, pos)
	if !ok {
		c.recipesCutShort = true
		return nil
	}
	r := c.newResource(t, text, pos)
	given = c.withDefaults(t.Is, given)
	if p := listProp(t); name.Kind() == value.ListKind && given.Get(p.Name).IsNull() {
		given.Set(p.Name, name)
	}
	c.applyCommon(r, given)
	if awaits(given.Value()) {
		c.postpone(r, given)
	} else {
		c.applyOwn(r, c.draft(r.ID, "property", pos, given), given)
	}
	r.faulty = c.mistakes > before
	for _, action := range r.Actions {
		c.expand(r, action)
	}
	c.scope.add(r) // after any recipe that its expansion has included
	return r
}

func (c *compiler) newResource(t *resources.Type, name string, pos diag.Pos) *resource {
	c.tick++
	r := &resource{typ: t, pos: pos, recipe: c.recipe, scope: c.scope, tick: c.tick}
	r.Step = plan.Step{
		ID: resources.ID(t.Name, name), Type: t.Name, Name: name,
		Source: source(pos), Recipe: c.recipe.name, Labels: c.labels, Extra: emptyMap(),
	}
	if whole := c.scope.owner; whole != nil {
		r.Sensitive, r.Private = whole.Sensitive || whole.Hides != nil, whole.Private
	}
	if c.in.Explain {
		r.calls = c.calls(pos)
	}
	r.Key = c.newKey(c.scope.prefix + r.ID)
	c.resources = append(c.resources, r)
	return r
}

// applyOwn checks and stores the properties of r's own type, and its extra.
func (c *compiler) applyOwn(r *resource, d *resources.Draft, given *value.Map) {
	t, before := r.typ, c.mistakes
	d.Name, d.Actions = r.Name, r.Actions
	for key, v := range given.All() {
		if p := t.Props.Find(key); p != nil {
			c.set(d, p, v)
		} else if c.common.Find(key) == nil {
			c.refuse(d, t, key)
		}
	}
	r.Hides = c.complete(d, t.Props)
	r.noteEmptyEnded(given, d.Props)
	if t.Validate != nil && c.mistakes == before {
		t.Validate(d)
	}
	r.Props, r.Extra = d.Props.Value(), c.checkExtra(d, t, given.Get("extra"))
	if c.declaration(r.provider) != nil {
		c.receive(r, d)
	}
}

// postpone leaves r's properties to be checked once its collected lists are whole.
// Until then its handle shows those that can be known.
func (c *compiler) postpone(r *resource, given *value.Map) {
	r.waiting = given
	c.waiting = append(c.waiting, r)
	d := resources.Draft{Name: r.Name, Props: &value.Map{}, Report: func(string, *diag.Diagnostic) {}}
	for key, v := range given.All() {
		if p := r.typ.Props.Find(key); p != nil && v.Holds(value.OpaqueKind) {
			d.Props.Set(key, v)
		} else if p != nil {
			d.Set(p, v)
		}
	}
	d.Complete(slices.DeleteFunc(slices.Clone(r.typ.Props), func(p resources.Prop) bool { return p.DefaultFunc != nil && d.Props.Get(p.Name).IsNull() }))
	r.Props = d.Props.Value()
}

// resume completes a resource that was postponed.
func (c *compiler) resume(r *resource) {
	before := c.mistakes
	given := c.fillCollections(r.waiting.Value(), r.pos).Map()
	r.waiting = nil
	c.inScope(r.scope, func() {
		d := c.draft(r.ID, "property", r.pos, given)
		c.applyOwn(r, d, given)
		c.require(r, r.notified...)
	})
	r.faulty = r.faulty || c.mistakes > before
	for _, action := range slices.Concat(r.needs(), r.Removal) {
		c.expand(r, action)
	}
}

// require reports the properties that r lacks for actions that it was not declared with.
func (c *compiler) require(r *resource, actions ...string) {
	d := c.draft(r.ID, "property", r.pos, nil)
	d.Actions, d.Props = actions, r.Props.Map()
	for i := 0; i < len(r.typ.Props) && r.waiting == nil && len(actions) > 0; i++ {
		d.Require(&r.typ.Props[i])
	}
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
