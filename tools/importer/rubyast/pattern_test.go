package rubyast

import "testing"

func TestPattern(t *testing.T) {
	for _, c := range []struct{ source, flags, want string }{
		{`\Aa\/\h+\z`, "", `\Aa/[0-9a-fA-F]+\z`},
		{`^a[^b]`, "", `(?m)^a[^b]`},
		{`[^b].`, "mi", `(?is)[^b].`},
		{"a [ #]  \\# # the rest\n b{,2}", "x", `a[ #]\#b{0,2}`},
		{`a\Z`, "", `a\n?\z`},
		{`a\\Z`, "", `a\\Z`},
		{`a(?=b)`, "", ""},
		{`(a)\1`, "", ""},
		{`[a-z&&[^b]]`, "", ""},
	} {
		got, err := Pattern(c.source, c.flags)
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("Pattern(%q, %q) = %q, %v; want %q", c.source, c.flags, got, err, c.want)
		}
	}
}
