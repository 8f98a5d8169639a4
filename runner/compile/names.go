package compile

import (
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/pure"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/cookbook"
)

// A place is a kind of code. A function belongs to the place that calls it, so a
// library's function may declare resources when a recipe calls it.
type place uint16

const (
	inLibrary place = 1 << iota
	inAttributes
	inDeclarations // resources, providers and definitions
	inRecipe
	inTemplate
	inDerived
	inExpansion
	inCallback // a prop's default, coerce or check, or a provider's when
	inSite

	anywhere place = 1<<iota - 1
)

var placeNames = []string{"libraries", "attribute files", "resource, provider and definition files", "recipes", "templates", "derived functions", "expand functions", "functions of prop and when", "site.star"}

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
	if file == siteFile {
		return inSite
	}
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
	if c.callable(name) {
		return c.Late(name)
	}
	return pure.Lookup(name, c.facts.at)
}

// callable reports whether name is a resource type or a definition.
func (c *compiler) callable(name string) bool {
	return c.types[name] != nil || c.definitions[name] != nil || isEmbeddedType(name)
}

// Late implements eval.Names. It is how resource types and definitions are called.
func (c *compiler) Late(name string) starlark.Value {
	return eval.Builtin(name, func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return c.callDeclared(name, args, kwargs)
	})
}

func (c *compiler) callDeclared(name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if t := c.findType(name); t != nil {
		return c.callType(t, args, kwargs)
	}
	pos := c.machine.Caller()
	if def := c.definitions[name]; def != nil {
		if err := c.within(inRecipe|inExpansion, name); err != nil {
			return nil, err
		}
		subject, given := c.arguments(name, pos, args, kwargs)
		return c.callDefinition(def, subject, given, pos)
	}
	cutShort := c.recipesCutShort
	c.reportAt(pos, "", c.unknownType(name, "resource type or function", slices.Concat(c.Known(), starlark.Universe.Keys())))
	// A misspelt type loses only its own resource. Anything else may have declared any.
	if len(args) == 1 && c.types[diag.Nearest(name, c.Known())] != nil {
		if lost, ok := starlark.AsString(args[0]); ok {
			c.recipesCutShort, c.lostNames = cutShort, append(c.lostNames, lost)
		}
	}
	return eval.Broken, nil
}

// taken reports whether the running code may use a type or definition with a builtin's name.
func (c *compiler) taken(name string) bool {
	if t := c.types[name]; t != nil {
		return c.mayUse(t.Pos, c.machine.Caller()) == nil
	}
	def := c.definitions[name]
	return def != nil && c.mayUse(def.pos, c.machine.Caller()) == nil
}

// Known implements eval.Names.
func (c *compiler) Known() []string {
	names := slices.Concat(c.typeNames(), pure.Names())
	for _, b := range c.builtins {
		names = append(names, b.Name)
	}
	return names
}

// typeNames returns the names of the types and definitions, loaded or not.
func (c *compiler) typeNames() []string {
	names := slices.AppendSeq(slices.AppendSeq(embedded.Types(), maps.Keys(c.types)), maps.Keys(c.definitions))
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *compiler) propNames(t *resources.Type) []string {
	if c.namesOf[t] == nil {
		c.namesOf[t] = t.Props.Names()
	}
	return c.namesOf[t]
}

func (c *compiler) unknownType(name, noun string, known []string) error {
	c.recipesCutShort = true
	d := diag.New(diag.Pos{}, "unknown "+noun, "There is no %s %q.", noun, name)
	for _, file := range slices.Sorted(maps.Keys(c.modules)) {
		if m := c.modules[file]; m.globals.Has(name) && d.Hint == "" && !strings.HasPrefix(file, embeddedDir) {
			book, _ := cookbook.Split(file)
			label := book + "/" + strings.TrimPrefix(cookbook.Short(file), book)
			d.Hint = `Add this line: load("` + label + `", "` + name + `")`
		}
	}
	d.WithHint(diag.Suggest(name, known)).WithHint("If another cookbook declares it, add that cookbook to depends.")
	return unlessEcho(c.loadingCutShort, d)
}
