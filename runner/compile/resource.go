package compile

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/plan"
)

// A resource is one declaration, on its way to being a step. It is also the
// handle that the declaration returns.
type resource struct {
	plan.Step
	typ      *resources.Type
	provider *providers.Provider // nil after a mistake
	pos      diag.Pos
	recipe   *recipe
	scope    *scope
	notified []string // the actions that notifications ask of it, beyond its own
	prompts  []prompt

	tick    int               // when it was declared
	parts   map[string]*scope // by action
	waiting *value.Map        // what it was given, until its collected lists are whole
	faulty  bool              // it has a mistake, which expanding it would only echo
	runaway bool              // some part of it expands without end
	calls   []Call            // if it is to be explained, the calls that led to its declaration

	emptyEnded []emptyEnded

	whole   *ownership // what owns it
	owned   []*resource
	removed bool // it goes with its whole
	placing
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

func (r *resource) String() string        { return r.ID }
func (r *resource) Type() string          { return "resource" }
func (r *resource) Freeze()               {}
func (r *resource) Truth() starlark.Bool  { return true }
func (r *resource) Hash() (uint32, error) { return starlark.String(r.Key).Hash() }

// Misplaced implements eval.StandIn.
func (r *resource) Misplaced() *diag.Diagnostic {
	return diag.New(diag.Pos{}, "not allowed here", "The handle of %s is not data.", r.ID).
		WithHint("Use its .name, or one of its properties, such as .path.")
}

// AttrNames implements starlark.HasAttrs.
func (r *resource) AttrNames() []string { return append(r.typ.Props.Names(), "id", "name", "type") }

// Attr implements starlark.HasAttrs.
func (r *resource) Attr(name string) (starlark.Value, error) {
	switch name = eval.Unescape(name); {
	case r.typ.Props.Find(name) != nil:
		return eval.Frozen(r.Props.Map().Get(name)), nil
	case name == "id":
		return starlark.String(r.ID), nil
	case name == "name":
		return starlark.String(r.Name), nil
	case name == "type":
		return starlark.String(r.Step.Type), nil
	}
	return nil, nil
}

// newKey returns a key for the next resource with this id, which has its scope's
// prefix: the id, and a count if it is not the first.
func (c *compiler) newKey(id string) string {
	c.keys[id]++
	if c.keys[id] > 1 {
		return fmt.Sprintf("%s#%d", id, c.keys[id])
	}
	return id
}
