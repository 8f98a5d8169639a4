package resources

import (
	"strings"
	"testing"

	"simmer/internal/value"
)

func TestUnitTextRefusesWhatWouldSpillOver(t *testing.T) {
	for content, want := range map[string]string{
		`""`:                                  "would mask the unit",
		`{"Service": "x"}`:                    "not a section",
		`{"Service]\n[Unit": {}}`:             "not a section",
		`{"Service": {"A=b": "c"}}`:           "not a setting's name",
		`{"Service": {"A": "b\nUser=root"}}`:  "one line",
		`{"Service": {"A": ["b", "c\\"]}}`:    "one line",
		`{"Service": {"A": {"nested": "c"}}}`: "one line",
	} {
		v, err := value.ParseJSON("content", []byte(content))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := UnitText(v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}
