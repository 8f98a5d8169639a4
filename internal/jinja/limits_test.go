package jinja

import (
	"strings"
	"testing"

	"simmer/internal/eval"
	"simmer/internal/value"
)

// doubled starts a template in which ns.v is small in memory, but holds 2**60
// items.
const doubled = "{% set ns = namespace(v=1) %}{% for _ in range(60) %}{% set ns.v = (ns.v, ns.v) %}{% endfor %}"

const circular = "{% set l = [] %}{% do l.append(l) %}{% set d = {} %}{% do d.update(d=d) %}"

func TestEndlessWorkRunsOutOfSteps(t *testing.T) {
	for _, source := range []string{
		"{% set r = range(1000) %}{% for a in r %}{% for b in r %}{% for c in r %}{% endfor %}{% endfor %}{% endfor %}",
		"{% set r = range(1000) %}{% for a in r %}{% for b in r %}{% for c in r if false %}{% endfor %}{% endfor %}{% endfor %}",
		"{% set l = [1] %}{% for x in l %}{% do l.append(x) %}{% endfor %}",
		"{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}",
		"{% set s = 'a' * 100000 %}{% for _ in range(1000) %}{{ 'b' in s }}{% endfor %}",
		"{% set l = range(10000) | list %}{% for _ in l %}{{ -1 in l }}{% endfor %}",
		"{{ range(10000) | batch(1) | unique }}",
		doubled + "{{ ns.v }}",
		doubled + "{{ ns.v == ns.v }}",
		doubled + "{{ {ns.v: 1} }}",
		doubled + "{{ ns.v | tojson }}",
		doubled + "{{ ns.v | to_yaml }}",
		doubled + "{{ ns.v | pprint }}",
		doubled + "{{ ns.v | flatten }}",
	} {
		_, err := render(machineWith(300_000), source, Env{})
		wantError(t, source, err, "t.j2:1:", "limit exceeded", "steps")
	}
}

func TestEndlessNestingIsRefused(t *testing.T) {
	w := loadWorld(t)
	w.templates.Set("includes", value.String("{% include 'includes' %}"))
	w.templates.Set("imports", value.String("{% import 'imports' as m %}"))
	w.templates.Set("extends", value.String("{% extends 'extends' %}{% block a %}{% endblock %}"))
	const n = 20_000
	for _, source := range []string{
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
		"{% macro m(a=m()) %}{% endmacro %}{{ m() }}",
		"{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}",
		"{% block a %}{{ self.a() }}{% endblock %}",
		"{% include 'includes' %}",
		"{% include 'imports' %}",
		"{% include 'extends' %}",
		circular + "{{ l }}",
		circular + "{{ d == d }}",
		circular + "{{ l < l }}",
		circular + "{{ l | tojson }}",
		circular + "{{ d | pprint }}",
		circular + "{{ l | flatten }}",
		circular + "{{ d | combine(d, recursive=true) }}",
		circular + "{{ l | map(*['map'] * 20000) }}",
		"{{ " + strings.Repeat("(", n) + " }}",
		"{{ " + strings.Repeat("not ", n) + " }}",
		"{{ " + strings.Repeat("-", n) + " }}",
		"{{ " + strings.Repeat("1 if 0 else ", n) + " }}",
		"{{ " + strings.Repeat("1 + ", n) + "1 }}",
		"{{ 1" + strings.Repeat(" | abs", n) + " }}",
		"{% set " + strings.Repeat("(", n) + " %}",
		strings.Repeat("{% if 1 %}", n),
	} {
		_, err := render(eval.New(), source, w.env(nil))
		wantError(t, source, err, "limit exceeded", "nested more than")
	}
}

func TestHugeValuesAreRefused(t *testing.T) {
	for _, e := range []string{
		"'a' * 10 ** 12", "[1] * 10 ** 30", "range(10 ** 12)", "range(10 ** 30)", "9 ** (9 ** 9)", "2 ** 60000 * 2 ** 60000",
		"'%999999999999d' % 1", "'%.*f' % (10 ** 9, 1.0)", "'{:999999999}'.format(1)", "'a'.ljust(10 ** 9)", "'1'.zfill(10 ** 20)",
		"'\\t'.expandtabs(10 ** 9)", "'a' | center(10 ** 9)", "'a' | indent(10 ** 9)", "[1] | tojson(10 ** 9)",
		"('a' * 10000) | replace('a', 'b' * 10000)", "[1] | batch(10 ** 9, 0)", "[1] | slice(10 ** 9)",
		"range(9999) | product(range(9999))", "range(100) | join('a' * 10 ** 6)",
	} {
		_, err := render(eval.New(), "{{ "+e+" }}", Env{})
		wantError(t, e, err, "t.j2:1:", "limit exceeded")
	}
	for _, source := range []string{
		"{% set ns = namespace(s='a') %}{% for _ in range(99) %}{% set ns.s = ns.s ~ ns.s %}{% endfor %}",
		"{% set s = 'a' * 10 ** 6 %}{% for _ in range(99) %}{{ s }}{% endfor %}",
	} {
		_, err := render(eval.New(), source, Env{})
		wantError(t, source, err, "t.j2:1:", "longer than 64 MiB")
	}
}

// Any source must give text or an error. A panic fails the test by itself.
func FuzzRender(f *testing.F) {
	w := loadWorld(f)
	for _, r := range loadRecordings(f, "recorded.jsonl") {
		f.Add(r.Source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		m := machineWith(100_000)
		if text, err := render(m, source, w.env(hostValues(t, m, &tree{}))); err == nil && !text.IsText() {
			t.Errorf("got a %s and no error", text.Kind())
		}
	})
}

// The fuzzer seldom spells a builtin's name, so each is tried on odd values here.
func TestBuiltinsNeverPanic(t *testing.T) {
	m := eval.New()
	env := loadWorld(t).env(hostValues(t, m, &tree{}))
	r := newRenderer(m, env)
	odd := newParser(&Template{Dialect: newDialect(unchosen), File: "t.j2", text: "{{ [zzz, none, -1, 0.5, '', 'é.', [], [[1, 2], none], node.web, secret] }}"})
	odd.next()
	values := r.items(r.eval(odd.expression(), &scope{page: &page{}}))
	var forms []string
	lib := library()
	for prefix, builtins := range map[string]table{
		"a | ": lib.filters, "a is ": lib.tests, "": lib.functions,
		"'é a'.": lib.stringMethods, "[1, 'a'].": lib.listMethods, "{1: 2}.": lib.dictMethods,
	} {
		for _, name := range builtins.names() {
			if isWord(rune(name[0])) {
				forms = append(forms, prefix+name+"()", prefix+name+"(b)", prefix+name+"(b, a)", prefix+name+"(b, b, a)")
			}
		}
	}
	for _, form := range forms {
		tmpl, err := Parse("t.j2", "{{ "+form+" }}", nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range values {
			for _, b := range values {
				m.Thread.Steps = 0
				_, err := tmpl.Render(m, Env{Global: func(name string) val { return map[string]val{"a": a, "b": b}[name] }})
				if err != nil && !strings.HasPrefix(err.Error(), "t.j2:1:") {
					t.Fatalf("%s: the error has no position: %v", form, err)
				}
			}
		}
	}
}
