package cache

import (
	"bytes"
	"testing"

	"simmer/internal/value"
	"simmer/runner/plan"
)

// FuzzSteps checks that steps which can be unpacked stay the same from one packing to the next.
func FuzzSteps(f *testing.F) {
	pack := func(steps []*plan.Step) []byte {
		var p packer
		p.steps(steps)
		return p.b
	}
	part := &plan.Step{ID: "log[b]", Actions: []string{"write"}, Notifies: []plan.Notification{{Action: "run", Target: "c"}}}
	f.Add(pack([]*plan.Step{{ID: "a", Actions: []string{"run"}, Props: value.Strings("x"), Parts: map[string][]*plan.Step{"run": {part}}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		first := unpacker{Unpacker: value.Unpacker{Rest: string(data)}}
		steps := first.steps()
		if first.Err != nil {
			return
		}
		once := pack(steps)
		second := unpacker{Unpacker: value.Unpacker{Rest: string(once)}}
		if twice := pack(second.steps()); second.Err != nil || !bytes.Equal(once, twice) {
			t.Errorf("%q became %q, %v", once, twice, second.Err)
		}
	})
}
