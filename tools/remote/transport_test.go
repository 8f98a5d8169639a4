package remote

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"filippo.io/age"
)

func TestLineLimit(t *testing.T) {
	for rest, fits := range map[string]bool{"ab\ncdefg": true, "abc\n": false} {
		_, err := io.ReadAll(&lineLimit{from: strings.NewReader(rest), length: maxLine - 2})
		if (err == nil) != fits {
			t.Errorf("%q: got %v", rest, err)
		}
	}
}

func TestPlanLimit(t *testing.T) {
	meter := planMeter{size: maxPlan - 1}
	for _, fits := range []bool{true, false} {
		if _, err := meter.Write([]byte{0}); (err == nil) != fits {
			t.Errorf("at %d bytes: got %v", meter.size, err)
		}
	}
}

// FuzzPieces checks that a sealed run arrives whole, and that one which is cut off is refused.
func FuzzPieces(f *testing.F) {
	key, err := age.GenerateX25519Identity()
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte("{}\n"), uint16(30000), uint16(1))
	f.Add([]byte(" "), uint16(1), uint16(0))
	f.Fuzz(func(t *testing.T, unit []byte, times, cut uint16) {
		want := bytes.Repeat(unit[:min(len(unit), 4)], int(times))
		var wire bytes.Buffer
		requests := json.NewEncoder(&wire)
		err := seal(pieceWriter{requests}, key.Recipient().String(), order{Cause: "push"}, func(w io.Writer) error {
			_, err := w.Write(want)
			return err
		})
		if err != nil || requests.Encode(request{End: true}) != nil {
			t.Fatal(err)
		}
		wire.Truncate(max(wire.Len()-len("\n")-int(cut), 0))
		var o order
		var got []byte
		more, err := unseal(&pieceReader{requests: json.NewDecoder(&wire)}, key, &o)
		if err == nil {
			got, err = io.ReadAll(more)
		}
		if (err == nil) != (cut == 0) || err == nil && (o.Cause != "push" || !bytes.Equal(got, want)) {
			t.Errorf("less %d bytes: got %d of %d, %v", cut, len(got), len(want), err)
		}
	})
}
