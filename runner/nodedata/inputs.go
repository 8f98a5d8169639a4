package nodedata

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// Inputs serves the values that the caller of a compile gives.
type Inputs struct {
	Read []plan.Input
	// CacheDir is "" unless some file names cache_dir.
	CacheDir string

	star     *interp.Interpreter
	values   *value.Map
	cacheDir string
}

// NewInputs returns Inputs of the named values, which may be nil.
func NewInputs(star *interp.Interpreter, values *value.Map, cacheDir string) *Inputs {
	return &Inputs{star: star, values: values, cacheDir: cacheDir}
}

// Builtins returns the names that ip serves.
func (ip *Inputs) Builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "input(name, default = value)",
		Doc: "The JSON that `inputs` in `simmer.yaml` names, as a value of your own. It is fetched before the compile, and the plan records its hash. " +
			"A name that `simmer.yaml` lacks is an error, unless there is a default.",
		Example: "for peer in input(\"peers\", default = []):\n    log(peer[\"name\"])",
		Where:   interp.Anywhere, Call: ip.input,
	}, {
		Usage:   "cache_dir",
		Doc:     "The path of a folder in the state directory, for what a cookbook wants to keep between runs. It exists when the first step runs.",
		Example: `file(cache_dir + "/last-release", content = "1.4.2\n")`,
		Where:   interp.Anywhere, Value: func() starlark.Value {
			ip.CacheDir = ip.cacheDir
			return starlark.String(ip.cacheDir)
		},
	}}
}

func (ip *Inputs) input(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	var fallback starlark.Value
	if err := eval.Unpack("input", args, kwargs, "name", &name, "default?", &fallback); err != nil {
		return nil, err
	}
	ip.star.NoteDataRead("input")
	v, ok := ip.values.Lookup(name)
	switch {
	case !ok && fallback != nil:
		return fallback, nil
	case !ok:
		return nil, diag.New(diag.Pos{}, "unknown input", "simmer.yaml names no input %q.", name).
			WithHint(diag.Suggest(name, ip.values.Keys())).
			WithHint(fmt.Sprintf("Add it there, as in: inputs: {%s: https://example.com/data.json}", name))
	case !slices.ContainsFunc(ip.Read, func(in plan.Input) bool { return in.Name == name }):
		text, err := v.MarshalJSON()
		if err != nil {
			return nil, err
		}
		ip.Read = append(ip.Read, plan.Input{Name: name, Hash: fmt.Sprintf("sha256:%x", sha256.Sum256(text))})
	}
	return eval.FromValue(v), nil
}
