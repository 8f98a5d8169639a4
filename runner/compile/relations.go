package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/interp"
)

// relations holds what must come before what.
type relations struct {
	star     *interp.Interpreter
	errs     *interp.Reporter
	frame    *frame
	tree     *resourceTree
	recipes  *recipeRunner
	resolver *resolver

	orderings []ordering
	all       []*relation
}

func (rl *relations) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "before(first, then, ..., optional = False)",
		Doc: "Has each argument come before the next. Each is a handle, `\"type[name]\"`, `\"recipe[name]\"` or a list of them, and may point forward. " +
			"An unknown one is an error unless `optional` is set, and so is a cycle.\n\n" +
			"It only hoists: what the written order already satisfies stays put. A resource that is hoisted ahead of another recipe's " +
			"takes along what its own recipe wrote before it, up to the first that would make a cycle. " +
			"A recipe stands for all that it declares or includes, less what both sides include.",
		Example: "conf = file(\"/etc/app.conf\", content = \"port = 80\\n\")\nbefore(package(\"app\"), conf)",
		Where:   interp.InRecipe | interp.InExpansion, Call: rl.before,
	}}
}

// An ordering is a call of before, whose ends may not be declared yet.
type ordering struct {
	refs []value.Value
	callSite
}

// A relation says that all of first comes before all of then, among the resources
// of one scope.
type relation struct {
	kind        string // "before" or "owns"
	first, then group
	scope       *scope
	pos         diag.Pos
}

func (rl *relations) before(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	refs, at, err := rl.resolver.references("before", args, kwargs)
	rl.errs.ReportAt(at.pos, "", err)
	if err == nil {
		rl.orderings = append(rl.orderings, ordering{refs, at})
	}
	return starlark.None, nil
}

// arrange puts the resources of each scope in the order that they will run.
func (rl *relations) arrange() {
	for _, o := range rl.orderings {
		if o.scope.live() {
			rl.frame.inScope(o.scope, func() { rl.resolveOrdering(o) })
		}
	}
	var scopes []*scope
	byScope := map[*scope][]*relation{}
	for _, r := range rl.all {
		if byScope[r.scope] == nil {
			scopes = append(scopes, r.scope)
		}
		byScope[r.scope] = append(byScope[r.scope], r)
	}
	for _, s := range scopes {
		if s.live() && !rl.star.Machine.Stopped() {
			rl.frame.inScope(s, func() { rl.errs.Report(s.sort(byScope[s], rl.recipes.ordered)) })
		}
	}
}

func (rl *relations) resolveOrdering(o ordering) {
	var first group
	for _, ref := range o.refs {
		then := rl.resolver.resolve(ref, o.callSite)
		// What is absent or empty does not break the chain.
		if all, _ := reach(then.recipes, nil); len(then.singles) == 0 && !slices.ContainsFunc(all, func(r *recipe) bool { return len(r.own) > 0 }) {
			continue
		}
		if !first.empty() {
			rl.relate("before", first, then, o.pos)
		}
		first = then
	}
}

// relate records that first comes before then. Where they are in different scopes,
// it holds between the resources that they are parts of.
func (rl *relations) relate(kind string, first, then group, pos diag.Pos) {
	if i := slices.IndexFunc(first.recipes, func(r *recipe) bool { return slices.Contains(then.recipes, r) }); i >= 0 {
		rl.errs.ReportAt(pos, "", diag.New(pos, "circular order", "recipe[%s] -> recipe[%[1]s].", first.recipes[i].name).
			WithHint("A recipe cannot come before itself."))
		return
	}
	hasRecipes := len(first.recipes)+len(then.recipes) > 0
	first, then = contrast(first, then)
	singles := slices.Concat(first.singles, then.singles)
	if hasRecipes {
		for i, r := range singles {
			singles[i] = r.top()
		}
		first.singles, then.singles = singles[:len(first.singles):len(first.singles)], singles[len(first.singles):]
		rl.add(&relation{kind, first, then, rl.tree.root, pos})
		return
	}
	if !slices.ContainsFunc(singles, func(r *resource) bool { return r.scope != singles[0].scope || kind == "before" && r.removed }) {
		rl.add(&relation{kind, first, then, singles[0].scope, pos})
		return
	}
	for _, a := range first.singles {
		for _, b := range then.singles {
			// The order in which things are made does not hold while they are removed together.
			if a, b := siblings(a, b); a != nil && (kind != "before" || a.remover() != b.remover()) {
				rl.add(&relation{kind, group{singles: []*resource{a}}, group{singles: []*resource{b}}, a.scope, pos})
			}
		}
	}
}

// siblings returns the two resources of one scope that are, or hold, a and b. It
// returns nil if one holds the other, or they are parts for different actions.
func siblings(a, b *resource) (*resource, *resource) {
	for x := a; x != nil; x = x.scope.owner {
		for y := b; y != nil; y = y.scope.owner {
			if x == y && a != b {
				return nil, nil
			}
			if x.scope == y.scope {
				return x, y
			}
		}
	}
	return nil, nil
}

func (rl *relations) add(r *relation) {
	if !r.first.empty() && !r.then.empty() {
		rl.all = append(rl.all, r)
	}
}
