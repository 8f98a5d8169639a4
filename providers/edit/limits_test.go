package edit

import (
	"strings"
	"testing"

	"simmer/internal/value"
)

func TestLimits(t *testing.T) {
	for depth, fits := range map[int]bool{500: true, 5000: false} {
		text := "a=" + strings.Repeat("$(x ", depth) + strings.Repeat(")", depth) + "\n"
		_, err := example{props: `"value": "1"`}.run(t, editSetting, `"path": "/x", "key": "k", "format": "shell"`, text)
		if fits && err != nil || !fits && (err == nil || !strings.Contains(err.Error(), "nested")) {
			t.Errorf("%d deep: got %v", depth, err)
		}
	}
	grow := editor(func(request, string) (string, error) { return strings.Repeat("x", value.MaxText+1), nil })
	if _, err := grow.apply(request{}, ""); err == nil {
		t.Error("a file may grow beyond what the next run can read")
	}
}
