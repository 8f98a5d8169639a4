package jinja

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// wantError checks that err, as people read it on one line, has each of parts.
func wantError(t *testing.T, source string, err error, parts ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(fmt.Sprint(err)), " ")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.200s\n got %s\nwant %q", source, text, part)
		}
	}
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	w := loadWorld(t)
	for _, c := range [][]string{
		{"a\n é {{ prot }}", "t.j2:2:7: error: undefined variable", `"prot" is not defined. Did you mean "port"?`},
		{"a\r\n\r\n{{ zzz }}", "t.j2:3:4:", "zzz | default(...)"},
		{"{% set total = 1 %}{{ totl }}", `Did you mean "total"?`},
		{"{% set a = zzz %}\n\n{{ a }}", "t.j2:1:12: error: undefined variable", "t.j2:3: it was used here"},
		{"{{ conf.tls.cipher }}", "t.j2:1:13: error: unknown key", `conf.tls has no key "cipher". Did you mean "ciphers"?`},
		{"{{ conf['usr'].x }}", "t.j2:1:9:", `conf has no key "usr". Did you mean "user"?`},
		{"{{ ports[3] }}", "ports has no item 3: its length is 3."},
		{"{{ name.uper() }}", `name (string) has no field "uper". Did you mean "upper"?`},
		{"{{ users | map(attribute='nme') | join }}", "t.j2:1:12:", `An item has no key "nme". Did you mean "name"?`},
		{"{% for p in ports %}{{ loop.frist }}{% endfor %}", `Did you mean "first"?`},
		{"{{ name | uper }}", "t.j2:1:11: error: unknown filter", `Did you mean "upper"?`},
		{"{{ ports | random }}", "would differ on every run"},
		{"{{ name is defind }}", "t.j2:1:12: error: unknown test", `Did you mean "defined"?`},
		{"{{ name | indent(widht=2) }}", "unknown argument", `Did you mean "width"?`},
		{"{{ name | replace('a') }}", `replace needs the argument "new". It is called as replace(old, new, count=none).`},
		{"{{ name + port }}", "t.j2:1:9: error: wrong type", `"+" cannot be used on a string and an int. Join text with "~"`},
		{"{% for x in port %}{% endfor %}", "t.j2:1:13:", "An int cannot be looped over."},
		{"{% for k, v in conf %}{% endfor %}", "t.j2:1:8:", "use its .items()"},
		{"{{ 1 // 0 }}", "t.j2:1:6:", "Division by zero."},
		{"{{ zzz | mandatory('Set it in the role.') }}", `"zzz" is not defined. Set it in the role.`},
		{"{% macro m(a) %}\n{{ a }}{% endmacro %}\n{{ m() }}", "t.j2:3:4:", `m was called without its argument "a".`, "t.j2:2: it was used here"},
		{"{% macro m() %}\n{{ 1 / 0 }}{% endmacro %}\n{{ m() }}", "t.j2:2:6:", "t.j2:3: m was reached from here"},
		{"\n{% include 'item' %}", "item:1:5: error: undefined variable", "t.j2:2: item was reached from here"},
		{"\n{% include 'broken' %}", "broken:1:7: error: template syntax error", "t.j2:2: it was used here"},
		{"{% include 'nope' %}", "t.j2:1:12: error: template not found"},
		{"{% from 'macros' import bth %}{{ bth() }}", `Did you mean "both"?`},
		{"a\n{% if on %}\nb", "t.j2:2:4: error: template syntax error", `This "if" is never closed. Add {% endif %}.`},
		{"{% for x in ports %}\n{% endif %}", "t.j2:2:4:", "with {% endfor %}", "t.j2:1: it was opened here"},
		{"{% if on %}{% elsif off %}{% endif %}", "unknown tag", `Did you mean "elif"?`},
		{"x\n{{ name ", "t.j2:2:1:", `This tag has no "}}".`},
		{"${#list[@]}", "t.j2:1:2:", "{% raw %}"},
		{"{{ .Name }}", "{% raw %}"},
		{"{{ 0644 }}", `like "0644"`},
		{"{% if {{ on }} %}{% endif %}", "template syntax error"},
		{"{{ [p for p in ports] }}", "no comprehensions"},
		{"{{ name | regex_replace('(?=a)') }}", "invalid pattern", "RE2"},
		{"{{ name is match('w{,2}') }}", `Write "{0,n}"`},
		{"{{ '{\"a\": }' | from_json }}", "t.j2:1:16:", "Line 1 of the text is not valid JSON."},
	} {
		_, err := render(eval.New(), c[0], w.env(nil))
		wantError(t, c[0], err, c[1:]...)
	}
}

// Jinja2 would write something for each of these, and nobody would want it.
func TestRefusesWhatJinja2Misprints(t *testing.T) {
	w := loadWorld(t)
	for source, want := range map[string]string{
		"{{ conf.items }}":                  `read with brackets, as in d["items"]`,
		"{% if conf.update %}x{% endif %}":  "The method update is neither true nor false.",
		"{{ name.upper }}":                  "A function cannot be printed.",
		"{{ namespace() }}":                 "A namespace cannot be printed.",
		"{{ [zzz] }}":                       `"zzz" is not defined.`,
		"{{ zzz | pprint }}":                `"zzz" is not defined.`,
		"{{ ports | truncate }}":            "A string is needed here, not a list.",
		"{{ ports | batch(0) | list }}":     "cannot be cut by 0",
		"{{ (-8) ** 0.5 }}":                 "not a real number",
		"{{ 'ture' | bool }}":               `"ture" is neither true nor false.`,
		"{{ {'a b': 1} | xmlattr }}":        "cannot be the name of an XML attribute",
		"{{ '/w==' | b64decode | tojson }}": "not UTF-8",
	} {
		_, err := render(eval.New(), source, w.env(nil))
		wantError(t, source, err, want)
	}
}

func TestLoadErrorsKeepTheirWords(t *testing.T) {
	env := Env{Load: func(*Template, string) (*Template, error) {
		return nil, errors.Join(diag.New(diag.Pos{}, "source not found", "There is no templates/a."), fs.ErrNotExist)
	}}
	const source = "{% include 'a' ignore missing %}\n{% include 'a' %}"
	_, err := render(eval.New(), source, env)
	wantError(t, source, err, "t.j2:2:12: error: source not found There is no templates/a.")
}

func TestReportedMistakesAreNotEchoed(t *testing.T) {
	env := loadWorld(t).env(starlark.StringDict{
		"lost": eval.Broken,
		"loses": eval.Builtin("loses", func(*starlark.Thread, string, starlark.Tuple, []starlark.Tuple) (val, error) {
			return nil, eval.ErrReported
		}),
	})
	for _, source := range []string{"{{ lost }}", "{{ lost.a | upper }}", "{{ loses() }}", "{{ 1 | loses }}"} {
		if _, err := render(eval.New(), source, env); !errors.Is(err, eval.ErrReported) {
			t.Errorf("%s: got %v, want ErrReported", source, err)
		}
	}
}
