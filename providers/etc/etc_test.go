package etc

import (
	"strings"
	"testing"
)

func TestRewriteKeepsWhatItDoesNotChange(t *testing.T) {
	for _, c := range []struct{ text, line, want string }{
		{"", "", ""},
		{"", "k=1", "k=1\n"},
		{"\n", "", "\n"},
		{"a\nk=1", "k=1", "a\nk=1"},
		{"a", "k=1", "a\nk=1\n"},
		{"\uFEFFk=0\r\na\r\n\nk=2\n", "k=1", "\uFEFFk=1\na\r\n\n"},
		{"a\r\nk=1\r\na\n", "k=1", "a\r\nk=1\r\na\n"},
		{"k=1\n", "", ""},
	} {
		got := Rewrite(c.text, func(lines []string) []string {
			return Keep(lines, func(line string) bool { return strings.HasPrefix(line, "k=") }, c.line)
		})
		if got != c.want {
			t.Errorf("%q with %q is %q, want %q", c.text, c.line, got, c.want)
		}
	}
}
