package compile

import (
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// An exporter holds what the node publishes for others to search.
type exporter struct {
	star      *interp.Interpreter
	errs      *interp.Reporter
	frame     *frame
	collector *collector

	declared []export
}

// maxExports bounds the JSON of all of a node's exports. It is listed in docs/reference/limits.md.
const maxExports = 64 << 10

func (xp *exporter) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "export(key, value)",
		Doc: "Puts plain data, or `collected(...)`, in the plan, for `search` on other nodes. A fleet's agent publishes it after a run that succeeds. " +
			"Two different values under one key are an error.\n\n" +
			"Every node can read it, so it cannot hold a secret, a sensitive value or deferred text.",
		Example: `export("backend", {"host": node.name, "port": 8080})`,
		Where:   interp.InRecipe | interp.InExpansion, Call: xp.export,
	}}
}

// An export is one call of export.
type export struct {
	key   string
	value value.Value
	callSite
}

func (xp *exporter) export(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	e := export{callSite: callSite{pos: xp.star.Caller(), scope: xp.frame.scope}}
	var given starlark.Value
	if err := eval.Unpack("export", args, kwargs, "key", &e.key, "value", &given); err != nil {
		return nil, err
	}
	if err := checkLabel("key of an export", e.key); err != nil {
		return nil, err
	}
	if e.value = xp.star.Argument(e.pos, "value", given); !interp.IsBroken(e.value) {
		xp.declared = append(xp.declared, e)
	}
	return starlark.None, nil
}

// checkLabel returns an error unless text survives being stored as JSON.
func checkLabel(what, text string) error {
	if text != "" && utf8.ValidString(text) {
		return nil
	}
	return diag.New(diag.Pos{}, "invalid name", "The %s must be UTF-8 text that is not empty, not %q.", what, text).WithHint("Give it a plain name.")
}

// resolve returns the plan's exports, or null. It comes last, when collected lists are whole
// and all that is sensitive is known.
func (xp *exporter) resolve() value.Value {
	if len(xp.declared) == 0 {
		return value.Value{}
	}
	all, sites, masker := &value.Map{}, map[string]callSite{}, xp.star.Masks.Masker()
	size := len("{")
	for _, e := range xp.declared {
		if !e.scope.live() || !e.scope.canRun() {
			continue
		}
		e.value = xp.collector.fill(e.value, e.pos).Plain()
		text, err := e.encode(masker)
		switch earlier, taken := all.Lookup(e.key); {
		case err != nil:
		case !taken:
			all.Set(e.key, e.value)
			sites[e.key] = e.callSite
			size += len(text) + len(",")
			if size > maxExports {
				xp.frame.inScope(e.scope, func() {
					xp.errs.ReportAt(e.pos, "", eval.Limit("Export where the data can be fetched, not the data.",
						"With %q, the node's exports are more than %d KiB of JSON.", e.key, maxExports>>10))
				})
				return value.Value{}
			}
		case !earlier.Equal(e.value):
			xp.frame.reportConflict(xp.errs, e.callSite, sites[e.key], diag.New(e.pos, "exports conflict",
				"The export %q is %s here, and was %s.", e.key, e.value.Brief(), earlier.Brief()).
				WithHint("Make them agree, or use two keys."))
		}
		xp.frame.inScope(e.scope, func() { xp.errs.ReportAt(e.pos, "value", err) })
	}
	if all.Len() == 0 {
		return value.Value{}
	}
	return all.Value()
}

// encode returns the export as one member of a JSON object, or why other nodes cannot have it.
func (e export) encode(masker plan.Masker) (string, error) {
	if err := interp.Misplaced(e.value); err != nil {
		return "", err
	}
	refuse := func(what, hint string) (string, error) {
		return "", diag.New(e.pos, "invalid export", "The export %q holds %s.", e.key, what).WithHint(hint)
	}
	if e.value.HasDeferred() {
		return refuse("deferred text or a secret", "Every node can read exports. Export what is public, and known while compiling.")
	}
	data := e.value.AppendJSON(nil)
	if back, err := value.ParseJSON("", data); err != nil || !back.Equal(e.value) {
		return refuse("something that JSON cannot", "Encode bytes with base64, and keep numbers finite.")
	}
	text := string(value.AppendQuoted(nil, e.key)) + ":" + string(data)
	if masker.Hide(text) != text {
		return refuse("a sensitive value", "Every node can read exports. Give that value to the nodes that need it as a secret.")
	}
	return text, nil
}
