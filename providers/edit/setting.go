package edit

import (
	"errors"
	"fmt"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A setting is a key of nested maps, and what should become of it.
type setting struct {
	path    []string
	value   value.Value
	present bool
}

var errUnsafe = errors.New("the key cannot be changed alone: it is repeated, shared through an anchor, or in a form that simmer does not edit; manage the whole file")

// edit has splice change the text, and reads the result back. A splice that
// misjudged the syntax is so a refusal, and never a damaged file.
func (s setting) edit(text string, read func(string) (value.Value, error), splice func(string) (string, error)) (string, error) {
	have, err := read(text)
	if fault, ok := errors.AsType[*diag.Diagnostic](err); ok {
		err = fmt.Errorf("line %d: %s: %s", fault.Pos.Line, fault.Summary, strings.TrimSpace(fault.Detail+" "+fault.Hint))
	}
	if err != nil {
		return "", err
	}
	if have.IsNull() {
		have = new(value.Map).Value()
	}
	want, err := s.applied(have, 0)
	if err != nil || want.Equal(have) {
		return text, err
	}
	if text, err = splice(text); err != nil {
		return "", err
	}
	if got, err := read(text); err != nil || !got.Equal(want) && (!got.IsNull() || want.Map().Len() > 0) {
		return "", errUnsafe
	}
	return text, nil
}

// applied returns v, which stands at the first depth keys of the path, as it should be.
func (s setting) applied(v value.Value, depth int) (value.Value, error) {
	if depth == len(s.path) {
		return s.value, nil
	}
	key := s.path[depth]
	child, has := v.Map().Lookup(key)
	switch {
	case !s.present && !has:
		return v, nil
	case v.Kind() != value.MapKind && !v.IsNull():
		where := "the document"
		if depth > 0 {
			where = fmt.Sprintf("%q", strings.Join(s.path[:depth], "."))
		}
		return v, fmt.Errorf("line %d: %s is a %s, which has no keys; set the whole of it", v.Origin.Line, where, v.Kind())
	}
	m := &value.Map{}
	for k, item := range v.Map().All() {
		m.Set(k, item)
	}
	if !s.present && depth == len(s.path)-1 {
		m.Delete(key)
		return m.Value(), nil
	}
	child, err := s.applied(child, depth+1)
	m.Set(key, child)
	return m.Value(), err
}

// nested returns the value inside the keys of the path from depth on.
func (s setting) nested(depth int) value.Value {
	v, _ := s.applied(value.Value{}, depth) // null can become any map
	return v
}

// flow writes v on one line, with scalars and keys as scalar writes them.
func flow(v value.Value, scalar func(value.Value) string) string {
	var items []string
	switch v.Kind() {
	case value.ListKind:
		for _, item := range v.List() {
			items = append(items, flow(item, scalar))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case value.MapKind:
		for key, item := range v.Map().All() {
			items = append(items, scalar(value.String(key))+": "+flow(item, scalar))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return scalar(v)
}
