package node

import (
	"fmt"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A Level is one source of attributes. Higher levels win.
type Level int

// The levels, lowest first. They form three groups: defaults, the node's own,
// and overrides.
const (
	Default Level = iota
	EnvironmentDefault
	RoleDefault
	ForceDefault
	Normal
	Override
	RoleOverride
	EnvironmentOverride
	ForceOverride
	levels
)

var levelNames = [levels]string{
	"default", "environment default", "role default", "force_default", "node",
	"override", "role override", "environment override", "force_override",
}

func (l Level) String() string { return levelNames[l] }

var groups = [][2]Level{{Default, Normal}, {Normal, Override}, {Override, levels}}

// A Write is one value given to an attribute, by a file of any kind.
type Write struct {
	Level Level
	Path  []string
	Value value.Value
}

// Attributes merges the levels by Chef's rules. Maps merge key by key. Within a
// group two lists join as a union, lower first; otherwise the higher value wins,
// null too.
type Attributes struct {
	// Writes lists every value that was given, in order.
	Writes []Write

	levels [levels]value.Value
	// mine holds the maps that no reader has seen, which Set may change in place.
	mine map[*value.Map]bool
	// merged holds the maps and lists that Get has returned since the last Set, by their quoted paths.
	merged map[string]value.Value
}

// NewAttributes returns the attributes that stand before any cookbook's.
func NewAttributes(file *File, env *Environment, roles []*Role) *Attributes {
	a := &Attributes{mine: map[*value.Map]bool{}}
	for l := range a.levels {
		a.levels[l] = orEmpty(value.Value{})
	}
	add := func(l Level, v value.Value) {
		if v.Map().Len() > 0 {
			a.levels[l] = value.Merge(a.levels[l], v, union)
			a.Writes = append(a.Writes, Write{Level: l, Value: v})
		}
	}
	add(Normal, file.Attributes)
	add(EnvironmentDefault, env.Defaults)
	add(EnvironmentOverride, env.Override)
	for _, role := range roles {
		add(RoleDefault, role.Defaults)
		add(RoleOverride, role.Override)
	}
	return a
}

func union(low, high value.Value) value.Value {
	if low.Kind() == value.ListKind && high.Kind() == value.ListKind {
		return value.List(value.Union(low.List(), high.List())...).At(high.Origin)
	}
	return high
}

// Set writes v at one level, replacing what that level had there. The maps along
// the path are made as needed.
func (a *Attributes) Set(l Level, path []value.Entry, v value.Value) error {
	keys := make([]string, len(path))
	for i, e := range path {
		keys[i] = e.Key
	}
	if len(path) > value.MaxDepth {
		return value.TooDeep(v.Origin)
	}
	a.merged = nil
	at := a.own(a.levels[l].Map())
	a.levels[l] = at.Value()
	for _, e := range path[:len(path)-1] {
		old := at.Get(e.Key)
		if old.Kind() != value.MapKind && !old.IsNull() {
			return diag.New(v.Origin, "attribute is not a dict", "%q is the %s %s, so it has no keys to set.", e.Key, old.Kind(), old.Brief()).
				WithHint("Set it to a dict first.").WithNote(old.Origin, "it was set here")
		}
		next := a.own(old.Map())
		e.Value = next.Value().At(v.Origin)
		at.Put(e)
		at = next
	}
	last := path[len(path)-1]
	last.Value = v
	at.Put(last)
	a.Writes = append(a.Writes, Write{Level: l, Path: keys, Value: v})
	return nil
}

func (a *Attributes) own(m *value.Map) *value.Map {
	if !a.mine[m] {
		m = m.Clone()
		a.mine[m] = true
	}
	return m
}

// At returns what one level holds at path. If that is a map it is only on loan,
// until the next Set.
func (a *Attributes) At(l Level, path []string) (value.Value, bool) { return a.levels[l].Dig(path...) }

// A stack holds each level's value at one path, or nil where a level has none.
type stack [levels]*value.Value

// top returns the level whose value decides the kind of the result, or -1.
func (s *stack) top(from, to Level) Level {
	for l := to - 1; l >= from; l-- {
		if s[l] != nil {
			return l
		}
	}
	return -1
}

// child returns the stack one key down. A value that is not a map hides the maps
// below it in its group; if it is the group's highest, those of lower groups too.
func (s *stack) child(key string) (below stack) {
	for _, g := range slices.Backward(groups) {
		if top := s.top(g[0], g[1]); top >= 0 && s[top].Kind() != value.MapKind {
			break
		}
		for l := g[1] - 1; l >= g[0] && (s[l] == nil || s[l].Kind() == value.MapKind); l-- {
			if s[l] != nil {
				if v, ok := s[l].Map().Lookup(key); ok {
					below[l] = &v
				}
			}
		}
	}
	return below
}

func (a *Attributes) stack(path []string) (s stack) {
	for l := range s {
		s[l] = &a.levels[l]
	}
	for _, key := range path {
		s = s.child(key)
	}
	return s
}

// Get returns the merged value at path. Unless whole is set a map comes back
// empty, which spares a caller that only steps through it the cost of merging.
func (a *Attributes) Get(path []string, whole bool) (value.Value, bool) {
	s := a.stack(path)
	top := s.top(0, levels)
	switch {
	case top < 0:
		return value.Value{}, false
	case s[top].Kind() == value.MapKind && !whole:
		return (*value.Map)(nil).Value(), true
	case s[top].Kind() == value.MapKind:
		clear(a.mine)
	case s[top].Kind() != value.ListKind:
		return s.merge(), true
	}
	key := fmt.Sprintf("%q", path)
	if _, known := a.merged[key]; !known {
		if a.merged == nil {
			a.merged = map[string]value.Value{}
		}
		a.merged[key] = s.merge()
	}
	return a.merged[key], true
}

func (s *stack) merge() (merged value.Value) {
	for _, g := range groups {
		if s.top(g[0], g[1]) < 0 {
			continue
		}
		var group value.Value
		for _, v := range s[g[0]:g[1]] {
			if v != nil {
				group = value.Merge(group, *v, union)
			}
		}
		merged = value.Merge(merged, group, value.Higher)
	}
	return merged
}

// Shows reports whether what level l holds at path can have a part in the merged
// value, whatever its kind.
func (a *Attributes) Shows(l Level, path []string) bool {
	s := a.stack(path)
	top := s.top(0, levels)
	return s[l] != nil && (top == l || s[top].Kind() == value.MapKind || s[top].Kind() == value.ListKind)
}

// Hidden reports whether a higher level leaves no part in the merged value to what level l
// holds at path, or would hold there.
func (a *Attributes) Hidden(l Level, path []string) bool {
	for higher := l + 1; higher < levels; higher++ {
		v, found := a.At(higher, path)
		sameGroup := higher < Normal || l > Normal
		if found && v.Kind() != value.MapKind && (v.Kind() != value.ListKind || !sameGroup) {
			return true
		}
	}
	return false
}
