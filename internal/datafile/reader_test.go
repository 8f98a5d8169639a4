package datafile

import (
	"strings"
	"testing"
)

func TestReaderWarns(t *testing.T) {
	for text, want := range map[string]string{
		"a: [1]\nb: 2\na:\n- 3":                 "f.yaml:3: warning: repeated key",
		"x: &x {a: 1}\ny: {<<: *x, a: 2, a: 3}": "repeated key",
		"{\"a\": 1,\n\"a\": 2}":                 "f.json:2: warning: repeated key",
		"a: 1\nb: 1.10":                         "f.yaml:2: warning: YAML alters a number",
		"1.10: a":                               "final zeros",
		"a: 22:22":                              "base 60",
		"a: 0644":                               "octal",
		"a: 80,443":                             "commas",
		"a: +4412":                              "plus sign",
		"a: 1\na: 1":                            "",
		"x: &x {a: 1}\ny: {<<: *x, a: 2}":       "",
		"a: [0, -1, 1.0, 0.5, 0x10, 1_000, '1.10', 09]": "",
	} {
		file := "f.yaml"
		if text[0] == '{' {
			file = "f.json"
		}
		var r Reader
		_, err := r.Parse(file, []byte(text))
		if got := r.Warnings.Error(); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}
