package fleet

import (
	"strings"
	"testing"
	"time"

	"simmer/agent/control"
)

func TestASilentNodeKeepsEachPauseOrderThatStillCounts(t *testing.T) {
	now := time.Now()
	kinds := map[byte]Order{
		'p': {Pause: &control.Pause{}},
		'x': {Pause: &control.Pause{Until: now.Add(-time.Second)}}, // expired
		'r': {},
		'a': {All: true},
	}
	for _, c := range []struct{ sent, answered, want string }{
		{"p1 p2 p3", "", "p1 p2 p3"},
		{"p1 p2 p3", "p1", "p2 p3"},
		{"p1 x2 p3", "", "p1 p3"},
		{"p1 r2 p3", "", "r2 p3"},
		{"a1 p2 r3", "", "a1 r3"},
		{"a1 p2 r3", "a1", "r3"},
		{"r1 a2 a3", "", "a3"},
	} {
		var stored *Order
		for id := range strings.FieldsSeq(c.sent) {
			order := kinds[id[0]]
			order.ID = id
			if stored != nil {
				order = order.After(stored, c.answered, now)
			}
			stored = &order
		}
		var got []string
		for _, order := range stored.Unanswered(c.answered) {
			got = append(got, order.ID)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
