package pure

import (
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/value"
)

func parseJSON(text string) value.Value {
	v, err := value.ParseJSON("test.json", []byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

// tree is data for an eval.View.
type tree struct{ root value.Value }

func (t tree) Get(path []string, _ bool) (value.Value, bool, error) {
	v, found := t.root.Dig(path...)
	return v, found, nil
}

func (tree) Keys([]string) []string { return nil }

// scope is what test expressions see: the library, on one platform, and more.
type scope struct {
	os   string // name, family and release
	more starlark.StringDict
}

func (s scope) facts(path ...string) (value.Value, error) {
	os := append(strings.Fields(s.os), "", "", "")
	v, _ := parseJSON(`{"os": {"name": "` + os[0] + `", "family": "` + os[1] + `", "release": {"full": "` + os[2] + `"}}}`).Dig(path...)
	if v.Str() == "" {
		return value.Value{}, nil
	}
	return v, nil
}

func (s scope) Lookup(name string) starlark.Value {
	if v := s.more[name]; v != nil {
		return v
	}
	return Lookup(name, s.facts)
}

func (scope) Late(string) starlark.Value { return starlark.None }
func (scope) Known() []string            { return Names() }

const debian = "Debian Debian 12.5"

func run(os, source string, more starlark.StringDict) (starlark.Value, error) {
	f, err := eval.Parse("test.star", source)
	if err != nil {
		return nil, err
	}
	m := eval.New()
	s := scope{os, starlark.StringDict{
		"node":   eval.NewView("node", tree{parseJSON(`{"web": {"port": 80, "names": ["a", "b c"]}, "httpd": {"debian": "apache2"}}`)}, nil),
		"p":      eval.RecordOf("params", []string{"port", "user"}, parseJSON(`{"port": 8080}`).Map()),
		"secret": m.Defer(value.Text(value.Piece{Command: []string{"secret"}})),
	}}
	for name, v := range more {
		s.more[name] = v
	}
	globals, err := m.Exec(f, s)
	return globals["result"], err
}

// check runs cases, one a line: an expression, then "=>" and its printed result,
// or "!!" and a part of its error.
func check(t *testing.T, os, cases string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		source, want, succeeds := strings.Cut(strings.TrimSpace(line), " => ")
		if !succeeds {
			source, want, _ = strings.Cut(source, " !! ")
		}
		got, err := run(os, "result = "+source, nil)
		switch {
		case succeeds && (err != nil || got.String() != want):
			t.Errorf("%s = %v, %v; want %s", source, got, err, want)
		case !succeeds && (err == nil || want == "" || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "test.star:1")):
			t.Errorf("%s = %.200v, %v; want an error at test.star:1 with %q", source, got, err, want)
		}
	}
}

func TestExamplesGiveWhatTheySay(t *testing.T) {
	var seen []string
	for _, e := range Manual() {
		_, want, _ := strings.Cut(e.Example, "\n# ")
		if got, err := run(debian, e.Example, nil); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", e.Name, got, err, want)
		}
		if !strings.Contains(e.Example, e.Name) || !strings.HasSuffix(e.Doc, ".") || slices.Contains(seen, e.Name) {
			t.Errorf("%s: want one entry, with sentences and an example of itself", e.Name)
		}
		seen = append(seen, e.Name)
	}
}

func TestLookup(t *testing.T) {
	want := []string{"re", "json", "yaml", "version", "ip", "path", "sha256", "sha1", "md5", "crypt", "base64", "shell_quote", "deep_merge", "platform", "ruby",
		"sum", "round", "ceil", "floor", "sprintf"}
	if !slices.Equal(Names(), want) {
		t.Errorf("Names() = %v, want %v", Names(), want)
	}
	for _, name := range want {
		if Lookup(name, nil) == nil {
			t.Errorf("Lookup(%q) = nil", name)
		}
	}
	if v := Lookup("re.search", nil); v != nil {
		t.Errorf("Lookup of an unknown name = %v, want nil", v)
	}
	check(t, debian, `
		json.dumps({}) !! Choose from: encode, decode.
		hasattr(json, "dumps") => False
		re.serach("a", "a") !! Did you mean "search"?
		re.search("a", "a", flag = 2) !! Did you mean "flags"?`)
}
