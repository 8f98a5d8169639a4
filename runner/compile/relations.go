package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
)

func orderBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "before", Usage: "before(first, then, ..., optional = False)",
			Doc: "Has each argument come before the next. Each is a handle, `\"type[name]\"`, `\"recipe[name]\"` or a list of them, and may point forward. " +
				"An unknown one is an error unless `optional` is set, and so is a cycle.\n\n" +
				"It only hoists: what the written order already satisfies stays put. A resource that is hoisted ahead of another recipe's " +
				"takes along what its own recipe wrote before it, up to the first that would make a cycle. " +
				"A recipe stands for all that it declares or includes, less what both sides include.",
			Example: "conf = file(\"/etc/app.conf\", content = \"port = 80\\n\")\nbefore(package(\"app\"), conf)",
		},
		where: inRecipe | inExpansion, call: (*compiler).before,
	}}
}

// An ordering is a call of before, whose ends may not be declared yet.
type ordering struct {
	refs []value.Value
	site
}

// A relation says that all of first comes before all of then, among the resources
// of one scope.
type relation struct {
	kind        string // "before" or "owns"
	first, then group
	scope       *scope
	pos         diag.Pos
}

// references reads the arguments of before or owns.
func (c *compiler) references(callee string, args starlark.Tuple, kwargs []starlark.Tuple) (refs []value.Value, at site, err error) {
	at = site{pos: c.machine.Caller(), scope: c.scope}
	if err = eval.Unpack(callee, nil, kwargs, "optional?", &at.optional); err == nil && len(args) < 2 {
		err = invalidCall("Give each as an argument of its own.", "%s relates at least two things.", callee)
	}
	for _, arg := range args {
		refs = append(refs, c.argument(at.pos, "", arg))
	}
	return refs, at, err
}

func (c *compiler) before(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	refs, at, err := c.references("before", args, kwargs)
	c.reportAt(at.pos, "", err)
	if err == nil {
		c.orderings = append(c.orderings, ordering{refs, at})
	}
	return starlark.None, nil
}

// arrange puts the resources of each scope in the order that they will run.
func (c *compiler) arrange() {
	for _, o := range c.orderings {
		if o.scope.live() {
			c.inScope(o.scope, func() { c.resolveOrdering(o) })
		}
	}
	arranged := map[*scope]bool{}
	for _, r := range c.relations {
		if !arranged[r.scope] && r.scope.live() && !c.machine.Stopped() {
			arranged[r.scope] = true
			c.inScope(r.scope, func() { c.hoist(r.scope) })
		}
	}
}

func (c *compiler) resolveOrdering(o ordering) {
	var first group
	for _, ref := range o.refs {
		then := c.resolve(ref, o.site)
		// What is absent or empty does not break the chain.
		if all, _ := reach(then.recipes, nil); len(then.singles) == 0 && !slices.ContainsFunc(all, func(r *recipe) bool { return len(r.own.members) > 0 }) {
			continue
		}
		if !first.empty() {
			c.relate("before", first, then, o.pos)
		}
		first = then
	}
}

// relate records that first comes before then. Where they are in different scopes,
// it holds between the resources that they are parts of.
func (c *compiler) relate(kind string, first, then group, pos diag.Pos) {
	if i := slices.IndexFunc(first.recipes, func(r *recipe) bool { return slices.Contains(then.recipes, r) }); i >= 0 {
		c.reportAt(pos, "", diag.New(pos, "circular order", "recipe[%s] -> recipe[%[1]s].", first.recipes[i].name).WithHint("A recipe cannot come before itself."))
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
		c.addRelation(&relation{kind, first, then, c.root, pos})
		return
	}
	if !slices.ContainsFunc(singles, func(r *resource) bool { return r.scope != singles[0].scope || kind == "before" && r.removed }) {
		c.addRelation(&relation{kind, first, then, singles[0].scope, pos})
		return
	}
	for _, a := range first.singles {
		for _, b := range then.singles {
			// The order in which things are made does not hold while they are removed together.
			if a, b := siblings(a, b); a != nil && (kind != "before" || a.remover() != b.remover()) {
				c.addRelation(&relation{kind, group{singles: []*resource{a}}, group{singles: []*resource{b}}, a.scope, pos})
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

func (c *compiler) addRelation(r *relation) {
	if r.first.empty() || r.then.empty() {
		return
	}
	c.relations = append(c.relations, r)
	needs := make([]need, 0, len(r.first.recipes)+1)
	if len(r.first.singles) > 0 {
		needs = append(needs, need{&unit{members: slices.SortedFunc(slices.Values(r.first.singles), byIndex)}, r})
	}
	for _, earlier := range r.first.recipes {
		needs = append(needs, need{&earlier.own, r})
	}
	for _, later := range r.then.singles {
		later.after = append(later.after, needs...)
	}
	for _, later := range r.then.recipes {
		later.after = append(later.after, needs...)
	}
}
