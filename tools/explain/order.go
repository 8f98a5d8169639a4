package explain

import (
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/runner/compile"
	"simmer/runner/peers"
)

// An operand is one side of a question about order.
type operand struct {
	kind, name string
	members    []*resource // in run order
}

func (p operand) String() string {
	if p.kind == kindResource {
		return p.name
	}
	return p.kind + "[" + p.name + "]"
}

// Order explains why a comes before b, or why it does not. Each names a resource,
// recipe or cookbook. Its error is a diagnostic.
func (e *Explainer) Order(a, b string) ([]*Answer, error) {
	as, err := e.operands(a)
	if err != nil {
		return nil, err
	}
	bs, err := e.operands(b)
	if err != nil {
		return nil, err
	}
	// Names that are several things are compared kind by kind.
	var answers []*Answer
	for _, x := range as {
		for _, y := range bs {
			if x.kind == y.kind && x.name != y.name {
				answers = append(answers, e.compare(x, y))
			}
		}
	}
	if len(answers) == 0 && as[0].String() == bs[0].String() {
		return nil, diag.New(diag.Pos{}, "nothing to explain", "Both name %s.", e.masker.Hide(as[0].String())).
			WithHint("Name two things, or this one once.")
	}
	if len(answers) == 0 {
		answers = append(answers, e.compare(as[0], bs[0]))
	}
	return e.redact(answers), nil
}

// operands returns at most one of each kind, and at least one.
func (e *Explainer) operands(question string) (all []operand, err error) {
	kind, name := e.split(question)
	if r := e.recipes[peers.FullRecipe(name)]; r != nil && (kind == "" || kind == kindRecipe) {
		all = append(all, operand{kindRecipe, r.Name, e.members(r)})
	}
	if e.loadPlace(name) >= 0 && (kind == "" || kind == kindCookbook) {
		members := slices.DeleteFunc(slices.Clone(e.resources), func(r *resource) bool { return r.outer != nil || bookOf(r.Step.Recipe) != name })
		all = append(all, operand{kindCookbook, name, members})
	}
	if found := e.named(name); len(found) > 0 && (kind == "" || kind == kindResource) {
		if other := slices.IndexFunc(found, func(r *resource) bool { return r.Step.ID != found[0].Step.ID }); other < 0 {
			r := referent(found)
			all = append(all, operand{kindResource, r.Step.Key, []*resource{r}})
		} else if len(all) == 0 {
			return nil, diag.New(diag.Pos{}, "name is ambiguous",
				"%s", e.masker.Hide(fmt.Sprintf("%s is both %s and %s.", name, found[0], found[other]))).
				WithHint("Name one of them in full.")
		}
	}
	if len(all) > 0 {
		return all, nil
	}
	answers, err := e.Thing(question)
	if err != nil {
		return nil, err
	}
	detail := fmt.Sprintf("%s is not a resource, recipe or cookbook", e.masker.Hide(question))
	if k := answers[0].Kind; k == kindRecipe || k == kindCookbook {
		detail = answers[0].Summary
	}
	return nil, diag.New(diag.Pos{}, "no place in the order", "%s.", detail).WithHint("Name two resources, recipes or cookbooks that this node runs.")
}

// referent returns the one that a recipe would mean by their id: the last declared
// in the main order, if any is there.
func referent(same []*resource) *resource {
	best := same[len(same)-1]
	for _, r := range same {
		if r.outer == nil && (best.outer != nil || r.Written > best.Written) {
			best = r
		}
	}
	return best
}

// members returns what r declares, or if that is nothing what it includes.
func (e *Explainer) members(r *compile.RecipeAccount) []*resource {
	if own := e.own[r.Name]; len(own) > 0 {
		return own
	}
	var all []*resource
	seen := map[string]bool{r.Name: true}
	for queue := []*compile.RecipeAccount{r}; len(queue) > 0; queue = queue[1:] {
		all = append(all, e.own[queue[0].Name]...)
		for _, i := range queue[0].Includes {
			if !seen[i.Recipe] {
				seen[i.Recipe], queue = true, append(queue, e.recipes[i.Recipe])
			}
		}
	}
	slices.SortFunc(all, func(a, b *resource) int { return a.rank - b.rank })
	return all
}

func (e *Explainer) compare(a, b operand) *Answer {
	if a.kind == kindCookbook && b.kind == kindCookbook {
		return e.loadOrder(a.name, b.name)
	}
	answer := &Answer{Kind: kindOrder, Name: a.String() + " " + b.String(), Before: new(false)}
	for _, pair := range [][2]operand{{a, b}, {b, a}} {
		outer, inner := pair[0], pair[1]
		if len(outer.members) == 0 {
			answer.Summary = fmt.Sprintf("Neither comes first: %s declares no resources", outer)
			return answer
		}
		for _, r := range inner.members {
			if holder := slices.IndexFunc(lineage(r), outer.has); holder >= 0 && (holder > 0 || len(inner.members) <= len(outer.members)) {
				answer.Summary, answer.Why = fmt.Sprintf("Neither comes first: %s holds %s", outer, r), e.trail(r)
				return answer
			}
		}
	}
	first, then := a, b
	if b.members[0].rank < a.members[0].rank {
		first, then = b, a
	}
	last := first.members[len(first.members)-1]
	if x, y := siblings(last, then.members[0]); x.PartAction != y.PartAction {
		answer.Summary = fmt.Sprintf("Neither comes first: they run with %s and with %s of %s, whenever that takes each action", x.PartAction, y.PartAction, x.outer)
		return answer
	}
	if last.rank > then.members[0].rank {
		answer.Summary = fmt.Sprintf("Neither comes first: %s starts first, but ends after %s has started", first, then)
		for _, pair := range [][2]*resource{{first.members[0], then.members[0]}, {then.members[0], last}} {
			because, lines := e.reason(pair[0], pair[1])
			answer.Why = slices.Concat(answer.Why, []Line{note("%s comes before %s, %s:", pair[0], pair[1], because)}, lines)
		}
		return answer
	}
	because, lines := e.reason(last, then.members[0])
	answer.Why, *answer.Before = lines, first.String() == a.String()
	answer.Summary = fmt.Sprintf("%s comes before %s, %s", a, b, because)
	if !*answer.Before {
		answer.Summary = fmt.Sprintf("%s does not come before %s, but after it, %s", a, b, because)
	}
	return answer
}

func (p operand) has(r *resource) bool {
	_, found := slices.BinarySearchFunc(p.members, r, func(a, b *resource) int { return a.rank - b.rank })
	return found
}

// lineage returns r and all that it is a part of, innermost first.
func lineage(r *resource) (all []*resource) {
	for ; r != nil; r = r.outer {
		all = append(all, r)
	}
	return all
}

// siblings returns the two resources, directly within one whole or the main order,
// that are or hold a and b. Neither of those may hold the other.
func siblings(a, b *resource) (x, y *resource) {
	as, bs := lineage(a), lineage(b)
	i, j := len(as)-1, len(bs)-1
	for i > 0 && j > 0 && as[i] == bs[j] {
		i, j = i-1, j-1
	}
	return as[i], bs[j]
}
