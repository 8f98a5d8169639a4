// Package oneoff serves one resource that is named on the command line: it describes the thing, or compiles a plan for it.
package oneoff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing/fstest"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers/builtin"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner"
	"simmer/runner/compile"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// A Resource is one, as a recipe would declare it.
type Resource struct {
	Type, Name string
	Props      *value.Map
}

// Line returns the call that declares r.
func (r Resource) Line() string {
	arguments := []string{eval.FromValue(value.String(r.Name)).String()}
	for name, v := range r.Props.All() {
		if eval.IsKeyword(name) {
			name += "_"
		}
		arguments = append(arguments, name+" = "+eval.FromValue(v).String())
	}
	return r.Type + "(" + strings.Join(arguments, ", ") + ")"
}

// Parse reads a built-in type, a name, and words such as mode=0644.
func Parse(typeName, name string, words []string) (Resource, error) {
	r, t := Resource{Type: typeName, Name: name, Props: &value.Map{}}, resources.Find(typeName)
	if t == nil && !slices.Contains(embedded.Types(), typeName) {
		return r, diag.New(diag.Pos{}, "unknown type", "There is no built-in type %q.", typeName).
			WithHint(diag.Suggest(typeName, typeNames())).WithHint(`"simmer doc" lists them.`)
	}
	for _, word := range words {
		key, text, found := strings.Cut(word, "=")
		_, repeated := r.Props.Lookup(key)
		if !found || key == "" || strings.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" || repeated {
			return r, diag.New(diag.Pos{}, "invalid property", "%q does not set a property of its own.", word).
				WithHint("Write each once, like mode=0644. A list is JSON, as in 'action=[\"enable\",\"start\"]'.")
		}
		var p *resources.Prop
		if t != nil {
			p = t.Props.Find(key)
		}
		r.Props.Set(key, parseValue(p, text))
	}
	return r, nil
}

func typeNames() []string {
	names := embedded.Types()
	for _, t := range resources.Builtin() {
		names = append(names, t.Name)
	}
	return names
}

// parseValue reads text as JSON only where the property, which may be nil, can take what that gives. So content=1 stays text.
func parseValue(p *resources.Prop, text string) value.Value {
	parsed, err := value.ParseJSON("", []byte(text))
	if text == "True" || text == "False" {
		parsed, err = value.Bool(text == "True"), nil
	}
	kind := map[value.Kind]resources.Kind{
		value.IntKind: resources.Int | resources.Float, value.FloatKind: resources.Float, value.BoolKind: resources.Bool,
		value.ListKind: resources.List, value.MapKind: resources.Dict,
	}[parsed.Kind()]
	switch {
	case p != nil && p.Kind == resources.List && text != "" && !strings.HasPrefix(text, "["): // a list of one
		return value.List(parseValue(&resources.Prop{Kind: cmp.Or(p.Of, resources.String)}, text))
	case err == nil && kind == resources.Bool && p != nil && p.Kind == resources.Int: // such as backup=False
		return parsed
	case err != nil || kind == 0 || p != nil && p.Kind&(kind|resources.Any) == 0:
		return value.String(text)
	case parsed.Kind() == value.FloatKind && parsed.String() != text: // such as the version 1.10
		return value.String(text)
	}
	return parsed
}

const recipeFile = "cookbooks/resource/recipes/default.star"

// Compile returns a plan of r alone, for this machine. It is a partial one, so it purges nothing that another plan manages.
func Compile(ctx context.Context, job runner.Job, r Resource) (*plan.Plan, diag.List, error) {
	job.Repo = ""
	known, err := job.Facts(ctx)
	if err != nil {
		return nil, nil, err
	}
	result, err := compile.Compile(ctx, compile.Input{
		Repo: fstest.MapFS{recipeFile: {Data: []byte(r.Line() + "\n")}}, RunList: new("resource"),
		Facts: known, Providers: builtin.Providers(), Node: job.NodeName(), CacheDir: state.CacheDir(job.StateDir),
	})
	if err != nil {
		faults := diag.From(err)
		for _, d := range faults {
			d.Pos, d.Excerpt = diag.Pos{}, "" // the user has written no file
			if d.Summary == "missing source" {
				*d = *diag.New(diag.Pos{}, d.Summary, "This %s needs a file of a cookbook, and the command line has no cookbook.", r.Type).
					WithHint(`Declare it in a recipe, or use file with content=, or remote_file with source=file:///PATH.`)
			}
		}
		return nil, nil, faults
	}
	for s := range result.Plan.All() {
		if strings.HasPrefix(s.Source, "resource/") {
			s.Source = "the command line"
		}
	}
	return result.Plan, result.Warnings, nil
}

func cannotDescribe(typeName string) error {
	return diag.New(diag.Pos{}, "cannot describe type", "Only these can be described: %s.", strings.Join(describable(), ", ")).
		WithHint(fmt.Sprintf(`To see how a %s differs from what you want, give its properties and --dry-run.`, typeName))
}
