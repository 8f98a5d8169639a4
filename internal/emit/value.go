package emit

import (
	"math"
	"slices"
	"strings"

	"simmer/internal/value"
)

// Open returns the node of a value.
func Open(v value.Value, sortKeys bool) Node[value.Value] {
	n := Node[value.Value]{Value: v}
	switch v.Kind() {
	case value.ListKind:
		n.Kind, n.Items = List, v.List()
	case value.MapKind:
		n.Kind = Map
		entries := v.Map().Entries()
		if sortKeys {
			entries = slices.Clone(entries)
			slices.SortFunc(entries, func(a, b value.Entry) int { return strings.Compare(a.Key, b.Key) })
		}
		for _, e := range entries {
			n.Keys = append(n.Keys, e.KeyValue())
			n.Items = append(n.Items, e.Value)
		}
	}
	return n
}

// YAMLFloat spells a float so that YAML 1.1 and 1.2 both read it as one.
func YAMLFloat(f float64) string {
	text := value.FormatFloat(f)
	switch {
	case math.IsNaN(f), math.IsInf(f, 1):
		return "." + text
	case math.IsInf(f, -1):
		return "-.inf"
	case !strings.Contains(text, "."):
		return strings.Replace(text, "e", ".0e", 1) // YAML 1.1 reads 1e+16 as text
	}
	return text
}
