package eval

import (
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"pgregory.net/rapid"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/internal/value/valuetest"
)

func TestValuesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := valuetest.Data().Draw(t, "data")
		if got, err := ToValue(FromValue(want), diag.Pos{}); err != nil || string(got.AppendExact(nil)) != string(want.AppendExact(nil)) {
			t.Fatalf("%s came back as %s, %v", want, got, err)
		}
	})
}

func TestToValue(t *testing.T) {
	gives(t, map[string]string{
		`x = store([(1, b"a"), range(2), set([3]), {80: None}])`: `[[1,"a"],[0,1],[3],{"$pairs":[[80,null]]}]`,
	})
	fails(t, map[string]string{
		"store(len)":            "Call it",
		"store(p)":              "A params cannot be stored",
		"store({1.5: 1})":       "not a float",
		"store({1: 1, '1': 2})": `both 1 and "1"`,
	})
}

func TestToValueKeepsOriginsThatThereAre(t *testing.T) {
	v, err := ToData(starlark.Tuple{newWorld().names["node"], newWorld().names["p"]}, diag.At("f.star", 7, 0))
	if err != nil {
		t.Fatal(err)
	}
	if node, p := v.List()[0].Map().Get("pass"), v.List()[1].Map().Get("pass"); node.Origin.String() != "node.json:1" || p.Origin.String() != "f.star:7" || p.Str() != "p" {
		t.Errorf("got %s from %s, and %s from %s", node, node.Origin, p, p.Origin)
	}
}

type standIn struct{ starlark.NoneType }

func (standIn) Misplaced() *diag.Diagnostic { return diag.New(diag.Pos{}, "misplaced", "") }

func TestOnlyDraftsHoldStandIns(t *testing.T) {
	if v, err := ToDraft(starlark.Tuple{standIn{}}, diag.Pos{}); err != nil || FromValue(v.List()[0]) != (standIn{}) {
		t.Errorf("got %s, %v", v, err)
	}
	if _, err := ToValue(starlark.Tuple{standIn{}}, diag.Pos{}); err == nil || !strings.Contains(err.Error(), "misplaced") {
		t.Errorf("got %v", err)
	}
}

func TestView(t *testing.T) {
	const web = "web = node['web']\n"
	gives(t, map[string]string{
		web + "x = [web['port'], node.name, type(web), len(web), list(web), bool(web)]":                         `[80, "web1", "dict", 3, ["port", "hosts", "none"], True]`,
		web + "x = ['none' in web, 'nope' in web, web.get('none', 1), web.get('nope', 1)]":                      "[True, False, None, 1]",
		web + "x = [web.dig('hosts', -1, 'name'), web.dig('hosts', 1), web.dig('port', 'a', default = 0)]":      `["a", None, 0]`,
		web + "x = [web == dict(web), dict(web) != web, web == web, web in [dict(web)], web == None]":           "[True, False, True, True, False]",
		web + "x = [[web] == [dict(web)], {1: (dict(web),)} != {1: (web,)}, dict(web) in [web], [web] == [{}]]": "[True, False, True, False]",
		web + "x = [(web | {'port': 1})['port'], ({'port': 1} | web)['port'], web.keys()[0], '%(port)d' % web]": `[1, 80, "port", "80"]`,
	})
	fails(t, map[string]string{
		"node['web']['prot']":     `node["web"] has no key "prot". Did you mean "port"?`,
		"node['database']":        `.get("database")`,
		"node.web":                "with brackets",
		"node['web']['port'] = 1": "attribute files",
		"1.5 in node":             "A key must be a string or an int",
		"{node: 1}":               "unhashable",
	})
}

func TestViewReadsOnlyWhatIsUsed(t *testing.T) {
	w := newWorld()
	if _, err := w.run("node['web']['port'], 'db' in node, node.get('web').get('none'), node['web'] != None"); err != nil {
		t.Fatal(err)
	}
	if want := []string{"web.port", "db", "web.none"}; !slices.Equal(w.node.reads, want) {
		t.Errorf("read %q, want %q", w.node.reads, want)
	}
}

func TestRecord(t *testing.T) {
	gives(t, map[string]string{"x = [p.pass_, p.unset, dir(p), hasattr(p, 'web')]": `["p", None, ["pass", "unset"], False]`})
	fails(t, map[string]string{"p.unste": "did you mean .unset", "store(str(p))": "printed form of params"})
}

func TestDeferredTextJoins(t *testing.T) {
	const want = `{"$deferred":["a-",{"command":["pw"]},"-b"]}`
	gives(t, map[string]string{
		"x = store('a-' + secret + '-b')":                want,
		"x = store('-'.join(['a', secret, 'b']))":        want,
		"x = 'a-'\nx += secret\nx += '-b'\nx = store(x)": want,
		"x = [bool(secret), secret == None]":             "[True, False]",
	})
}

func TestDeferredTextCannotBeLookedInto(t *testing.T) {
	fails(t, map[string]string{
		"secret == 'a'":                  "cannot be compared",
		"'a' != secret":                  "cannot be compared",
		"[{1: secret}] == [{1: 'a'}]":    "cannot be compared",
		"secret in ['a']":                "cannot be compared",
		"'a' in secret":                  "cannot be compared",
		"'a' in [secret]":                "cannot be compared",
		"secret in node":                 "cannot be compared",
		"sorted([secret, secret + 'a'])": "cannot be compared",
		"{secret: 1}":                    "cannot be a key",
		"secret.strip()":                 "cannot be given to .strip()",
		"''.join(secret)":                "cannot be joined",
		"secret + 1":                     "deferred text + int",
		"store('%s' % secret)":           "no printed form",
		"store(['{}'.format([secret])])": "no printed form",
		"store({str(secret): 1})":        "no printed form",
		"store(str(secret).upper())":     "no printed form",
		"store(secret + str(secret))":    "no printed form",
		"store(repr(str(secret)))":       "no printed form",
		"store(str(['a%s' % secret]))":   "no printed form",
	})
}

func TestTextThatOnlyLooksLikeTheMarkIsData(t *testing.T) {
	for _, text := range []string{"<deferred text>", `\ufdd0`, `[\ufdd0-\ufdef\ufdd0]`, "\ufdd0"} {
		if v, err := ToValue(starlark.String(text), diag.Pos{}); err != nil || !v.Equal(value.String(text)) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
