package compile

import (
	"context"
	"maps"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/manual"
	"simmer/providers"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/cookbook"
	"simmer/runner/node"
)

// Manual documents the builtins that cookbook code sees, beside the pure library.
func Manual() (entries []manual.Entry) {
	for _, b := range builtins() {
		entries = append(entries, b.Entry)
	}
	return entries
}

// A Catalog is all that is declared, by simmer and by every cookbook of a repo.
// The functions in its schemas must not be called.
type Catalog struct {
	Cookbooks   []*cookbook.Cookbook  // in load order
	Types       []*resources.Type     // by name; see Own
	Providers   []*providers.Provider // in the order that decides between them
	Definitions []Definition          // by name
	Filters     []Filter              // the cookbooks' own, by name
	Recipes     []RecipeSchema        // by cookbook order, then name
	Attributes  []node.Write
	// Expands tells which actions of a provider are made of other resources.
	Expands  map[string][]string
	Warnings diag.List
}

// A Definition is a macro that a cookbook declares.
type Definition struct {
	Name, Doc string
	Props     resources.Schema
	Pos       diag.Pos
}

// A Filter is a template filter that a cookbook adds.
type Filter struct {
	Name, Doc string // Doc is its function's docstring
	Pos       diag.Pos
}

// A RecipeSchema is what a recipe says of itself.
type RecipeSchema struct {
	Name, File string
	Doc        string           // the docstring or comment that starts its file
	Params     resources.Schema // inherited ones too, less those that it binds
	Inherits   string
}

// Own returns the cookbook that made a declaration at pos, or "" if it is built in.
func Own(pos diag.Pos) string {
	book, _ := cookbook.Split(pos.File)
	return book
}

// Describe loads every cookbook of a repo, whatever the node's run list. The repo
// may be empty. Its error is a diag.List.
func Describe(ctx context.Context, in Input) (*Catalog, error) {
	c := newCompiler(in)
	catalog := &Catalog{Expands: map[string][]string{}}
	if err := c.watch(ctx, func() { c.describe(catalog) }); err != nil {
		return nil, err
	}
	catalog.Warnings = c.faults
	return catalog, nil
}

func (c *compiler) describe(catalog *Catalog) {
	if !c.classify(func() (items []node.Item) {
		for _, name := range cookbook.Names(c.repo) {
			items = append(items, node.Item{Cookbook: name, Recipe: "default", Pos: diag.Pos{File: cookbook.Root + "/" + name}})
		}
		return items
	}) {
		return
	}
	c.wholeRepo = true
	c.loadCookbooks()
	catalog.Attributes = c.attributes.merged.Writes
	for _, name := range embedded.Types() {
		c.findType(name)
	}
	catalog.Cookbooks, catalog.Providers = c.books.Ordered, c.providers.All()
	for _, name := range c.typeNames() {
		if d := c.definitions[name]; d != nil {
			catalog.Definitions = append(catalog.Definitions, Definition{d.name, d.doc, d.props, d.pos})
		} else if t := c.types[name]; t != nil {
			catalog.Types = append(catalog.Types, t)
		}
	}
	for name, p := range c.declaredProviders {
		catalog.Expands[name] = slices.Sorted(maps.Keys(p.expand))
	}
	for _, name := range slices.Sorted(maps.Keys(c.sources.filters)) {
		f := c.sources.filters[name]
		catalog.Filters = append(catalog.Filters, Filter{Name: name, Doc: docstring(f.fn), Pos: f.pos})
	}
	if !c.faults.HasErrors() {
		catalog.Recipes = c.describeRecipes()
	}
}

func docstring(fn any) string {
	if documented, ok := fn.(interface{ Doc() string }); ok {
		return documented.Doc()
	}
	return ""
}
