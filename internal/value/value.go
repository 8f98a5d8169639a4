// Package value is the one data type behind JSON, YAML, Starlark and the plan.
// It keeps map order, int against float, raw bytes and each leaf's origin, and
// its text may hold pieces that are known only at converge time.
//
// Values are shared freely, so nobody changes a list or Map once it is in one.
package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/diag"
)

// Limits on data from any source. They are listed in docs/reference/limits.md.
const (
	MaxDepth    = 200       // lists and maps inside each other
	MaxItems    = 1_000_000 // values in one document, with aliases expanded
	MaxFileSize = 32 << 20  // bytes in one source or data file
	MaxText     = 64 << 20  // bytes in one string or rendered template
)

// Kind says what a Value holds.
type Kind uint8

// The kinds of Value.
const (
	NullKind Kind = iota
	BoolKind
	IntKind
	FloatKind
	StringKind // any bytes, not only UTF-8
	ListKind
	MapKind
	DeferredKind // text with at least one piece that is known only at its step
	BlobKind     // a file's content, named by its hash and kept beside the plan
	OpaqueKind   // a stand-in that the compiler replaces; it never reaches a plan
)

var kindNames = [...]string{"None", "bool", "int", "float", "string", "list", "dict", "deferred text", "file content", "stand-in"}

// String returns the kind's name as cookbook authors know it.
func (k Kind) String() string { return kindNames[k] }

// A Value is immutable data. The zero Value is null. Each accessor returns its
// type's zero value when the Value is of another kind.
type Value struct {
	kind Kind
	n    uint64 // a bool, an int, a float's bits or a blob's size
	s    string // a string, a blob's hash, or the digits of an int beyond int64
	ref  any    // []Value, *Map, []Piece or what is opaque

	// Origin is where the value was written.
	Origin diag.Pos
}

// Bool returns b as a Value.
func Bool(b bool) Value {
	if b {
		return Value{kind: BoolKind, n: 1}
	}
	return Value{kind: BoolKind}
}

// Int returns n as a Value.
func Int(n int64) Value { return Value{kind: IntKind, n: uint64(n)} }

// BigInt returns n as a Value. Kernel limits often exceed int64.
func BigInt(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return Value{kind: IntKind, s: n.String()}
}

// Float returns f as a Value.
func Float(f float64) Value { return Value{kind: FloatKind, n: math.Float64bits(f)} }

// String returns s as a Value.
func String(s string) Value { return Value{kind: StringKind, s: s} }

// List returns a list that takes ownership of items.
func List(items ...Value) Value { return Value{kind: ListKind, ref: items} }

// Strings returns a list of strings.
func Strings(items ...string) Value {
	list := make([]Value, len(items))
	for i, s := range items {
		list[i] = String(s)
	}
	return List(list...)
}

// Blob returns a reference to content with the given "sha256:..." hash.
func Blob(hash string, size int64) Value { return Value{kind: BlobKind, s: hash, n: uint64(size)} }

// Opaque returns a Value that carries x through lists and maps.
func Opaque(x fmt.Stringer) Value { return Value{kind: OpaqueKind, ref: x} }

// Opaque returns what v carries, or nil.
func (v Value) Opaque() fmt.Stringer {
	x, _ := v.ref.(fmt.Stringer)
	return x
}

// At returns v with its origin set.
func (v Value) At(origin diag.Pos) Value {
	v.Origin = origin
	return v
}

// Kind returns what v holds.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null, which for a property means unset.
func (v Value) IsNull() bool { return v.kind == NullKind }

// IsZero is IsNull, under the name that encoding/json's omitzero looks for.
func (v Value) IsZero() bool { return v.IsNull() }

// IsText reports whether v is a string or deferred text.
func (v Value) IsText() bool { return v.kind == StringKind || v.kind == DeferredKind }

// Bool returns v's truth if it is a bool.
func (v Value) Bool() bool { return v.kind == BoolKind && v.n != 0 }

// Int returns v if it is an int, clamped to the range of int64.
func (v Value) Int() int64 {
	switch {
	case v.kind != IntKind:
		return 0
	case v.s == "":
		return int64(v.n)
	case v.s[0] == '-':
		return math.MinInt64
	}
	return math.MaxInt64
}

// BigInt returns v if it is an int beyond int64, and otherwise nil.
func (v Value) BigInt() *big.Int {
	if v.kind != IntKind || v.s == "" {
		return nil
	}
	n, _ := new(big.Int).SetString(v.s, 10)
	return n
}

// Float returns v if it is a float or an int.
func (v Value) Float() float64 {
	if v.kind == FloatKind {
		return math.Float64frombits(v.n)
	}
	if v.kind == IntKind && v.s != "" {
		f, _ := strconv.ParseFloat(v.s, 64) // beyond a float's range it is infinite
		return f
	}
	return float64(v.Int())
}

// Str returns v if it is a string.
func (v Value) Str() string {
	if v.kind != StringKind {
		return ""
	}
	return v.s
}

// List returns v's items if it is a list.
func (v Value) List() []Value {
	items, _ := v.ref.([]Value)
	return items
}

// Items returns a list's items, nothing for null, and otherwise v alone. It
// reads properties that take one thing or several.
func (v Value) Items() []Value {
	if v.kind == ListKind || v.kind == NullKind {
		return v.List()
	}
	return []Value{v}
}

// AppendFlat appends the items of a list and of the lists in it, or else v itself.
func (v Value) AppendFlat(out []Value) []Value {
	if v.kind != ListKind {
		return append(out, v)
	}
	for _, item := range v.List() {
		out = item.AppendFlat(out)
	}
	return out
}

// Strings returns Items, each as by String.
func (v Value) Strings() []string {
	var out []string
	for _, item := range v.Items() {
		out = append(out, item.String())
	}
	return out
}

// Map returns v's entries if it is a map. A nil Map reads as empty.
func (v Value) Map() *Map {
	m, _ := v.ref.(*Map)
	return m
}

// Blob returns the hash and size of the content that v names.
func (v Value) Blob() (hash string, size int64) {
	if v.kind != BlobKind {
		return "", 0
	}
	return v.s, int64(v.n)
}

// Dig follows keys through nested maps.
func (v Value) Dig(path ...string) (Value, bool) {
	for _, key := range path {
		var ok bool
		if v, ok = v.Map().Lookup(key); !ok {
			return Value{}, false
		}
	}
	return v, true
}

// Holds reports whether v, or anything inside it, is of the given kind.
func (v Value) Holds(kind Kind) bool {
	return v.kind == kind || slices.ContainsFunc(v.List(), func(item Value) bool { return item.Holds(kind) }) ||
		slices.ContainsFunc(v.Map().Entries(), func(e Entry) bool { return e.Value.Holds(kind) })
}

// Rewrite returns a copy of v in which change has replaced each leaf, that is,
// each value but lists and maps. Origins are kept.
func (v Value) Rewrite(change func(leaf Value) (Value, error)) (Value, error) {
	var out Value
	var err error
	switch v.kind {
	case ListKind:
		items := slices.Clone(v.List())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = items[i].Rewrite(change)
		}
		out = List(items...)
	case MapKind:
		m := v.Map().Clone()
		for i := 0; i < len(m.entries) && err == nil; i++ {
			m.entries[i].Value, err = m.entries[i].Value.Rewrite(change)
		}
		out = m.Value()
	default:
		out, err = change(v)
	}
	return out.At(v.Origin), err
}

// String returns a string as it is, and anything else as JSON.
func (v Value) String() string {
	if v.kind == StringKind {
		return v.s
	}
	return string(v.AppendJSON(nil))
}

// Brief returns v as JSON, cut to a length that suits a message.
func (v Value) Brief() string {
	const most = 80
	text := string(v.AppendJSON(nil))
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "..."
	}
	return text
}

// Equal reports whether v and w hold the same data. Origins and the order of
// map keys do not count, and an int never equals a float.
func (v Value) Equal(w Value) bool {
	if v.kind != w.kind || v.n != w.n || v.s != w.s {
		return false
	}
	switch v.kind {
	case ListKind:
		return slices.EqualFunc(v.List(), w.List(), Value.Equal)
	case MapKind:
		other := w.Map()
		for key, mine := range v.Map().All() {
			if theirs, ok := other.Lookup(key); !ok || !mine.Equal(theirs) {
				return false
			}
		}
		return v.Map().Len() == other.Len()
	case DeferredKind, OpaqueKind:
		return v.String() == w.String()
	}
	return true
}

// FormatFloat returns f as Python prints it, so that it never reads as an int.
func FormatFloat(f float64) string {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case abs != 0 && (abs < 1e-4 || abs >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
