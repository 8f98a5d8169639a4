package interp

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/pure"
)

// A Builtin is a name that every cookbook file sees, with its docs. It is a
// function if Call is set, and otherwise a value.
type Builtin struct {
	// These are as in a manual.Entry. Usage starts with the name.
	Usage, Doc, Example, In string

	Where Place
	Call  func(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)
	Value func() starlark.Value // called when a file first names it
}

// Name returns what code calls b.
func (b Builtin) Name() string {
	if end := strings.IndexAny(b.Usage, "(.["); end >= 0 {
		return b.Usage[:end]
	}
	return b.Usage
}

// Declarations are the resource types and definitions, which code calls like builtins.
type Declarations interface {
	// Origin returns where a name was declared, which for a built-in type is in no cookbook.
	Origin(name string) (pos diag.Pos, found bool)
	Names() []string
	// Call serves a call of name, or reports that nothing declares it.
	Call(name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)
}

// noDeclarations stands in until the load stage is set up.
type noDeclarations struct{}

func (noDeclarations) Origin(string) (diag.Pos, bool) { return diag.Pos{}, false }
func (noDeclarations) Names() []string                { return nil }

func (noDeclarations) Call(name string, _ starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return nil, diag.New(diag.Pos{}, "unknown function", "There is no function %q.", name)
}

// Globals are the names that a file sees without loading them. It implements eval.Names.
type Globals struct {
	Builtins []Builtin
	Declared Declarations
	Facts    pure.Facts // for the pure library

	star  *Interpreter
	bound map[string]starlark.Value
}

// Lookup returns what name stands for, or nil.
func (g *Globals) Lookup(name string) starlark.Value {
	if v := g.bound[name]; v != nil {
		return v
	}
	v := g.bind(name)
	if v != nil {
		g.bound[name] = v
	}
	return v
}

func (g *Globals) builtin(name string) *Builtin {
	for i := range g.Builtins {
		if b := &g.Builtins[i]; strings.HasPrefix(b.Usage, name) && b.Name() == name {
			return b
		}
	}
	return nil
}

func (g *Globals) bind(name string) starlark.Value {
	b := g.builtin(name)
	if b != nil && b.Call == nil {
		return b.Value()
	}
	if b != nil {
		return g.overridable(name, func(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			if err := g.star.Within(b.Where, name); err != nil {
				return nil, err
			}
			return b.Call(args, kwargs)
		})
	}
	origin, declared := g.Declared.Origin(name)
	if declared && !InCookbook(origin) {
		return g.Late(name)
	}
	v := pure.Lookup(name, g.Facts)
	if fn, isFunction := v.(*starlark.Builtin); isFunction {
		return g.overridable(name, fn.CallInternal)
	}
	if v == nil && declared {
		return g.Late(name)
	}
	return v
}

// overrides reports whether the code at pos gets a cookbook's type or definition in
// place of the builtin of that name: it does if it depends on that cookbook.
func (g *Globals) overrides(name string, pos diag.Pos) bool {
	origin, _ := g.Declared.Origin(name)
	return InCookbook(origin) && !IsEmbedded(pos) && g.star.MayUse(origin, pos) == nil
}

// overridable returns a built-in function that gives way to a cookbook's declaration.
// Only a call can tell, since a library loads before the types that it uses.
func (g *Globals) overridable(name string, call func(*starlark.Thread, starlark.Tuple, []starlark.Tuple) (starlark.Value, error)) starlark.Value {
	return eval.Builtin(name, func(t *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		_, declared := g.Declared.Origin(name)
		if declared && g.star.Place&(InRecipe|InExpansion) != 0 && g.overrides(name, g.star.Caller()) {
			return g.Declared.Call(name, args, kwargs)
		}
		return call(t, args, kwargs)
	})
}

// fileNames are the Globals as one file sees them. A built-in value or module has no call
// at which to give way to a cookbook's declaration, so it does that as the file begins.
type fileNames struct {
	*Globals
	file string
}

func (f fileNames) Lookup(name string) starlark.Value {
	v := f.Globals.Lookup(name)
	if _, isFunction := v.(*starlark.Builtin); !isFunction && f.overrides(name, diag.Pos{File: f.file}) {
		return f.Late(name)
	}
	return v
}

// Late returns a function that calls the type or definition which has name by then.
func (g *Globals) Late(name string) starlark.Value {
	return eval.Builtin(name, func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return g.Declared.Call(name, args, kwargs)
	})
}

// Known lists the names that Lookup knows.
func (g *Globals) Known() []string {
	names := slices.Concat(g.Declared.Names(), pure.Names())
	for _, b := range g.Builtins {
		names = append(names, b.Name())
	}
	return names
}

// ForTemplate is Lookup less what a template cannot use, so that a forgotten
// variable named like a resource type is still undefined.
func (g *Globals) ForTemplate(name string) starlark.Value {
	b := g.builtin(name)
	_, declared := g.Declared.Origin(name)
	if b != nil && b.Where&InTemplate == 0 || b == nil && declared && !slices.Contains(pure.Names(), name) {
		return nil
	}
	return g.Lookup(name)
}
