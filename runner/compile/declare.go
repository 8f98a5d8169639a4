package compile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
	"simmer/runner/load"
)

// A declarer turns the calls of types and definitions into resources.
type declarer struct {
	star      *interp.Interpreter
	errs      *interp.Reporter
	types     *load.Types
	providers *load.Providers
	props     *load.Props
	frame     *frame
	tree      *resourceTree
	expander  *expander
	defaults  *defaults
	collector *collector
	notifier  *notifier
	throttles *throttles
	coverage  *coverage

	amender *amender
	recipes *recipeRunner
	porter  *porter

	waiting   []*resource // for what is collected or derived
	notifying []*resource // for the notifications of their types
}

// maxResources bounds one plan. It is listed in docs/reference/limits.md.
const maxResources = 250_000

// checkRoom fails if the plan may have no more resources.
func (rt *resourceTree) checkRoom() error {
	if len(rt.all) >= maxResources {
		return eval.Limit("Look for a loop that does not end.", "The plan would have more than %d resources.", maxResources)
	}
	return nil
}

// CallType serves a call such as file("/etc/motd", mode = "0644"). It reports
// mistakes and returns, so that the recipe goes on to show its others.
func (dc *declarer) CallType(t *resources.Type, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := dc.star.Within(interp.InRecipe|interp.InExpansion, t.Name); err != nil {
		return nil, err
	}
	if err := dc.tree.checkRoom(); err != nil {
		return nil, err
	}
	pos := dc.star.Caller()
	name, given := dc.arguments(t.Name, pos, args, kwargs)
	if r := dc.declare(t, name, given, pos); r != nil {
		return r, nil
	}
	return eval.Broken, nil
}

// arguments copies a call's name and keyword arguments. One that cannot be
// copied is reported, and stands as eval.Broken.
func (dc *declarer) arguments(callee string, pos diag.Pos, args starlark.Tuple, kwargs []starlark.Tuple) (name value.Value, given *value.Map) {
	given = dc.star.Keywords(pos, kwargs)
	name, named := given.Lookup("name")
	if named {
		given.Delete("name")
	}
	switch {
	case len(args) == 1 && !named:
		name = dc.star.Argument(pos, "", args[0])
	case len(args) > 0 || !named:
		dc.errs.ReportAt(pos, "", diag.New(pos, "invalid call", "%s takes one name, and then only keyword arguments.", callee).
			WithHint("Write "+callee+`("name", key = value).`))
		name = value.Opaque(eval.Broken)
	}
	return name, given
}

// declare adds a resource to the current scope. It returns nil if the resource
// has no usable name.
func (dc *declarer) declare(t *resources.Type, name value.Value, given *value.Map, pos diag.Pos) *resource {
	before := dc.errs.Mistakes
	dc.errs.ReportAt(pos, "", dc.star.MayUse(t.Pos, pos))
	given, err := t.Unalias(given)
	dc.errs.ReportAt(pos, "user", err)
	text, ok := dc.resourceName(t, name, pos)
	if !ok {
		dc.errs.RecipesCutShort = true
		return nil
	}
	dc.star.Machine.AllowResource()
	r := dc.tree.newResource(t, text, dc.frame.place.stands(pos))
	if r.pos != pos {
		r.sourceAt = pos
	}

	given = dc.defaults.apply(t.Is, given)
	if p := listProp(t); name.Kind() == value.ListKind && given.Get(p.Name).IsNull() {
		given.Set(p.Name, name)
	}
	dc.coverage.take(r, given)
	dc.configure(r, given)
	r.faulty = dc.errs.Mistakes > before
	for _, action := range r.Actions {
		dc.expander.expand(r, action)
	}
	dc.frame.scope.add(r) // after any recipe that its expansion has included
	dc.amender.catchUp(r)
	if dc.types.Notifications(t) != nil {
		dc.notifying = append(dc.notifying, r)
	}
	return r
}

// configure gives r its properties.
func (dc *declarer) configure(r *resource, given *value.Map) {
	r.given = given
	dc.applyCommon(r, given)
	if waits(given.Value()) || !dc.recipes.ended && dc.types.IsLate(r.typ) {
		dc.postpone(r, given)
	} else {
		dc.applyOwn(r, dc.errs.Draft(r.ID, "property", r.pos, given), given)
	}
}

// addTypeNotifications gives resources those that their types declare, once their properties are final.
func (dc *declarer) addTypeNotifications() {
	all := dc.notifying
	dc.notifying = nil
	for _, r := range all {
		switch {
		case r.waiting != nil && r.scope.live():
			dc.notifying = append(dc.notifying, r)
		case !r.faulty && r.scope.live() && !r.NeverActs():
			dc.frame.inScope(r.scope, func() { dc.addNotificationsOfType(r) })
		}
	}
}

func (dc *declarer) addNotificationsOfType(r *resource) {
	d := dc.errs.Draft(r.ID, "property", r.pos, nil)
	for _, pair := range dc.types.Notifications(r.typ) {
		key, listed := string(pair[0].(starlark.String)), pair[1]
		if fn, computed := listed.(starlark.Callable); computed {
			var err error
			if listed, err = dc.star.Callback(fn, r.view(r.Actions[0], dc.types)); err != nil {
				dc.errs.Report(err)
				continue
			}
		}
		dc.notifier.addFromProperty(r, d, key, dc.star.Argument(r.typ.Pos, key, listed))
	}
}

// postpone leaves r's properties to be checked once what is collected or derived is known.
// Until then its handle shows those that can be known.
func (dc *declarer) postpone(r *resource, given *value.Map) {
	r.waiting = given
	dc.waiting = append(dc.waiting, r)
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
func (dc *declarer) resume(r *resource) {
	before := dc.errs.Mistakes
	waiting := r.waiting.Clone()
	r.waiting = nil
	dc.frame.inScope(r.scope, func() {
		d := dc.errs.Draft(r.ID, "property", r.pos, waiting)
		for _, key := range []string{"only_if", "not_if"} {
			if v := waiting.Get(key); waits(v) && !r.NeverActs() {
				r.addGuards(d, key, dc.collector.fill(v, r.pos))
			}
			waiting.Delete(key)
		}
		if r.NeverActs() { // its guard may be what keeps its derived properties from failing
			r.dropUnknown()
			return
		}
		dc.applyOwn(r, d, dc.collector.fill(waiting.Value(), r.pos).Map())
		dc.require(r, r.notified...)
	})
	r.faulty = r.faulty || dc.errs.Mistakes > before
	for _, action := range slices.Concat(r.needs(), r.Removal) {
		dc.expander.expand(r, action)
	}
}

// dropUnknown unsets the properties that were to be collected or derived.
func (r *resource) dropUnknown() {
	props := r.Props.Map()
	for _, name := range props.Keys() {
		if props.Get(name).Holds(value.OpaqueKind) {
			props.Delete(name)
		}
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

func (dc *declarer) resourceName(t *resources.Type, name value.Value, pos diag.Pos) (string, bool) {
	words := name.Items()
	plain := len(words) > 0 && !slices.ContainsFunc(words, func(v value.Value) bool { return v.Str() == "" || !utf8.ValidString(v.Str()) })
	switch {
	case name.Kind() == value.StringKind && plain:
		return name.Str(), true
	case plain && listProp(t) != nil:
		return strings.Join(name.Strings(), ", "), true
	case !interp.IsBroken(name):
		d := diag.New(pos, "invalid name", "The name of a %s must be text that is not empty, not the %s %s.", t.Name, name.Kind(), name.Brief())
		if name.HasDeferred() || name.Str() != "" {
			d.Detail, d.Hint = "The name of a "+t.Name+" must be plain UTF-8 text, known while compiling.",
				"Give it a fixed name, and put this value in a property."
		} else if name.Kind() == value.ListKind && len(words) > 0 {
			d.Hint = "Declare one for each item, in a for loop."
		}
		dc.errs.ReportAt(pos, "", d.WithHint("Give the name as a string."))
	}
	return "", false
}

// CallDefinition serves a call of a definition.
func (dc *declarer) CallDefinition(def *load.Definition, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := dc.star.Within(interp.InRecipe|interp.InExpansion, def.Name); err != nil {
		return nil, err
	}
	pos := dc.star.Caller()
	name, given := dc.arguments(def.Name, pos, args, kwargs)
	return dc.runDefinition(def, name, given, pos)
}

// runDefinition runs a definition in place.
func (dc *declarer) runDefinition(def *load.Definition, name value.Value, given *value.Map, pos diag.Pos) (starlark.Value, error) {
	before := dc.errs.Mistakes
	dc.errs.ReportAt(pos, "", dc.star.MayUse(def.Pos, pos))
	text, ok := dc.resourceName(&resources.Type{Name: def.Name}, name, pos)
	given = dc.defaults.apply(func(name string) bool { return name == def.Name }, given)
	d := dc.errs.Draft(resources.ID(def.Name, text), "parameter", pos, given)
	d.Name = text
	for key, v := range given.All() {
		switch p := def.Props.Find(key); {
		case p == nil && dc.types.Common.Find(key) != nil:
			d.Fail(key, "Put it on the resources inside, or make "+def.Name+" a resource_type.",
				"%s is a definition, which has no %q of its own.", d.Label, key)
		case p == nil:
			d.Unknown(key, def.Props.Names())
		case waits(v): // it is checked by the property that it ends up in
			d.Props.Set(key, v)
		default:
			dc.props.Set(d, p, v)
		}
	}
	dc.props.Complete(d, def.Props)
	if !ok || dc.errs.Mistakes > before {
		dc.errs.RecipesCutShort = true
		return eval.Broken, nil
	}
	outer := dc.frame.labels
	if !slices.Contains(outer, def.Name) {
		dc.frame.labels = append(slices.Clip(outer), def.Name)
	}
	defer func() { dc.frame.labels = outer }()
	return dc.star.Machine.CallWith(def.Func, starlark.String(text), eval.RecordOf(d.Label, def.Props.Names(), d.Props))
}

// resumeWaiting hands out collected lists. Resources that have parts go first, since
// those may still contribute.
func (dc *declarer) resumeWaiting() {
	waiting := dc.waiting
	dc.waiting = nil
	var plain []*resource
	for _, r := range waiting {
		if !r.scope.live() {
			continue
		}
		if dc.providers.Declaration(r.provider) != nil {
			dc.resume(r)
		} else {
			plain = append(plain, r)
		}
	}
	if len(plain) < len(waiting) {
		dc.waiting = append(plain, dc.waiting...)
		return
	}
	for _, r := range plain {
		dc.resume(r)
	}
}
