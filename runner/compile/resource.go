package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/script"
	"simmer/resources"
	"simmer/runner/load"
	"simmer/runner/plan"
)

// A resource is one declaration, on its way to being a step. It is also the
// handle that the declaration returns.
type resource struct {
	*plan.Step // apart, so that the plan does not keep the whole compile alive
	eval.Properties
	typ        *resources.Type
	provider   *providers.Provider // nil after a mistake
	pos        diag.Pos
	recipe     *recipe
	scope      *scope
	notified   []string // the actions that notifications ask of it, beyond its own
	immediates []immediate

	given      *value.Map // its properties as written, with the defaults of its type and recipe
	inherits   *resource  // the whole whose properties it has, if ctx.super() made it
	amendedAt  []diag.Pos
	amendments []amendment
	successor  *resource // the part that has taken its place, since its whole was amended
	sourceAt   diag.Pos  // the amendment or the library that gave it its source, if that was not at pos
	generation int       // how often it has been amended

	sequence int               // when it was declared
	parts    map[string]*scope // by action
	waiting  *value.Map        // what it was given, until its collected lists are whole
	faulty   bool              // it has a mistake, which expanding it would only echo
	warned   bool              // it has been told that it overrides another
	endless  bool              // some part of it expands without end
	calls    []Call            // if it is to be explained, the calls that led to its declaration

	emptyEnded []emptyEnded

	whole   *ownership // what owns it
	owned   []*resource
	removed bool // it goes with its whole

	index int // its place among its siblings as written
	// hoistedFor is the resource that it was moved ahead for, and hoistedBy the relation
	// that asked, or nil if it was taken along.
	hoistedFor *resource
	hoistedBy  *relation
}

// top returns the resource of the main order that r is, or is a part of.
func (r *resource) top() *resource {
	for r.scope.owner != nil {
		r = r.scope.owner
	}
	return r
}

// needs returns every action that r may be asked to take.
func (r *resource) needs() []string {
	return slices.DeleteFunc(slices.Concat(r.Actions, r.notified), func(a string) bool { return a == resources.Nothing })
}

// canTake returns an error if r's provider lacks an action that is asked at pos.
func (r *resource) canTake(action string, pos diag.Pos) error {
	if r.provider == nil || action == resources.Nothing || r.provider.Owner(action) != nil {
		return nil
	}
	d := diag.New(pos, "action has no provider",
		"Provider %s of %s has no action %q, and neither has any that it extends.", r.provider.Name, r.ID, action).
		WithHint("Use another action or provider.")
	if r.provider.Pos.File != "" {
		d.WithNote(r.provider.Pos, "%s is declared here", r.provider.Name)
	}
	return d
}

// view returns r as the functions of its type and provider get it.
func (r *resource) view(action string, types *load.Types) starlark.Value {
	return script.Resource(r.plain(), action, types.PropNames(r.typ))
}

func (r *resource) plain() providers.Resource {
	return providers.Resource{ID: r.ID, Type: r.typ.Name, Name: r.Name, Props: r.Props.Map(), Extra: r.Received.Map(), Defaulted: r.defaulted()}
}

// defaulted returns the names of the properties that have a value and were not given one.
func (r *resource) defaulted() []string {
	if r.inherits != nil {
		return r.inherits.defaulted()
	}
	return slices.DeleteFunc(r.Props.Map().Keys(), func(name string) bool { return !r.given.Get(name).IsNull() })
}

func (r *resource) String() string { return r.ID }

func (r *resource) Type() string { return "resource" }

func (r *resource) Freeze() {}

func (r *resource) Truth() starlark.Bool { return true }

func (r *resource) Hash() (uint32, error) { return starlark.String(r.Key).Hash() }

// Misplaced implements eval.StandIn.
func (r *resource) Misplaced() *diag.Diagnostic {
	return diag.New(diag.Pos{}, "not allowed here", "The handle of %s is not data.", r.ID).
		WithHint("Use its .name, or one of its properties, such as .path.")
}

// early returns a property of a late resource that has not had its turn, with its default as that is now.
func (r *resource) early(name string) (starlark.Value, error) {
	var faults diag.List
	d := resources.Draft{Label: r.ID, Noun: "property", Name: r.Name, Pos: r.pos, Props: r.Props.Map().Clone()}
	d.Report = func(_ string, fault *diag.Diagnostic) { faults.Add(fault) }
	if d.Props.Get(name).IsNull() && r.typ.Props.Find(name).DefaultFunc != nil {
		d.Complete(r.typ.Props)
	}
	return eval.Frozen(d.Props.Get(name)), faults.Err()
}

// AttrNames implements starlark.HasAttrs.
func (r *resource) AttrNames() []string {
	return append(r.typ.Props.Names(), "id", "name", "type", "is_set")
}

// Attr implements starlark.HasAttrs.
func (r *resource) Attr(name string) (starlark.Value, error) {
	switch name = eval.Unescape(name); {
	case r.typ.Props.Find(name) != nil && r.waiting != nil && !waits(r.waiting.Value()):
		return r.early(name)
	case r.typ.Props.Find(name) != nil:
		return eval.Frozen(r.Props.Map().Get(name)), nil
	case name == "is_set":
		return script.IsSet(r.plain(), r.typ.Props.Names()), nil
	case name == "id":
		return starlark.String(r.ID), nil
	case name == "name":
		return starlark.String(r.Name), nil
	case name == "type":
		return starlark.String(r.Step.Type), nil
	}
	return nil, nil
}
