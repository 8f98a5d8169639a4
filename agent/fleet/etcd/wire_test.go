package etcd

import (
	"bytes"
	"testing"
)

func TestMalformedProtobufIsNoticed(t *testing.T) {
	for data, broken := range map[string]bool{
		"":                     false,
		"\x0d1234\x0912345678": false, // fixed widths, which a later etcd may add
		"\x08":                 true,
		"\x80":                 true,
		"\x0a\x02a":            true,
		"\x0d123":              true,
		"\x0b":                 true,
		"\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01": true,
	} {
		f := parse([]byte(data))
		f.get(7)
		if *f.broken != broken {
			t.Errorf("%q: broken is %v", data, *f.broken)
		}
	}
}

func FuzzWire(f *testing.F) {
	f.Add([]byte(message{}.bytes(2, message{}.text(1, "key").int(3, 7))), int64(-1))
	f.Add([]byte("\x12\xff\xff\xff\xff\x0f"), int64(0))
	f.Fuzz(func(t *testing.T, data []byte, n int64) {
		for _, kv := range readRange(parse(data)) {
			if len(kv.Key)+len(kv.Value) > len(data) {
				t.Errorf("read %v, which is more than there was", kv)
			}
		}
		back := parse(message{}.bytes(64, data).int(3, n))
		if !bytes.Equal(back.get(64).data, data) || back.get(3).n != n || *back.broken {
			t.Errorf("%q and %d did not come back", data, n)
		}
	})
}
