package load

import (
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/cookbook"
	"simmer/runner/interp"
)

// A Definition is a macro that a cookbook declares.
type Definition struct {
	Name, Doc string
	Func      starlark.Callable
	Props     resources.Schema
	Pos       diag.Pos
}

func (ts *Types) definition(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	d := &Definition{Pos: ts.star.Caller()}
	var props *starlark.Dict
	err := eval.Unpack("definition", args, kwargs, "name", &d.Name, "function", &d.Func, "props??", &props, "doc?", &d.Doc)
	if err == nil {
		err = ts.claim("definition", d.Name, d.Pos)
	}
	if err != nil {
		return ts.errs.Abandon(d.Pos, err)
	}
	d.Props = ts.props.Schema(d.Pos, "props", props)
	ts.Definitions[d.Name] = d
	return ts.star.Globals.Late(d.Name), nil
}

// claim takes a name for a type or a definition, which are called alike.
//
// A cookbook's declaration wins over what simmer has built in under that name, so that a release
// which adds a name breaks no cookbook. A plan knows a type or provider by its name alone, so
// a built-in one is hidden on the whole node, with a warning. A builtin is hidden only from
// the code that depends on the cookbook, which interp.Globals sees to.
func (ts *Types) claim(noun, name string, pos diag.Pos) error {
	if interp.IsEmbedded(pos) {
		return nil
	}
	switch earlier, taken := ts.Origin(name); {
	case !isIdentifier(name) || eval.IsKeyword(name):
		return interp.InvalidName(noun, `"`+name+`"`)
	case earlier.File != "":
		return interp.Duplicate(noun, name, pos, earlier)
	case name == "recipe" || eval.IsUniversal(name): // part of the language: "recipe[name]", and len
		return interp.Duplicate(noun, name, pos, diag.Pos{})
	case taken:
		ts.errs.ReportAt(pos, "", shadows(noun, name, pos))
		delete(ts.byName, name)
		for _, p := range ts.providers.builtIn {
			p.Provides = slices.DeleteFunc(p.Provides, func(provided string) bool { return provided == name })
		}
	}
	return nil
}

func shadows(noun, name string, pos diag.Pos) *diag.Diagnostic {
	return diag.New(pos, noun+" hides a built-in one", "On this node %q means this one, in every cookbook.", name).
		WithHint("Give it another name, or use the built-in one.").AsWarning()
}

// Find returns the named type or nil, first loading it if it is built in as Starlark.
func (ts *Types) Find(name string) *resources.Type {
	if ts.star.Cookbooks != nil && ts.byName[name] == nil && ts.Definitions[name] == nil && isEmbeddedType(name) {
		ts.modules.run(interp.EmbeddedDir+name+".star", diag.Pos{})
		if ts.linked {
			ts.link()
		}
	}
	return ts.byName[name]
}

func isEmbeddedType(name string) bool {
	_, found := embedded.Source(name + ".star")
	return found && !strings.HasPrefix(name, "_")
}

// Origin returns where a type or definition was declared, which is no position for a type
// that is written in Go or has not loaded yet.
func (ts *Types) Origin(name string) (pos diag.Pos, found bool) {
	if t := ts.byName[name]; t != nil {
		return t.Pos, true
	}
	if def := ts.Definitions[name]; def != nil {
		return def.Pos, true
	}
	return diag.Pos{}, isEmbeddedType(name)
}

// Call serves a call of a type or definition, or reports that there is none of that name.
func (ts *Types) Call(name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if t := ts.Find(name); t != nil {
		return ts.declarer.CallType(t, args, kwargs)
	}
	if def := ts.Definitions[name]; def != nil {
		return ts.declarer.CallDefinition(def, args, kwargs)
	}
	pos := ts.star.Caller()
	cutShort := ts.errs.RecipesCutShort
	ts.errs.ReportAt(pos, "", ts.Unknown(name, "resource type or function", slices.Concat(ts.star.Globals.Known(), starlark.Universe.Keys())))
	// A misspelt type loses only its own resource. Anything else may have declared any.
	if len(args) == 1 && ts.byName[diag.Nearest(name, ts.star.Globals.Known())] != nil {
		if lost, ok := starlark.AsString(args[0]); ok {
			ts.errs.RecipesCutShort, ts.errs.LostNames = cutShort, append(ts.errs.LostNames, lost)
		}
	}
	return eval.Broken, nil
}

// Names returns the names of the types and definitions, loaded or not.
func (ts *Types) Names() []string {
	names := slices.AppendSeq(slices.AppendSeq(embedded.Types(), maps.Keys(ts.byName)), maps.Keys(ts.Definitions))
	slices.Sort(names)
	return slices.Compact(names)
}

// Unknown returns the error for a name that is not among known.
func (ts *Types) Unknown(name, noun string, known []string) error {
	ts.errs.RecipesCutShort = true
	d := diag.New(diag.Pos{}, "unknown "+noun, "There is no %s %q.", noun, name)
	for _, file := range slices.Sorted(maps.Keys(ts.modules.byFile)) {
		if m := ts.modules.byFile[file]; m.globals.Has(name) && d.Hint == "" && !strings.HasPrefix(file, interp.EmbeddedDir) {
			book, _ := cookbook.Split(file)
			label := book + "/" + strings.TrimPrefix(cookbook.Short(file), book)
			d.Hint = `Add this line: load("` + label + `", "` + name + `")`
		}
	}
	d.WithHint(eval.ChefHint(name)).WithHint(diag.Suggest(name, known)).WithHint("If another cookbook declares it, add that cookbook to depends.")
	return interp.UnlessEcho(ts.errs.LoadingCutShort, d)
}
