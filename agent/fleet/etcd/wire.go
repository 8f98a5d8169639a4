package etcd

import (
	"encoding/binary"
	"iter"
)

// Protobuf's wire types. The field numbers throughout this package are those of etcd's
// rpc.proto, kv.proto and auth.proto.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

// A message is protobuf being written. Zeros are written too, which a oneof needs.
type message []byte

func (m message) int(number int, n int64) message {
	return binary.AppendUvarint(m.tag(number, wireVarint), uint64(n))
}

func (m message) bytes(number int, data []byte) message {
	return append(binary.AppendUvarint(m.tag(number, wireBytes), uint64(len(data))), data...)
}

func (m message) text(number int, s string) message { return m.bytes(number, []byte(s)) }

func (m message) tag(number, kind int) message {
	return binary.AppendUvarint(m, uint64(number<<3|kind))
}

// A field is protobuf being read: a number, some bytes or a message. One that is missing
// reads as zero. So does one that is malformed, and it sets broken for the whole reply.
type field struct {
	n      int64
	data   []byte
	broken *bool
}

func parse(data []byte) field { return field{data: data, broken: new(bool)} }

// get returns the field of f that has a number.
func (f field) get(number int) field {
	last := field{broken: f.broken}
	for found := range f.each(number) {
		last = found
	}
	return last
}

// each yields the values of a repeated field of f.
func (f field) each(number int) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := f.data; len(rest) > 0; {
			at, value, size := first(rest)
			if size == 0 {
				*f.broken = true
				return
			}
			rest, value.broken = rest[size:], f.broken
			if at == uint64(number) && !yield(value) {
				return
			}
		}
	}
}

// first reads the field that data starts with. Its size is 0 if it is malformed.
func first(data []byte) (number uint64, value field, size int) {
	tag, size := binary.Uvarint(data)
	if size <= 0 {
		return 0, field{}, 0
	}
	var length uint64
	switch kind := tag & 7; kind {
	case wireVarint, wireBytes:
		n, width := binary.Uvarint(data[size:])
		if width <= 0 {
			return 0, field{}, 0
		}
		size += width
		if kind == wireVarint {
			return tag >> 3, field{n: int64(n)}, size
		}
		length = n
	case wireFixed64:
		length = 8
	case wireFixed32:
		length = 4
	default:
		return 0, field{}, 0
	}
	if length > uint64(len(data)-size) {
		return 0, field{}, 0
	}
	end := size + int(length)
	return tag >> 3, field{data: data[size:end]}, end
}
