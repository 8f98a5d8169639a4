package explain

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/terminal"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/node"
	"simmer/runner/peers"
	"simmer/runner/plan"
)

func bookOf(recipe string) string {
	book, _, _ := strings.Cut(recipe, "::")
	return book
}

// entryTrail returns the lines that lead through roles to an entry of the run list.
func entryTrail(it node.Item) []Line {
	if it.Via != nil {
		return append(entryTrail(*it.Via), line(it.Pos, "%s lists %s", it.Via, it))
	}
	switch {
	case it.Pos.File == node.ENCFile:
		return []Line{line(it.Pos, "the ENC names %s", it)}
	case it.Pos.File == "site.star":
		return []Line{line(it.Pos, "site.star runs %s", it)}
	case strings.HasPrefix(it.Pos.File, "--"):
		return []Line{line(diag.Pos{File: it.Pos.File}, "the flag lists %s", it)}
	}
	return []Line{line(it.Pos, "the node's file lists %s", it)}
}

// recipeTrail returns the lines that lead from the run list to r.
func (e *Explainer) recipeTrail(r *compile.RecipeAccount) []Line {
	outer := e.recipes[r.Within]
	if outer == nil {
		return entryTrail(r.Entry)
	}
	return append(e.recipeTrail(outer), inclusion(outer, r.Name, r.Entry.Pos))
}

func inclusion(by *compile.RecipeAccount, name string, pos diag.Pos) Line {
	if by.Inherits == name {
		return line(pos, "%s inherits %s", by.Name, name)
	}
	return line(pos, "%s includes %s", by.Name, name)
}

func (e *Explainer) findRecipe(name string) []*Answer {
	r := e.recipes[peers.FullRecipe(name)]
	if r == nil {
		return nil
	}
	own := e.own[r.Name]
	a := &Answer{Kind: kindRecipe, Name: r.Name, Why: e.recipeTrail(r), Relations: e.orderings([]string{plan.RecipeKey(r.Name)})}
	a.Summary = fmt.Sprintf("Recipe %s declares %s", r.Name, span(own))
	for _, other := range e.account.Recipes {
		for _, i := range other.Includes {
			if i.Recipe == r.Name && other.Name != r.Within {
				a.Also = append(a.Also, inclusion(other, r.Name, i.Pos))
			}
		}
	}
	for _, it := range e.account.Expansion.Recipes {
		if it.String() == r.Name && r.Within != "" {
			a.Also = append(a.Also, entryTrail(it)...)
		}
	}
	for _, member := range own {
		a.Holds = append(a.Holds, line(member.Pos, "step %d: %s", member.at+1, member))
		// One line for each relation that has moved any of it.
		if member.HoistedFor != "" && !slices.ContainsFunc(a.Position, func(l Line) bool { return l.pos == member.HoistedAt }) {
			a.Position = append(a.Position, e.hoist(member))
		}
	}
	if len(a.Position) == 0 && len(own) > 0 {
		a.Position = []Line{note("where it was first asked for")}
	}
	for _, i := range r.Includes {
		l := inclusion(r, i.Recipe, i.Pos)
		l.Text = strings.TrimPrefix(l.Text, r.Name+" ")
		if e.recipes[i.Recipe].Within != r.Name {
			l.Text += ", which had begun by then"
		}
		a.Relations = append(a.Relations, l)
	}
	for _, b := range r.Params {
		p := e.parameter(r, b)
		l := note("%s, unset", b.Name)
		if i := slices.IndexFunc(p.Candidates, func(l Line) bool { return l.Used }); i >= 0 {
			l = line(p.Candidates[i].pos, "%s (%s)", b.Name, b.Offers[b.Won].Layer).with(p.Value)
		}
		a.Values = append(a.Values, l)
	}
	return []*Answer{a}
}

// span counts resources of the main order, and says where they run.
func span(all []*resource) string {
	switch len(all) {
	case 0:
		return "no resources"
	case 1:
		return fmt.Sprintf("1 resource, step %d", all[0].at+1)
	}
	first, last, word := all[0].at+1, all[len(all)-1].at+1, "steps"
	if last-first >= len(all) {
		word = "among steps"
	}
	return fmt.Sprintf("%s, %s %d to %d", terminal.Count(len(all), "resource"), word, first, last)
}

func (e *Explainer) findRole(name string) []*Answer {
	i := slices.IndexFunc(e.account.Expansion.Roles, func(r *node.Role) bool { return r.Entry.Role == name })
	if i < 0 {
		return nil
	}
	a := &Answer{Kind: kindRole, Name: name, Summary: "Role " + name + " is in the run list", Why: entryTrail(e.account.Expansion.Roles[i].Entry)}
	for _, it := range e.account.Expansion.Recipes {
		for via := it.Via; via != nil; via = via.Via {
			if via.Role == name {
				a.Holds = append(a.Holds, line(it.Pos, "%s", it))
			}
		}
	}
	return []*Answer{a}
}

// unused answers for what the repo has and this node does without.
func (e *Explainer) unused(kind, name string) (answers []*Answer) {
	add := func(k, file, format string) {
		if file != "" && (kind == "" || kind == k) {
			answers = append(answers, &Answer{Kind: k, Name: name, Summary: fmt.Sprintf(format, name, file, e.plan.Node)})
		}
	}
	book, stem, _ := strings.Cut(peers.FullRecipe(name), "::")
	if slices.Contains(cookbook.Names(e.repo), book) {
		file, _ := e.repo.First(cookbook.RecipeDir(book)+"/"+strings.ReplaceAll(stem, "::", "/"), cookbook.RecipeSuffixes()...)
		add(kindRecipe, file, "Recipe %s is in %s, but %s does not run it: no run list names it, and no recipe that runs includes it")
		if name == book {
			add(kindCookbook, cookbook.Root+"/"+book, "Cookbook %s is in %s, but %s does not load it: its run list needs it neither directly nor as a dependency")
		}
	}
	if cookbook.ValidName(name) {
		file, _ := e.repo.First("roles/"+name, ".json", ".yaml", ".yml", ".rb")
		add(kindRole, file, "Role %s is in %s, but the run list of %s does not reach it")
	}
	return answers
}
