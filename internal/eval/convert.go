package eval

import (
	"cmp"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A StandIn is a Starlark value that is not data, but may travel inside data as
// a value.Opaque until the compiler replaces it.
type StandIn interface {
	starlark.Value
	// Misplaced returns the error for one that is found where it has no meaning.
	Misplaced() *diag.Diagnostic
}

// ToValue copies v, giving origin to every part that has none of its own.
func ToValue(v starlark.Value, origin diag.Pos) (value.Value, error) {
	c := converter{origin: origin}
	return c.convert(v, 0)
}

// ToDraft is ToValue, but lets StandIns through.
func ToDraft(v starlark.Value, origin diag.Pos) (value.Value, error) {
	c := converter{origin: origin, standIns: true}
	return c.convert(v, 0)
}

// ToData is ToValue, but reads a Record as a dict of its fields.
func ToData(v starlark.Value, origin diag.Pos) (value.Value, error) {
	c := converter{origin: origin, records: true}
	return c.convert(v, 0)
}

type converter struct {
	origin            diag.Pos
	standIns, records bool
	items, bytes      int
}

func (c *converter) convert(v starlark.Value, depth int) (out value.Value, err error) {
	if err := c.item(depth); err != nil {
		return out, err
	}
	if r, ok := v.(PropertyRecord); ok && c.records {
		v = r.Record
	}
	if r, ok := v.(*Record); ok && c.records {
		if v, err = r.dict(); err != nil {
			return out, err
		}
	}
	switch v := v.(type) {
	case starlark.NoneType:
	case starlark.Bool:
		out = value.Bool(bool(v))
	case starlark.Int:
		if n, ok := v.Int64(); ok {
			out = value.Int(n)
		} else {
			out = value.BigInt(v.BigInt())
		}
	case starlark.Float:
		out = value.Float(float64(v))
	case starlark.String:
		out, err = value.String(string(v)), c.text(string(v))
	case starlark.Bytes:
		out, err = value.String(string(v)), c.text(string(v))
	case *Deferred:
		out, err = v.text, c.pieces(v.text.Pieces())
	case *View:
		if out, err = v.Value(); err != nil {
			return out, err
		}
		c.items-- // count does it again
		return out, c.count(out, depth)
	case broken:
		return out, ErrReported
	case StandIn:
		if !c.standIns {
			return out, v.Misplaced()
		}
		out = value.Opaque(v)
	case Proxy:
		plain, err := v.Plain()
		if err != nil {
			return out, err
		}
		return c.convert(plain, depth)
	case starlark.IterableMapping:
		out, err = c.mapping(v, depth)
	case starlark.Iterable:
		items := make([]value.Value, 0, min(max(starlark.Len(v), 0), value.MaxItems))
		for item := range starlark.Elements(v) {
			if out, err = c.convert(item, depth+1); err != nil {
				break
			}
			items = append(items, out)
		}
		out = value.List(items...)
	default:
		d := diag.New(diag.Pos{}, "not data", "A %s cannot be stored.", v.Type())
		if _, callable := v.(starlark.Callable); callable {
			d.Hint = "Call it, and pass the result."
		}
		return out, d.WithHint("Use strings, numbers, bools, None, lists and dicts.")
	}
	return out.At(c.origin), err
}

func (c *converter) item(depth int) error {
	c.items++
	if c.items > value.MaxItems {
		return value.TooMany(c.origin)
	}
	if depth > value.MaxDepth {
		return value.TooDeep(c.origin)
	}
	return nil
}

// count holds shared data to the limits as if it were copied, since whatever
// walks the result pays so.
func (c *converter) count(v value.Value, depth int) error {
	c.bytes += len(v.Str())
	err := cmp.Or(c.item(depth), TextFits(float64(c.bytes)))
	for i, items := 0, v.List(); i < len(items) && err == nil; i++ {
		err = c.count(items[i], depth+1)
	}
	for i, entries := 0, v.Map().Entries(); i < len(entries) && err == nil; i++ {
		c.bytes += len(entries[i].Key)
		err = c.count(entries[i].Value, depth+1)
	}
	return err
}

func (c *converter) pieces(pieces []value.Piece) (err error) {
	for i := 0; i < len(pieces) && err == nil; i++ {
		if err = c.text(pieces[i].Literal); err == nil {
			err = c.pieces(pieces[i].Of)
		}
	}
	return err
}

// text counts s against the limit, since one long string may stand many times
// in a small list.
func (c *converter) text(s string) error {
	c.bytes += len(s)
	if err := TextFits(float64(c.bytes)); err != nil {
		return err
	}
	return CheckPrinted(s)
}

func (c *converter) mapping(d starlark.IterableMapping, depth int) (value.Value, error) {
	m := value.NewMap(max(starlark.Len(d), 0))
	for key, item := range starlark.Entries(d) {
		e, err := Key(key)
		if err == nil {
			err = c.text(e.Key)
		}
		if err != nil {
			return value.Value{}, err
		}
		if _, taken := m.Lookup(e.Key); taken {
			return value.Value{}, diag.New(diag.Pos{}, "not data", "The dict has both %s and %q as keys.", e.Key, e.Key).WithHint("Keep one.")
		}
		if e.Value, err = c.convert(item, depth+1); err != nil {
			return value.Value{}, err
		}
		m.Put(e)
	}
	return m.Value(), nil
}

// Key returns an entry for a dict's key, which must be a string or an int.
func Key(key starlark.Value) (value.Entry, error) {
	switch k := key.(type) {
	case starlark.String:
		return value.Entry{Key: string(k)}, CheckPrinted(string(k))
	case starlark.Int:
		return value.Entry{Key: k.String(), KeyKind: value.IntKind}, nil
	case broken:
		return value.Entry{}, ErrReported
	case Unknown:
		return value.Entry{}, k.Misuse("be a key")
	}
	return value.Entry{}, diag.New(diag.Pos{}, "not data", "A key must be a string or an int, not a %s.", key.Type()).
		WithHint("Convert it with str(...).")
}

// FromValue returns a fresh copy of v that Starlark may change.
func FromValue(v value.Value) starlark.Value {
	switch v.Kind() {
	case value.NullKind:
		return starlark.None
	case value.BoolKind:
		return starlark.Bool(v.Bool())
	case value.IntKind:
		if n := v.BigInt(); n != nil {
			return starlark.MakeBigInt(n)
		}
		return starlark.MakeInt64(v.Int())
	case value.FloatKind:
		return starlark.Float(v.Float())
	case value.ListKind:
		items := make([]starlark.Value, len(v.List()))
		for i, item := range v.List() {
			items[i] = FromValue(item)
		}
		return starlark.NewList(items)
	case value.MapKind:
		d := starlark.NewDict(v.Map().Len())
		for _, e := range v.Map().Entries() {
			_ = d.SetKey(FromValue(e.KeyValue()), FromValue(e.Value)) // strings and ints always hash
		}
		return d
	case value.DeferredKind:
		return &Deferred{text: v}
	case value.OpaqueKind:
		return v.Opaque().(starlark.Value)
	}
	return starlark.String(v.String())
}

// Frozen is FromValue for data that must not seem to be changeable.
func Frozen(v value.Value) starlark.Value {
	out := FromValue(v)
	out.Freeze()
	return out
}

// A Record is a read-only value with named fields, such as a module.
type Record struct {
	Kind   string // names it in messages
	Names  []string
	Lookup func(name string) (starlark.Value, error) // called only with one of Names
}

// RecordOf returns a Record with the given names, whose values m holds. Those
// that m lacks are None.
func RecordOf(kind string, names []string, m *value.Map) *Record {
	return &Record{Kind: kind, Names: names, Lookup: func(name string) (starlark.Value, error) { return Frozen(m.Get(name)), nil }}
}

func (r *Record) dict() (*starlark.Dict, error) {
	d := starlark.NewDict(len(r.Names))
	for _, name := range r.Names {
		field, err := r.Lookup(name)
		if err != nil {
			return nil, err
		}
		_ = d.SetKey(starlark.String(name), field) // strings always hash
	}
	return d, nil
}

func (r *Record) String() string { return Unprintable(r.Kind) }

// Type implements starlark.Value.
func (r *Record) Type() string { return r.Kind }

// Freeze implements starlark.Value.
func (r *Record) Freeze() {}

// Truth implements starlark.Value.
func (r *Record) Truth() starlark.Bool { return true }

// Hash implements starlark.Value.
func (r *Record) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", r.Kind) }

// AttrNames implements starlark.HasAttrs.
func (r *Record) AttrNames() []string { return slices.Clone(r.Names) }

// Attr implements starlark.HasAttrs. A field named like a keyword is read with
// a trailing underscore.
func (r *Record) Attr(name string) (starlark.Value, error) {
	if name = Unescape(name); !slices.Contains(r.Names, name) {
		return nil, nil
	}
	return r.Lookup(name)
}
