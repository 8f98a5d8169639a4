package value

import (
	"iter"
	"maps"
	"slices"
)

// An Entry is one key of a Map.
type Entry struct {
	// Key is the key's text: "80" for the int 80.
	Key string
	// KeyKind is IntKind for a key written as an int, so that code and
	// templates get an int back. Any other kind means a string.
	KeyKind Kind
	Value   Value
}

// A Map keeps its keys in the order they were first set. The zero Map is empty
// and ready for use; a nil Map can be read.
type Map struct {
	entries []Entry
	index   map[string]int // nil while a scan is faster
}

const indexFrom = 16

// NewMap returns an empty Map with room for size keys.
func NewMap(size int) *Map { return &Map{entries: make([]Entry, 0, size)} }

// Value returns m as a Value, after which m must not change.
func (m *Map) Value() Value { return Value{kind: MapKind, ref: m} }

// Len returns the number of keys.
func (m *Map) Len() int { return len(m.Entries()) }

// Entries returns the entries in order. The caller must not change them.
func (m *Map) Entries() []Entry {
	if m == nil {
		return nil
	}
	return m.entries
}

// All yields the keys and values in order.
func (m *Map) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, e := range m.Entries() {
			if !yield(e.Key, e.Value) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (m *Map) Keys() []string {
	keys := make([]string, m.Len())
	for i, e := range m.Entries() {
		keys[i] = e.Key
	}
	return keys
}

func (m *Map) find(key string) int {
	if m != nil && m.index != nil {
		if i, ok := m.index[key]; ok {
			return i
		}
		return -1
	}
	entries := m.Entries()
	for i := range entries {
		if entries[i].Key == key {
			return i
		}
	}
	return -1
}

// Lookup returns the value of key, and whether m has it.
func (m *Map) Lookup(key string) (Value, bool) {
	if i := m.find(key); i >= 0 {
		return m.entries[i].Value, true
	}
	return Value{}, false
}

// Get returns the value of key, or null.
func (m *Map) Get(key string) Value {
	v, _ := m.Lookup(key)
	return v
}

// Set gives key a value. A key that m already has keeps its place.
func (m *Map) Set(key string, v Value) { m.Put(Entry{Key: key, Value: v}) }

// Put is Set for a whole entry.
func (m *Map) Put(e Entry) {
	if i := m.find(e.Key); i >= 0 {
		m.entries[i].Value = e.Value
		return
	}
	m.entries = append(m.entries, e)
	if m.index != nil {
		m.index[e.Key] = len(m.entries) - 1
	} else {
		m.reindex()
	}
}

// Delete removes key, if m has it.
func (m *Map) Delete(key string) {
	if i := m.find(key); i >= 0 {
		m.entries = slices.Delete(m.entries, i, i+1)
		m.reindex()
	}
}

func (m *Map) reindex() {
	m.index = nil
	if len(m.entries) >= indexFrom {
		m.index = make(map[string]int, len(m.entries))
		for i, e := range m.entries {
			m.index[e.Key] = i
		}
	}
}

// Clone returns a shallow copy that may be changed.
func (m *Map) Clone() *Map {
	if m == nil {
		return &Map{}
	}
	return &Map{entries: slices.Clone(m.entries), index: maps.Clone(m.index)}
}

// Merge lays high over low. Two maps merge key by key, low's keys first; for
// any other pair, conflict decides.
func Merge(low, high Value, conflict func(low, high Value) Value) Value {
	if low.kind != MapKind || high.kind != MapKind {
		return conflict(low, high)
	}
	merged := low.Map().Clone()
	for _, e := range high.Map().Entries() {
		if under, ok := merged.Lookup(e.Key); ok {
			e.Value = Merge(under, e.Value, conflict)
		}
		merged.Put(e)
	}
	return merged.Value().At(high.Origin)
}

// Higher is the conflict rule for Merge in which the higher value always wins.
func Higher(_, high Value) Value { return high }

// Union returns the items of the lists in order, without repeats.
func Union(lists ...[]Value) []Value {
	type outline struct {
		kind Kind
		n    uint64
		s    string
	}
	var out []Value
	seen := map[outline][]Value{}
	for _, item := range slices.Concat(lists...) {
		key := outline{item.kind, item.n, item.s}
		if item.ref != nil {
			key.n = item.fingerprint()
		}
		if !slices.ContainsFunc(seen[key], item.Equal) {
			seen[key] = append(seen[key], item)
			out = append(out, item)
		}
	}
	return out
}

// fingerprint is the same for Equal values, and seldom for others.
func (v Value) fingerprint() uint64 {
	const prime = 1099511628211
	mix := func(h uint64, s string) uint64 {
		for i := range len(s) {
			h = (h ^ uint64(s[i])) * prime
		}
		return h
	}
	h := mix(v.n+uint64(v.kind), v.s)
	for _, item := range v.List() {
		h = (h ^ item.fingerprint()) * prime
	}
	for key, item := range v.Map().All() {
		h += mix(item.fingerprint(), key) // a sum, since key order does not count
	}
	return h
}
