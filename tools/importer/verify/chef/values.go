package chef

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"simmer/internal/value"
)

// A map with only one of these keys stands for a value that a step does not hold.
const (
	digestKey  = "$sha256"  // text that is sensitive, binary or long, by its hash
	unknownKey = "$unknown" // a value that is not known before the run, with the reason
)

func tagged(key, text string) value.Value {
	m := value.NewMap(1)
	m.Set(key, value.String(text))
	return m.Value()
}

func tag(v value.Value, key string) (text string, ok bool) {
	inner, ok := v.Map().Lookup(key)
	return inner.Str(), ok && v.Map().Len() == 1
}

// findTag returns the first tag of a kind at any depth of v.
func findTag(v value.Value, key string) (text string, ok bool) {
	if text, ok := tag(v, key); ok {
		return text, true
	}
	inner := slices.Clone(v.List())
	for _, item := range v.Map().All() {
		inner = append(inner, item)
	}
	for _, item := range inner {
		if text, ok := findTag(item, key); ok {
			return text, true
		}
	}
	return "", false
}

func isDigest(v value.Value) bool {
	_, ok := tag(v, digestKey)
	return ok
}

func digest(v value.Value) string {
	if hash, ok := tag(v, digestKey); ok {
		return hash
	}
	sum := sha256.Sum256([]byte(v.String()))
	return hex.EncodeToString(sum[:])
}

// empty reports whether v is unset, or a list or map of nothing.
func empty(v value.Value) bool {
	isList, isMap := v.Kind() == value.ListKind, v.Kind() == value.MapKind
	return v.IsNull() || isList && len(v.List()) == 0 || isMap && v.Map().Len() == 0
}

// same reports whether two values mean the same. A number equals its text, a single value
// the list of it, and text its digest. The order of a map's keys does not count.
func same(a, b value.Value) bool {
	switch {
	case empty(a) || empty(b):
		return empty(a) && empty(b)
	case a.Kind() == value.ListKind || b.Kind() == value.ListKind:
		return slices.EqualFunc(a.Items(), b.Items(), same)
	case isDigest(a) || isDigest(b):
		return digest(a) == digest(b)
	case a.Kind() == value.MapKind && b.Kind() == value.MapKind:
		differs := func(key string) bool { return !same(a.Map().Get(key), b.Map().Get(key)) }
		return !slices.ContainsFunc(keysOf(a, b), differs)
	case a.Kind() == value.FloatKind && b.Kind() == value.IntKind, a.Kind() == value.IntKind && b.Kind() == value.FloatKind:
		return a.Float() == b.Float()
	}
	return a.String() == b.String()
}

// keysOf returns the keys of two maps, in byte order.
func keysOf(a, b value.Value) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Map().Keys(), b.Map().Keys()))))
}
