package datafile

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"simmer/internal/diag"
	"simmer/internal/value"
)

type reader func(file string, data []byte) (value.Value, error)

// reads checks each text against its exact JSON, also with a BOM and CRLF.
func reads(t *testing.T, read reader, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		for _, form := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if v, err := read("f", []byte(form)); err != nil || string(v.AppendExact(nil)) != want {
				t.Errorf("%q reads as %s, %v; want %s", form, v.AppendExact(nil), err, want)
			}
		}
	}
}

func refuses(t *testing.T, read reader, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		v, err := read("f", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %s, %v; want an error with %q", text, v.Brief(), err, want)
		} else if d := diag.From(err)[0]; d.Pos.File != "f" || d.Pos.Line == 0 || d.Hint == "" {
			t.Errorf("%.60q gave an error without a line or a remedy: %v", text, err)
		}
	}
}

// neverCrashes feeds read any sequence of the tokens.
func neverCrashes(t *testing.T, read reader, tokens ...string) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 12).Draw(t, "tokens"), "")
		if _, err := read("f", []byte(text)); err != nil && diag.From(err)[0].Pos.Line == 0 {
			t.Fatalf("%q gave an error without a line: %v", text, err)
		}
	})
}

func TestYAMLScalarsAreTypedAsByPsych(t *testing.T) {
	reads(t, YAML, map[string]string{
		"[yes, No, ON, oFF, y, n, ~, NULL, '', 'no']":         `[true,false,true,false,"y","n",null,null,"","no"]`,
		"[0644, 089, 0x1F, 0b11, 0o7, +5, 1_000, 1_]":         `[420,"089",31,3,"0o7",5,1000,"1_"]`,
		"[1.10, 1., .5, 1e3, 1.0e3, 1.0e+3, 1.2.3, .]":        `[1.1,1.0,0.5,"1e3","1.0e3",1000.0,"1.2.3","."]`,
		"- 1,000\n- 1:30\n- 1:30:00.5\n- 22:60":               `[1000,5400,5400.5,"22:60"]`,
		"[-.inf, .NaN, 18446744073709551616]":                 `[{"$float":"-inf"},{"$float":"nan"},18446744073709551616]`,
		"- 2024-01-02\n- :symbol":                             `["2024-01-02",":symbol"]`,
		"[!!str 1, !!float 1, !!int '1', ! 1, !!binary /w==]": `["1",1.0,1,1,{"$bytes":"/w=="}]`,
	})
}

func TestYAMLStructure(t *testing.T) {
	reads(t, YAML, map[string]string{
		"": "null", "# note\n": "null", "---\n": "null",
		"---\na: 1\n---\n":                  `{"a":1}`,
		"%YAML 1.2\n---\na: 1":              `{"a":1}`,
		"# note\n%YAML 1.2\n---\na: 1":      `{"a":1}`,
		"b: 1\na: 2\nb: 3":                  `{"b":3,"a":2}`,
		"a: |\n  x\n  y\nb: >-\n  x\n  y\n": `{"a":"x\ny\n","b":"x y"}`,
		"{80: a, 1.5: b, yes: c, ~: d}":     `{"$pairs":[[80,"a"],["1.5","b"],["true","c"],["","d"]]}`,
		"!!omap [b: 1, a: 2]":               `{"b":1,"a":2}`,

		"- &a {x: 1, y: 1}\n- {<<: *a, y: 2}\n- {y: 2, <<: *a}": `[{"x":1,"y":1},{"x":1,"y":2},{"y":1,"x":1}]`,
		"<<: [{x: 1}, {x: 2, y: 2}]":                            `{"x":1,"y":2}`,
		"<<: 1":                                                 `{"<<":1}`,
	})
}

func TestYAMLVariants(t *testing.T) {
	const text = ":a: [1.10, 0644, 644, 0, no]\n':b': :c"
	reads(t, YAMLKeepingText, map[string]string{text: `{":a":["1.10","0644","644","0",false],":b":":c"}`})
	reads(t, new(Reader).YAMLKeepingModes, map[string]string{text: `{":a":[1.1,"0644",644,0,false],":b":":c"}`})
	reads(t, new(Reader).HieraYAML, map[string]string{text: `{"a":[1.1,420,644,0,false],":b":":c"}`})
}

func TestYAMLOrigins(t *testing.T) {
	v, err := Parse("f.YML", []byte("# note\na: &x\n  - 1\nb: *x\nc: 2"))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(v.Origin, v.Map().Get("b").List()[0].Origin, v.Map().Get("c").Origin); got != "f.YML:2 f.YML:3 f.YML:5" {
		t.Errorf("origins: %s", got)
	}
}

func TestYAMLRefuses(t *testing.T) {
	refuses(t, YAML, map[string]string{
		"a:\n\tb: 1":                    "not tabs",
		"a:\n  b: 1\n  c: 2\n d: 3\ne:": "f:4: error: invalid YAML",
		"a: 1\nb: c: d":                 "f:2:",
		"a: 1\nb: *nothing":             "f:2:",
		"a: %{fact}":                    "starts with %",
		`a: "C:\dir"`:                   `backslash`,
		"a: 'open\n":                    "Close the quotes",
		"a: [1, 2\n":                    "commas and brackets",
		"a: b\x01":                      "control character",
		"a: 1\n---\nb: 2":               "f:3: error: invalid YAML\n  The file holds a second document.",
		"&a [*a]":                       "inside the value it stands for",
		"a: {{ b }}":                    "cannot be a key",
		"a: !ruby/object:File {}":       "unknown YAML tag",
		"a: !!int x":                    "does not fit",
		"a: !!binary '?'":               "does not fit",
		"a: !!omap [1]":                 "does not fit",
		"a: 1\nb: \xe9":                 "f:2:4: error: wrong text encoding",
		"a\x00:\x00":                    "UTF-16",
	})
}

func TestYAMLLimits(t *testing.T) {
	// aliases returns a document in which each line is made of the one before.
	aliases := func(first, next string, count int) string {
		text := "- &a0 " + first
		for i := range count {
			text += fmt.Sprintf("\n- &a%d %s", i+1, strings.ReplaceAll(next, "*", fmt.Sprintf("*a%d", i)))
		}
		return text
	}
	refuses(t, YAML, map[string]string{
		aliases("x", "[*, *, *, *]", 30):                    "more than 1000000 values",
		aliases("{k: v}", "{<<: [*, *, *, *]}", 30):         "more than 1000000 values",
		aliases(strings.Repeat("x", 1<<16), "[*, *]", 12):   "more than 64 MiB of text",
		aliases("x", "[[[[[*]]]]]", 50):                     "nested more than 200 deep",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "nested more than 200 deep",
		strings.Repeat("- ", 11000):                         "nested more than 200 deep",
		strings.Repeat("[", 300_000):                        "nested more than 200 deep",
		"[" + strings.Repeat("0,", maxMarks+1) + "0]":       "commas, colons",
		strings.Repeat("9", maxDigits+1):                    "more than 400 digits",
	})
	deepest := strings.Repeat("[", value.MaxDepth) + "1" + strings.Repeat("]", value.MaxDepth)
	reads(t, YAML, map[string]string{deepest: deepest})
}

func TestYAMLNeverCrashes(t *testing.T) {
	neverCrashes(t, YAML, "a", "1", ": ", "- ", "\n", " ", "[", "]", "{", "}", ",", "&a ", "*a ", "<<", "? ", "|", "'", `"`, "!!omap ", "!!float ", "! ", "---", "%", "#", "\r", "\t", ".", ":")
}

func TestParse(t *testing.T) {
	huge := make([]byte, value.MaxFileSize+1)
	for _, file := range []string{"f.json", "f.yaml"} {
		if v, err := Parse(file, []byte(`{"a": 1}`)); err != nil || v.Map().Get("a").Int() != 1 {
			t.Errorf("%s: got %s, %v", file, v, err)
		}
		if _, err := Parse(file, huge); err == nil || !strings.Contains(err.Error(), "larger than 32 MiB") {
			t.Errorf("%s: got %v", file, err)
		}
	}
	if _, err := Parse("f.toml", nil); err == nil || !strings.Contains(err.Error(), "unknown data format") {
		t.Errorf("got %v", err)
	}
}
