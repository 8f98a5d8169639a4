package jinja

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

// A world is the variables and templates that Jinja2 had for the recording.
type world struct{ variables, templates *value.Map }

func loadWorld(t testing.TB) world {
	data, err := os.ReadFile("testdata/world.json")
	if err != nil {
		t.Fatal(err)
	}
	v, err := value.ParseJSON("world.json", data)
	if err != nil {
		t.Fatal(err)
	}
	return world{v.Map().Get("variables").Map(), v.Map().Get("templates").Map()}
}

// env shows the world, and more variables, to one render.
func (w world) env(more starlark.StringDict) Env {
	parsed := map[string]*Template{}
	return Env{
		Global: func(name string) starlark.Value {
			if v, ok := w.variables.Lookup(name); ok {
				return eval.FromValue(v)
			}
			return more[name]
		},
		Globals: w.variables.Keys,
		Filter: func(name string) starlark.Callable {
			f, _ := more[name].(starlark.Callable)
			return f
		},
		Load: func(from *Template, name string) (t *Template, err error) {
			text, ok := w.templates.Lookup(name)
			if !ok {
				return nil, fs.ErrNotExist
			}
			if parsed[name] == nil {
				parsed[name], err = Parse(name, text.Str(), &from.Dialect)
			}
			return parsed[name], err
		},
	}
}

func render(m *eval.Machine, source string, env Env) (value.Value, error) {
	t, err := Parse("t.j2", source, nil)
	if err != nil {
		return value.Value{}, err
	}
	return t.Render(m, env)
}

// machineWith returns a Machine that has only so many steps left.
func machineWith(steps uint64) *eval.Machine {
	m := eval.New()
	m.Thread.Steps = eval.MaxSteps - steps
	return m
}

// A recording is what a script in testdata saw Jinja2, Ansible or Ruby do.
type recording struct{ Source, Output, Error string }

func loadRecordings(t testing.TB, file string) (all []recording) {
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var r recording
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

const asJinja2 = "{# meanings: jinja2 #}\n"

func TestAgreesWithJinja2(t *testing.T) { agrees(t, "recorded.jsonl", asJinja2) }

func TestAgreesWithRuby(t *testing.T) { agrees(t, "ruby.jsonl", "{# meanings: ruby #}\n") }

// agrees checks that each template recorded in file gives the same when it follows header.
func agrees(t *testing.T, file, header string) {
	w := loadWorld(t)
	for _, want := range loadRecordings(t, file) {
		got, err := render(eval.New(), header+want.Source, w.env(nil))
		d, _ := errors.AsType[*diag.Diagnostic](err)
		switch {
		case want.Error == "" && (err != nil || got.Str() != want.Output):
			t.Errorf("%s\n got %q, %v\nwant %q", want.Source, got.Str(), err, want.Output)
		case want.Error != "" && (d == nil || d.Pos.Line == 0):
			t.Errorf("%s\n got %q, %v\nwant an error with a line, for %s", want.Source, got.Str(), err, want.Error)
		}
	}
}

// With CRLF, the output must differ from that of LF in nothing else.
func TestCRLFIsKept(t *testing.T) {
	w := loadWorld(t)
	for _, want := range loadRecordings(t, "recorded.jsonl") {
		if want.Error != "" || !strings.Contains(want.Source, "\n") || strings.Contains(want.Source, "include") {
			continue
		}
		got, err := render(eval.New(), asJinja2+strings.ReplaceAll(want.Source, "\n", "\r\n"), w.env(nil))
		if crlf := strings.ReplaceAll(want.Output, "\n", "\r\n"); err != nil || got.Str() != crlf {
			t.Errorf("%q\n got %q, %v\nwant %q", want.Source, got.Str(), err, crlf)
		}
	}
}

func TestManualExamplesRender(t *testing.T) {
	env := Env{Load: func(_ *Template, name string) (*Template, error) {
		return Parse(name, "{% macro listen(port) %}listen {{ port }};{% endmacro %}{% block limits %}{% endblock %}", nil)
	}}
	for _, e := range slices.Concat(Filters(), Tests(), Tags(), Functions()) {
		if _, err := render(eval.New(), e.Example, env); err != nil {
			t.Errorf("%s: %v", e.Name, err)
		}
		if !strings.HasSuffix(e.Doc, ".") || e.Example == "" {
			t.Errorf("%s lacks a doc or an example", e.Name)
		}
	}
	if !HasFilter("d") || HasFilter("lipsum") {
		t.Error("HasFilter must know aliases, and only filters")
	}
}

func BenchmarkRender(b *testing.B) {
	t, err := Parse("t.j2", benchmarkSource, nil)
	if err != nil {
		b.Fatal(err)
	}
	users := eval.Frozen(loadWorld(b).variables.Get("users"))
	env := Env{Global: func(string) starlark.Value { return users }}
	m := eval.New()
	for b.Loop() {
		m.Thread.Steps = 0
		if _, err := t.Render(m, env); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := Parse("t.j2", benchmarkSource, nil); err != nil {
			b.Fatal(err)
		}
	}
}

const benchmarkSource = `# users
{% for u in users %}
{{ u.name | lower }}:{{ u.uid }}:{{ u.groups | join(",") }}{{ ":admin" if u.admin }}
{% endfor %}
# end
`
