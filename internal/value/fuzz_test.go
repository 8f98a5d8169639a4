package value

import (
	"bytes"
	"testing"
)

const fuzzSeed = `{"a": [1, 2.5, "é\u0000", null, true], "b": {"c": {}}}`

// FuzzJSON checks that a value read from a plan is written as something that reads the same.
func FuzzJSON(f *testing.F) {
	f.Add([]byte(fuzzSeed))
	f.Fuzz(func(t *testing.T, data []byte) {
		var v, again Value
		if v.UnmarshalJSON(data) != nil {
			return
		}
		written, err := v.MarshalJSON()
		if err == nil {
			err = again.UnmarshalJSON(written)
		}
		if err != nil || !bytes.Equal(again.AppendPacked(nil), v.AppendPacked(nil)) {
			t.Fatalf("%s was written as %s: %v", data, written, err)
		}
	})
}

// FuzzUnpack checks that a value read from the cache packs to something that reads the same.
func FuzzUnpack(f *testing.F) {
	var seed Value
	if err := seed.UnmarshalJSON([]byte(fuzzSeed)); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.AppendPacked(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		var v, again Value
		first := Unpacker{Rest: string(data)}
		first.Value(&v)
		if first.Err != nil {
			return
		}
		packed := v.AppendPacked(nil)
		second := Unpacker{Rest: string(packed)}
		second.Value(&again)
		if second.Err != nil || !bytes.Equal(again.AppendPacked(nil), packed) {
			t.Fatalf("%q does not come back: %v", data, second.Err)
		}
	})
}
