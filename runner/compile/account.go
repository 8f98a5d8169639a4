package compile

import (
	"bytes"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/classify"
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
	Derived     []diag.Pos                  // where attributes are derived; each first writes a null there
	Tags        []classify.Tag              // by name
	Recipes     []*RecipeAccount            // as each began
	Resources   map[string]*ResourceAccount // by key, parts too
	// Relations holds those among parts too, which the plan leaves out.
	Relations []RelationAccount
	// Lists holds each list that is contributed to or collected, by name.
	Lists map[string]*ListAccount
	// Source returns the text of a file that the compile read, or "".
	Source func(file string) string
}

// A ListAccount tells of one collected list.
type ListAccount struct {
	CollectedAt   diag.Pos       // where collected first named it, if anything did
	Contributions []Contribution // in the list's order
	Sensitive     bool           // some of it shows in a sensitive resource
}

// A Contribution is one call of contribute that counts.
type Contribution struct {
	Value     value.Value // its origin is the call
	Key       string      // as JSON, or "" if it has none
	Repeat    bool        // an earlier one has its key, and stands for both
	Sensitive bool        // it was made inside a sensitive resource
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
	Step      *plan.Step
	Type      *resources.Type
	Pos       diag.Pos
	AmendedAt []diag.Pos
	Calls     []Call // the calls of functions and definitions that led to Pos, innermost first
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

// A Call is one of a function or definition.
type Call struct {
	Callee string
	Pos    diag.Pos
}

// A ProviderAccount says how one provider stands on this node.
type ProviderAccount struct {
	Name string
	Pos  diag.Pos
	When string // says when it is chosen, or "" if it has no when
	// PassedOver is why it is not chosen unasked, or "" if it could be. The last of
	// those is chosen, unless the resource or its type names one.
	PassedOver string
}

// A RelationAccount is a relation with its whole position.
type RelationAccount struct {
	plan.Relation
	Pos diag.Pos
}

func (c *compiler) account() *Account {
	a := &Account{
		NodeFile: c.node.File, Environment: c.node.Environment, Expansion: c.node.Expansion, Cookbooks: c.node.Cookbooks.Ordered, Attributes: c.node.Attributes,
		Resources: make(map[string]*ResourceAccount, len(c.tree.all)), Lists: map[string]*ListAccount{}, Source: c.star.Files.Text,
		Derived: c.derived, Tags: c.node.Tags,
	}
	for _, r := range c.recipes.ordered {
		a.Recipes = append(a.Recipes, r.account())
	}
	for _, r := range c.relations.all {
		if r.scope.live() {
			a.Relations = append(a.Relations, RelationAccount{r.plan(), r.pos})
		}
	}
	var guarded []byte
	for _, r := range c.tree.all {
		if r.Sensitive || r.Hides != nil {
			guarded = value.List(r.Props, r.Extra, r.Rendered).AppendJSON(guarded)
		}
	}
	for name, p := range c.collector.lists {
		a.Lists[name] = p.account(guarded)
	}
	standing := map[string][]ProviderAccount{}
	for _, r := range c.tree.all {
		if standing[r.typ.Name] == nil {
			for _, p := range c.loader.Providers.Candidates(r.typ) {
				why, err := c.loader.Providers.PassOver(p)
				if err != nil {
					why = "its when fails on this node"
				}
				standing[r.typ.Name] = append(standing[r.typ.Name], ProviderAccount{p.Name, p.Pos, p.WhenDoc, why})
			}
		}
		a.Resources[r.Key] = r.account(standing[r.typ.Name])
		a.Resources[r.Key].AmendedAt = r.amendedAt
	}
	return a
}

// account takes the JSON of all that sensitive resources hold.
func (p *collectedList) account(guarded []byte) *ListAccount {
	a := &ListAccount{CollectedAt: p.collectedAt}
	taken := map[string]bool{}
	for _, item := range p.counted() {
		whole := item.scope.owner
		a.Contributions = append(a.Contributions, Contribution{
			Value: item.value.At(item.pos), Key: item.key, Repeat: taken[item.key],
			Sensitive: whole != nil && (whole.Sensitive || whole.Hides != nil),
		})
		taken[item.key] = item.keyed
		_, _ = item.value.Rewrite(func(leaf value.Value) (value.Value, error) {
			text := bytes.Trim(leaf.AppendJSON(nil), `"`)
			a.Sensitive = a.Sensitive || (leaf.IsText() || leaf.Kind() == value.IntKind) && len(text) > 0 && bytes.Contains(guarded, text)
			return leaf, nil
		})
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
	a := &ResourceAccount{Step: r.Step, Type: r.typ, Pos: r.pos, Calls: r.calls, Written: r.index, Removed: r.removed, Providers: providers}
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
		a.Whole, a.OwnedAt = o.label, o.pos
		if o.owner != nil {
			a.Whole = o.owner.Key
		}
	}
	return a
}
