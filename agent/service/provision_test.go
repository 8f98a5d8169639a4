package service

import "testing"

func TestSetKeyKeepsTheRest(t *testing.T) {
	const line = "repo: \"https://example.com/$1#ref=a\"\n"
	for before, want := range map[string]string{
		"":                                    line,
		"#repo: old\nsplay: 1m":               "#repo: old\nsplay: 1m\n" + line,
		"repo: old\r\nsplay: 1m\r\n":          line + "splay: 1m\r\n",
		"repo: >\n  old\n  # why\nrepos: 1\n": line + "  # why\nrepos: 1\n",
	} {
		if got := setKey(before, "repo", "https://example.com/$1#ref=a"); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}
