package nodedata

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/interp"
)

// A condition asks that a node's facts or exports have a value at a path.
type condition struct {
	path []string // from the node, so it starts with "facts" or "exports"
	want value.Value
}

// conditionsIn reads an argument of search: a dict from dotted paths, or tuples of keys, to values.
func conditionsIn(argument string, given *starlark.Dict) (all []condition, err error) {
	if given == nil {
		return nil, nil
	}
	for key, item := range given.Entries() {
		keys, err := eval.ToValue(key, diag.Pos{})
		if err != nil {
			return nil, err
		}
		c := condition{path: keys.Strings()}
		if keys.Kind() == value.StringKind {
			c.path = strings.Split(keys.Str(), ".")
		}
		if len(c.path) == 0 || slices.Contains(c.path, "") {
			return nil, interp.InvalidCall(`Write "os.family", or ("os", "family").`, "%s is no path into the %s of a node.", key, argument)
		}
		c.path = append([]string{argument}, c.path...)
		if c.want, err = eval.ToValue(item, diag.Pos{}); err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}

// holds reports whether a node has the value there, or a list with it. None asks that it have nothing.
func (c condition) holds(node value.Value) bool {
	have, _ := node.Dig(c.path...)
	return c.wants(have) || slices.ContainsFunc(have.List(), c.wants)
}

// wants compares as "==" does, so 80 is 80.0.
func (c condition) wants(have value.Value) bool {
	if have.Kind() == value.IntKind && c.want.Kind() == value.FloatKind || have.Kind() == value.FloatKind && c.want.Kind() == value.IntKind {
		same, _ := starlark.Equal(eval.FromValue(have), eval.FromValue(c.want)) // numbers always compare
		return same
	}
	return have.Equal(c.want)
}

func (c condition) String() string {
	return strings.Join(c.path, ".") + " = " + string(c.want.AppendJSON(nil))
}
