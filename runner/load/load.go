// Package load is the stage that runs every cookbook file but the recipes. It yields the node's
// attributes, and the types, definitions and providers that recipes can use.
package load

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/resources"
	"simmer/runner/content"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
	"simmer/runner/node"
	"simmer/runner/nodedata"
)

// A Loader loads one node's cookbooks. What it holds goes on growing while recipes run,
// since a recipe may load a file, and a type that is built in as Starlark loads on first use.
type Loader struct {
	Types     *Types
	Providers *Providers
	Props     *Props

	star       *interp.Interpreter
	modules    *modules
	attributes *attributes
}

// Input is what a Loader works with.
type Input struct {
	Facts   *nodedata.Facts
	Content *content.Store
	// Providers holds fresh values of the built-in ones.
	Providers []*providers.Provider
	// Names returns the names of the node and its environment.
	Names    func() (name, environment string)
	Declarer Declarer
}

// A Declarer serves the calls of types and definitions.
type Declarer interface {
	CallType(t *resources.Type, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)
	CallDefinition(def *Definition, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)
}

// New returns a Loader, which serves star's load statements and its calls of types from now on.
func New(star *interp.Interpreter, in Input) *Loader {
	errs := star.Errors
	props := &Props{star: star, errs: errs, store: in.Content}
	md := &modules{star: star, errs: errs, repo: star.Files.Repo, byFile: map[string]*module{}, ended: []string{}}
	md.attributes = &attributes{
		star: star, errs: errs, modules: md, names: in.Names, early: earlyReads{star: star},
		merged: node.NewAttributes(&node.File{}, &node.Environment{}, nil),
	}
	md.attributes.fields, md.attributes.contributions.attributes = starlark.StringDict{}, md.attributes
	ts := &Types{
		Common: resources.Common(), Definitions: map[string]*Definition{},
		star: star, errs: errs, modules: md, props: props, declarer: in.Declarer,
		byName: map[string]*resources.Type{}, declared: map[*resources.Type]*declaredType{},
		propNames: map[*resources.Type][]string{},
	}
	for _, t := range resources.Builtin() {
		ts.byName[t.Name] = t
	}
	ts.providers = &Providers{
		Registry: providers.NewRegistry(in.Providers...), builtIn: in.Providers,
		star: star, errs: errs, modules: md, props: props, types: ts, facts: in.Facts,
		declared: map[string]*DeclaredProvider{}, chosen: map[*resources.Type]*providers.Provider{},
		usesOf: map[starlark.Value][]eval.Use{},
	}
	md.types = ts
	star.Machine.Thread.Load, star.Globals.Declared = md.load, ts
	return &Loader{ts, ts.providers, props, star, md, md.attributes}
}

// Builtins returns the names that read and write attributes, and that declare things.
func (ld *Loader) Builtins() []interp.Builtin {
	return slices.Concat(ld.attributes.builtins(), ld.Props.builtins(), ld.Types.builtins(), ld.Providers.builtins())
}

// Load runs each segment in turn over all cookbooks. Attribute files write into attributes.
// It returns the lines at which attributes are derived.
func (ld *Loader) Load(books *cookbook.Set, attributes *node.Attributes) (derived []diag.Pos) {
	ld.star.Cookbooks, ld.attributes.merged = books, attributes
	ld.modules.loadSegments(cookbook.Libraries)
	ld.attributes.open = true
	ld.modules.loadSegments(cookbook.Attributes)
	ld.attributes.freeze()
	ld.modules.loadSegments(cookbook.Resources, cookbook.Providers)
	ld.modules.loadSegments(cookbook.Definitions)
	ld.Types.link()
	return ld.attributes.derivedAt
}

// SetRunList gives node its roles and recipes.
func (ld *Loader) SetRunList(roles, recipes []string) {
	ld.attributes.fields["roles"] = eval.Frozen(value.Strings(roles...))
	ld.attributes.fields["recipes"] = eval.Frozen(value.Strings(recipes...))
}

// Contributions returns what lets recipes add to the attributes.
func (ld *Loader) Contributions() *Contributions { return &ld.attributes.contributions }

// Loaded returns the cookbook files that have loaded, as each ended.
func (ld *Loader) Loaded() []string { return ld.modules.ended }
