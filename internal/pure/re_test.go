package pure

import (
	"testing"

	"go.starlark.net/starlark"
	"pgregory.net/rapid"
)

func TestRegularExpressions(t *testing.T) {
	check(t, debian, `
		re.match("a|b", "cb") => None
		re.match("b", "a\nb", re.M) => None
		re.fullmatch("a|ab", "ab").group() => "ab"
		re.fullmatch("a", "a\n") => None
		re.search(r"b\Z", "ab").span() => (1, 2)
		re.findall("^a{,2}", "aaa") => ["aa"]
		re.findall(r"a\{,2}|[{,2}]", "a{,2}0") => ["a{,2}"]
		re.findall("(?x) a [ #] \\  b # note", "a# b") => ["a# b"]
		re.findall("[[:alpha:] ]+ 1", "a b1", re.X) => ["a b1"]
		re.findall("[] ]+ 1", "] 1", re.X) => ["] 1"]
		re.findall("^A.", "x\na\n", re.I | re.M | re.S) => ["a\n"]
		re.findall("(a)?b", "ab b") => ["a", ""]
		re.split("(,)|;", "a,b;c") => ["a", ",", "b", None, "c"]
		re.split(",", "a,b,c", maxsplit = 1) => ["a", "b,c"]
		re.split(",", "") => [""]
		re.compile("a", re.I).findall("aA") => ["a", "A"]
		re.search(re.compile("a+"), "baa")[0] => "aa"
		re.compile("a+").pattern => "a+"
		re.compile("(") !! missing closing )
		re.search("a)(b", "ab") !! unexpected )
		re.search("a\\", "a") !! trailing backslash
		re.search("a(?=b)", "ab") !! cannot look ahead
		re.search("(?<!a)b", "ab") !! cannot look ahead
		re.search(r"(a)\1", "aa") !! no back-references
		re.search("a", "a", 1) !! not a set of flags
		re.search(1, "a") !! want a pattern
		re.search("a", secret) !! cannot be given to re.search
		re.search("a", text = "%s" % secret) !! no printed form
		re.search("a" * 70000, "a") !! limit exceeded
		re.findall("(" * 99 + ")" * 99, "a" * 10001) !! matches more than 10000 times`)
}

func TestMatch(t *testing.T) {
	const m = `re.search("(?P<x>a)(?P<y>b)?", "-a")`
	check(t, debian, m+`.group(0, "x", 2) => ("a", "a", None)
		`+m+`["x"] => "a"
		`+m+`.groups("") => ("a", "")
		`+m+`.groupdict() => {"x": "a", "y": None}
		`+m+`.end("x") => 2
		`+m+`.span(2) => (-1, -1)
		`+m+`.group(3) !! no group "3"
		`+m+`.start(-1) !! no group "-1"
		`+m+`[""] !! no group ""`)
}

func TestSubstitute(t *testing.T) {
	check(t, debian, `
		re.sub("a", "$1", "aba", count = 1) => "$1ba"
		re.sub("(?P<n>a)|b", r"<\g<n>\g<0>0>", "ab") => "<aa0><b0>"
		re.sub("a", r"\n\\\.", "a") => "\n\\\\."
		re.sub(r"\d+", lambda m: str(int(m[0]) * 2), "a2b40") => "a4b80"
		re.sub("a", r"\2", "none") !! no group "2"
		re.sub("a", r"\d", "a") !! unknown escape
		re.sub("a", "\\", "a") !! unknown escape
		re.sub("a", 1, "a") !! want a string or a function
		re.sub("a", lambda m: 1, "a") !! returned int
		re.sub("a", lambda m: fail("no"), "a") !! cookbook called fail
		re.sub("a", lambda m: secret, "a") !! not known yet
		re.sub("a", "b", "a", count = -1) !! cannot be -1
		re.sub("a", "b" * 40000000, "aa") !! longer than 64 MiB`)
}

func TestEscapedTextMatchesItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := starlark.String(rapid.String().Draw(t, "text"))
		got, err := run(debian, `result = re.fullmatch(re.escape(text), text, re.X)[0]`, starlark.StringDict{"text": text})
		if err != nil || got != text {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}
