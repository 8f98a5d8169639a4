package compile

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/runner/plan"
)

func inputBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "input", Usage: "input(name, default = value)",
			Doc: "The JSON that `inputs` in `simmer.yaml` names, as a value of your own. It is fetched before the compile, and the plan records its hash. " +
				"A name that `simmer.yaml` lacks is an error, unless there is a default.",
			Example: "for peer in input(\"peers\", default = []):\n    log(peer[\"name\"])",
		},
		where: anywhere, call: (*compiler).input,
	}}
}

func (c *compiler) input(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var name string
	var fallback starlark.Value
	if err := eval.Unpack("input", args, kwargs, "name", &name, "default?", &fallback); err != nil {
		return nil, err
	}
	c.noteDataRead("input")
	v, ok := c.in.Inputs.Lookup(name)
	switch {
	case !ok && fallback != nil:
		return fallback, nil
	case !ok:
		return nil, diag.New(diag.Pos{}, "unknown input", "simmer.yaml names no input %q.", name).
			WithHint(diag.Suggest(name, c.in.Inputs.Keys())).WithHint(fmt.Sprintf("Add it there, as in: inputs: {%s: https://example.com/data.json}", name))
	case !slices.ContainsFunc(c.plan.Inputs, func(in plan.Input) bool { return in.Name == name }):
		text, err := v.MarshalJSON()
		if err != nil {
			return nil, err
		}
		c.plan.Inputs = append(c.plan.Inputs, plan.Input{Name: name, Hash: fmt.Sprintf("sha256:%x", sha256.Sum256(text))})
	}
	return eval.FromValue(v), nil
}
