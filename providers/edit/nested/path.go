package nested

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
)

// findPath returns the keys that the parts of a dotted key stand for. A document may
// spell "a.b" as two maps or as one key, and many programs take either.
func findPath(document value.Value, parts []string) ([]string, error) {
	switch found := spellings(document, parts); len(found) {
	case 0:
		return newPath(document, parts), nil
	case 1:
		return found[0], nil
	default:
		second, _ := document.Dig(found[1]...)
		return nil, atLine(second, fmt.Errorf("the key is there both as %s and as %s; give one of those lists as the key",
			value.Strings(found[0]...), value.Strings(found[1]...)))
	}
}

// spellings returns each path of v whose keys, joined by dots, make up parts.
func spellings(v value.Value, parts []string) (paths [][]string) {
	if len(parts) == 0 {
		return [][]string{nil}
	}
	for n := range parts {
		key := strings.Join(parts[:n+1], ".")
		if child, has := v.Map().Lookup(key); has {
			for _, rest := range spellings(child, parts[n+1:]) {
				paths = append(paths, slices.Insert(rest, 0, key))
			}
		}
	}
	return paths
}

// newPath returns where a key that v lacks goes: in the maps that v has, and as one
// key if a neighbour with the same first part is spelled so.
func newPath(v value.Value, parts []string) []string {
	for n := len(parts) - 1; n > 0; n-- {
		key := strings.Join(parts[:n], ".")
		if child := v.Map().Get(key); child.Kind() == value.MapKind {
			return slices.Insert(newPath(child, parts[n:]), 0, key)
		}
	}
	isKin := func(key string) bool { return strings.HasPrefix(key, parts[0]+".") }
	if slices.ContainsFunc(v.Map().Keys(), isKin) {
		return []string{strings.Join(parts, ".")}
	}
	return slices.Clone(parts)
}
