package compile

import (
	"path"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/runner/node"
)

// describeRecipes finds every recipe of the loaded cookbooks.
func (c *compiler) describeRecipes() (all []RecipeSchema) {
	for _, book := range c.books.Ordered {
		dir := book.Dir + "/" + string(cookbook.Recipes)
		entries, _ := c.repo.Walk(dir) // a cookbook need not have recipes
		for _, e := range entries {
			suffix := path.Ext(e.Name)
			if e.IsDir || !slices.Contains(recipeSuffixes, suffix) {
				continue
			}
			s := RecipeSchema{Name: book.Name + "::" + strings.ReplaceAll(strings.TrimSuffix(e.Name, suffix), "/", "::"), File: dir + "/" + e.Name}
			text, _ := c.read(s.File) // compiling it says what is wrong with it
			s.Doc = leadingDoc(text)
			if suffix == ".star" && strings.Contains(text, "params") {
				c.describeParams(book, &s)
			}
			all = append(all, s)
		}
	}
	return all
}

// describeParams runs a recipe as far as its params. What goes wrong on the way may
// be only that this node is not one the recipe is for, so it is not reported.
func (c *compiler) describeParams(book *cookbook.Cookbook, s *RecipeSchema) {
	faults := slices.Clone(c.faults)
	c.describing = true
	defer func() { c.faults, c.describing = faults, false }()
	it, err := node.ParseItem(s.Name, diag.Pos{File: s.File})
	if err != nil {
		return
	}
	if r := c.include(book, it, nil); r != nil && r.params != nil {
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
