package node

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/repo"
)

// An Item is one entry of a run list: a role if Role is set, else a recipe.
type Item struct {
	Role     string
	Cookbook string
	Recipe   string // within Cookbook
	Version  string // from "recipe[name@1.0.0]"
	Pos      diag.Pos

	// Via is the role's entry through which expansion reached this one, or nil.
	Via *Item
}

// String returns "cookbook::recipe" or "role[name]".
func (it Item) String() string {
	if it.Role != "" {
		return "role[" + it.Role + "]"
	}
	return it.Cookbook + "::" + it.Recipe
}

// ParseItem reads "a", "a::b", "recipe[a::b]" or "role[c]".
func ParseItem(text string, pos diag.Pos) (Item, error) {
	it := Item{Pos: pos}
	kind, name := "recipe", strings.TrimSpace(text)
	if before, inside, ok := strings.Cut(name, "["); ok && strings.HasSuffix(inside, "]") {
		kind, name = before, strings.TrimSuffix(inside, "]")
	}
	switch kind {
	case "role":
		it.Role = name
		if cookbook.ValidName(name) {
			return it, nil
		}
	case "recipe":
		var qualified bool
		name, it.Version, _ = strings.Cut(name, "@")
		if it.Cookbook, it.Recipe, qualified = strings.Cut(name, "::"); !qualified {
			it.Recipe = "default"
		}
		// Puppet's classes nest, and a::b::c is the file recipes/b/c.
		if cookbook.ValidName(it.Cookbook) && !slices.ContainsFunc(strings.Split(it.Recipe, "::"), invalidName) {
			return it, nil
		}
	}
	return it, diag.New(pos, "invalid run list entry", "%q names neither a recipe nor a role.", text).
		WithHint(diag.Suggest(kind, []string{"recipe", "role"})).
		WithHint(`Write "cookbook", "cookbook::recipe", "recipe[cookbook::recipe]" or "role[name]".`)
}

func invalidName(name string) bool { return !cookbook.ValidName(name) }

// ParseRunList reads the comma-separated form that --run-list takes.
func ParseRunList(text string) ([]Item, error) {
	var items []value.Value
	for entry := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		items = append(items, value.String(entry).At(diag.Pos{File: "--run-list"}))
	}
	return parseItems(value.List(items...), "--run-list")
}

func parseItems(list value.Value, what string) ([]Item, error) {
	faults := diag.From(repo.Want(list, what, value.ListKind))
	var items []Item
	for _, entry := range list.List() {
		it, err := ParseItem(entry.String(), entry.Origin)
		if entry.Kind() != value.StringKind {
			err = diag.New(entry.Origin, "invalid run list entry", "%s is not a string.", entry.Brief()).WithHint("Put the name in quotes.")
		}
		faults.Add(err)
		if err == nil {
			items = append(items, it)
		}
	}
	return items, faults.Err()
}

// An Expansion is a run list with its roles replaced by what they hold.
type Expansion struct {
	Recipes []Item  // in order, without repeats
	Pins    []Item  // every entry that gives a version, repeats too
	Roles   []*Role // as each was first reached
	Applied []*Role // in the order their attributes apply: each after those it includes
}

// Expand expands items as Chef does: depth first, and each role once, so that
// roles may include each other.
func Expand(r *repo.Repo, items []Item, environment string) (*Expansion, diag.List) {
	x := &Expansion{}
	var faults diag.List
	seen := map[string]bool{}
	var expand func(items []Item, via *Item)
	expand = func(items []Item, via *Item) {
		for _, it := range items {
			it.Via = via
			if it.Version != "" {
				x.Pins = append(x.Pins, it)
			}
			if seen[it.String()] {
				continue
			}
			seen[it.String()] = true
			if it.Role == "" {
				x.Recipes = append(x.Recipes, it)
				continue
			}
			role, roleFaults := readRole(r, it)
			faults.Add(roleFaults)
			x.Roles = append(x.Roles, role)
			expand(role.runList(environment), &role.Entry)
			x.Applied = append(x.Applied, role)
		}
	}
	expand(items, nil)
	return x, faults
}

// Cookbooks returns what the recipes need, for cookbook.Resolve.
func (x *Expansion) Cookbooks() (needs []cookbook.Dependency, faults diag.List) {
	for _, it := range x.Recipes {
		needs = append(needs, cookbook.Dependency{Name: it.Cookbook, Pos: it.Pos})
	}
	for _, it := range x.Pins {
		pin, err := cookbook.ParseConstraint("= "+it.Version, it.Pos)
		faults.Add(err)
		if err == nil {
			needs = append(needs, cookbook.Dependency{Name: it.Cookbook, Pos: it.Pos, Constraints: []cookbook.Constraint{pin}})
		}
	}
	return needs, faults
}
