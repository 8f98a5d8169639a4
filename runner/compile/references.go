package compile

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/load"
)

// A resolver finds the resources and recipes that references name.
type resolver struct {
	star    *interp.Interpreter
	errs    *interp.Reporter
	types   *load.Types
	frame   *frame
	tree    *resourceTree
	recipes *recipeRunner
}

// A callSite is where a call or a reference was written.
type callSite struct {
	pos      diag.Pos
	argument string
	scope    *scope
	optional bool
}

// recipeIn returns the name in a reference of the form "recipe[name]".
func recipeIn(id string) (name string, ok bool) {
	name, ok = strings.CutPrefix(id, "recipe[")
	return strings.TrimSuffix(name, "]"), ok && strings.HasSuffix(id, "]")
}

// resolves reports whether every id in ref has been declared.
func (rs *resolver) resolves(ref value.Value, at callSite) bool {
	return !slices.ContainsFunc(ref.Items(), func(item value.Value) bool {
		_, isRecipe := recipeIn(item.Str())
		r, isHandle := item.Opaque().(*resource)
		if !isHandle {
			if item.Str() == "" || isRecipe {
				return false
			}
			r = rs.tree.find(item.Str(), at.scope)
		}
		return r == nil || r.latest().awaitsExpansion()
	})
}

// latest returns r, which may be nil, or the part that has since taken its place.
func (r *resource) latest() *resource {
	for r != nil && r.successor != nil {
		r = r.successor
	}
	return r
}

// awaitsExpansion reports whether r is a part of an amended resource that has yet to expand again.
func (r *resource) awaitsExpansion() bool {
	whole := r.scope.owner.latest()
	return whole != nil && (whole.waiting != nil && whole.scope.live() || whole.awaitsExpansion())
}

// resolve returns what a handle, an id, a recipe or a list of them names.
func (rs *resolver) resolve(ref value.Value, at callSite) (named group) {
	if ref.Kind() == value.ListKind {
		for _, item := range ref.List() {
			g := rs.resolve(item, at)
			named.singles, named.recipes = append(named.singles, g.singles...), append(named.recipes, g.recipes...)
		}
		return named
	}
	id := ref.Str()
	if name, isRecipe := recipeIn(id); isRecipe {
		return rs.resolveRecipe(name, at)
	}
	r, isHandle := ref.Opaque().(*resource)
	if !isHandle {
		r = rs.tree.find(id, at.scope)
	}
	r = r.latest()
	switch {
	case r != nil && r.scope.live():
		named.singles = []*resource{r}
	case r != nil || interp.IsBroken(ref):
	case !strings.Contains(id, "[") || !strings.HasSuffix(id, "]"):
		rs.errs.ReportAt(at.pos, at.argument, diag.New(at.pos, "invalid reference", "%s does not name a resource.", ref.Brief()).
			WithHint(`Write "type[name]" or "recipe[name]", or pass what the declaration returned.`))
	case !at.optional:
		rs.errs.ReportAt(at.pos, at.argument, rs.unknownTarget(id, at.pos))
	}
	return named
}

func (rs *resolver) resolveRecipe(name string, at callSite) group {
	it, err := parseRecipe(name, at.pos)
	if r := rs.recipes.byName[it.String()]; r != nil && err == nil {
		return group{recipes: []*recipe{r}}
	}
	if err == nil && !at.optional {
		var known []string
		for _, r := range rs.recipes.ordered {
			known = append(known, r.name, strings.TrimSuffix(r.name, "::default"))
		}
		err = interp.UnlessEcho(rs.errs.RecipesCutShort, diag.New(at.pos, "unknown recipe", "This node does not run recipe %s.", it).
			WithHint(diag.Suggest(name, known)).WithHint("Include it, or pass optional = True."))
	}
	rs.errs.ReportAt(at.pos, at.argument, err)
	return group{}
}

func (rs *resolver) unknownTarget(id string, pos diag.Pos) error {
	named := func(name string) bool { return strings.HasSuffix(id, "["+name+"]") }
	if rs.errs.Faults.Full() || slices.ContainsFunc(rs.errs.LostNames, named) {
		return nil
	}
	d := diag.New(pos, "unknown resource", "Nothing declares %s.", id)
	if typ, _, _ := strings.Cut(id, "["); rs.types.Definitions[typ] != nil {
		return d.WithHint(typ + " is a definition, which has no identity. Name a resource that it declares.")
	}
	ids := make([]string, len(rs.tree.all))
	for i, r := range rs.tree.all {
		ids[i] = r.ID
		if named(r.Name) {
			d.Hint = fmt.Sprintf("Did you mean %q?", r.ID)
		}
	}
	if near := diag.Suggest(id, ids); near != "" {
		d.Hint = near
	}
	return interp.UnlessEcho(rs.errs.RecipesCutShort, d.WithHint("Declare it, or include the recipe that does."))
}

// references reads the arguments of before or owns.
func (rs *resolver) references(callee string, args starlark.Tuple, kwargs []starlark.Tuple) (refs []value.Value, at callSite, err error) {
	at = callSite{pos: rs.star.Caller(), scope: rs.frame.scope}
	if err = eval.Unpack(callee, nil, kwargs, "optional?", &at.optional); err == nil && len(args) < 2 {
		err = interp.InvalidCall("Give each as an argument of its own.", "%s relates at least two things.", callee)
	}
	for _, arg := range args {
		refs = append(refs, rs.star.Argument(at.pos, "", arg))
	}
	return refs, at, err
}
