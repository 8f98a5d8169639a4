package pure

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/pyre"
)

// A match is the result of re.search and its like.
type match struct {
	re    *regexp.Regexp
	text  string
	spans []int // the start and end of each group; negative if it took no part
}

func (m *match) String() string        { return fmt.Sprintf("<match %s>", m.group(0, nil)) }
func (m *match) Type() string          { return "match" }
func (m *match) Freeze()               {}
func (m *match) Truth() starlark.Bool  { return true }
func (m *match) Hash() (uint32, error) { return 0, errors.New("unhashable type: match") }

func (m *match) group(n int, absent starlark.Value) starlark.Value {
	if m.spans[2*n] < 0 {
		return absent
	}
	return starlark.String(m.text[m.spans[2*n]:m.spans[2*n+1]])
}

func (m *match) groups(absent starlark.Value) starlark.Tuple {
	groups := make(starlark.Tuple, m.re.NumSubexp())
	for i := range groups {
		groups[i] = m.group(i+1, absent)
	}
	return groups
}

// Texts implements eval.TextHolder.
func (m *match) Texts() starlark.Tuple { return append(m.groups(starlark.None), m.group(0, nil)) }

func (m *match) number(group starlark.Value) (int, error) {
	if name, ok := group.(starlark.String); ok {
		return pyre.Group(m.re, string(name))
	}
	return pyre.Group(m.re, group.String())
}

func (m *match) Get(group starlark.Value) (starlark.Value, bool, error) {
	n, err := m.number(group)
	return m.group(n, starlark.None), err == nil, err
}

func (m *match) AttrNames() []string {
	return []string{"end", "group", "groupdict", "groups", "span", "start", "string"}
}

func (m *match) Attr(name string) (starlark.Value, error) {
	switch {
	case name == "string":
		return starlark.String(m.text), nil
	case name == "group":
		return eval.Builtin(name, m.someGroups), nil
	case name == "groups", name == "groupdict":
		return eval.Builtin(name, m.allGroups), nil
	case slices.Contains(m.AttrNames(), name):
		return eval.Builtin(name, m.position), nil
	}
	return nil, nil
}

func (m *match) someGroups(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	err := eval.Unpack(name, nil, kwargs)
	groups := make(starlark.Tuple, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		groups[i], _, err = m.Get(args[i])
	}
	switch {
	case err != nil:
		return nil, err
	case len(groups) == 0:
		return m.group(0, nil), nil
	case len(groups) == 1:
		return groups[0], nil
	}
	return groups, nil
}

func (m *match) allGroups(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var absent starlark.Value = starlark.None
	if err := eval.Unpack(name, args, kwargs, "default?", &absent); err != nil {
		return nil, err
	}
	if name == "groups" {
		return m.groups(absent), nil
	}
	named := starlark.NewDict(m.re.NumSubexp())
	for i, key := range m.re.SubexpNames() {
		if key != "" {
			_ = named.SetKey(starlark.String(key), m.group(i, absent)) // strings always hash
		}
	}
	return named, nil
}

func (m *match) position(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var group starlark.Value = starlark.MakeInt(0)
	if err := eval.Unpack(name, args, kwargs, "group?", &group); err != nil {
		return nil, err
	}
	n, err := m.number(group)
	span := starlark.Tuple{starlark.MakeInt(m.spans[2*n]), starlark.MakeInt(m.spans[2*n+1])}
	switch {
	case err != nil:
		return nil, err
	case name == "start":
		return span[0], nil
	case name == "end":
		return span[1], nil
	}
	return span, nil
}
