package converge

import (
	"cmp"
	"slices"

	"simmer/resources"
	"simmer/runner/plan"
)

// blockedSteps tracks what failures hold up in a run that keeps going. Each map gives
// the resource that is to blame, and what became of it.
type blockedSteps struct {
	recipes   map[string]*plan.Recipe
	relations map[string][]int // by the key of a step that comes first
	followed  map[int]bool

	heldRecipes map[string]string
	heldSteps   map[string]string
}

func newBlockedSteps(p *plan.Plan) *blockedSteps {
	b := &blockedSteps{
		recipes: map[string]*plan.Recipe{}, relations: map[string][]int{}, followed: map[int]bool{},
		heldRecipes: map[string]string{}, heldSteps: map[string]string{},
	}
	for i := range p.Recipes {
		b.recipes[p.Recipes[i].Name] = &p.Recipes[i]
	}
	for i, relation := range p.Relations {
		for _, key := range relation.First {
			b.relations[key] = append(b.relations[key], i)
		}
	}
	return b
}

// block holds up what depends on s, which has failed or been held up itself.
func (r *run) block(s *plan.Step, blame string) {
	if r.blocked == nil {
		r.blocked = newBlockedSteps(r.plan)
	}
	b := r.blocked
	b.holdRecipe(s.Recipe, blame)
	for _, i := range slices.Concat(b.relations[s.Key], b.relations[plan.RecipeKey(s.Recipe)]) {
		if !b.followed[i] {
			b.followed[i] = true
			for _, key := range r.plan.Relations[i].Then {
				b.heldSteps[key] = cmp.Or(b.heldSteps[key], blame)
			}
		}
	}
}

func (b *blockedSteps) holdRecipe(name, blame string) {
	if recipe := b.recipes[name]; recipe != nil && b.heldRecipes[name] == "" {
		b.heldRecipes[name] = blame
		for _, includer := range recipe.IncludedBy {
			b.holdRecipe(includer, blame)
		}
	}
}

// holdsUp returns the blame for what s depends on, or "". The rest of a recipe
// takes in the recipes that run inside it.
func (b *blockedSteps) holdsUp(s *plan.Step) string {
	if b == nil {
		return ""
	}
	blame := cmp.Or(b.heldSteps[s.Key], b.heldSteps[plan.RecipeKey(s.Recipe)])
	for recipe, depth := b.recipes[s.Recipe], 0; recipe != nil && blame == "" && depth < len(b.recipes); depth++ {
		blame, recipe = b.heldRecipes[recipe.Name], b.recipes[recipe.Within]
	}
	return blame
}

func (r *run) skip(s *plan.Step, blame string) {
	r.block(s, blame)
	for _, action := range s.Actions {
		if action != resources.Nothing {
			t := r.newTurn(s, action, nil)
			t.record.Status, t.record.Reason, t.record.HeldUp = Skipped, r.masks.Hide(blame), true
			r.finish(t)
		}
	}
}
