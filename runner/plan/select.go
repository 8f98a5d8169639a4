package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/resources/claim"
)

// RecipeKey returns what stands in a Relation for all that a recipe itself declares.
func RecipeKey(name string) string { return "recipe[" + name + "]" }

// labels returns what selects a step: its recipe, its cookbook and its definitions.
func labels(s *Step) []string {
	book, recipe, _ := strings.Cut(s.Recipe, "::")
	all := append([]string{s.Recipe, book + "::*"}, s.Labels...)
	if recipe == "default" {
		all = append(all, book)
	}
	return all
}

// Select returns the part of p whose steps have a label among only, if that names
// any, and none among skip. It also says what they would have had before them, and
// now do not. A label that nothing has is an error.
func (p *Plan) Select(only, skip []string) (part *Plan, leftOut []string, err error) {
	if len(only)+len(skip) == 0 {
		return p, nil, nil
	}
	if err := p.checkLabels(slices.Concat(only, skip)); err != nil {
		return nil, nil, err
	}
	selected := p.Part([]*Step{})
	selected.Variant = strings.TrimSpace(p.Variant + " --only or --skip")
	// Each map has the keys of steps, and of the recipes that have such a step.
	kept, dropped := map[string]bool{}, map[string]bool{}
	for _, s := range p.Steps {
		has := func(label string) bool { return slices.Contains(labels(s), label) }
		side := dropped
		if (len(only) == 0 || slices.ContainsFunc(only, has)) && !slices.ContainsFunc(skip, has) {
			side, selected.Steps = kept, append(selected.Steps, s)
		} else {
			selected.LeftOut = append(selected.LeftOut, claimsWithin(s)...)
		}
		side[s.Key], side[RecipeKey(s.Recipe)] = true, true
	}
	selected.Steps = p.WithChecks(selected.Steps)
	selected.Seal()
	masker := NewMasker(p.Masks)
	for _, text := range p.prerequisites(kept, dropped) {
		leftOut = append(leftOut, masker.Hide(text))
	}
	return selected, leftOut, nil
}

// claimsWithin returns the claims of s and its parts, without the lines that edits name.
func claimsWithin(s *Step) (claims []claim.Claim) {
	walk([]*Step{s}, func(s *Step) bool {
		for _, c := range s.Claims() {
			c.Part, c.Sets = "", nil
			claims = append(claims, c)
		}
		return true
	})
	return claims
}

func (p *Plan) checkLabels(wanted []string) error {
	known := map[string]bool{}
	steps := slices.Clone(p.Steps)
	for _, r := range p.Recipes {
		steps = append(steps, &Step{Recipe: r.Name})
	}
	for _, s := range steps {
		for _, label := range labels(s) {
			known[label] = true
		}
	}
	var faults diag.List
	for _, label := range wanted {
		if !known[label] {
			faults.Add(diag.New(diag.Pos{}, "unknown label", "No recipe or definition of this node is called %q.", label).
				WithHint(diag.Choices(label, slices.Sorted(maps.Keys(known)))))
		}
	}
	return faults.Err()
}

func (p *Plan) prerequisites(kept, dropped map[string]bool) (leftOut []string) {
	told := map[string]bool{}
	tell := func(key, format string, args ...any) {
		what := key
		if dropped[key] && !told[key] {
			told[key] = true
			if kept[key] {
				what = "part of " + key
			}
			leftOut = append(leftOut, what+" is left out, and "+fmt.Sprintf(format, args...))
		}
	}
	byName := map[string]Recipe{}
	for _, r := range p.Recipes {
		byName[r.Name] = r
	}
	for _, r := range p.Recipes {
		seen := map[string]bool{r.Name: true}
		for queue := slices.Clone(r.IncludedBy); len(queue) > 0 && dropped[RecipeKey(r.Name)]; queue = queue[1:] {
			if by := queue[0]; kept[RecipeKey(by)] && by != r.Name {
				tell(RecipeKey(r.Name), "%s includes it", RecipeKey(by))
			} else if !seen[by] {
				seen[by], queue = true, append(queue, byName[by].IncludedBy...)
			}
		}
	}
	for _, relation := range p.Relations {
		if i := slices.IndexFunc(relation.Then, func(key string) bool { return kept[key] }); i >= 0 {
			for _, key := range relation.First {
				tell(key, "%s puts it before %s", relation.Source, relation.Then[i])
			}
		}
	}
	return leftOut
}
