package hiera

import (
	"simmer/internal/diag"
	"simmer/internal/value"
)

// A mergedKey names a whole value: a key up to its first dot, and how it was looked up.
type mergedKey struct {
	root  string
	merge Merge
	which optionsKey
}

// A merged is a whole map or list, which is kept since code often looks up one part of it after another.
type merged struct {
	answer    *Answer
	variables *value.Map // all that its interpolations may have read
	// These are what it took of a search's limits.
	items, bytes, depth int
}

// wholeValue returns the answer for k, which nobody may change. asked is the key to name in an error.
func (s *search) wholeValue(asked string, k mergedKey) (*Answer, error) {
	a := &Answer{Key: asked, Merge: k.merge}
	k.merge.Origin = diag.Pos{}
	if m := s.hiera.merged[k]; m != nil && s.reuse(m) {
		return m.answer, nil
	}
	items, bytes := s.items, s.bytes
	if err := s.merge(a, k.root, k.which); err != nil {
		return nil, err
	}
	if kind := a.Value.Kind(); kind == value.MapKind || kind == value.ListKind {
		s.hiera.merged[k] = &merged{a, s.variables.Clone(), s.items - items, s.bytes - bytes, s.deepest - len(s.trail)}
	}
	return a, nil
}

// reuse reports whether merging again would give m, and if so counts it as done.
func (s *search) reuse(m *merged) bool {
	items, bytes, depth := s.items+m.items, s.bytes+m.bytes, len(s.trail)+m.depth
	if items > value.MaxItems || bytes > value.MaxText || depth > longestTrail {
		return false
	}
	for name, was := range m.variables.All() {
		if now, err := s.variable(name, nil, diag.Pos{}); err != nil || !now.Equal(was) {
			return false
		}
	}
	s.items, s.bytes, s.deepest = items, bytes, max(s.deepest, depth)
	return true
}

// variable is Scope.variable, and notes what the search depends on.
func (s *search) variable(name string, local *value.Map, at diag.Pos) (value.Value, error) {
	v, err := s.hiera.scope.variable(name, local, at)
	if local == nil { // else it names a level's files, which only Relocate changes
		s.variables.Set(name, v)
	}
	return v, err
}
