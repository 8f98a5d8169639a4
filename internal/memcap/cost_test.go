package memcap

import (
	"strings"
	"testing"
)

func TestATextMustFitUnderTheCap(t *testing.T) {
	text := strings.Repeat("k=1\n", 1_000_000)
	for _, x := range []struct {
		cost Cost
		cap  int64
		fits bool
	}{{Cost{"\n": 64}, 512e6, true}, {Cost{"\n": 64}, 100e6, false}, {Cost{"\n": 300, "=": 300}, 512e6, false}, {Cost{"\n": 300, "=": 300}, 1e9, true}} {
		if err := x.cost.check(text, func() int64 { return x.cap }); (err == nil) != x.fits {
			t.Errorf("%+v: got %v", x, err)
		}
	}
}
