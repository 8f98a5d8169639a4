package plan

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"testing"
)

// FuzzDecode gives each mutated first line its right hash, so that it reaches the decoder.
// What is accepted must encode to something that is accepted again, with the same id.
func FuzzDecode(f *testing.F) {
	sample, err := os.ReadFile("../../test/e2e/testdata/format1/plan")
	if err != nil {
		f.Fatal(err)
	}
	parts := bytes.SplitN(sample, []byte("\n"), 3)
	f.Add(parts[0], parts[2])
	for _, line := range []string{`{"format":1}`, `{"format":1,"steps":[null]}`, `{"format":1,"scripts":{"files":[null]}}`} {
		f.Add([]byte(line), []byte{})
	}
	f.Fuzz(func(t *testing.T, line, blobs []byte) {
		file := fmt.Appendf(nil, "%s\n", line)
		file = fmt.Appendf(file, "sha256:%x\n%s", sha256.Sum256(file), blobs)
		p, err := Decode(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			if bytes.Equal(file, sample) {
				t.Fatal(err)
			}
			return
		}
		var out bytes.Buffer
		if err := p.Encode(&out); err != nil {
			t.Fatal(err)
		}
		if again, err := Decode(bytes.NewReader(out.Bytes()), int64(out.Len())); err != nil || again.ID != p.ID {
			t.Fatalf("it does not come back: %v", err)
		}
	})
}
