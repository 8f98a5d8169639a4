package compile

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/manual"
	"simmer/providers"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/content"
	"simmer/runner/cookbook"
	"simmer/runner/hiera"
	"simmer/runner/load"
	"simmer/runner/node"
)

// Manual documents the builtins that cookbook code sees, beside the pure library.
func Manual() (entries []manual.Entry) {
	for _, b := range newCompiler(Input{}, newHindsight()).star.Globals.Builtins {
		entries = append(entries, manual.Entry{Name: b.Name(), Usage: b.Usage, Doc: b.Doc, Example: b.Example, In: b.In})
	}
	return entries
}

// A Catalog is all that is declared, by simmer and by every cookbook of a repo.
// The functions in its schemas must not be called.
type Catalog struct {
	Cookbooks   []*cookbook.Cookbook  // in load order
	Types       []*resources.Type     // by name; see Own
	Providers   []*providers.Provider // in the order that decides between them
	Definitions []*load.Definition    // by name
	Filters     []content.Filter      // the cookbooks' own, by name
	Recipes     []RecipeSchema        // by cookbook order, then name
	Attributes  []node.Write
	// Expands tells which actions of a provider are made of other resources.
	Expands  map[string][]string
	Warnings diag.List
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
	c := newCompiler(in, newHindsight())
	catalog := &Catalog{Expands: map[string][]string{}}
	if err := c.star.Watch(ctx, func() { c.describe(catalog) }); err != nil {
		return nil, err
	}
	catalog.Warnings = c.errs.Faults
	return catalog, nil
}

func (c *compiler) describe(catalog *Catalog) {
	if !c.classifier.Identify() {
		return
	}
	var everything []node.Item
	for _, name := range cookbook.Names(c.star.Files.Repo) {
		everything = append(everything, node.Item{Cookbook: name, Recipe: "default", Pos: diag.Pos{File: cookbook.Root + "/" + name}})
	}
	c.node, c.defaults.wholeRepo = c.classifier.Resolve(everything), true
	c.load()
	types, providers := c.loader.Types, c.loader.Providers
	for _, name := range embedded.Types() {
		types.Find(name)
	}
	catalog.Cookbooks, catalog.Attributes = c.node.Cookbooks.Ordered, c.node.Attributes.Writes
	for _, name := range types.Names() {
		if def := types.Definitions[name]; def != nil {
			catalog.Definitions = append(catalog.Definitions, def)
		} else if t := types.Find(name); t != nil {
			catalog.Types = append(catalog.Types, t)
		}
	}
	catalog.Providers = providers.Registry.All()
	for _, p := range catalog.Providers {
		if declared := providers.Declaration(p); declared != nil {
			catalog.Expands[p.Name] = slices.Sorted(maps.Keys(declared.Expand))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.store.Filters)) {
		catalog.Filters = append(catalog.Filters, c.store.Filters[name])
	}
	if !c.errs.Faults.HasErrors() {
		catalog.Recipes = c.recipes.describe()
	}
}

// describe finds every recipe of the loaded cookbooks.
func (rr *recipeRunner) describe() (all []RecipeSchema) {
	for _, book := range rr.star.Cookbooks.Ordered {
		for name, file := range cookbook.RecipeFiles(rr.star.Files.Repo, book.Name) {
			s := RecipeSchema{Name: name, File: file}
			text, _ := rr.star.Files.Read(s.File) // compiling it says what is wrong with it
			s.Doc = leadingDoc(text)
			if path.Ext(file) == ".star" && strings.Contains(text, "params") {
				rr.describeParams(book, &s)
			}
			all = append(all, s)
		}
	}
	return all
}

// describeParams runs a recipe as far as its params. What goes wrong on the way may
// be only that this node is not one the recipe is for, so it is not reported.
func (rr *recipeRunner) describeParams(book *cookbook.Cookbook, s *RecipeSchema) {
	faults := slices.Clone(rr.errs.Faults)
	rr.describing = true
	defer func() { rr.errs.Faults, rr.describing = faults, false }()
	it, err := node.ParseItem(s.Name, diag.Pos{File: s.File})
	if err != nil {
		return
	}
	if r := rr.include(book, it, nil); r != nil && r.params != nil {
		s.Params, s.Inherits = r.params.schema, r.params.parent.label()
	}
}

// leadingDoc returns the docstring, or else the block of comments, that starts a file.
func leadingDoc(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if rest, ok := strings.CutPrefix(text, `"""`); ok {
		doc, _, _ := strings.Cut(rest, `"""`)
		return strings.TrimSpace(doc)
	}
	var lines []string
	for line := range strings.Lines(text) {
		comment, ok := strings.CutPrefix(line, "#")
		if !ok {
			break
		}
		lines = append(lines, strings.TrimSpace(comment))
	}
	return strings.Join(lines, "\n")
}

// A Finding is the outcome of Lookup.
type Finding struct {
	*hiera.Answer
	// Missing is the error to give if the key was not found.
	Missing  *diag.Diagnostic
	Warnings diag.List
}

// Lookup reads one key from Hiera as the node's recipes would. It classifies the
// node, and needs no run list. Its error is a diag.List.
func Lookup(ctx context.Context, in Input, key string, merge *hiera.Merge) (*Finding, error) {
	c := newCompiler(in, newHindsight())
	found := &Finding{}
	if err := c.star.Watch(ctx, func() {
		if !c.classifier.Identify() {
			return
		}
		var err error
		if found.Answer, err = c.classifier.Hiera.Lookup(key, merge); err == nil && !found.Found {
			found.Missing = c.classifier.Hiera.Missing(found.Answer)
		}
		c.errs.Report(err)
	}); err != nil {
		return nil, err
	}
	found.Warnings = c.errs.Faults
	return found, nil
}
