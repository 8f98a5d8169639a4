package jinja

import (
	"strings"
	"testing"

	"simmer/internal/eval"
)

func TestAgreesWithAnsible(t *testing.T) { agrees(t, "ansible.jsonl", "{# meanings: ansible #}\n") }

// An Ansible template that names no meanings gives Ansible's bytes, or an error that names the remedy.
func TestUnchosenNeverDiffersFromAnsible(t *testing.T) {
	w := loadWorld(t)
	for _, want := range loadRecordings(t, "ansible.jsonl") {
		if want.Error != "" || strings.HasPrefix(want.Source, "a\r\n") { // CRLF is kept, with no sign of Ansible
			continue
		}
		got, err := render(eval.New(), want.Source, w.env(nil))
		if err != nil && !strings.Contains(err.Error(), "without quotes") {
			wantError(t, want.Source, err, "{# meanings: ansible #}")
		} else if err == nil && got.Str() != want.Output {
			t.Errorf("%s\n got %q\nwant %q", want.Source, got.Str(), want.Output)
		}
	}
}

func TestHeaders(t *testing.T) {
	wantOutputs(t, [][2]string{
		{"{#meanings:Ruby#}  \r\n{{ on }}\r\n", "true\r\n"},
		{"{#- meanings: ruby -#}{{ on }}", "true"},
		{"#jinja2: trim_blocks: True\n{# meanings: ruby #}\n{% if 0 %}\n{{ on }}{% endif %}\n", "true"},
		{"{# meanings: ruby #}\n#jinja2: lstrip_blocks: true\r\n  {% if 0 %}a{% endif %}", "a"},
		{"{# meanings: ruby #}\n{% set x = true %}{% include 'item' %}{% import 'macros' as m %}{{ m.kv(1.0, none) }}", "<true>1.0="},
		{"{# meanings: ruby #}", ""},
		{"{# meanings: ruby #}{{ {'a': 1}['keys'] is none }}", "true"},
		{"a{% if on %}b{% endif %}\r\n", "ab\r\n"},
		{"{% include 'hello' %}\nb\n", "hello web-1\nb\n"},
		{"{{ secret }}\n", "p'w\"\n"},
		{"a\n#jinja2: text", "a\n#jinja2: text"},
	})
}

func TestMistakesOfMeaning(t *testing.T) {
	w := loadWorld(t)
	for _, c := range [][]string{
		{"{# meanings: rubi #}", "t.j2:1:1", `Did you mean "ruby"?`},
		{"# managed\n{# meanings: ruby #}", "t.j2:2:1", "at the start of the first line"},
		{"#jinja2: lstrip_block: True\n", "t.j2:1:1", `Did you mean "lstrip_blocks"?`},
		{"#jinja2: trim_blocks\n", "must be True or False"},
		{"#jinja2: trim_blocks: 'no\n", "must be True or False"},
		{"#jinja2: block_start_string: ''\n", "not empty"},
		{"#jinja2: block_start_string: '{{'\n", "start in the same way"},
		{"#jinja2: trim_blocks: True\n\n{{ zzz }}", "t.j2:3:4"},
		{"{{ nothing }}", "t.j2:1:4: error: value is None"},
		{"{{ 'a' ~ nothing }}", "value is None"},
		{"{{ [1, nothing] | join }}", "value is None"},
		{"{{ '%s' % nothing }}", "value is None"},
		{"{{ '{}'.format(nothing) }}", "value is None"},
		{"{{ nothing | trim }}", "value is None"},
		{"{{ 60 | random }}", "seed=node.name"},
		{"{{ '::192.0.2.7' | ipv6 }}", "IPv4-compatible"},
		{"{{ 'a: 22:22' | from_yaml }}", "base 60"},
		{"{{ '10.1' | ipaddr }}", "not a whole address"},
		{"{{ text | regex_replace('$', ';') }}", "multiline=true"},
		{`{{ word is search('\\be') }}`, "not ASCII"},
		{"{# meanings: ruby #}\n{{ 2 ** -1 }}", "t.j2:2", "fraction"},
	} {
		_, err := render(eval.New(), c[0], w.env(nil))
		wantError(t, c[0], err, c[1:]...)
	}
}

func TestReturn(t *testing.T) {
	wantOutputs(t, [][2]string{
		{"{% macro f(l) %}x{% for n in l %}{% if n > 1 %}{% return [n] %}{% endif %}{% endfor %}y{% endmacro %}{{ f([1, 2, 3]) }} {{ f([]) }}", "[2] xy"},
		{"{% macro f(n) %}{% if n < 2 %}{% return 1 %}{% endif %}{% return n * f(n - 1) %}{% endmacro %}{{ f(5) }}", "120"},
		{"{% macro f() %}a{% return %}b{% endmacro %}{% macro g() %}{% return none %}{% endmacro %}{{ g() is none }}{{ f() }}", "Truea"},
	})
	w := loadWorld(t)
	for _, source := range []string{"{% return 1 %}", "{% macro f() %}{% for x in [1] recursive %}{% return %}{% endfor %}{% endmacro %}"} {
		_, err := render(eval.New(), source, w.env(nil))
		wantError(t, source, err, "outside any macro")
	}
}
