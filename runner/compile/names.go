package compile

import (
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/pure"
	"simmer/runner/cookbook"
)

// A place is a kind of code. A function belongs to the place that calls it, so a
// library's function may declare resources when a recipe calls it.
type place uint8

const (
	inLibrary place = 1 << iota
	inAttributes
	inDeclarations // resources, providers and definitions
	inRecipe
	inTemplate
	inDerived

	anywhere place = 1<<iota - 1
)

var placeNames = []string{"libraries", "attribute files", "resource, provider and definition files", "recipes", "templates", "derived functions"}

func (p place) String() string {
	var names []string
	for i, name := range placeNames {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}

func placeOf(file string) place {
	switch _, segment := cookbook.Split(file); segment {
	case cookbook.Attributes:
		return inAttributes
	case cookbook.Resources, cookbook.Providers, cookbook.Definitions:
		return inDeclarations
	case cookbook.Recipes:
		return inRecipe
	}
	return inLibrary
}

// enter makes p the current place, until the returned function is called.
func (c *compiler) enter(p place) (leave func()) {
	before := c.place
	c.place = p
	return func() { c.place = before }
}

// within returns an error unless the current place is among allowed.
func (c *compiler) within(allowed place, name string) error {
	if c.place&allowed != 0 {
		return nil
	}
	return diag.New(diag.Pos{}, "not allowed here", "%s cannot be used in %s.", name, c.place).WithHint("It belongs in " + allowed.String() + ".")
}

// Lookup implements eval.Names.
func (c *compiler) Lookup(name string) starlark.Value {
	v, ok := c.globals[name]
	if !ok {
		if v = c.makeGlobal(name); v != nil {
			c.globals[name] = v
		}
	}
	return v
}

func (c *compiler) makeGlobal(name string) starlark.Value {
	if b := c.builtin(name); b != nil {
		return b.bind(c)
	}
	if c.types[name] != nil {
		return c.Late(name)
	}
	return pure.Lookup(name, c.facts.at)
}

// Late implements eval.Names. It is how resource types are called.
func (c *compiler) Late(name string) starlark.Value {
	return eval.Builtin(name, func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if t := c.types[name]; t != nil {
			return c.callType(t, args, kwargs)
		}
		c.reportAt(c.machine.Caller(), "", c.unknownType(name, "resource type or function", slices.Concat(c.Known(), starlark.Universe.Keys())))
		return eval.Broken, nil
	})
}

// Known implements eval.Names.
func (c *compiler) Known() []string {
	names := slices.Concat(c.typeNames(), pure.Names())
	for _, b := range c.builtins {
		names = append(names, b.Name)
	}
	return names
}

func (c *compiler) typeNames() []string { return slices.Sorted(maps.Keys(c.types)) }

func (c *compiler) unknownType(name, noun string, known []string) error {
	c.recipesCutShort = true
	d := diag.New(diag.Pos{}, "unknown "+noun, "There is no %s %q.", noun, name)
	for _, file := range slices.Sorted(maps.Keys(c.modules)) {
		if m := c.modules[file]; m.globals.Has(name) && d.Hint == "" {
			book, _ := cookbook.Split(file)
			label := book + "/" + strings.TrimPrefix(cookbook.Short(file), book)
			d.Hint = `Add this line: load("` + label + `", "` + name + `")`
		}
	}
	d.WithHint(diag.Suggest(name, known)).WithHint("If another cookbook declares it, add that cookbook to depends.")
	return unlessEcho(c.loadingCutShort, d)
}
