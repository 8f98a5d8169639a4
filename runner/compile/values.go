package compile

import (
	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/runner/interp"
)

// valueBuiltins returns those that make or mark a value, and need nothing of a compile but its interpreter.
func valueBuiltins(star *interp.Interpreter) []interp.Builtin {
	record := func(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var fields *starlark.Dict
		var fallback starlark.Callable
		if err := eval.Unpack("record", args, kwargs, "fields", &fields, "fallback??", &fallback); err != nil {
			return nil, err
		}
		return star.Machine.NewFields(fields, fallback), nil
	}
	sensitive := func(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var given starlark.Value
		if err := eval.Unpack("sensitive", args, kwargs, "value", &given); err != nil {
			return nil, err
		}
		v, err := eval.ToValue(given, diag.Pos{})
		if err == nil {
			star.Masks.Add(v)
		}
		return given, err
	}
	return []interp.Builtin{{
		Usage: "record(fields, fallback = None)",
		Doc: "Shows a dict's entries as fields: `r.port` is `r[\"port\"]`. `fallback` is a function of a name, which gives what the dict lacks. " +
			"A field can be set once, which freezes its value. The record itself never freezes, so several files can fill one.",
		Example: "r = record({\"host\": \"db\"}, fallback = lambda name: None)\nr.port = 5432\nlog(\"%s:%d\" % (r.host, r.port))",
		Where:   interp.Anywhere &^ interp.InTemplate, Call: record,
	}, {
		Usage:   "sensitive(value)",
		Doc:     "Returns the value, and hides it from now on wherever simmer would print it, as for a sensitive `prop`.",
		Example: `file("/etc/app/token", content = sensitive("correct horse battery"), mode = "0600")`,
		Where:   interp.Anywhere &^ interp.InTemplate, Call: sensitive,
	}}
}
