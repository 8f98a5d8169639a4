package version_test

import (
	"strings"
	"testing"

	"simmer/internal/version"
)

func TestOrder(t *testing.T) {
	var before version.Version
	for _, text := range strings.Fields("0.9 1~x 1.0-rc1 1.0 1.0-1 1.0p1 1.2 v1.10 1:0.1") {
		v, ok := version.Parse(text)
		if !ok || before.Compare(v) != -1 || v.Compare(before) != 1 {
			t.Errorf("%s does not come after %v", text, before)
		}
		before = v
	}
}

func TestConstraints(t *testing.T) {
	v, _ := version.Parse("2.4.57")
	for text, want := range map[string]bool{
		"2.4.57": true, "= 2.4": false, "!= 2.4": true, ">2.4": true, "<= 2.4": false,
		"~> 2.1": true, "~> 2.1.0": false, "~> 2.4.58": false, "~> 1": false,
	} {
		if k, ok := version.ParseConstraint(text); !ok || k.Allows(v) != want {
			t.Errorf("%q is read: %v, and allows 2.4.57: %v", text, ok, !want)
		}
	}
	for _, text := range []string{"", ">", "=< 1", "> x", "> 1 2", "a:1", "99999999999999999999"} {
		if _, ok := version.ParseConstraint(text); ok {
			t.Errorf("%q is read as a constraint", text)
		}
	}
}
