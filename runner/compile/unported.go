package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
)

// UnportedSummary is that of the diagnostic for a call of unported.
const UnportedSummary = "unported code"

// Unported returns the error for code that an importer could not translate.
func Unported(pos diag.Pos, why, at string) *diag.Diagnostic {
	d := diag.New(pos, UnportedSummary, "This is not ported yet: %s.", why).WithHint("Write it in Starlark or Jinja, in place of the call.")
	if at != "" {
		d.Detail += " It comes from " + at + "."
	}
	return d
}

// A porter deals with what an import has left undone.
type porter struct {
	star *interp.Interpreter
	errs *interp.Reporter

	skips   bool // what depends on unported code is left out, and the compile goes on
	reached bool
}

func (po *porter) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: `unported(source, why = "", at = "")`,
		Doc: "Stands for code that `simmer import` could not translate, with the reason and the original file and line. " +
			"Reaching it fails the compile, and `simmer check` lists every one.\n\n" +
			"`simmer compile --skip-unported` warns instead, and leaves out the resources that are built from its value. " +
			"A condition on it then counts as false, and a recipe that cannot go on without it ends there. Other mistakes become warnings, since they may come of it. Such a plan cannot be saved.",
		Example: "if False:\n    unported(\"Time.now\", why = \"compiling cannot read the clock\", at = \"recipes/default.rb:3\")",
		Where:   interp.Anywhere, Call: po.unported,
	}}
}

func (po *porter) unported(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var source, why, at string
	if err := eval.Unpack("unported", args, kwargs, "source", &source, "why?", &why, "at?", &at); err != nil {
		return nil, err
	}
	d := Unported(diag.Pos{}, why, at)
	if po.skips {
		d = d.AsWarning()
	}
	po.reached = true
	if po.star.Place == interp.InTemplate && !po.skips {
		return nil, d // the template knows the line
	}
	po.errs.Report(d)
	po.errs.RecipesCutShort = true
	return eval.Broken, nil
}

// leaveOut lets a compile that skips unported code go on without what that has spoiled. Any other
// mistake may come of a value that is missing, so it becomes a warning too.
func (po *porter) leaveOut(tree *resourceTree) {
	if !po.skips || !po.reached {
		return
	}
	for _, d := range po.errs.Faults {
		d.Warning = true
	}
	tree.dropFaulty(tree.root)
}

// passesOn reports whether a property stays broken for r's expansion, so that only the parts which use it are lost.
func (po *porter) passesOn(r *resource, v value.Value) bool {
	return po.skips && interp.IsBroken(v) && r.typ.Pos.File != ""
}

// dropFaulty takes out of a scope the resources that unported code has spoiled.
func (rt *resourceTree) dropFaulty(s *scope) {
	s.resources = slices.DeleteFunc(s.resources, (*resource).spoiled)
	for _, r := range s.resources {
		r.dropUnknown()
		for _, parts := range r.parts {
			rt.dropFaulty(parts)
		}
	}
	if s == rt.root {
		rt.all = slices.DeleteFunc(rt.all, (*resource).spoiled)
	}
}

// spoiled reports whether r, or a resource around it, has a mistake or a broken value that no part has taken over.
func (r *resource) spoiled() bool {
	for key, v := range r.given.All() {
		if interp.IsBroken(v) && (r.parts == nil || r.typ.Props.Find(key) == nil) {
			return true
		}
	}
	return r.faulty || r.scope.owner != nil && r.scope.owner.spoiled()
}
