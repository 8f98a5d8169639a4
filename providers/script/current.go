package script

import (
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

// compare serves the argument current of ctx.change. It reports whether the change is needed, and
// returns the other arguments, with the old and new values unless the call has its own.
func (t *turn) compare(kwargs []starlark.Tuple) (rest []starlark.Tuple, differs bool, err error) {
	named := func(name string) func(starlark.Tuple) bool {
		return func(pair starlark.Tuple) bool { return pair[0] == starlark.String(name) }
	}
	i := slices.IndexFunc(kwargs, named("current"))
	if i < 0 {
		return kwargs, true, nil
	}
	t.informed = true
	rest = slices.Delete(slices.Clone(kwargs), i, i+1)
	current, err := eval.ToValue(kwargs[i][1], diag.Pos{})
	if err != nil || current.IsNull() {
		return rest, true, err
	}
	if current.Kind() != value.MapKind {
		return nil, false, diag.New(diag.Pos{}, "invalid argument", "current of ctx.change is a %s.", current.Kind()).
			WithHint(`Write current = {"property": value}, or None if the thing is not there.`)
	}
	var from, to []string
	props := t.library.scripts.Types[t.Type]
	for name, have := range current.Map().All() {
		if !slices.Contains(props, name) {
			return nil, false, diag.New(diag.Pos{}, "unknown property", "%s has no property %q.", t.ID, name).WithHint(diag.Choices(name, props))
		}
		if want := t.Props.Get(name); !want.IsNull() && !sameSetting(have, want) {
			from, to = append(from, name+" "+have.String()), append(to, name+" "+want.String())
		}
	}
	if !slices.ContainsFunc(rest, named("old")) && !slices.ContainsFunc(rest, named("new")) {
		rest = append(rest,
			starlark.Tuple{starlark.String("old"), starlark.String(strings.Join(from, ", "))},
			starlark.Tuple{starlark.String("new"), starlark.String(strings.Join(to, ", "))})
	}
	return rest, to != nil, nil
}

// sameSetting is Equal, but a number or bool is equal to the text that spells it.
func sameSetting(have, want value.Value) bool {
	switch want.Kind() {
	case value.ListKind:
		return have.Kind() == value.ListKind && slices.EqualFunc(have.List(), want.List(), sameSetting)
	case value.MapKind:
		for key, wanted := range want.Map().All() {
			if had, found := have.Map().Lookup(key); !found || !sameSetting(had, wanted) {
				return false
			}
		}
		return have.Kind() == value.MapKind && have.Map().Len() == want.Map().Len()
	case value.IntKind, value.FloatKind:
		had, isNumber := new(big.Rat).SetString(have.String())
		wanted, isFinite := new(big.Rat).SetString(want.String())
		return have.Equal(want) || isNumber && isFinite && had.Cmp(wanted) == 0
	case value.BoolKind:
		return strings.EqualFold(have.String(), want.String())
	case value.StringKind:
		return !have.IsNull() && have.String() == want.Str()
	}
	return have.Equal(want)
}
