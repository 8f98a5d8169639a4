package compile

import (
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/classify"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
	"simmer/runner/load"
	"simmer/runner/node"
)

// A recipeRunner runs each recipe once.
type recipeRunner struct {
	star     *interp.Interpreter
	errs     *interp.Reporter
	types    *load.Types
	frame    *frame
	tree     *resourceTree
	binder   *binder
	declarer *declarer
	effects  *effects

	byName     map[string]*recipe
	ordered    []*recipe // as each began
	ended      bool      // the last of the run list has ended
	describing bool      // recipes run only as far as their params
}

func (rr *recipeRunner) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: `include_recipe("cookbook::recipe", parameter = value, ...)`,
		Doc: "Runs a recipe here, unless it has begun already. Without `::recipe` it is the cookbook's `default`. The cookbook must be this one or among its dependencies, direct or not.\n\n" +
			"Parameters beat those of the ENC and Hiera. If the recipe has run already, they must equal the values that it ran with.",
		Example: `include_recipe("base")`,
		Where:   interp.InRecipe | interp.InExpansion, Call: rr.includeRecipe,
	}, {
		Usage:   `has_recipe("cookbook::recipe")`,
		Doc:     "Whether the repo has a recipe, be it in a cookbook that the node needs or not.",
		Example: "if has_recipe(\"base::\" + platform.family):\n    include_recipe(\"base::\" + platform.family)",
		Where:   interp.Anywhere &^ interp.InTemplate, Call: rr.hasRecipe,
	}}
}

func (rr *recipeRunner) hasRecipe(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("has_recipe", args, kwargs, "name", &name); err != nil {
		return nil, err
	}
	it, invalid := parseRecipe(name, rr.star.Caller())
	if invalid != nil {
		return starlark.False, nil //nolint:nilerr // No recipe has such a name.
	}
	file, err := rr.star.Files.Repo.First(recipeStem(it), cookbook.RecipeSuffixes()...)
	return starlark.Bool(file != ""), err
}

// recipeStem returns a recipe's file, without its ending.
func recipeStem(it node.Item) string {
	return cookbook.RecipeDir(it.Cookbook) + "/" + strings.ReplaceAll(it.Recipe, "::", "/")
}

// A recipe is one that has begun.
type recipe struct {
	name       string
	index      int // how many began before it
	file       string
	entry      node.Item // what first asked for it
	parent     *recipe   // the recipe that it ran inside, if the run list did not start it
	includedBy []*recipe
	includes   []inclusion // in the order written
	running    bool
	failed     bool

	params *parameters // nil unless it has declared them
	heir   *recipe     // the one whose inherits started it

	own []*resource // what it declares in the main order
}

// An inclusion is one recipe's first request for another.
type inclusion struct {
	recipe   *recipe
	pos      diag.Pos
	sequence int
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

func (rr *recipeRunner) includeRecipe(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	if err := eval.Unpack("include_recipe", args, nil, "name", &name); err != nil {
		return nil, err
	}
	pos := rr.star.Caller()
	if !rr.describing {
		rr.includeByName(name, rr.star.Keywords(pos, kwargs), pos)
	}
	return starlark.None, nil
}

func (rr *recipeRunner) includeByName(name string, explicit *value.Map, pos diag.Pos) {
	book, it, ok := rr.findRecipe(name, pos)
	if ok && (rr.byName[it.String()] != nil && explicit.Len() == 0 || rr.effects.allow(pos, "include %s", it)) {
		rr.binder.supply(it.String(), explicit)
		rr.include(book, it, nil)
	}
}

// findRecipe reads the name of a recipe that the code at pos wants to run.
func (rr *recipeRunner) findRecipe(name string, pos diag.Pos) (book *cookbook.Cookbook, it node.Item, ok bool) {
	it, err := parseRecipe(name, pos)
	if err == nil {
		book, err = rr.star.Use(it.Cookbook, pos)
	}
	rr.errs.ReportAt(pos, "", err)
	if err != nil {
		rr.errs.RecipesCutShort = true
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
func (rr *recipeRunner) include(book *cookbook.Cookbook, it node.Item, heir *recipe) *recipe {
	r, begun := rr.byName[it.String()]
	if !begun {
		file, err := rr.fileOf(book, it)
		if err == nil && rr.ended {
			err = diag.New(it.Pos, "include comes too late", "This resource is expanded after the last recipe, so %s can no longer run.", it).
				WithHint("Include it from the recipe that declares the resource.")
		}
		if err != nil {
			rr.errs.ReportAt(it.Pos, "", err)
			rr.errs.RecipesCutShort = true
			return nil
		}
		r = &recipe{name: it.String(), index: len(rr.ordered), file: file, entry: it, parent: rr.frame.recipe, heir: heir}
		rr.byName[r.name] = r
		rr.ordered = append(rr.ordered, r)
	}
	if by := rr.frame.recipe; by != nil && by != r && !slices.Contains(r.includedBy, by) {
		r.includedBy, by.includes = append(r.includedBy, by), append(by.includes, inclusion{r, it.Pos, rr.tree.sequence})
	}
	if !begun {
		rr.run(r)
	}
	return r
}

func (rr *recipeRunner) run(r *recipe) {
	outer := *rr.frame
	*rr.frame, r.running = frame{recipe: r, scope: rr.tree.root}, true
	defer func() { *rr.frame, r.running = outer, false }()
	if path.Ext(r.file) != ".star" {
		rr.runYAML(r.file)
	} else if _, failed := rr.star.Exec(r.file); failed && !rr.describing {
		r.failed, rr.errs.RecipesCutShort = true, true
	}
	if r.params == nil && !r.failed {
		rr.binder.checkGiven(r)
	}
}

func (rr *recipeRunner) fileOf(book *cookbook.Cookbook, it node.Item) (string, error) {
	dir, stem := cookbook.RecipeDir(book.Name), recipeStem(it)

	file, err := rr.star.Files.Repo.Only(stem, cookbook.RecipeSuffixes()...)
	if file != "" || err != nil {
		return file, err
	}
	d := diag.New(it.Pos, "missing recipe", "Cookbook %s has no recipe %q.", book.Name, it.Recipe)
	if ruby, _ := rr.star.Files.Repo.First(stem, ".rb"); ruby != "" {
		d.Hint = ruby + " is Ruby. Rewrite it as Starlark (.star) or as one of Chef's YAML recipes."
	}
	return "", d.WithHint(diag.Choices(it.Recipe, rr.star.Files.Repo.Stems(dir, cookbook.RecipeSuffixes()...))).WithHint("Add " + stem + ".star.")
}

// starlarkFiles returns those of a node's run list, which are most of a repo's code.
func (rr *recipeRunner) starlarkFiles(n *classify.Node) (files []string) {
	for _, it := range n.Expansion.Recipes {
		book := n.Cookbooks.Find(it.Cookbook)
		if book == nil {
			continue
		}
		if file, err := rr.fileOf(book, it); err == nil && path.Ext(file) == ".star" {
			files = append(files, file)
		}
	}
	return files
}
