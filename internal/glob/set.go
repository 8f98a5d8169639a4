package glob

import (
	"path"
	"slices"
	"strings"
)

// A Set is a list of patterns. Those that are plain names cost nothing to match, however many there are.
type Set struct {
	names    map[string]bool
	patterns []string
}

// NewSet returns the Set of patterns that are known to be valid.
func NewSet(patterns []string) Set {
	s := Set{names: map[string]bool{}}
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, `*?[\`) {
			s.patterns = append(s.patterns, pattern)
		} else {
			s.names[pattern] = true
		}
	}
	return s
}

// Matches reports whether a relative path, or its last name, fits one of the patterns.
func (s Set) Matches(name string) bool {
	base := path.Base(name)
	return s.names[name] || s.names[base] || slices.ContainsFunc(s.patterns, func(pattern string) bool {
		whole, _ := Match(pattern, name)
		last, _ := Match(pattern, base)
		return whole || last
	})
}
