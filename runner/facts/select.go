package facts

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// Select returns every fact if it is given no name, the bare value of one dotted
// name, and a map by name of several. An unknown name is an error.
func (s *Set) Select(names ...string) (value.Value, error) {
	if len(names) == 0 {
		return s.All()
	}
	selected := value.NewMap(len(names))
	for _, name := range names {
		v, found, err := s.Query(name)
		if err == nil && !found {
			err = s.notFound(name)
		}
		if err != nil || len(names) == 1 {
			return v, err
		}
		selected.Set(name, v)
	}
	return selected.Value(), nil
}

func (s *Set) notFound(name string) error {
	siblings := s.siblings(name)
	if slices.Contains(siblings, name) {
		return diag.New(diag.Pos{}, "fact is absent", "The fact %q does not apply to this machine.", name).
			WithHint(`"simmer facts" lists those that do.`)
	}
	return diag.New(diag.Pos{}, "unknown fact", "There is no fact %q.", name).
		WithHint(diag.Choices(name, siblings)).WithHint(`"simmer facts" lists them.`)
}

// siblings returns the names under the longest part of name that is a fact.
func (s *Set) siblings(name string) []string {
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		if parent, found, _ := s.Query(name[:dot]); found {
			var names []string
			for key := range parent.Map().All() {
				names = append(names, name[:dot+1]+key)
			}
			return names
		}
	}
	names, _ := s.Names() // Query has reported what cannot be read
	return names
}
