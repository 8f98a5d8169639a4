package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A Tree is nested data that wants to know how it is read: facts, which are
// gathered and recorded leaf by leaf, and attributes, which may yet change.
type Tree interface {
	// Get returns the value at path. If that is a map and whole is false, the
	// caller only steps through it, and it may come back empty. Starlark cannot
	// fail in the middle of a loop, so a Tree reports its own errors too.
	Get(path []string, whole bool) (v value.Value, found bool, err error)
	// Keys lists the map at path for a suggestion, without counting as a read.
	Keys(path []string) []string
}

// An Outline is a Tree that tells a look at its keys from a read of its values.
type Outline interface {
	// Has reports whether there is a value at path.
	Has(path []string) (bool, error)
	// Entries returns those of the map at path, to a caller that uses only their keys.
	Entries(path []string) []value.Entry
	// Hint returns the remedy for there being nothing at path, or "".
	Hint(path []string) string
}

// A View shows one map of a Tree to Starlark as a read-only dict.
type View struct {
	name   string
	tree   Tree
	path   []string
	fields starlark.StringDict
}

// NewView returns the View of a Tree's root, which is known by name and may
// have fields beside its keys.
func NewView(name string, tree Tree, fields starlark.StringDict) *View {
	return &View{name: name, tree: tree, fields: fields}
}

// Spell returns a path as code reads it, such as node["a"]["b"].
func Spell(name string, path []string) string {
	var b strings.Builder
	b.WriteString(name)
	for _, key := range path {
		fmt.Fprintf(&b, "[%q]", key)
	}
	return b.String()
}

// Lookup returns the value under key, and whether there is one.
func (v *View) Lookup(key starlark.Value) (starlark.Value, bool, error) {
	e, err := Key(key)
	if err != nil {
		return nil, false, err
	}
	path := append(slices.Clip(v.path), e.Key)
	child, found, err := v.tree.Get(path, false)
	switch {
	case err != nil || !found:
		return nil, false, err
	case child.Kind() == value.MapKind:
		return &View{name: v.name, tree: v.tree, path: path}, true, nil
	}
	return Frozen(child), true, nil
}

// Contains implements Container.
func (v *View) Contains(key starlark.Value) (bool, error) {
	outline, ok := v.tree.(Outline)
	if !ok {
		_, found, err := v.Lookup(key)
		return found, err
	}
	e, err := Key(key)
	if err != nil {
		return false, err
	}
	return outline.Has(append(slices.Clip(v.path), e.Key))
}

// Missing returns the error for a key that v lacks.
func (v *View) Missing(key string) *diag.Diagnostic {
	d := diag.New(diag.Pos{}, "unknown key", "%s has no key %q.", Spell(v.name, v.path), key)
	if outline, ok := v.tree.(Outline); ok {
		d.Hint = outline.Hint(append(slices.Clip(v.path), key))
	}
	return d.WithHint(diag.Suggest(key, v.tree.Keys(v.path))).
		WithHint(fmt.Sprintf(`If it is optional, read it with "in", .get(%q) or %s.dig(...).`, key, v.name))
}

// Get implements starlark.Mapping. A missing key is an error that says what is
// there instead.
func (v *View) Get(key starlark.Value) (starlark.Value, bool, error) {
	child, found, err := v.Lookup(key)
	if err == nil && !found {
		e, _ := Key(key)
		err = v.Missing(e.Key)
	}
	return child, found, err
}

// Value returns all that v shows, with its origins.
func (v *View) Value() (value.Value, error) {
	whole, _, err := v.tree.Get(v.path, true)
	return whole, err
}

// Plain implements Proxy.
func (v *View) Plain() (starlark.Value, error) {
	whole, err := v.Value()
	return Frozen(whole.Map().Value()), err
}

// entries serves those that use only the keys.
func (v *View) entries() []value.Entry {
	if outline, ok := v.tree.(Outline); ok {
		return outline.Entries(v.path)
	}
	whole, _ := v.Value()
	return whole.Map().Entries()
}

func (v *View) dict() *starlark.Dict {
	plain, _ := v.Plain()
	return plain.(*starlark.Dict)
}

func (v *View) String() string { return v.dict().String() }

// Type implements starlark.Value. It cannot be "dict", which Starlark would take
// as leave to treat a View as its own Go type.
func (v *View) Type() string { return "read-only dict" }

// Freeze implements starlark.Value.
func (v *View) Freeze() {}

// Truth implements starlark.Value.
func (v *View) Truth() starlark.Bool { return v.Len() > 0 }

// Hash implements starlark.Value.
func (v *View) Hash() (uint32, error) { return 0, errors.New("unhashable type: dict") }

// Len implements starlark.Sequence.
func (v *View) Len() int { return len(v.entries()) }

// Items implements starlark.IterableMapping.
func (v *View) Items() []starlark.Tuple { return v.dict().Items() }

// Iterate implements starlark.Iterable.
func (v *View) Iterate() starlark.Iterator {
	var keys starlark.Tuple
	for _, e := range v.entries() {
		keys = append(keys, FromValue(e.KeyValue()))
	}
	return keys.Iterate()
}

// SetKey implements starlark.HasSetKey, to explain that it cannot be done.
func (v *View) SetKey(_, _ starlark.Value) error {
	d := diag.New(diag.Pos{}, "read-only value", "%s cannot be changed.", Spell(v.name, v.path))
	if v.name == "node" {
		d.Hint = `Attributes are set in attribute files: default["a"]["b"] = ...`
	}
	return d.WithHint("Make a copy with dict(...).")
}

// Binary implements starlark.HasBinary, for the union of dicts.
func (v *View) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	other, err := Plain(other)
	switch {
	case op != syntax.PIPE || err != nil:
		return nil, err
	case side == starlark.Left:
		return starlark.Binary(op, v.dict(), other)
	}
	return starlark.Binary(op, other, v.dict())
}

// CompareSameType implements starlark.Comparable.
func (v *View) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return starlark.CompareDepth(op, v.dict(), other.(*View).dict(), depth)
}

// AttrNames implements starlark.HasAttrs.
func (v *View) AttrNames() []string {
	return append([]string{"dig", "get", "items", "keys", "values"}, v.fields.Keys()...)
}

// Attr implements starlark.HasAttrs.
func (v *View) Attr(name string) (starlark.Value, error) {
	switch name {
	case "dig":
		return starlark.NewBuiltin(name, v.dig), nil
	case "get":
		return starlark.NewBuiltin(name, v.get), nil
	case "items", "keys", "values":
		return v.dict().Attr(name)
	}
	return v.fields[name], nil
}

func (v *View) get(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var key, fallback starlark.Value = nil, starlark.None
	if err := Unpack("get", args, kwargs, "key", &key, "default?", &fallback); err != nil {
		return nil, err
	}
	child, found, err := v.Lookup(key)
	if !found {
		return fallback, err
	}
	return child, nil
}

func (v *View) dig(_ *starlark.Thread, _ *starlark.Builtin, keys starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var at, fallback starlark.Value = v, starlark.None
	if err := Unpack("dig", nil, kwargs, "default?", &fallback); err != nil {
		return nil, err
	}
	for _, key := range keys {
		var found bool
		var err error
		switch container := at.(type) {
		case *View:
			at, found, err = container.Lookup(key)
		case *starlark.Dict:
			at, found, err = container.Get(key)
		case *starlark.List:
			i, notInt := starlark.AsInt32(key)
			if found = notInt == nil && i >= -container.Len() && i < container.Len(); found {
				at = container.Index((i + container.Len()) % container.Len())
			}
		}
		if !found {
			return fallback, err
		}
	}
	return at, nil
}
