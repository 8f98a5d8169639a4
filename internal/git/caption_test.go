package git

import (
	"strings"
	"testing"
)

func TestCaption(t *testing.T) {
	for _, c := range []struct{ ref, message, want string }{
		{"refs/heads/main", "Raise the limit\n\nIt was low.\n", "abc (main: Raise the limit)"},
		{"refs/tags/v1", "", "abc (v1)"},
		{"", "\nTwo\r\nlines\tof it\r\n\r\nBody", "abc (Two lines of it)"},
		{"", "", "abc"},
		{"", "caf\xe9 \u202eright", "abc (caf\ufffd right)"},
		{"", strings.Repeat("é", 1<<20), "abc (" + strings.Repeat("é", 78) + "...)"},
		{strings.Repeat("b", 300), "", "abc (" + strings.Repeat("b", 97) + "...)"},
	} {
		if got := NewCaption(c.ref, c.message).Captioned("abc"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
