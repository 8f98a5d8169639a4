package classify

import (
	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/interp"
)

// Parameters holds the values that recipes are given before they run.
type Parameters struct {
	errs     *interp.Reporter
	byRecipe map[string]*Supplied
}

// Supplied holds the values that a recipe has been given.
type Supplied struct{ Explicit, ENC *value.Map }

// Of returns what a recipe has been given.
func (ps *Parameters) Of(recipe string) *Supplied {
	if ps.byRecipe[recipe] == nil {
		ps.byRecipe[recipe] = &Supplied{&value.Map{}, &value.Map{}}
	}
	return ps.byRecipe[recipe]
}

// Supply gives a recipe an explicit value, which must agree with any that it has.
func (ps *Parameters) Supply(recipe, name string, v value.Value) {
	explicit := ps.Of(recipe).Explicit
	switch earlier := explicit.Get(name); {
	case interp.IsBroken(v):
	case v.Holds(value.OpaqueKind):
		ps.errs.ReportAt(v.Origin, name, interp.Misplaced(v))
	case earlier.IsNull():
		explicit.Set(name, v)
	case !v.IsNull() && !v.Equal(earlier):
		ps.errs.ReportAt(v.Origin, name, Clash(recipe, name, v, earlier))
	}
}

// Clash returns the error for two explicit values. It shows neither, since whether
// they are sensitive is not known yet.
func Clash(recipe, name string, v, earlier value.Value) error {
	return diag.New(v.Origin, "parameter has two values", "%q of recipe %s was given another value already.", name, recipe).
		WithHint("Make them agree, or keep one.").WithNote(earlier.Origin, "it was given here")
}
