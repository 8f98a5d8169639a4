package jinja

import (
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/eval"
	"simmer/internal/value"
)

// A tree holds attributes, and notes which maps were read whole.
type tree struct{ whole []string }

func (*tree) at(path []string) (value.Value, bool) {
	root, _ := value.ParseJSON("node.json", []byte(`{"web": {"port": 80, "update": false, "hosts": ["b", "a"], "tls": {"on": true}}}`))
	return root.Dig(path...)
}

func (t *tree) Get(path []string, whole bool) (value.Value, bool, error) {
	if whole {
		t.whole = append(t.whole, strings.Join(path, "."))
	}
	v, found := t.at(path)
	return v, found, nil
}

func (t *tree) Keys(path []string) []string {
	v, _ := t.at(path)
	return v.Map().Keys()
}

const starlarkLibrary = `
def wrap(text, left = "<", right = ">"):
    return left + text + right

def apply(f, *args):
    return f(*args)

def kind(v):
    return type(v)

def refuse(v):
    fail("not today")

numbers = range(3)
`

// hostValues returns the kinds of value that the compiler hands to templates.
func hostValues(t testing.TB, m *eval.Machine, attributes *tree) starlark.StringDict {
	values, err := starlark.ExecFileOptions(&syntax.FileOptions{}, m.Thread, "lib.star", starlarkLibrary, nil)
	if err != nil {
		t.Fatal(err)
	}
	record := value.NewMap(1)
	record.Set("major", value.Int(12))
	values["node"] = eval.NewView("node", attributes, starlark.StringDict{"name": starlark.String("db1")})
	values["release"] = eval.RecordOf("version", []string{"major"}, record)
	values["secret"] = m.Defer(value.Text(value.Piece{Command: []string{"vault"}}))
	return values
}

// renderHosted also resolves the secret, to a text that needs quoting.
func renderHosted(t *testing.T, source string) (string, error) {
	m := eval.New()
	text, err := render(m, source, loadWorld(t).env(hostValues(t, m, &tree{})))
	if err == nil {
		text, err = text.Resolve(func([]string) (string, error) { return `p'w"`, nil })
	}
	return text.Str(), err
}

func wantOutputs(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got, err := renderHosted(t, c[0]); err != nil || got != c[1] {
			t.Errorf("%s\n got %q, %v\nwant %q", c[0], got, err, c[1])
		}
	}
}

func TestValuesOfOtherPackages(t *testing.T) {
	wantOutputs(t, [][2]string{
		{"{{ node.name }} {{ node.web.port }} {{ node['web']['hosts'][0] }} {{ node.web.update }}", "db1 80 b False"},
		{"{{ node.web.tls }} {{ node.web.tls | tojson }} {{ node.web.tls == {'on': true} }}", `{'on': True} {"on": true} True`},
		{"{% for k, v in node.web.tls.items() %}{{ k }}={{ v }}{% endfor %} {{ node.web | length }} {{ node.web | first }}", "on=True 4 port"},
		{"{{ node.web.zzz | default(1) }} {{ node.web.get('zzz', 2) }} {{ node.dig('a', 'b', default=3) }} {{ none in node }}", "1 2 3 False"},
		{"{{ node.web.hosts | sort }} {{ node.web.tls | combine({'a': 1}) }} {{ '%(port)d' % node.web }}", "['a', 'b'] {'on': True, 'a': 1} 80"},
		{"{% set d = dict(node.web.tls) %}{% do d.update(on=0) %}{{ d }}", "{'on': 0}"},
		{"{{ release.major }} {{ release['major'] }} {{ release.minor is defined }}", "12 12 False"},
		{"{{ numbers | join }} {{ numbers[1] }} {{ numbers[1:] }} {{ numbers == range(3) }}", "012 1 [1, 2] False"},
		{"{{ wrap('a', right=']') }} {{ 'a' | wrap('(') }} {{ words[:2] | map('wrap') | join }} {{ 'wrap' is filter }}", "<a] (a> <pear><Apple> True"},
		{"{{ kind('a' | e) }} {{ kind(conf.keys()) }}", "string list"},
		{"{% macro m(a) %}[{{ a }}]{% endmacro %}{{ apply(m, 1) }}{{ apply(name.upper) }}", "[1]WEB-1"},
	})
	for _, c := range [][]string{
		{"\n{{ node.web.prot }}", "t.j2:2:13: error: unknown key", `node["web"] has no key "prot". Did you mean "port"?`},
		{"{{ node.nme }}", `Did you mean "name"?`},
		{"{{ release.majr }}", `Did you mean "major"?`},
		{"{{ release }}", "A version cannot be printed."},
		{"{% do node.web.hosts.append(1) %}", "read-only value"},
		{"{{ wrap(zzz) }}", "t.j2:1:9: error: undefined variable"},
		{"{{ 1 | refuse }}", "lib.star:12:", "not today", "t.j2:1: it was used here"},
		{"{% macro m() %}\n{{ zzz }}{% endmacro %}\n{{ apply(m) }}", "t.j2:2:4: error: undefined variable"},
		{"{% macro m() %}{{ apply(m) }}{% endmacro %}{{ m() }}", "error:"},
	} {
		_, err := renderHosted(t, c[0])
		wantError(t, c[0], err, c[1:]...)
	}
}

// A plan records the facts that were read, so a template must not read more.
func TestViewsAreReadKeyByKey(t *testing.T) {
	m, attributes := eval.New(), &tree{}
	const source = "{{ node.web.port }}{{ 'web' in node }}{{ node.web is mapping }}{{ node.web is defined }}{{ (node.web | default({})).port }}{{ node.web.tls }}"
	if _, err := render(m, source, loadWorld(t).env(hostValues(t, m, attributes))); err != nil {
		t.Fatal(err)
	}
	if got := slices.Compact(attributes.whole); !slices.Equal(got, []string{"web.tls"}) {
		t.Errorf("read whole: %q, want only web.tls", got)
	}
}

func TestDeferredTextPassesThrough(t *testing.T) {
	wantOutputs(t, [][2]string{
		{"a{{ secret }}b{{ secret }}", `ap'w"bp'w"`},
		{"{{ 1 ~ secret ~ 2 }} {{ 'a' + secret + 'b' }} {{ [1, secret] | join(':') }} {{ ':'.join(['a', secret]) }}", `1p'w"2 ap'w"b 1:p'w" a:p'w"`},
		{"{% set s %}<{{ secret }}>{% endset %}{% macro m(x) %}({{ x }}){% endmacro %}{{ m(s) }}", `(<p'w">)`},
		{"{{ secret | quote }} {{ ('u:' ~ secret) | b64encode }}", `'p'"'"'w"' dTpwJ3ci`},
		{"{% filter b64encode %}u:{{ secret }}{% endfilter %}", "dTpwJ3ci"},
		{"{{ secret | tojson }} {{ {'k': [secret]} | to_json }} {{ {'k': secret} | to_nice_yaml }}", `"p'w\"" {"k": ["p'w\""]} k: "p'w\""` + "\n"},
		{"{{ secret | to_json | quote }}", `'"p'"'"'w\""'`},
		{"{{ secret | default('x', true) | string | mandatory }} {{ secret | wrap }}", `p'w" <p'w">`},
		{"{{ secret is defined }} {{ secret is string }} {{ secret == none }} {{ secret is none }} {{ 'set' if secret }}", "True True False False set"},
	})
}

func TestDeferredTextCannotBeRead(t *testing.T) {
	for _, e := range []string{
		"secret | upper", "secret | trim", "secret | length", "secret | indent", "secret | int", "secret | escape", "secret | hash",
		"secret | replace('a', 'b')", "'a' | replace('a', secret)", "secret | urlencode", "secret | list", "secret | bool", "secret | regex_search('a')",
		"secret == 'a'", "secret < 'a'", "[secret] == ['a']", "'a' in secret", "secret in 'a'", "secret in ['a']", "[secret, 'a'] | sort", "[secret] | unique",
		"secret[0]", "secret[1:]", "secret.strip()", "conf[secret]", "{secret: 1}", "secret * 2",
		"'%s' % secret", "'%s' | format(secret)", "'{}'.format(secret)", "[secret]", "{'a': secret} | string", "secret is lower",
	} {
		_, err := renderHosted(t, "{{ "+e+" }}")
		wantError(t, e, err, "t.j2:1:", "deferred text is not known yet")
	}
	for _, grown := range []string{"ns.s ~ ns.s", "ns.s | quote"} {
		source := "{% set ns = namespace(s=secret) %}{% for _ in range(99) %}{% set ns.s = " + grown + " %}{% endfor %}"
		_, err := renderHosted(t, source)
		wantError(t, source, err, "limit exceeded")
	}
}

// Jinja2 has none of these, so they are not among the recordings.
func TestAnsibleFilters(t *testing.T) {
	wantOutputs(t, [][2]string{
		{"{{ ['Yes', 'on', 1, true, 'no', '', none, 0] | map('bool') | list }}", "[True, True, True, True, False, False, None, False]"},
		{"{{ on | ternary('a', zzz) }}{{ none | ternary('a', 'b') }}{{ none | ternary('a', 'b', 'c') }}", "abc"},
		{"{{ 'a\\n\\nb' | comment }}|{{ 'a' | comment('c') }}|{{ 'a' | comment(decoration='; ') }}", "#\n# a\n#\n# b\n#|//\n// a\n//|;\n; a\n;"},
		{"{{ {'a': {'x': 1}, 'b': 1} | combine({'a': {'y': 2}}, {'c': 3}) }} {{ [{'a': 1}, {'b': 2}] | combine }}", "{'a': {'y': 2}, 'b': 1, 'c': 3} {'a': 1, 'b': 2}"},
		{"{% set d = {'a': {'x': 1}} %}{{ d | combine({'a': {'y': 2}}, recursive=true) }} {{ d }}", "{'a': {'x': 1, 'y': 2}} {'a': {'x': 1}}"},
		{"{% for way in ['replace', 'keep', 'append', 'prepend', 'append_rp', 'prepend_rp'] %}{{ ({'l': [1, 2]} | combine({'l': [2, 3]}, list_merge=way)).l | join }} {% endfor %}",
			"23 12 1223 2312 123 231 "},
		{"{{ {'a': 1} | dict2items }} {{ users | items2dict('name', 'uid') }}", "[{'key': 'a', 'value': 1}] {'bob': 1002, 'Ann': 1001, 'cy': 1003}"},
		{"{{ [1, none, [2, ['ab']]] | flatten }} {{ [none, [2, [3]]] | flatten(1, false) }}", "[1, 2, 'ab'] [None, 2, [3]]"},
		{"{{ [3, 1, 3] | union([2, 1]) }} {{ [3, 1, 3, [0]] | intersect([3, [0]]) }} {{ ['a', 'A', 'b'] | difference(['a']) }}", "[3, 1, 2] [3, [0]] ['A', 'b']"},
		{`{{ name | regex_search('B-.', ignorecase=true) }} {{ name | regex_search('z') is none }} {{ name | regex_search('(x)?-(?P<n>.)', '\\1', '\\g<n>') }}`, "b-1 True [None, '1']"},
		{"{{ name is match('eb') }} {{ name is search('eb') }} {{ words | select('match', 'a', ignorecase=true) | list }}", "False True ['Apple', 'apple']"},
		{"{{ ports is contains 80 }} {{ [80] is subset ports }} {{ [80] is superset ports }} {{ none | quote }}", "True True False ''"},
	})
}

func TestDocumentedDifferences(t *testing.T) {
	wantOutputs(t, [][2]string{
		{"{{ ports | select('gt', 80) }} {{ ports | map('abs') | length }} {{ 'some' if empty | select else 'none' }}", "[443, 8080] 3 none"},
		{"{{ 'a\r\nb\r\n' | indent(2) }}", "a\r\n  b\r\n"},
		{"\xff{{ '\xfea' | upper }}", "\xff\xfeA"},
		{"{% import 'hello' as m %}{% include 'hello' without context %}", "hello web-1\n"},
		{"{{ 'a\\nb' | to_yaml }}{{ '1e3' | to_yaml }}{{ 'a' | to_yaml }}", "'a\n\n  b'\n'1e3'\na\n"},
		{"{{ [[1], [1]] | unique }}", "[[1]]"},
		{"{{ conf.keys()[0] }} {{ range(2) | tojson }} {{ range(3)[1:] }}", "user [0, 1] [1, 2]"},
	})
}
