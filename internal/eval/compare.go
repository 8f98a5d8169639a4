package eval

import (
	"iter"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A Proxy is a value that stands for plain data, and compares as that data.
type Proxy interface {
	starlark.Value
	Plain() (starlark.Value, error)
}

// Plain returns the data that v stands for if it is a Proxy, and otherwise v.
func Plain(v starlark.Value) (starlark.Value, error) {
	if p, ok := v.(Proxy); ok {
		return p.Plain()
	}
	return v, nil
}

// Equal is "==", which refuses what is not known yet. Anything may be compared
// with None, to see whether it is set.
func Equal(t *starlark.Thread, x, y starlark.Value) (bool, error) {
	if x == starlark.None || y == starlark.None {
		takeAsSet(x)
		takeAsSet(y)
		return x == starlark.None && y == starlark.None, nil
	}
	x, y, err := comparands(t, x, y)
	if err != nil {
		return false, err
	}
	return starlark.Equal(x, y)
}

// A Container answers "in" itself. Starlark would ask a mapping's Get, and drop
// its errors.
type Container interface {
	Contains(key starlark.Value) (bool, error)
}

// In is "x in y", which refuses what is not known yet.
func In(t *starlark.Thread, x, y starlark.Value) (_ bool, err error) {
	if err = Of(t).comparable(x, 0); err != nil {
		return false, err
	}
	switch container := y.(type) {
	case Container:
		return container.Contains(x)
	case starlark.Mapping:
	default:
		if x, y, err = comparands(t, x, y); err != nil {
			return false, err
		}
	}
	result, err := starlark.Binary(syntax.IN, x, y)
	return result == starlark.True, err
}

func comparands(t *starlark.Thread, x, y starlark.Value) (_, _ starlark.Value, err error) {
	pair := [2]starlark.Value{x, y}
	for i := 0; i < len(pair) && err == nil; i++ {
		if pair[i], err = Plain(pair[i]); err == nil {
			err = Of(t).comparable(pair[i], 0)
		}
	}
	switch pair[0].(type) {
	case *starlark.List, starlark.Tuple, *starlark.Dict:
		for i := 0; i < len(pair) && err == nil; i++ {
			if holdsProxy(pair[i], 0) {
				pair[i], err = plainThroughout(pair[i], 0)
			}
		}
	}
	return pair[0], pair[1], err
}

// holdsProxy reports whether there is a Proxy in v, which Starlark would call
// unequal to its own data. It also says so where v is too deep to tell.
func holdsProxy(v starlark.Value, depth int) bool {
	var items iter.Seq[starlark.Value]
	switch v := v.(type) {
	case Proxy:
		return true
	case *starlark.List:
		items = v.Elements()
	case starlark.Tuple:
		items = v.Elements()
	case *starlark.Dict:
		items = func(yield func(starlark.Value) bool) {
			v.Entries()(func(_, item starlark.Value) bool { return yield(item) })
		}
	default:
		return false
	}
	for item := range items {
		if depth >= value.MaxDepth || holdsProxy(item, depth+1) {
			return true
		}
	}
	return false
}

// plainThroughout returns a copy of v in which each Proxy is its data.
func plainThroughout(v starlark.Value, depth int) (_ starlark.Value, err error) {
	if depth > value.MaxDepth {
		return nil, value.TooDeep(diag.Pos{})
	}
	switch v := v.(type) {
	case *starlark.List:
		items, err := plainThroughout(starlark.Tuple(slices.Collect(v.Elements())), depth)
		tuple, _ := items.(starlark.Tuple)
		return starlark.NewList(tuple), err
	case starlark.Tuple:
		items := slices.Clone(v)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = plainThroughout(items[i], depth+1)
		}
		return items, err
	case *starlark.Dict:
		d := starlark.NewDict(v.Len())
		for key, item := range v.Entries() {
			if item, err = plainThroughout(item, depth+1); err != nil {
				break
			}
			_ = d.SetKey(key, item) // it was a key before
		}
		return d, err
	}
	return Plain(v)
}

// An Unknown is a value whose content does not exist while cookbooks run.
type Unknown interface {
	starlark.Value
	// Misuse returns the error for doing something that needs the content, such
	// as "be compared".
	Misuse(what string) error
}

func (m *Machine) comparable(v starlark.Value, depth int) (err error) {
	if u, ok := v.(Unknown); ok {
		return u.Misuse("be compared")
	}
	if !m.deferred {
		return nil
	}
	if depth > value.MaxDepth {
		return value.TooDeep(diag.Pos{})
	}
	switch v := v.(type) {
	case *starlark.List, starlark.Tuple:
		for item := range starlark.Elements(v.(starlark.Iterable)) {
			if err = m.comparable(item, depth+1); err != nil {
				break
			}
		}
	case *starlark.Dict:
		for _, item := range v.Entries() {
			if err = m.comparable(item, depth+1); err != nil {
				break
			}
		}
	}
	return err
}
