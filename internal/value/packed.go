package value

import (
	"encoding/binary"
	"errors"
)

// AppendPacked appends v in a form that is quick to read back, without its origins.
// The form may change in any release, so it is only for caches.
func (v Value) AppendPacked(b []byte) []byte {
	b = append(b, byte(v.kind))
	switch v.kind {
	case NullKind:
	case StringKind:
		b = AppendPackedString(b, v.s)
	case ListKind:
		b = binary.AppendUvarint(b, uint64(len(v.List())))
		for _, item := range v.List() {
			b = item.AppendPacked(b)
		}
	case MapKind:
		b = binary.AppendUvarint(b, uint64(v.Map().Len()))
		for i, entries := 0, v.Map().Entries(); i < len(entries); i++ {
			b = entries[i].Value.AppendPacked(append(AppendPackedString(b, entries[i].Key), byte(entries[i].KeyKind)))
		}
	case DeferredKind:
		b = AppendPackedString(b, string(v.AppendExact(nil)))
	default:
		b = AppendPackedString(binary.AppendUvarint(b, v.n), v.s)
	}
	return b
}

// AppendPackedString appends s after its length.
func AppendPackedString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// An Unpacker reads packed data. Its strings share the memory of the input, and its
// maps and lists are cut from a few large blocks. After an error it gives zero values.
type Unpacker struct {
	Rest string
	Err  error

	maps    []Map
	entries []Entry
	items   []Value
}

// Fail stops u.
func (u *Unpacker) Fail() { u.Rest, u.Err = "", errors.New("the packed data is damaged") }

func (u *Unpacker) byte() (c byte) {
	if u.Rest == "" {
		u.Fail()
		return 0
	}
	c, u.Rest = u.Rest[0], u.Rest[1:]
	return c
}

// Uint reads a number.
func (u *Unpacker) Uint() (n uint64) {
	for shift := 0; shift < 64; shift += 7 {
		c := u.byte()
		n |= uint64(c&0x7f) << shift
		if c < 0x80 {
			break
		}
	}
	return n
}

// Count reads how many things follow, each of which takes at least a byte.
func (u *Unpacker) Count() int {
	n := u.Uint()
	if n > uint64(len(u.Rest)) {
		u.Fail()
		return 0
	}
	return int(n)
}

// Text reads a string.
func (u *Unpacker) Text() (s string) {
	n := u.Count()
	s, u.Rest = u.Rest[:n], u.Rest[n:]
	return s
}

// Carve cuts n elements from a block, and starts another when it runs out.
func Carve[T any](block *[]T, n int) (cut []T) {
	if n > len(*block) {
		*block = make([]T, max(n, 256))
	}
	cut, *block = (*block)[:n:n], (*block)[n:]
	return cut
}

// Value reads a value into v.
func (u *Unpacker) Value(v *Value) {
	switch v.kind = Kind(u.byte()); v.kind {
	case NullKind:
	case StringKind:
		v.s = u.Text()
	case ListKind:
		items := Carve(&u.items, u.Count())
		for i := range items {
			u.Value(&items[i])
		}
		v.ref = items
	case MapKind:
		m := &Carve(&u.maps, 1)[0]
		if m.entries = Carve(&u.entries, u.Count()); len(m.entries) > indexFrom {
			m.index = make(map[string]int, len(m.entries))
		}
		for i := range m.entries {
			e := &m.entries[i]
			e.Key, e.KeyKind = u.Text(), Kind(u.byte())
			u.Value(&e.Value)
			if m.index != nil {
				m.index[e.Key] = i
			}
		}
		v.ref = m
	case DeferredKind:
		if v.UnmarshalJSON([]byte(u.Text())) != nil {
			u.Fail()
		}
	case BoolKind, IntKind, FloatKind, BlobKind:
		v.n, v.s = u.Uint(), u.Text()
	default:
		v.kind = NullKind
		u.Fail()
	}
}
