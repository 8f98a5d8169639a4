package script

import (
	"testing"

	"simmer/internal/value"
)

func TestSameSetting(t *testing.T) {
	for text, same := range map[string]bool{
		`["1", 1.0]`: true, `["1.50", 1.5]`: true, `[1.0, 1]`: true, `["1.51", 1.5]`: false, `["", 0]`: false,
		`["9007199254740993", 9007199254740992]`: false,
		`["True", true]`:                         true, `[false, true]`: false, `[null, "null"]`: false,
		`[80, "80"]`: true, `[1.1, "1.10"]`: false, `["010", "10"]`: false,
		`[{"b": "2", "a": ["1"]}, {"a": [1], "b": 2}]`: true, `[{"a": 1, "b": 2}, {"a": 1}]`: false, `["", {}]`: false,
	} {
		pair, err := value.ParseJSON("", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := sameSetting(pair.List()[0], pair.List()[1]); got != same {
			t.Errorf("sameSetting of %s = %v, want %v", text, got, same)
		}
	}
}
