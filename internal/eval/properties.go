package eval

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/value"
)

// Properties lets a value that embeds it be given to dict(), or unpacked with **. It shows the
// entries of the map that it returns, less those that are null.
type Properties func() *value.Map

// Items implements starlark.IterableMapping.
func (p Properties) Items() (items []starlark.Tuple) {
	for name, v := range p().All() {
		if !v.IsNull() {
			items = append(items, starlark.Tuple{starlark.String(name), Frozen(v)})
		}
	}
	return items
}

// Get implements starlark.Mapping.
func (p Properties) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, _ := starlark.AsString(key)
	v := p().Get(name)
	return Frozen(v), !v.IsNull(), nil
}

// Iterate implements starlark.Iterable.
func (p Properties) Iterate() starlark.Iterator {
	var names starlark.Tuple
	for _, item := range p.Items() {
		names = append(names, item[0])
	}
	return names.Iterate()
}

// A PropertyRecord is a Record of a resource, whose properties also read as a dict.
type PropertyRecord struct {
	*Record
	Properties
}

// CompareSameType implements starlark.Comparable. Without it Starlark would compare the structs, which Go cannot.
func (r PropertyRecord) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, fmt.Errorf("%s has no order", r.Kind)
	}
	twin, _ := other.(PropertyRecord)
	return (r.Record == twin.Record) == (op == syntax.EQL), nil
}
