package glob

import "testing"

func TestSet(t *testing.T) {
	set := NewSet([]string{"README", "a/b", "*.conf", `\*`})
	for name, want := range map[string]bool{"README": true, "d/README": true, "a/b": true, "b": false, "d/x.conf": true, "*": true, "x": false} {
		if set.Matches(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		glob, name string
		want       bool
	}{
		{"[!a]", "a", false}, {"[!a]", "b", true}, {"[!a]", "!", true}, {"[^a]", "a", false},
		{"sd[[:alpha:]]", "sda", true}, {"sd[[:alpha:]]", "sd1", false},
		{"[a-]", "-", true}, {"[]a]", "]", true}, {`\[a]`, "[a]", true}, {`[^\-]*`, "-a", false},
		{"*[0-9]", ".a1", true}, {"*[0-9]", "a/1", false}, {"[a]/*", "a/b", true}, {"[a].b", "axb", false},
		{"[a]*", "a\n\xff", true}, {"[é]?", "éü", true}, {"*.conf", "a.conf", true},
	} {
		if got, err := Match(c.glob, c.name); got != c.want || err != nil {
			t.Errorf("Match(%q, %q) = %v, %v; want %v", c.glob, c.name, got, err, c.want)
		}
	}
	for _, bad := range []string{"[", "a[b", `a\`, `[a]\`, "[z-a]", "[[:nothing:]]"} {
		if _, err := Match(bad, ""); err == nil {
			t.Errorf("Match(%q) gave no error", bad)
		}
	}
}
