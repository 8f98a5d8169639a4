package compile

import (
	"slices"

	"simmer/runner/plan"
)

// A group is one side of a relationship.
type group struct {
	singles []*resource
	// recipes, as resolve returns them, are those that were named. After contrast
	// each stands for only what it declares itself.
	recipes []*recipe
}

func (g group) empty() bool { return len(g.singles)+len(g.recipes) == 0 }

// flatten returns the resources of a group that has been contrasted.
func (g group) flatten() []*resource {
	all := slices.Clone(g.singles)
	for _, r := range g.recipes {
		all = append(all, r.own.members...)
	}
	if len(g.recipes) > 1 {
		slices.SortFunc(all[len(g.singles):], byIndex)
	}
	return all
}

func byIndex(a, b *resource) int { return a.index - b.index }

// keys returns the group as the plan gives it.
func (g group) keys() []string {
	keys := make([]string, 0, len(g.singles)+len(g.recipes))
	for _, r := range g.singles {
		keys = append(keys, r.Key)
	}
	for _, r := range g.recipes {
		keys = append(keys, plan.RecipeKey(r.name))
	}
	return keys
}

// reach returns the recipes with all that they include, not passing through avoid.
func reach(recipes, avoid []*recipe) (all []*recipe, has map[*recipe]bool) {
	has = map[*recipe]bool{}
	var visit func(r *recipe)
	visit = func(r *recipe) {
		if !has[r] && !slices.Contains(avoid, r) {
			has[r], all = true, append(all, r)
			for _, included := range r.includes {
				visit(included.recipe)
			}
		}
	}
	for _, r := range recipes {
		visit(r)
	}
	return all, has
}

// contrast spells out the recipes of two sides. A recipe stands for all that it
// declares or includes, less what both sides include. If one side includes the
// other, or declares one of its resources, it stands for the rest.
func contrast(a, b group) (group, group) {
	if len(a.recipes)+len(b.recipes) == 0 {
		return a, b
	}
	among := func(set map[*recipe]bool) func(*recipe) bool { return func(r *recipe) bool { return set[r] } }
	allA, inA := reach(a.recipes, nil)
	allB, inB := reach(b.recipes, nil)
	aHoldsB, bHoldsA := slices.ContainsFunc(b.recipes, among(inA)), slices.ContainsFunc(a.recipes, among(inB))
	if aHoldsB && bHoldsA {
		allA, inA = reach(a.recipes, b.recipes)
		allB, inB = reach(b.recipes, a.recipes)
		aHoldsB, bHoldsA = false, false
	}
	if !bHoldsA {
		allA = slices.DeleteFunc(allA, among(inB))
	}
	if !aHoldsB {
		allB = slices.DeleteFunc(allB, among(inA))
	}
	return group{a.singles, allA}.without(b.singles), group{b.singles, allB}.without(a.singles)
}

// without takes some resources out of g's recipes.
func (g group) without(others []*resource) group {
	left, holders := map[*resource]bool{}, map[*recipe]bool{}
	for _, r := range others {
		left[r.top()], holders[r.top().recipe] = true, true
	}
	rest := group{singles: slices.Clip(g.singles)}
	for _, r := range g.recipes {
		if !holders[r] {
			rest.recipes = append(rest.recipes, r)
			continue
		}
		for _, member := range r.own.members {
			if !left[member] {
				rest.singles = append(rest.singles, member)
			}
		}
	}
	return rest
}
