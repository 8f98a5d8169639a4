package converge

import (
	"cmp"
	"slices"

	"simmer/resources"
	"simmer/runner/plan"
)

// fallout tracks what failures hold up in a run that keeps going. Each map gives
// the resource that is to blame, and what became of it.
type fallout struct {
	recipes   map[string]*plan.Recipe
	relations map[string][]int // by the key of a step that comes first
	followed  map[int]bool

	heldRecipes map[string]string
	heldSteps   map[string]string
}

func newFallout(p *plan.Plan) *fallout {
	f := &fallout{
		recipes: map[string]*plan.Recipe{}, relations: map[string][]int{}, followed: map[int]bool{},
		heldRecipes: map[string]string{}, heldSteps: map[string]string{},
	}
	for i := range p.Recipes {
		f.recipes[p.Recipes[i].Name] = &p.Recipes[i]
	}
	for i, relation := range p.Relations {
		for _, key := range relation.First {
			f.relations[key] = append(f.relations[key], i)
		}
	}
	return f
}

// spread holds up what hangs on s, which has failed or been held up itself.
func (r *run) spread(s *plan.Step, blame string) {
	if r.fallout == nil {
		r.fallout = newFallout(r.plan)
	}
	f := r.fallout
	f.holdRecipe(s.Recipe, blame)
	for _, i := range slices.Concat(f.relations[s.Key], f.relations[plan.RecipeKey(s.Recipe)]) {
		if !f.followed[i] {
			f.followed[i] = true
			for _, key := range r.plan.Relations[i].Then {
				f.heldSteps[key] = cmp.Or(f.heldSteps[key], blame)
			}
		}
	}
}

func (f *fallout) holdRecipe(name, blame string) {
	if recipe := f.recipes[name]; recipe != nil && f.heldRecipes[name] == "" {
		f.heldRecipes[name] = blame
		for _, includer := range recipe.IncludedBy {
			f.holdRecipe(includer, blame)
		}
	}
}

// holdsUp returns the blame for what s hangs on, or "". The rest of a recipe
// takes in the recipes that run inside it.
func (f *fallout) holdsUp(s *plan.Step) string {
	if f == nil {
		return ""
	}
	blame := cmp.Or(f.heldSteps[s.Key], f.heldSteps[plan.RecipeKey(s.Recipe)])
	for recipe, depth := f.recipes[s.Recipe], 0; recipe != nil && blame == "" && depth < len(f.recipes); depth++ {
		blame, recipe = f.heldRecipes[recipe.Name], f.recipes[recipe.Within]
	}
	return blame
}

func (r *run) skip(s *plan.Step, blame string) {
	r.spread(s, blame)
	for _, action := range s.Actions {
		if action != resources.Nothing {
			t := r.newTurn(s, action, nil)
			t.record.Status, t.record.Reason, t.record.HeldUp = Skipped, r.masks.Hide(blame), true
			r.finish(t)
		}
	}
}
