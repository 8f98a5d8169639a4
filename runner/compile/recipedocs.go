package compile

import (
	"path"
	"slices"
	"strings"

	"simmer/runner/cookbook"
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
			all = append(all, s)
		}
	}
	return all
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
