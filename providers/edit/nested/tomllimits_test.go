package nested

import (
	"strings"
	"testing"

	"simmer/internal/value"
)

func TestTOMLLimits(t *testing.T) {
	repeat := strings.Repeat
	for name, x := range map[string]struct {
		most int
		text func(n int) string
	}{
		"keys":        {maxTOMLKeys, func(n int) string { return repeat("k = 1\n", n) }},
		"inline keys": {maxTOMLKeys, func(n int) string { return "k = [{" + repeat("k = 1,", n-2) + "k = 1}]" }},
		"an item's":   {maxTOMLKeys, func(n int) string { return repeat("[[a]]\n"+repeat("k = 1\n", n-1), 2) }},
		"arrays":      {value.MaxDepth, func(n int) string { return "k = " + repeat("[", n-1) + repeat("]", n-1) }},
		"dots":        {value.MaxDepth, func(n int) string { return "[a]\n" + repeat("k.", n-2) + "k = 1" }},
	} {
		if err := checkTOMLLimits(x.text(x.most)); err != nil {
			t.Errorf("%s, at the limit: %v", name, err)
		}
		if checkTOMLLimits(x.text(x.most+1)) == nil {
			t.Errorf("%s: more than %d pass", name, x.most)
		}
	}
}
