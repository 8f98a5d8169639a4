package compile

import (
	"maps"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/node"
	"simmer/runner/plan"
)

// An Account says why a plan is as it is. Its values are not redacted: hide them
// with a plan.Masker, and heed Binding.Sensitive. Those in the plan itself, such as
// properties and constants, carry their own origins.
type Account struct {
	NodeFile    *node.File
	Environment *node.Environment
	Expansion   *node.Expansion      // each Item has the line and the roles that asked for it
	Cookbooks   []*cookbook.Cookbook // in load order
	Attributes  *node.Attributes
	Tags        []Tag                       // by name
	Recipes     []*RecipeAccount            // as each began
	Resources   map[string]*ResourceAccount // by key, parts too
	// Relations holds those among parts too, which the plan leaves out.
	Relations []RelationAccount
	// Contributions holds what was given to each collected list, as it was given.
	Contributions map[string][]value.Value
	// Source returns the text of a file that the compile read, or "".
	Source func(file string) string
}

// A RecipeAccount tells of one recipe that ran.
type RecipeAccount struct {
	Name, File string
	// Entry is what first asked for it: an entry of the run list, or if Within is set
	// an include_recipe or inherits in that recipe.
	Entry    node.Item
	Within   string
	Includes []Include // in the order written, whether or not each had run by then
	Inherits string
	Params   []*Binding
}

// An Include is one recipe's first request for another.
type Include struct {
	Recipe string
	Pos    diag.Pos
}

// A ResourceAccount tells of one step.
type ResourceAccount struct {
	Step  *plan.Step
	Pos   diag.Pos
	Calls []diag.Pos // the calls of functions and definitions that led to Pos, innermost first
	// PartOf is the key of the resource that it was expanded from, for PartAction.
	PartOf, PartAction string
	Written            int // its place among its siblings as written, from 0

	// HoistedFor is the key of the resource that it was moved ahead for, or "". That
	// is because of the relation at HoistedAt, or if that is no position because it
	// was written before that resource in its recipe, and was taken along.
	HoistedFor string
	HoistedAt  diag.Pos

	Whole   string // the key of the resource that owns it, or "recipe[name]"
	OwnedAt diag.Pos
	Removed bool // its actions are those that remove it, because its whole is removed

	// Providers holds every one that serves its type, in the order that decides.
	Providers []ProviderAccount
}

// A ProviderAccount says how one provider stands on this node.
type ProviderAccount struct {
	Name string
	Pos  diag.Pos
	// PassedOver is why it is not chosen unasked, or "" if it could be. The last of
	// those is chosen, unless the resource or its type names one.
	PassedOver string
}

// A RelationAccount is a relation with its whole position.
type RelationAccount struct {
	plan.Relation
	Pos diag.Pos
}

// calls returns the lines that have led to pos, within the recipe or expansion.
func (c *compiler) calls(pos diag.Pos) (calls []diag.Pos) {
	for _, frame := range slices.Backward(c.machine.Thread.CallStack()) {
		at := diag.Pos{File: frame.Pos.Filename(), Line: frame.Pos.Line, Col: frame.Pos.Col}
		if owner := c.scope.owner; owner != nil && at == owner.pos && at != pos {
			break
		}
		if at.Line > 0 && at != pos {
			calls = append(calls, at)
		}
		if frame.Name == "<toplevel>" {
			break
		}
	}
	return calls
}

func (c *compiler) account() *Account {
	a := &Account{
		NodeFile: c.file, Environment: c.environment, Expansion: c.expansion, Cookbooks: c.books.Ordered, Attributes: c.attributes.merged,
		Resources: make(map[string]*ResourceAccount, len(c.resources)), Contributions: map[string][]value.Value{}, Source: c.text,
	}
	for _, name := range slices.Sorted(maps.Keys(c.site.tags)) {
		a.Tags = append(a.Tags, c.site.tags[name])
	}
	for _, r := range c.recipeOrder {
		a.Recipes = append(a.Recipes, r.account())
	}
	for _, r := range c.relations {
		if r.scope.live() {
			a.Relations = append(a.Relations, RelationAccount{r.plan(), r.pos})
		}
	}
	for name, p := range c.pools {
		for _, item := range p.items {
			a.Contributions[name] = append(a.Contributions[name], item.value.At(item.pos))
		}
	}
	// Asking every provider reads facts that the plan does not depend on.
	defer func(facts []plan.Fact) { c.plan.Facts = facts }(c.plan.Facts)
	standing := map[string][]ProviderAccount{}
	for _, r := range c.resources {
		if standing[r.typ.Name] == nil {
			for _, p := range c.candidates(r.typ) {
				why, err := c.passOver(p)
				if err != nil {
					why = "its when fails on this node"
				}
				standing[r.typ.Name] = append(standing[r.typ.Name], ProviderAccount{p.Name, p.Pos, why})
			}
		}
		a.Resources[r.Key] = r.account(standing[r.typ.Name])
	}
	return a
}

func (r *relation) plan() plan.Relation {
	return plan.Relation{Kind: r.kind, First: r.first.keys(), Then: r.then.keys(), Source: source(r.pos)}
}

func (r *recipe) account() *RecipeAccount {
	a := &RecipeAccount{Name: r.name, File: r.file, Entry: r.entry, Within: r.parent.label()}
	for _, i := range r.includes {
		a.Includes = append(a.Includes, Include{i.recipe.name, i.pos})
	}
	if p := r.params; p != nil {
		a.Inherits = p.parent.label()
		for _, name := range p.schema.Names() {
			a.Params = append(a.Params, p.bindings[name])
		}
	}
	return a
}

func (r *resource) account(providers []ProviderAccount) *ResourceAccount {
	a := &ResourceAccount{Step: &r.Step, Pos: r.pos, Calls: r.calls, Written: r.index, Removed: r.removed, Providers: providers}
	if outer := r.scope.owner; outer != nil {
		a.PartOf, a.PartAction = outer.Key, r.scope.action
	}
	if r.hoistedFor != nil {
		a.HoistedFor = r.hoistedFor.Key
	}
	if r.hoistedBy != nil {
		a.HoistedAt = r.hoistedBy.pos
	}
	if o := r.whole; o != nil {
		if a.Whole, a.OwnedAt = o.label, o.pos; o.owner != nil {
			a.Whole = o.owner.Key
		}
	}
	return a
}
