package compile

import (
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/cookbook"
	"simmer/runner/node"
)

var recipeSuffixes = []string{".star", ".yml", ".yaml"}

// A recipe is one that has begun.
type recipe struct {
	name       string
	file       string
	entry      node.Item // what first asked for it
	parent     *recipe   // the recipe that it ran inside, if the run list did not start it
	includedBy []*recipe
	includes   []inclusion // in the order written
	running    bool
	failed     bool

	params *parameters // nil unless it has declared them
	heir   *recipe     // the one whose inherits started it

	own   unit   // what it declares in the main order
	after []need // what must come before all of that
}

// An inclusion is one recipe's first request for another.
type inclusion struct {
	recipe *recipe
	pos    diag.Pos
	tick   int
}

// label returns the name of r, which may be nil.
func (r *recipe) label() string {
	if r == nil {
		return ""
	}
	return r.name
}

func (r *recipe) includers() []string {
	var names []string
	for _, by := range r.includedBy {
		names = append(names, by.name)
	}
	return names
}

func (c *compiler) includeRecipe(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("include_recipe", args, nil, "name", &name); err != nil {
		return nil, err
	}
	pos := c.machine.Caller()
	if !c.describing {
		c.includeByName(name, c.keywords(pos, kwargs), pos)
	}
	return starlark.None, nil
}

func (c *compiler) includeByName(name string, explicit *value.Map, pos diag.Pos) {
	if book, it, ok := c.findRecipe(name, pos); ok {
		c.supply(it.String(), explicit)
		c.include(book, it, nil)
	}
}

// findRecipe reads the name of a recipe that the code at pos wants to run.
func (c *compiler) findRecipe(name string, pos diag.Pos) (book *cookbook.Cookbook, it node.Item, ok bool) {
	it, err := parseRecipe(name, pos)
	if err == nil {
		book, err = c.use(it.Cookbook, pos)
	}
	c.reportAt(pos, "", err)
	if err != nil {
		c.recipesCutShort = true
	}
	return book, it, err == nil
}

func parseRecipe(name string, pos diag.Pos) (node.Item, error) {
	if strings.HasPrefix(name, "::") { // Chef's short form for a recipe of the same cookbook
		own, _ := cookbook.Split(pos.File)
		name = own + name
	}
	it, err := node.ParseItem(name, pos)
	if err == nil && (it.Role != "" || it.Version != "") {
		err = diag.New(pos, "invalid call", "%q is not the name of a recipe.", name).WithHint("Roles and versions belong in a run list.")
	}
	return it, err
}

// include runs a recipe here, unless it has begun already, and returns it. heir is
// the recipe that inherits from it, if that is why. It returns nil after a mistake.
func (c *compiler) include(book *cookbook.Cookbook, it node.Item, heir *recipe) *recipe {
	r, begun := c.recipes[it.String()]
	if !begun {
		file, err := c.recipeFile(book, it)
		if err == nil && c.recipesEnded {
			err = diag.New(it.Pos, "include comes too late", "This resource is expanded after the last recipe, so %s can no longer run.", it).
				WithHint("Include it from the recipe that declares the resource.")
		}
		if err != nil {
			c.reportAt(it.Pos, "", err)
			c.recipesCutShort = true
			return nil
		}
		r = &recipe{name: it.String(), file: file, entry: it, parent: c.recipe, heir: heir}
		c.recipes[r.name] = r
		c.recipeOrder = append(c.recipeOrder, r)
	}
	if by := c.recipe; by != nil && by != r && !slices.Contains(r.includedBy, by) {
		r.includedBy, by.includes = append(r.includedBy, by), append(by.includes, inclusion{r, it.Pos, c.tick})
	}
	if !begun {
		c.runRecipe(r)
	}
	return r
}

func (c *compiler) runRecipe(r *recipe) {
	outer := c.frame
	c.frame, r.running = frame{recipe: r, scope: c.root}, true
	defer func() { c.frame, r.running = outer, false }()
	if path.Ext(r.file) != ".star" {
		c.runYAML(r.file)
	} else if _, failed := c.exec(r.file); failed && !c.describing {
		r.failed, c.recipesCutShort = true, true
	}
	if r.params == nil && !r.failed {
		c.checkGiven(r)
	}
}

func (c *compiler) recipeFile(book *cookbook.Cookbook, it node.Item) (string, error) {
	dir := book.Dir + "/" + string(cookbook.Recipes)
	stem := dir + "/" + strings.ReplaceAll(it.Recipe, "::", "/")
	file, err := c.repo.Only(stem, recipeSuffixes...)
	if file != "" || err != nil {
		return file, err
	}
	d := diag.New(it.Pos, "missing recipe", "Cookbook %s has no recipe %q.", book.Name, it.Recipe)
	if ruby, _ := c.repo.First(stem, ".rb"); ruby != "" {
		d.Hint = ruby + " is Ruby. Rewrite it as Starlark (.star) or as one of Chef's YAML recipes."
	}
	return "", d.WithHint(diag.Choices(it.Recipe, c.repo.Stems(dir, recipeSuffixes...))).WithHint("Add " + stem + ".star.")
}
