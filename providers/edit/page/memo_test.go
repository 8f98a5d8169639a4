package page

import "testing"

func TestMemoParsesEachTextOnce(t *testing.T) {
	var memo Memo
	parses := 0
	for _, x := range []struct {
		parser, text string
		parses       int
	}{{"ini", "a=1", 1}, {"ini", "a=1", 1}, {"ini", "a=2", 2}, {"php", "a=2", 3}, {"php", "a=2", 3}} {
		got, _ := Parse(&memo, x.parser, x.text, func(text string) (string, error) {
			parses++
			return x.parser + text, nil
		})
		if got != x.parser+x.text || parses != x.parses {
			t.Errorf("%v: got %q after %d parses", x, got, parses)
		}
	}
}
