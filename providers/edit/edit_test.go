package edit

import (
	"strings"
	"testing"

	"simmer/internal/value"
)

// An example's want is the new text, or "!" and a part of the error. Its props
// are the members of a JSON object; a "-" before them asks for a removal.
type example struct{ text, props, want string }

func (x example) run(t *testing.T, e editor, defaults, text string) (string, error) {
	t.Helper()
	members, absent := strings.CutPrefix(x.props, "-")
	props, err := value.ParseJSON("props", []byte("{"+defaults+","+members+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return e.apply(text, props.Map(), !absent)
}

// check tries each example as it is, and as other editors would have saved it.
func check(t *testing.T, e editor, defaults string, examples []example) {
	for _, x := range examples {
		if message, fails := strings.CutPrefix(x.want, "!"); fails {
			if got, err := x.run(t, e, defaults, x.text); err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%q with %s gave %q, %v; want the error %q", x.text, x.props, got, err, message)
			}
			continue
		}
		forms := []func(string) string{strings.Clone, func(s string) string { return "\uFEFF" + s }}
		if strings.Count(x.text, "\n") > 1 && !strings.Contains(x.text, "\r") {
			forms = append(forms,
				func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
				func(s string) string { return strings.TrimSuffix(s, "\n") })
		}
		for _, form := range forms {
			for _, text := range []string{x.text, x.want} {
				if got, err := x.run(t, e, defaults, form(text)); err != nil || got != form(x.want) {
					t.Errorf("%q with %s\ngave %q, %v\nwant %q", form(text), x.props, got, err, form(x.want))
				}
			}
		}
	}
}

func TestLine(t *testing.T) {
	check(t, editLine, `"occurrence": "all"`, []example{
		{"", `"line": "a"`, "a\n"},
		{"a\nb\n", `"line": "c"`, "a\nb\nc\n"},
		{"a\nb\na\n", `"line": "a"`, "a\nb\na\n"},
		{"a\r\nk 1\nb\r\n", `"line": "k 2", "match": "^k \\d$"`, "a\r\nk 2\nb\r\n"},
		{"k 1\nb\nk 3\n", `"line": "k 2", "match": "^k"`, "k 2\nb\n"},
		{"#k\nb\nk 2\n", `"line": "k 2", "match": "^#?k"`, "b\nk 2\n"},
		{"k 1\nk 3\n", `"line": "k 2", "match": "^k", "occurrence": "first"`, "k 2\nk 3\n"},
		{"k 1\nk 3\n", `"line": "$1", "match": "^k", "occurrence": "last"`, "k 1\n$1\n"},
		{"a\na\nb\n", `"line": "x", "after": "a"`, "a\na\nx\nb\n"},
		{"a\nb\nb\n", `"line": "x", "before": "b"`, "a\nx\nb\nb\n"},
		{"a\n\nb\nc\n", `-"match": "^[ac]$"`, "\nb\n"},
		{"a\n", `"line": "x", "after": "z"`, "!no line matches after"},
		{"a\n", `"line": "x\ny"`, "!line break"},
		{"\xff\xfea\x00\n\x00", `"line": "x"`, "!UTF-16"},
		{"a\rb\r", `"line": "x"`, "!bare CR"},
	})
}

func TestBlock(t *testing.T) {
	const begin, end = "# BEGIN simmer: m\n", "# END simmer: m\n"
	check(t, editBlock, `"marker": "m", "comment": "#"`, []example{
		{"a\nb\n", `"content": "x\r\ny"`, "a\nb\n" + begin + "x\ny\n" + end},
		{"a\n  " + begin + "old\n" + end + "b\n", `"content": ""`, "a\n  " + begin + end + "b\n"},
		{"a\n" + begin + "old\n" + end, `-"content": ""`, "a\n"},
		{"<a>\n</a>\n", `"content": "x", "comment": "<!--", "comment_end": "-->", "before": "</a>"`, "<a>\n<!-- BEGIN simmer: m -->\nx\n<!-- END simmer: m -->\n</a>\n"},
		{"a\n" + begin + "b\n", `"content": "x"`, "!line 2"},
		{end + begin, `-"content": "x"`, "!mend or remove"},
		{"", `"content": "# END simmer: m"`, "!own marker"},
	})
}

func TestINI(t *testing.T) {
	check(t, editSetting, `"format": "ini", "section": "s", "key": "k", "value": 2`, []example{
		{"[r]\nk=1\n[s] ; c\n;k=0\n  k\t= 1  # why\n", `"value": 2`, "[r]\nk=1\n[s] ; c\n;k=0\n  k\t= 2  # why\n"},
		{"[s]\n\ta=1\n\n# next\n[t]\nb = 1\n", `"value": true`, "[s]\n\ta=1\n\tk=true\n\n# next\n[t]\nb = 1\n"},
		{"[r]\na=1\n", `"value": "x ; y"`, "[r]\na=1\n\n[s]\nk=x ; y\n"},
		{"# top\n[s]\nk = 1\n", `"section": null`, "k = 2\n# top\n[s]\nk = 1\n"},
		{"[s]\nk=1\n[t]\n[s]\nk=3\n", `"value": 2`, "[s]\nk=2\n[t]\n[s]\n"},
		{"[s]\nk = \"a ; b\" ; c\n", `"value": 2`, "[s]\nk = 2 ; c\n"},
		{"[s]\nk = 1 ; c\n", `"value": ""`, "[s]\nk = \n"},
		{"[s]\nk\n", `"value": 2`, "[s]\nk = 2\n"},
		{"[s]\nk = a \\\n b=c\nz =\n  one\n  two\n", `"value": 2`, "[s]\nk = 2\nz =\n  one\n  two\n"},
		{"[s]\nk =\n  one\nz = 1\n", `-"value": 2`, "[s]\nz = 1\n"},
		{"[s]\nk = C:\\a\\\nz = 1\n", `"value": 2`, "[s]\nk = 2\nz = 1\n"},
		{"a 1\nk\t1\n", `"section": null, "separator": " "`, "a 1\nk\t2\n"},
		{"[s]\nk: 1\n", `"separator": ": "`, "[s]\nk: 2\n"},
		{"[s]\nk: 1\n", `"value": 2`, `!set "separator"`},
		{"[s]\nk =\n    a=1\n    b=2\n", `"value": 2`, "!line 3: it may be a key"},
		{"[s]\nk 1\n", `-"value": 2`, `!set "separator"`},
		{"[s]\na = 1 \\", `"value": 2`, "!no line follows"},
		{"[S]\nK = 1\n", `"value": 2`, "!spell them the same way"},
		{"[s\n", `"value": 2`, "!line 1"},
		{"", `"key": "a=b"`, "!read back"},
	})
}

func TestJSON(t *testing.T) {
	check(t, editSetting, `"format": "json", "key": "a.b", "value": 2`, []example{
		{`{"x":1.50,"a":{"b":[1,"]"]}}`, `"value": "é\""`, `{"x":1.50,"a":{"b":"é\""}}`},
		{`{"x":1}`, `"value": 2`, `{"x":1,"a":{"b": 2}}`},
		{`{"\u0061": {"b": 1}}`, `"value": 2`, `{"\u0061": {"b": 2}}`},
		{"{\n\t\"x\": 1 // one\n}\n", `"value": [1, 2]`, "{\n\t\"x\": 1, // one\n\t\"a\": {\n\t\t\"b\": [1, 2]\n\t}\n}\n"},
		{"{\n    \"a\": {}\n}\n", `"value": 2`, "{\n    \"a\": {\n        \"b\": 2\n    }\n}\n"},
		{`{"a": null}`, `"value": 2`, `{"a": {"b": 2}}`},
		{`{"a.b": 1}`, `"key": ["a.b"]`, `{"a.b": 2}`},
		{"{\n  \"x\": 1,\n  \"a\": {\"b\": 1}\n}\n", `-"key": "a"`, "{\n  \"x\": 1\n}\n"},
		{"{\n  \"a\": 1,\n  /* c */ \"x\": 1\n}\n", `-"key": "a"`, "{\n  /* c */ \"x\": 1\n}\n"},
		{`{"a": 1, "x": 1, "y": 1}`, `-"key": "y"`, `{"a": 1, "x": 1}`},
		{`{"a": 1, "x": 1}`, `-"key": "a"`, `{"x": 1}`},
		{`{"a": 1}`, `-"key": "a.b"`, `{"a": 1}`},
		{"{\n\"a\": [1]}", `"value": 2`, `!line 2: "a" is a list`},
		{`{"a": {}, "a": {}}`, `"value": 2`, "!repeated"},
		{"{\n\"a\": 1,}", `"value": 2`, "!line 2: invalid JSON"},
	})
}

func TestYAML(t *testing.T) {
	check(t, editSetting, `"format": "yaml", "key": "a.b", "value": 2`, []example{
		{"", `"value": 2`, "a:\n  b: 2\n"},
		{"---\n# only\n", `"value": "no"`, "---\n# only\na:\n  b: \"no\"\n"},
		{"a: \n  b: 1  \n", `"value": 2`, "a: \n  b: 2  \n"},
		{"{}\n", `"value": "x"`, "a:\n  b: x\n"},
		{"é: 0644\na:\n    b:   'x # y'  # why\n", `"value": "1.10"`, "é: 0644\na:\n    b:   \"1.10\"  # why\n"},
		{"a:\n    c:\n    - 1\n\n# next\nz: 1\n", `"key": "a.b.c"`, "a:\n    c:\n    - 1\n    b:\n        c: 2\n\n# next\nz: 1\n"},
		{"a:\n  b: | # why\n    x\n    # text\n  # next\n  c: 1\n", `"value": [1, "x y"]`, "a:\n  b: [1, \"x y\"] # why\n  # next\n  c: 1\n"},
		{"a: # empty\nz: 1\n", `"value": 2`, "a: # empty\n  b: 2\nz: 1\n"},
		{"a: {}\nz: 1\n...\n", `"key": "y"`, "a: {}\nz: 1\n\"y\": 2\n...\n"},
		{"\"a:\": 1\nz: 1\n", `"key": "a:"`, "\"a:\": 2\nz: 1\n"},
		{"d: &d\n  b: 1\na:\n  <<: *d\n", `"value": 2`, "d: &d\n  b: 1\na:\n  <<: *d\n  b: 2\n"},
		{"a:\n  b:\n    - 1\n  c: 1\n", `-"value": 2`, "a:\n  c: 1\n"},
		{"a: # why\n  b: 1\nz: 1\n", `-"value": 2`, "a: {} # why\nz: 1\n"},
		{"# top\na: 1\n", `-"key": "a"`, "# top\n"},
		{"a: &x\n  b: 1\nz: *x\n", `"value": 2`, "!anchor"},
		{"a: {b: 1}\n", `"value": 2`, "!braces"},
		{"a:\n  b: 1\n  b: 3\n", `"value": 2`, "!repeated"},
		{"a: 1\n---\nb: 1\n", `"value": 2`, "!document"},
		{"a: [\n", `"value": 2`, "!line "},
	})
}

// FuzzSetting checks that no text brings a panic, and that an edit needs no second.
func FuzzSetting(f *testing.F) {
	for _, seed := range []string{"a:\n  b: |\n   x\nz: [1]\n", "{\n \"a\": {\"b\": 1, \"c\": [2]} // c\n}", "[s]\na.b = 1 ; c\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []string{"ini", "json", "yaml"} {
			for _, x := range []example{{props: `"value": 2`}, {props: `-"value": 2`}} {
				defaults := `"key": "a.b", "format": "` + format + `"`
				once, err := x.run(t, editSetting, defaults, text)
				if err != nil {
					continue
				}
				if twice, err := x.run(t, editSetting, defaults, once); err == nil && twice != once {
					t.Errorf("%s %s: %q became %q, and then %q", format, x.props, text, once, twice)
				}
			}
		}
	})
}
