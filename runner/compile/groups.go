package compile

import (
	"slices"
	"sort"

	"simmer/internal/diag"
	"simmer/runner/order"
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
		all = append(all, r.own...)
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
		for _, member := range r.own {
			if !left[member] {
				rest.singles = append(rest.singles, member)
			}
		}
	}
	return rest
}

// sort puts the resources of s in the order that its relations ask for. It returns their cycles as errors.
func (s *scope) sort(relations []*relation, recipes []*recipe) error {
	graph := order.Graph{Nodes: len(s.resources), Edges: make([]order.Edge, len(relations))}
	for i, r := range relations {
		graph.Edges[i] = order.Edge{First: r.first.set(), Then: r.then.set()}
	}
	if s.owner == nil {
		for _, r := range recipes {
			graph.Groups = append(graph.Groups, r.orderGroup())
		}
	}
	written, sorted := s.resources, order.Sort(graph)
	s.resources = make([]*resource, len(written))
	for i, step := range sorted.Steps {
		r := written[step.Node]
		s.resources[i] = r
		if step.For != order.None {
			r.hoistedFor = written[step.For]
		}
		if step.Edge != order.None {
			r.hoistedBy = relations[step.Edge]
		}
	}
	var faults diag.List
	for _, cycle := range sorted.Cycles {
		faults = append(faults, orderCycle(cycle, written, relations))
	}
	return faults.Err()
}

func indexes(resources []*resource) []int {
	list := make([]int, len(resources))
	for i, r := range resources {
		list[i] = r.index
	}
	return list
}

func (g group) set() order.Set {
	set := order.Set{Nodes: indexes(g.singles)}
	for _, r := range g.recipes {
		set.Groups = append(set.Groups, r.index)
	}
	return set
}

func (r *recipe) orderGroup() order.Group {
	g := order.Group{Members: indexes(r.own)}
	for _, included := range r.includes {
		after := sort.Search(len(r.own), func(i int) bool { return r.own[i].sequence > included.sequence })
		g.Includes = append(g.Includes, order.Include{Group: included.recipe.index, After: after})
	}
	return g
}

func orderCycle(cycle []order.Step, written []*resource, relations []*relation) *diag.Diagnostic {
	const shown = 12
	d := diag.New(relations[cycle[0].Edge].pos, "circular order", "%s", written[cycle[0].Node].ID).
		WithHint("Each of them must come before the next. Remove one of these relationships.")
	for i, step := range cycle {
		if i >= shown && i < len(cycle)-1 {
			if i == shown {
				d.Detail += " -> ..."
			}
			continue
		}
		d.Detail += " -> " + written[step.For].ID
		if step.Edge != order.None {
			by := relations[step.Edge]
			d.WithNote(by.pos, "%s puts %s before %s", by.kind, written[step.Node].ID, written[step.For].ID)
		}
	}
	d.Detail += "."
	return d
}
