package explain

import (
	"fmt"
	"slices"

	"simmer/runner/cookbook"
	"simmer/runner/node"
)

// loadPlace returns a cookbook's place in the load order, or -1.
func (e *Explainer) loadPlace(name string) int {
	return slices.IndexFunc(e.account.Cookbooks, func(b *cookbook.Cookbook) bool { return b.Name == name })
}

// cookbookTrail returns the lines that lead from the run list to b.
func (e *Explainer) cookbookTrail(b *cookbook.Cookbook) []Line {
	if b.Via != nil {
		return append(e.cookbookTrail(b.Via), line(b.NeededAt, "%s depends on %s", b.Via.Name, b.Name))
	}
	entries := e.account.Expansion.Recipes
	return entryTrail(entries[slices.IndexFunc(entries, func(it node.Item) bool { return it.Cookbook == b.Name })])
}

func (e *Explainer) findCookbook(name string) []*Answer {
	i := e.loadPlace(name)
	if i < 0 {
		return nil
	}
	all := e.account.Cookbooks
	b := all[i]
	a := &Answer{Kind: kindCookbook, Name: name, Why: e.cookbookTrail(b)}
	a.Summary = fmt.Sprintf("Cookbook %s %s is number %d of %d to load", name, b.Version, i+1, len(all))
	for _, d := range b.Depends {
		if e.loadPlace(d.Name) < i {
			a.Position = append(a.Position, line(d.Pos, "after %s, which it depends on", d.Name))
		} else {
			a.Position = append(a.Position, line(d.Pos, "before %s, though it depends on it: they are in a circle, which the load order enters at %[1]s", d.Name))
		}
	}
	if b.Via != nil {
		a.Position = append(a.Position, line(b.NeededAt, "before %s, the first to need it", b.Via.Name))
	} else {
		a.Position = append(a.Position, line(b.NeededAt, "at its turn in the run list"))
	}
	for _, other := range all {
		for _, d := range other.Depends {
			if d.Name == name && other != b.Via {
				a.Also = append(a.Also, line(d.Pos, "%s depends on %s", other.Name, name))
			}
		}
	}
	for _, r := range e.account.Recipes {
		if bookOf(r.Name) == name {
			a.Holds = append(a.Holds, note("recipe %s: %s", r.Name, span(e.own[r.Name])))
		}
	}
	return []*Answer{a}
}

// loadOrder says why one cookbook loads before another.
func (e *Explainer) loadOrder(a, b string) *Answer {
	first, then := e.account.Cookbooks[e.loadPlace(a)], e.account.Cookbooks[e.loadPlace(b)]
	before := e.loadPlace(a) < e.loadPlace(b)
	answer := &Answer{Kind: kindOrder, Name: fmt.Sprintf("cookbook[%s] cookbook[%s]", a, b), Before: &before}
	answer.Summary = fmt.Sprintf("Cookbook %s loads before %s", a, b)
	if !before {
		first, then = then, first
		answer.Summary = fmt.Sprintf("Cookbook %s does not load before %s, but after it", a, b)
	}
	if answer.Why = e.dependence(then, first); answer.Why != nil {
		answer.Summary += ", because dependencies load first"
		return answer
	}
	x, y := e.cookbookTrail(first), e.cookbookTrail(then)
	at := divergence(x, y)
	answer.Why = fork(x[at], y[at], first.Name, then.Name)
	if book, _ := cookbook.Split(x[at].pos.File); book != "" {
		answer.Summary += ", because dependencies load in name order"
	} else {
		answer.Summary += ", because the run list needs it in that order"
		answer.Why = append(answer.Why, runListRule(x[at], y[at])...)
	}
	return answer
}

// dependence returns the shortest chain of depends from one cookbook to another, or nil.
func (e *Explainer) dependence(from, to *cookbook.Cookbook) []Line {
	chains := map[string][]Line{from.Name: nil}
	for queue := []*cookbook.Cookbook{from}; len(queue) > 0; queue = queue[1:] {
		b := queue[0]
		for _, d := range b.Depends {
			if _, seen := chains[d.Name]; !seen {
				chains[d.Name] = append(slices.Clip(chains[b.Name]), line(d.Pos, "%s depends on %s", b.Name, d.Name))
				queue = append(queue, e.account.Cookbooks[e.loadPlace(d.Name)])
			}
		}
	}
	return chains[to.Name]
}
