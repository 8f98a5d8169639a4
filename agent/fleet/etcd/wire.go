package etcd

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is protobuf being written. Zeros are written too, which a oneof needs.
type message []byte

func (m message) int(number protowire.Number, n int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), uint64(n))
}

func (m message) bytes(number protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), data)
}

func (m message) text(number protowire.Number, s string) message { return m.bytes(number, []byte(s)) }

func (m message) flag(number protowire.Number) message { return m.int(number, 1) }

// A field is protobuf being read: a number, some bytes or a message. One that is missing
// reads as zero. So does one that is malformed, and it sets broken for the whole reply.
type field struct {
	n      int64
	data   []byte
	broken *bool
}

func parse(data []byte) field { return field{data: data, broken: new(bool)} }

// get returns the field of f that has a number.
func (f field) get(number protowire.Number) field {
	last := field{broken: f.broken}
	for found := range f.each(number) {
		last = found
	}
	return last
}

// each yields the values of a repeated field of f.
func (f field) each(number protowire.Number) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := f.data; len(rest) > 0; {
			at, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				*f.broken = true
				return
			}
			_, _, tagSize := protowire.ConsumeTag(rest)
			encoded := rest[tagSize:size]
			rest = rest[size:]
			if at != number {
				continue
			}
			value := field{broken: f.broken}
			switch kind {
			case protowire.VarintType:
				n, _ := protowire.ConsumeVarint(encoded)
				value.n = int64(n)
			case protowire.BytesType:
				value.data, _ = protowire.ConsumeBytes(encoded)
			default: // simmer reads no field of another type
			}
			if !yield(value) {
				return
			}
		}
	}
}
