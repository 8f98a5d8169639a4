// Package nested sets a key in a JSON, YAML or TOML file. It splices the value into
// the text, so comments and layout stay, and parses the result to check it.
//
// Errors name lines and keys, and never a value, since the file may hold secrets.
package nested

import (
	"errors"
	"fmt"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/emit"
	"simmer/internal/memcap"
	"simmer/internal/value"
	"simmer/providers/edit/page"
)

const blanks = page.Blanks

// A Setting is a key of nested maps, and what should become of it.
type Setting struct {
	Format  string      // "json", "yaml" or "toml"
	Key     value.Value // a list of keys, or a string in which dots part them
	Value   value.Value
	Present bool
	Append  bool // Value's items are added to the key's list, or taken from it

	Memo *page.Memo // of the file; it may be nil
}

// A change is a Setting once it is known which key of the document it means.
type change struct {
	path    []string
	value   value.Value
	present bool
	items   *itemChange // set if value is the key's list with items added or taken out
}

var errUnsafe = errors.New("the key cannot be changed alone: it is shared through an anchor, " +
	"or is in a form that simmer does not edit; manage the whole file")

func repeatedKey(key string, line int) error {
	return fmt.Errorf("line %d: %q is repeated; remove one of the two", line, key)
}

// atLine puts the line of v before err, if that is known.
func atLine(v value.Value, err error) error {
	if v.Origin.Line == 0 {
		return err
	}
	return fmt.Errorf("line %d: %w", v.Origin.Line, err)
}

// Edit returns text as s wants it. It reads the result back, so a misjudged syntax
// is a refusal and never a damaged file.
func (s Setting) Edit(text string) (string, error) {
	const node = 400 // bytes
	read, splice := readYAML, change.spliceYAML
	cost := memcap.Cost{"\n": node, ",": 3 * node, ": ": 3 * node, "- ": 2 * node, "? ": 3 * node, "[": 2 * node, "{": 2 * node}
	switch s.Format {
	case "json":
		read, splice = readJSON, change.spliceJSON
		cost = memcap.Cost{",": node, "[": node, "{": node}
	case "toml":
		read, splice = readTOML, change.spliceTOML
		cost = memcap.Cost{"=": 2 * node, ",": node, ".": node / 4, "[": node, "{": node}
	}
	if err := page.CheckRoom(text, cost); err != nil {
		return "", err
	}
	have, err := page.Parse(s.Memo, s.Format, text, read)
	if fault, ok := errors.AsType[*diag.Diagnostic](err); ok {
		// Its detail may quote the file.
		err = fmt.Errorf("line %d: %s. %s", fault.Pos.Line, fault.Summary, fault.Hint)
	}
	if err != nil {
		return "", err
	}
	if have.IsNull() {
		have = new(value.Map).Value()
	}
	c, err := s.resolve(text, have)
	if err != nil {
		return "", err
	}
	old, has := have.Dig(c.path...)
	if has && c.present && old.Equal(c.value) { // spares a copy of the document
		return text, nil
	}
	want, err := c.applied(have, 0)
	if err != nil || want.Equal(have) {
		return text, err
	}
	if text, err = splice(c, text); errors.Is(err, errUnsafe) {
		return "", atLine(old, err)
	} else if err != nil {
		return "", err
	}
	got, err := page.Parse(s.Memo, s.Format, text, read)
	if got.IsNull() {
		got = new(value.Map).Value()
	}
	if s.Format == "toml" && !c.present { // a table that only dotted keys make goes with the last of them
		got, want = withoutEmpty(got, c.path), withoutEmpty(want, c.path)
	}
	if err != nil || !got.Equal(want) {
		return "", atLine(old, errUnsafe)
	}
	return text, nil
}

// withoutEmpty returns v less the empty maps along path.
func withoutEmpty(v value.Value, path []string) value.Value {
	if len(path) == 0 || v.Map().Get(path[0]).Kind() != value.MapKind {
		return v
	}
	m, child := v.Map().Clone(), withoutEmpty(v.Map().Get(path[0]), path[1:])
	m.Set(path[0], child)
	if child.Map().Len() == 0 {
		m.Delete(path[0])
	}
	return m.Value()
}

// resolve returns what s asks of the document.
func (s Setting) resolve(text string, document value.Value) (c change, err error) {
	c = change{path: s.Key.Strings(), value: s.Value, present: s.Present}
	if s.Key.Kind() != value.ListKind {
		if c.path, err = findPath(document, strings.Split(s.Key.Str(), ".")); err != nil {
			return c, err
		}
	}
	if !s.Append && (s.Present || s.Value.IsNull()) {
		return c, nil
	}
	old, _ := document.Dig(c.path...)
	unchanged := change{value: document}
	switch {
	case old.IsNull() && !s.Present:
		return unchanged, nil
	case old.IsNull() || old.Kind() == value.ListKind:
		return s.changeItems(c, text, old)
	case s.Append:
		return c, atLine(old, errors.New("the key holds no list to append to or take from; set the whole of it"))
	case old.Equal(s.Value):
		return c, nil
	case s.Format == "yaml":
		if _, node := findYAML(text, c.path); spells(node, s.Value) {
			return c, nil
		}
	case old.String() == s.Value.String():
		return c, atLine(old, errOtherType)
	}
	return unchanged, nil
}

// applied returns v, which stands at the first depth keys of the path, as it should be.
func (s change) applied(v value.Value, depth int) (value.Value, error) {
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
		return v, atLine(v, fmt.Errorf("%s is not a map, and has no keys; set the whole of it", where))
	}
	m := value.NewMap(v.Map().Len() + 1)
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
func (s change) nested(depth int) value.Value {
	v, _ := s.applied(value.Value{}, depth) // null can become any map
	return v
}

// writer returns a writer into out that keeps each list on one line, and spells scalars and keys with scalar.
func writer(out *strings.Builder, scalar func(value.Value) string) *emit.Writer[value.Value] {
	return &emit.Writer[value.Value]{
		Open:    func(v value.Value, _ int) emit.Node[value.Value] { return emit.Open(v, false) },
		Write:   func(text string) { out.WriteString(text) },
		OneLine: func(n emit.Node[value.Value]) bool { return n.Kind == emit.List },
		Scalar: func(v value.Value, at emit.Place) {
			if at.Key {
				v = value.String(v.String())
			}
			out.WriteString(scalar(v))
		},
	}
}

// flow writes v on one line.
func flow(v value.Value, scalar func(value.Value) string) string {
	var out strings.Builder
	writer(&out, scalar).Flow(v, emit.Spaced)
	return out.String()
}
