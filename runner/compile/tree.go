package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// A resourceTree holds every resource that has been declared.
type resourceTree struct {
	star  *interp.Interpreter
	frame *frame

	explain   bool
	root      *scope
	all       []*resource          // in written order, parts too
	partsByID map[string]*resource // the parts among the first indexed of them
	indexed   int
	keys      map[string]int
	dropped   map[string]*resource // by key, the parts that an amendment has taken out, until they are declared afresh
	sequence  int                  // counts declarations and contributions
}

func (rt *resourceTree) newResource(t *resources.Type, name string, pos diag.Pos) *resource {
	rt.sequence++
	r := &resource{typ: t, pos: pos, recipe: rt.frame.recipe, scope: rt.frame.scope, sequence: rt.sequence}
	r.Properties = func() *value.Map { return r.Props.Map() }
	r.Step = &plan.Step{
		ID: resources.ID(t.Name, name), Type: t.Name, Name: name,
		Source: source(pos), Recipe: rt.frame.recipe.name, Labels: rt.frame.labels, Extra: interp.EmptyMap(),
	}
	if whole := cmp.Or(rt.frame.scope.owner, rt.frame.from); whole != nil {
		r.Sensitive, r.Private = whole.Sensitive || whole.Hides != nil, whole.Private
	}
	if rt.explain {
		r.calls = rt.calls(pos)
	}
	r.Key = rt.newKey(rt.frame.scope.prefix + r.ID)
	rt.all = append(rt.all, r)
	return r
}

// newKey returns a key for the next resource with this id, which has its scope's
// prefix: the id, and a count if it is not the first.
func (rt *resourceTree) newKey(id string) string {
	rt.keys[id]++
	if rt.keys[id] > 1 {
		return fmt.Sprintf("%s#%d", id, rt.keys[id])
	}
	return id
}

// find returns the resource that an id means in a scope, or nil: the last of its
// own, then of those around it, and failing that the last part of any resource.
func (rt *resourceTree) find(id string, from *scope) *resource {
	if r := from.find(id); r != nil {
		return r
	}
	rt.indexParts()
	if r := rt.partsByID[id]; r != nil || !strings.Contains(id, "[/") {
		return r
	}
	wanted := withCleanPath(id)
	for _, r := range slices.Backward(rt.all) {
		if strings.HasPrefix(id, r.Step.Type) && withCleanPath(r.ID) == wanted && r.scope.live() {
			return r
		}
	}
	return nil
}

// withCleanPath returns an id whose name is a path without its spare slashes.
func withCleanPath(id string) string {
	for strings.Contains(id, "//") {
		id = strings.ReplaceAll(id, "//", "/")
	}
	return strings.TrimSuffix(strings.TrimSuffix(id, "]"), "/")
}

func (rt *resourceTree) indexParts() {
	for _, r := range rt.all[rt.indexed:] {
		if r.scope.owner != nil && (rt.partsByID[r.ID] == nil || r.scope.declared()) {
			rt.partsByID[r.ID] = r
		}
	}
	rt.indexed = len(rt.all)
}

// calls returns the lines that have led to pos, within the recipe or expansion.
func (rt *resourceTree) calls(pos diag.Pos) (calls []Call) {
	callee := ""
	for _, frame := range slices.Backward(rt.star.Machine.Thread.CallStack()) {
		at := diag.Pos{File: frame.Pos.Filename(), Line: frame.Pos.Line, Col: frame.Pos.Col}
		if owner := rt.frame.scope.owner; owner != nil && at == owner.pos && at != pos {
			break
		}
		if at.Line > 0 && at != pos {
			calls = append(calls, Call{callee, at})
		}
		// A YAML recipe has no frame of its own, so it ends at the builtin that ran it.
		if callee = frame.Name; callee == "<toplevel>" || at.Line == 0 && (callee == "include_recipe" || callee == "params") {
			break
		}
	}
	return calls
}

// providers yields the type and provider of each resource.
func (rt *resourceTree) providers(yield func(*resources.Type, *providers.Provider) bool) {
	for _, r := range rt.all {
		if !yield(r.typ, r.provider) {
			return
		}
	}
}

// dropRemoved takes out the parts that have left the plan. find goes on knowing their ids.
func (rt *resourceTree) dropRemoved() {
	rt.indexParts()
	rt.all = slices.DeleteFunc(rt.all, func(r *resource) bool { return !r.scope.live() })
	rt.indexed = len(rt.all)
}
