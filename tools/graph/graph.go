// Package graph draws a plan's cookbooks, recipes or resources, as DOT, as Mermaid or
// as one HTML page. The same plan gives the same bytes, and none of them is sensitive.
package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/terminal"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
	"simmer/runner/plan"
)

// The kinds of Graph.
const (
	Cookbooks = "cookbooks"
	Recipes   = "recipes"
	Resources = "resources"
)

// A Graph is one view of a plan.
type Graph struct {
	Kind  string `json:"kind"`
	Node  string `json:"node"`
	Nodes []Node `json:"nodes"` // in the total order, and then those that have no place in it
	Edges []Edge `json:"edges"`
}

// A Node is a cookbook, recipe or resource.
type Node struct {
	ID    string `json:"id"` // what "simmer explain" takes
	Label string `json:"label"`
	// Place is its number in the order, such as "3", or "3.1" for a part. It is empty
	// for a recipe without resources, and for one that stands for its resources.
	Place  string `json:"place,omitempty"`
	Recipe string `json:"recipe,omitempty"` // among resources, the one that it belongs to
	Detail string `json:"detail,omitempty"`
	Source string `json:"source,omitempty"`
}

// An Edge leads from each of some nodes to each of others. It is kept whole, so that
// relating two long lists costs their sum and not their product.
type Edge struct {
	Kind   string `json:"kind"` // before, owns, notify, part, include or depends
	From   []int  `json:"from"` // indexes into Nodes
	To     []int  `json:"to"`
	Label  string `json:"label,omitempty"`
	Source string `json:"source,omitempty"`
}

// A builder makes one Graph.
type builder struct {
	Graph
	plan    *plan.Plan
	account *compile.Account
	masker  plan.Masker
	index   map[string]int // by unmasked id
}

// New returns the graph of one kind. result must have an Account.
func New(result *compile.Result, kind string) *Graph {
	b := &builder{
		Graph: Graph{Kind: kind, Node: result.Plan.Node, Nodes: []Node{}, Edges: []Edge{}},
		plan:  result.Plan, account: result.Account, masker: plan.NewMasker(result.Plan.Masks), index: map[string]int{},
	}
	switch kind {
	case Cookbooks:
		b.cookbooks()
	case Recipes:
		b.recipes()
	default:
		b.resources()
	}
	return &b.Graph
}

func (b *builder) add(n Node) int {
	b.index[n.ID] = len(b.Nodes)
	n.ID, n.Label = b.masker.Hide(n.ID), b.masker.Hide(n.Label)
	b.Nodes = append(b.Nodes, n)
	return len(b.Nodes) - 1
}

func (b *builder) link(kind string, from, to []int, label, source string) {
	if len(from) > 0 && len(to) > 0 {
		b.Edges = append(b.Edges, Edge{kind, from, to, label, source})
	}
}

func (b *builder) one(id string) []int { return []int{b.index[id]} }

func (b *builder) cookbooks() {
	id := func(name string) string { return "cookbook[" + name + "]" }
	for i, book := range b.account.Cookbooks {
		b.add(Node{ID: id(book.Name), Label: book.Name, Place: strconv.Itoa(i + 1), Detail: book.Version.String(), Source: book.Dir})
	}
	for _, book := range b.account.Cookbooks {
		for _, d := range book.Depends {
			b.link("depends", b.one(id(book.Name)), b.one(id(d.Name)), "", d.Pos.String())
		}
	}
}

// recipes orders them by their first steps, and lifts resources' edges to them.
func (b *builder) recipes() {
	first, count := map[string]int{}, map[string]int{}
	for i, s := range b.plan.Steps {
		count[s.Recipe]++
		if count[s.Recipe] == 1 {
			first[s.Recipe] = i + 1
		}
	}
	place := func(r *compile.RecipeAccount) int { return cmp.Or(first[r.Name], len(b.plan.Steps)+1) }
	for i, r := range slices.SortedStableFunc(slices.Values(b.account.Recipes), func(x, y *compile.RecipeAccount) int { return place(x) - place(y) }) {
		n := Node{ID: plan.RecipeKey(r.Name), Label: r.Name, Detail: terminal.Count(count[r.Name], "resource"), Source: r.File}
		if count[r.Name] > 0 {
			n.Place = strconv.Itoa(i + 1)
		}
		b.add(n)
	}
	for _, r := range b.account.Recipes {
		for _, i := range r.Includes {
			label := ""
			if r.Inherits == i.Recipe {
				label = "inherits"
			}
			b.link("include", b.one(plan.RecipeKey(r.Name)), b.one(plan.RecipeKey(i.Recipe)), label, i.Pos.String())
		}
	}
	lift := func(keys []string) (nodes []int) {
		for _, key := range keys {
			if r := b.account.Resources[key]; r != nil {
				key = plan.RecipeKey(r.Step.Recipe)
			}
			nodes = append(nodes, b.index[key])
		}
		slices.Sort(nodes)
		return slices.Compact(nodes)
	}
	seen := map[string]bool{}
	b.relations(func(kind string, first, then []string, label, source string) {
		from := lift(first)
		to := slices.DeleteFunc(lift(then), func(n int) bool { return slices.Equal(from, []int{n}) })
		from = slices.DeleteFunc(from, func(n int) bool { return slices.Equal(to, []int{n}) })
		if id := fmt.Sprint(kind, from, to, label); !seen[id] {
			seen[id] = true
			b.link(kind, from, to, label, source)
		}
	})
}

func (b *builder) resources() {
	b.steps(b.plan.Steps, "", 0)
	declares := map[string]bool{}
	for _, s := range b.plan.Steps {
		declares[s.Recipe] = true
	}
	// A recipe gets a node only if a relation names it.
	nodes := func(keys []string) (all []int) {
		for _, key := range keys {
			name := strings.TrimSuffix(strings.TrimPrefix(key, "recipe["), "]")
			if i, known := b.index[key]; known {
				all = append(all, i)
			} else if declares[name] {
				all = append(all, b.add(Node{ID: key, Label: "all of " + name, Recipe: name}))
			}
		}
		return all
	}
	b.relations(func(kind string, first, then []string, label, source string) {
		b.link(kind, nodes(first), nodes(then), label, source)
	})
}

// steps adds steps and their parts. Their places are prefix and a count after before.
func (b *builder) steps(steps []*plan.Step, prefix string, before int) (added []int) {
	for i, s := range steps {
		place, source := prefix+strconv.Itoa(before+i+1), b.account.Resources[s.Key].Pos.String()
		whole := b.add(Node{ID: s.Key, Label: s.ID, Place: place, Recipe: s.Recipe, Detail: strings.Join(s.Actions, ", "), Source: source})
		added = append(added, whole)
		parts := 0
		for _, action := range s.PartActions() {
			b.link("part", []int{whole}, b.steps(s.Parts[action], place+".", parts), action, source)
			parts += len(s.Parts[action])
		}
	}
	return added
}

// relations visits each before, owns and notify, by the keys of its ends.
func (b *builder) relations(visit func(kind string, first, then []string, label, source string)) {
	for _, r := range b.account.Relations {
		// Where a whole is removed, its relations are those of the removal's order.
		if part := b.account.Resources[r.First[0]]; r.Kind == "owns" && part != nil && part.Removed && part.OwnedAt == r.Pos {
			visit("before", r.First, r.Then, "removed first", r.Pos.String())
		} else {
			visit(r.Kind, r.First, r.Then, "", r.Pos.String())
		}
	}
	for s := range b.plan.All() {
		if r := b.account.Resources[s.Key]; r.Removed {
			visit("owns", []string{r.Whole}, []string{s.Key}, "", r.OwnedAt.String())
		}
		for _, n := range s.Notifies {
			label := n.Action
			if n.Timing != plan.Delayed {
				label += ", " + string(n.Timing)
			}
			visit("notify", []string{s.Key}, []string{n.Target}, label, cookbook.Root+"/"+n.Source)
		}
	}
}
