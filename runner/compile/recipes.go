package compile

import (
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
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
	if err := eval.Unpack("include_recipe", args, kwargs, "name", &name); err != nil {
		return nil, err
	}
	c.includeByName(name, c.machine.Caller())
	return starlark.None, nil
}

func (c *compiler) includeByName(name string, pos diag.Pos) {
	if strings.HasPrefix(name, "::") { // Chef's short form for a recipe of the same cookbook
		own, _ := cookbook.Split(pos.File)
		name = own + name
	}
	it, err := node.ParseItem(name, pos)
	if err == nil && (it.Role != "" || it.Version != "") {
		err = diag.New(pos, "invalid call", "include_recipe takes the name of a recipe, not %q.", name).
			WithHint("Roles and versions belong in a run list.")
	}
	var book *cookbook.Cookbook
	if err == nil {
		book, err = c.use(it.Cookbook, pos)
	}
	if err != nil {
		c.reportAt(pos, "", err)
		c.recipesCutShort = true
		return
	}
	c.include(book, it)
}

// include runs a recipe here, unless it has begun already.
func (c *compiler) include(book *cookbook.Cookbook, it node.Item) {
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
			return
		}
		r = &recipe{name: it.String(), file: file, entry: it, parent: c.recipe}
		c.recipes[r.name] = r
		c.recipeOrder = append(c.recipeOrder, r)
	}
	if by := c.recipe; by != nil && by != r && !slices.Contains(r.includedBy, by) {
		r.includedBy = append(r.includedBy, by)
	}
	if begun {
		return
	}

	outer := c.frame
	c.frame = frame{recipe: r, scope: c.root}
	defer func() { c.frame = outer }()
	if path.Ext(r.file) != ".star" {
		c.runYAML(r.file)
	} else if _, failed := c.exec(r.file); failed {
		c.recipesCutShort = true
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
