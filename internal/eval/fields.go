package eval

import (
	"errors"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

// Fields shows a dict's entries as fields, each of which can be set once. A file's end does not freeze it,
// so that several files can fill and read one.
type Fields struct {
	machine  *Machine
	entries  *starlark.Dict
	fallback starlark.Callable // gives what entries lacks; it may be nil
}

// NewFields returns the Fields of a dict.
func (m *Machine) NewFields(entries *starlark.Dict, fallback starlark.Callable) *Fields {
	return &Fields{m, entries, fallback}
}

func (f *Fields) String() string { return Unprintable("record") }

// Type implements starlark.Value.
func (f *Fields) Type() string { return "record" }

// Freeze implements starlark.Value.
func (f *Fields) Freeze() {}

// Truth implements starlark.Value.
func (f *Fields) Truth() starlark.Bool { return true }

// Hash implements starlark.Value.
func (f *Fields) Hash() (uint32, error) { return 0, errors.New("unhashable type: record") }

// AttrNames implements starlark.HasAttrs.
func (f *Fields) AttrNames() (names []string) {
	for key := range f.entries.Entries() {
		if name, isText := starlark.AsString(key); isText {
			names = append(names, name)
		}
	}
	return names
}

// Attr implements starlark.HasAttrs.
func (f *Fields) Attr(name string) (starlark.Value, error) {
	v, _, err := f.Get(starlark.String(Unescape(name)))
	return v, err
}

// Get implements starlark.Mapping.
func (f *Fields) Get(key starlark.Value) (starlark.Value, bool, error) {
	v, found, err := f.entries.Get(key)
	switch {
	case found || err != nil:
		return v, found, err
	case f.fallback == nil:
		return nil, false, nil
	}
	v, err = f.machine.CallWith(f.fallback, key)
	return v, err == nil, err
}

// Contains implements Container.
func (f *Fields) Contains(key starlark.Value) (bool, error) {
	if _, found, err := f.entries.Get(key); found || err != nil {
		return found, err
	}
	v, found, err := f.Get(key)
	return found && v != starlark.None, err
}

// SetField implements starlark.HasSetField.
func (f *Fields) SetField(name string, v starlark.Value) error {
	return f.SetKey(starlark.String(Unescape(name)), v)
}

// SetKey implements starlark.HasSetKey.
func (f *Fields) SetKey(key, v starlark.Value) error {
	if _, found, _ := f.entries.Get(key); found {
		return diag.New(diag.Pos{}, "field is already set", "A record's field is set once, and %s has been.", key).
			WithHint("Give the new value another name, or choose one with if and else.")
	}
	v.Freeze()
	return f.entries.SetKey(key, v)
}
