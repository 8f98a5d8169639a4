package eval

import (
	"errors"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// A tree is data that notes how it is read.
type tree struct {
	root  value.Value
	reads []string
}

func (t *tree) Get(path []string, whole bool) (value.Value, bool, error) {
	v, found := t.root.Dig(path...)
	if whole || v.Kind() != value.MapKind {
		t.reads = append(t.reads, strings.Join(path, "."))
	}
	return v, found, nil
}

func (t *tree) Keys(path []string) []string {
	v, _ := t.root.Dig(path...)
	return v.Map().Keys()
}

// A world is a Machine with a few names of each kind.
type world struct {
	*Machine
	names starlark.StringDict
	node  *tree
}

func newWorld() *world {
	data, err := value.ParseJSON("node.json", []byte(`{"web": {"port": 80, "hosts": [{"name": "a"}], "none": null}, "pass": "p"}`))
	if err != nil {
		panic(err)
	}
	w := &world{Machine: New(), node: &tree{root: data}}
	w.names = starlark.StringDict{
		"node":   NewView("node", w.node, starlark.StringDict{"name": starlark.String("web1")}),
		"p":      RecordOf("params", []string{"pass", "unset"}, data.Map()),
		"secret": w.Defer(value.Text(value.Piece{Command: []string{"pw"}})),
		"store": Builtin("store", func(t *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			var arg starlark.Value
			if err := Unpack(name, args, kwargs, "value", &arg); err != nil {
				return nil, err
			}
			v, err := ToValue(arg, Of(t).Caller())
			return starlark.String(v.AppendExact(nil)), err
		}),
	}
	return w
}

func (w *world) Lookup(name string) starlark.Value { return w.names[name] }
func (w *world) Late(string) starlark.Value        { return Broken }
func (w *world) Known() []string                   { return w.names.Keys() }

func (w *world) run(source string) (starlark.StringDict, error) {
	f, err := Parse("f.star", source)
	if err != nil {
		return nil, err
	}
	return w.Exec(f, w)
}

// gives checks what each source leaves in x, as str prints it.
func gives(t *testing.T, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		globals, err := newWorld().run(source + "\nx = str(x)")
		if err != nil || globals["x"] != starlark.String(want) {
			t.Errorf("%s\ngave %v, %v; want %s", source, globals["x"], err, want)
		}
	}
}

func fails(t *testing.T, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		if _, err := newWorld().run(source); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "f.star:") {
			t.Errorf("%.80s\ngave %.300v; want an error in f.star with %q", source, err, want)
		}
	}
}

func TestDialect(t *testing.T) {
	gives(t, map[string]string{
		"x = 0\nfor i in range(4):\n  if i % 2:\n    x += i":     "4",
		"def f(n):\n  return n * f(n - 1) if n else 1\nx = f(5)": "120",
		"x = len(set([1, 1]))":                                   "1",
		"x = '''a\r\nb'''\r\nif x:\r\n  x += 'c'\r":              "a\nbc",
	})
}

func TestCheckedOperatorsMeanWhatTheyDid(t *testing.T) {
	gives(t, map[string]string{
		"a, b = 2, 3\nx = [a + b, a * b, a == 2.0, a != b, a in [2], a not in {2: 0}, 'a' in 'ab', None == None]": "[5, 6, True, True, True, False, True, True]",

		"x = [1]\ny = x\ny += (2,)\ny = y + x":                                     "[1, 2]",
		"x = {'k': 'a'}\nx['k'] += 'b'\nx['k'] *= 2":                               `{"k": "abab"}`,
		"x = 2\nx *= [0]":                                                          "[0, 0]",
		"x = [0]\nx *= 2":                                                          "[0, 0]",
		"x = ['-'.join(['a', 'b']), 'aaa'.replace('a', 'b', 2)]":                   `["a-b", "bba"]`,
		"def f(a = 1, *b, **c):\n  return a * 2, b, c\nx = f(*[2, 3], **{'d': 4})": `(4, (3,), {"d": 4})`,
		"x = [(lambda n: n * n)(i) for i in range(4) if i != 1][1:]":               "[4, 9]",
	})
	fails(t, map[string]string{
		"x = 1\nx += 'a'": "f.star:2:3: error: evaluation error\n  unknown binary op: int + string. Convert one side",
		"x = []\nx += 1":  "list + int",
		"x = []\nx *= []": "list * list",
		"','.join([1])":   "item 1 is of type int",
		"[].join([])":     "list has no .join",
	})
}

func TestSyntaxErrorsKnowOtherLanguages(t *testing.T) {
	fails(t, map[string]string{
		"x = 1\nwhile x:\n  pass": `f.star:2:1: error: syntax error`,
		"file '/a' do":            "not Ruby",
		"import os":               "load(",
		"x = 1 is None":           `no "is"`,
		`x = "\d"`:                "raw string",
		"x = 0644":                `"0644"`,
		`x = f"{a}"`:              "no f-strings",
		"x = “a”":                 "straight quotes",
		"x =\u00a01":              "no-break space",
		"x = (1,\n":               "commas, quotes",
	})
}

func TestErrors(t *testing.T) {
	fails(t, map[string]string{
		"def inner():\n  fail('no')\ndef outer():\n  inner()\nouter()": "f.star:2:7: error: cookbook called fail\n  no\n" +
			"  f.star:4: inner was called from here\n  f.star:5: outer was called from here",
		"port = 1\nx = prot":              `Did you mean "port"?`,
		"x = nil":                         `Write "None"`,
		"x = 1\nx()":                      NotCallable,
		"def f():\n  x = y\n  y = 1\nf()": Unassigned,
		"{}['a']":                         "unknown key",
		"{}['frozen']":                    "unknown key",
		"{}['stack overflow']":            "unknown key",
		"int('frozen')":                   "evaluation error",
		"fail('a broken value')":          "cookbook called fail",
		"store(valu = 1)":                 `Did you mean "value"?`,
		"store()":                         "It is called as store(value).",
		"node['web']['hosts'].pop()":      "read-only value",
	})
}

func TestUnknownNamesAreAllFoundWithoutEchoes(t *testing.T) {
	for _, use := range []string{"store(a)", "store([a])", "store({a: 1})", "store('%s' % a)", "a < 1", "-a", "len(a)", "{}[a]", "{}[str(a)]", "[1][a]", "a.b[0]() + 1", "'-'.join([a])", "int(a)"} {
		_, err := newWorld().run(use + "\nx = b")
		if l := diag.From(err); len(l) != 2 || l[0].Summary != "unknown name" || l[1].Summary != "unknown name" {
			t.Errorf("%s gave:\n%v", use, err)
		}
	}
	if _, err := newWorld().run("store(reported())"); !errors.Is(err, ErrReported) {
		t.Errorf("got %v, want ErrReported", err)
	}
}

func TestGlobalsFreezeWhenTheFileEnds(t *testing.T) {
	w := newWorld()
	globals, err := w.run("seen = []\ndef add(x):\n  seen.append(x)\nadd(1)")
	if err != nil {
		t.Fatal(err)
	}
	if _, err = w.Call(globals["add"], starlark.None); err == nil || !strings.HasPrefix(err.Error(), "f.star:3:14: error: read-only value") {
		t.Errorf("got %v", err)
	}
	if got := Position(globals["add"]).String(); got != "f.star:2" {
		t.Errorf("add is defined at %s", got)
	}
}

func TestSourceFindsArguments(t *testing.T) {
	s := Reparse("f.star", "x = file('a',\n  pass_ = 1)")
	call := diag.At("f.star", 1, 9)
	if s.Callee(call) != "file" || s.Argument(call, "pass") != diag.At("f.star", 2, 3) || s.Argument(call, "mode") != diag.At("f.star", 1, 5) {
		t.Errorf("got %q, %#v, %#v", s.Callee(call), s.Argument(call, "pass"), s.Argument(call, "mode"))
	}
	if got := Reparse("f.star", "(").Argument(call, "a"); got != call {
		t.Errorf("in a file that does not parse: %#v", got)
	}
}
