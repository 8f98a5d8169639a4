package hiera

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"simmer/internal/value"
)

const twoLevels = `version: 5
hierarchy:
  - name: node
    path: "nodes/%{trusted.certname}.yaml"
  - name: common
    path: common.yaml
`

func common(text string) files { return files{"hiera.yaml": twoLevels, "data/common.yaml": text} }

func (f files) with(name, text string) files {
	f[name] = text
	return f
}

func mustLookUp(t *testing.T, h *Hiera, key string) *Answer {
	t.Helper()
	a, err := h.Lookup(key, nil)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func wantError(t *testing.T, tree files, key string, parts ...string) {
	t.Helper()
	got, err := lookUp(open(t, tree), key, "")
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("got %s, %v; want an error with %q", got.Brief(), err, parts)
	}
}

func TestAnswerListsEveryFile(t *testing.T) {
	h := open(t, files{
		"hiera.yaml": `version: 5
hierarchy:
  - {name: node, paths: [absent.yaml, other.yaml, "%{trusted.certname}.yaml"]}
  - {name: extras, glob: "extra/*.yaml"}
  - {name: roles, mapped_paths: [roles, role, "%{role}.yaml"]}`,
		"data/other.yaml":                "other: 1",
		"data/web1.yaml":                 "\nntp::server: '%{environment}.example'",
		"cookbooks/ntp/hiera.yaml":       "version: 5",
		"cookbooks/ntp/data/common.yaml": `ntp::server: "%{lookup('ntp::server')}"`, // hidden, so never interpolated
	})
	a := mustLookUp(t, h, "ntp::server")
	if a.Value.Str() != "production.example" || a.Value.Origin.String() != "data/web1.yaml:2" {
		t.Errorf("got %s from %s", a.Value, a.Value.Origin)
	}
	var got []string
	for _, c := range a.Searched {
		got = append(got, fmt.Sprintln(c.Pos, c.Level, c.File, c.Exists, c.Found, c.Used, c.Value))
	}
	const want = `hiera.yaml:3 node data/absent.yaml false false false null
hiera.yaml:3 node data/other.yaml true false false null
hiera.yaml:3 node data/web1.yaml true true true %{environment}.example
hiera.yaml:4 extras data/extra/*.yaml false false false null
hiera.yaml:5 roles  false false false null
cookbooks/ntp/hiera.yaml:1 Common cookbooks/ntp/data/common.yaml true true false %{lookup('ntp::server')}
`
	if strings.Join(got, "") != want {
		t.Errorf("searched:\n%s\nwant:\n%s", strings.Join(got, ""), want)
	}
}

func TestMergedLeavesKeepTheirOrigins(t *testing.T) {
	tree := common("lookup_options: {k: {merge: deep}}\nk:\n  low: 1\n  both: [a]").with("data/nodes/web1.yaml", "k:\n  both: [b]")
	a := mustLookUp(t, open(t, tree), "k")
	both := a.Value.Map().Get("both").List()
	got := fmt.Sprint(a.Merge.Strategy, a.Merge.Origin, a.Value.Map().Get("low").Origin, both[0].Origin, both[1].Origin)
	if want := "deep data/common.yaml:1 data/common.yaml:3 data/common.yaml:4 data/nodes/web1.yaml:2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMissing(t *testing.T) {
	wantError(t, common("ntp::server: a"), "ntp::sever", `Did you mean "ntp::server"?`, "hiera.yaml:4: there is no data/nodes/web1.yaml", "searched data/common.yaml")
	wantError(t, common("k: {a: 1}").with("data/nodes/web1.yaml", "k: {}"), "k.a", "web1.yaml:1: this value has no such part", "common.yaml:1: this value is hidden")
	wantError(t, files{"data/common.yaml": "k: 1"}, "k", "Add a hiera.yaml")
	wantError(t, common("").with("x/hiera.yaml", "not read"), `"../x::k"`, "no value")
}

func TestEmptyFilesHaveNoKeys(t *testing.T) {
	for _, text := range []string{"", "---", "---\n", "---\r\n...\r\n", "\ufeff", "{}", "~"} {
		if a := mustLookUp(t, open(t, common("k: 1").with("data/nodes/web1.yaml", text)), "k"); a.Value.Int() != 1 {
			t.Errorf("over %q: got %s", text, a.Value)
		}
	}
}

func TestBOMAndCRLFReadLikeACleanFile(t *testing.T) {
	tree := common("k: |\n  a\n  b\n")
	for name, text := range tree {
		tree[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	if a := mustLookUp(t, open(t, tree), "k"); a.Value.Str() != "a\nb\n" {
		t.Errorf("got %q", a.Value)
	}
}

func TestSensitiveFollowsInterpolation(t *testing.T) {
	h := open(t, common(`
lookup_options: {"^pw": {convert_to: Sensitive}, token: {convert_to: ["Sensitive[String]"]}}
pw: hunter2
token: {a: b}
url: "db://%{lookup('pw')}"
urls: ["%{alias('url')}"]
plain: "%{lookup('pw_absent')}"`))
	for key, want := range map[string]bool{"pw": true, "token.a": true, "url": true, "urls": true, "plain": false} {
		if a := mustLookUp(t, h, key); a.Sensitive != want {
			t.Errorf("%s: Sensitive = %v", key, a.Sensitive)
		}
	}
	if got := mustLookUp(t, h, "url").Value.Str(); got != "db://hunter2" {
		t.Errorf("url = %q", got)
	}
}

func TestScope(t *testing.T) {
	h := open(t, common(`k: "%{site} %{facts.site} %{::osfamily} %{trusted.hostname} %{trusted.domain} %{facts.ips.1}"
later: "%{pw}"`))
	facts := parse(t, `{"site": "fact", "os": {"family": "Debian"}, "ips": ["a", "b"]}`)
	var asked []string
	h.scope = Scope{Node: "web1.example.com", Constants: &value.Map{}, Facts: func(path ...string) (value.Value, error) {
		asked = append(asked, strings.Join(path, "."))
		v, _ := facts.Dig(path...)
		return v, nil
	}}
	h.scope.Constants.Set("site", value.String("constant"))
	h.scope.Constants.Set("pw", value.Text(value.Piece{Command: []string{"pass"}}))
	if got, want := mustLookUp(t, h, "k").Value.Str(), "constant fact Debian web1 example.com b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if want := []string{"site", "osfamily", "os.family", "ips"}; !slices.Equal(asked, want) {
		t.Errorf("asked for the facts %q, want %q", asked, want)
	}
	if _, err := h.Lookup("later", nil); err == nil || !strings.Contains(err.Error(), "cannot interpolate deferred text") {
		t.Errorf("a deferred constant gave %v", err)
	}
	broken := errors.New("facts.d failed")
	h.scope.Facts = func(...string) (value.Value, error) { return value.Value{}, broken }
	if _, err := h.Lookup("k", nil); !errors.Is(err, broken) {
		t.Errorf("got %v, want the facts' error", err)
	}
}

func TestVariablesCannotLeadOutOfTheRepo(t *testing.T) {
	for _, locator := range []string{"path", "glob"} {
		for _, site := range []string{"../..", "/data", ""} {
			h := open(t, files{
				"hiera.yaml": `{version: 5, hierarchy: [{name: a, ` + locator + `: "%{site}/a.yaml"}]}`,
				"facts.json": `{"site": "` + site + `"}`, "a.yaml": "k: 1", "data/a.yaml": "k: 1",
			})
			if a := mustLookUp(t, h, "k"); a.Found {
				t.Errorf("%s with site %q found %s", locator, site, a.Value.Origin)
			}
		}
	}
}

func TestWhereWeDifferFromPuppet(t *testing.T) {
	const options = "lookup_options: {k: {merge: {strategy: deep, knockout_prefix: '--'}}}\n"
	tree := common(options+"k: {}").with("data/nodes/web1.yaml", "k: {a: {b: [--p, q]}}")
	if got := mustLookUp(t, open(t, tree), "k").Value.String(); got != `{"a":{"b":["q"]}}` {
		t.Errorf("a knock-out with nothing below it gave %s", got)
	}
	if got, err := lookUp(open(t, common("k: [a, [a]]")), "k", "unique"); err != nil || got.String() != `["a"]` {
		t.Errorf("unique of one value gave %s, %v", got, err)
	}
}

func TestLoopsNameTheirKeys(t *testing.T) {
	wantError(t, common("k: \"%{lookup('a')}\"\na: \"%{lookup('b')}\"\nb: [\"%{alias('a')}\"]"), "k",
		"data/common.yaml:3: error: interpolation loop", "itself: a -> b -> a.", "data/common.yaml:2: b is used here")
	wantError(t, common(`k: {a: 1, b: "%{lookup('k.a')}"}`), "k", "k -> k")
	wantError(t, common(`k: "%{a}"`).with("facts.json", `{"a": "%{a}"}`), "k", "%{a} -> %{a}")
}

// chain returns data in which each key but the last is made of the next.
func chain(length int, link, last string) files {
	var text strings.Builder
	for i := range length {
		fmt.Fprintf(&text, "k%d: %s\n", i, strings.ReplaceAll(link, "NEXT", fmt.Sprintf("'k%d'", i+1)))
	}
	return common(fmt.Sprintf("%sk%d: %s", &text, length, last))
}

func TestLimits(t *testing.T) {
	wantError(t, chain(60, `"%{lookup(NEXT)}%{lookup(NEXT)}"`, "laugh"), "k0", "limit exceeded", "interpolations in k0")
	wantError(t, chain(60, `["%{alias(NEXT)}", "%{alias(NEXT)}"]`, "1"), "k0", "limit exceeded", "interpolations in k0")
	wantError(t, chain(60, `[[[[["%{alias(NEXT)}"]]]]]`, "1"), "k0", "nested more than 200 deep")
	wantError(t, chain(200, `"%{lookup(NEXT)}"`, "1"), "k0", "more than 100 keys")
	if a := mustLookUp(t, open(t, chain(60, `"%{lookup(NEXT)}%{lookup(NEXT)}"`, `""`)), "k0"); !a.Value.Equal(value.String("")) {
		t.Errorf("got %s", a.Value)
	}
	globbing := func(glob string) files {
		return files{"hiera.yaml": `{version: 5, hierarchy: [{name: a, glob: "` + glob + `"}]}`, "data/" + strings.Repeat("d/", 40) + "a": ""}
	}
	wantError(t, globbing(strings.Repeat("{a,b}", 40)), "k", "more than 1024 choices")
	wantError(t, globbing("**/*"), "k", "more than 32 folders deep")
	wantError(t, globbing("[a"), "k", "hiera.yaml:1", `Cannot read "[a"`)
}

func TestBadConfig(t *testing.T) {
	level := func(settings string) string {
		return "version: 5\nhierarchy:\n  - {name: a, path: a}\n  - {" + settings + "}"
	}
	for config, want := range map[string]string{
		"":                                      "hiera.yaml:1: error: invalid hiera.yaml\n  Only version 5",
		":backends: [yaml]\n:hierarchy: [a]":    "Hiera 3",
		"\nversion: 4":                          "hiera.yaml:2:",
		"version: 5\nhierarchi: []":             `Did you mean "hierarchy"?`,
		"version: 5\nhierarchy: a":              "not a list",
		"version: 5\nhierarchy: [a]":            "A level is of type string",
		"version: 5\ndefaults: {path: a}":       `defaults has an unknown setting "path"`,
		"version: 5\ndefault_hierarchy: []":     "Only a cookbook",
		"version: 5\ndefaults: {datadir: ../d}": "../d lies outside the repo",
		"version: 5\ndefaults: {data_dig: db}":  "uses data_dig db",
		level("path: b"):                        "no name",
		level("name: a, path: b"):               "line 3 is also called",
		level("name: b"):                        "names no files",
		level("name: b, uri: u"):                "names no files",
		level("name: b, path: b, glob: c"):      "glob cannot stand beside path",
		level("name: b, path: [b]"):             `path cannot be ["b"]`,
		level("name: b, paths: b"):              `paths cannot be "b"`,
		level("name: b, paths: [1]"):            "1 is not a path",
		level("name: b, path: ../../b"):         "outside the repo",
		level("name: b, mapped_paths: [a, b]"):  "a variable, a name and a path",

		level("name: b, mapped_paths: [trusted, b, c]"):         "which is a dict",
		level("name: b, path: b, lookup_key: vault_lookup_key"): "hiera.yaml:4: error: unsupported Hiera backend\n  Level \"b\" uses lookup_key vault_lookup_key.",
		level("name: b, path: b, data_hash: hocon_data"):        "hocon_data",
		level("name: b, path: %{x}"):                            "invalid YAML",
	} {
		wantError(t, files{"hiera.yaml": config}, "k", want)
	}
}

func TestBadData(t *testing.T) {
	options := func(text string) string { return "k: [1, a]\nlookup_options: " + text }
	for data, want := range map[string]string{
		"k:1":                                 "not a dict of keys",
		"- k":                                 "not a dict of keys",
		"k: [":                                "invalid YAML",
		"k\x00":                               "UTF-16",
		`k: "%{lokup('a')}"`:                  `Did you mean "lookup"?`,
		`k: "%{trusted.certname.a}"`:          `asks for "a" in a value of type string`,
		options("{k: deep}"):                  "not a dict",
		options("{k: {merg: deep}}"):          `Did you mean "merge"?`,
		options("{k: {merge: uniq}}"):         `Did you mean "unique"?`,
		options("{k: {convert_to: Integer}}"): `only Sensitive, not "Integer"`,
		options(`{"^(?!a)": {merge: deep}}`):  "no look-around",
		options("{k: {merge: {strategy: deep, knockout: x}}}"):         `no option "knockout"`,
		options("{k: {merge: {strategy: deep, knockout_prefix: ''}}}"): `cannot be ""`,
		options("{k: {merge: {strategy: deep, merge_debug: 1}}}"):      "cannot be 1",
	} {
		wantError(t, common(data), "k", "data/common.yaml:", want)
	}
	for _, key := range []string{"", ".", "a.", ".a", `a."b`, `a"b"`, `"a"b`, `a.""`} {
		wantError(t, common(""), key, "invalid Hiera key")
	}
}

func TestMergeErrorsNameBothLinesAndNoValue(t *testing.T) {
	for merge, low := range map[string]string{"hash": "{a: hunter2}", "unique": "{a: hunter2}", "{strategy: deep, sort_merged_arrays: true}": "[1]"} {
		tree := common("lookup_options: {k: {merge: "+merge+"}}\nk: "+low).with("data/nodes/web1.yaml", "k: [hunter2]")
		wantError(t, tree, "k", "cannot merge values", "data/common.yaml:2", "data/nodes/web1.yaml:1")
		if _, err := lookUp(open(t, tree), "k", ""); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the error shows a value: %v", err)
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	h := open(b, chain(1000, "[a, b]", "c"))
	for b.Loop() {
		if _, err := h.Lookup("k500", nil); err != nil {
			b.Fatal(err)
		}
	}
}

func TestMapIsMergedAgainOnlyForAnotherVariable(t *testing.T) {
	h := open(t, common("m: {a: '%{who}', b: '%{who}', c: '%{who}'}\nvia: \"%{lookup('m.c')}\"\nlookup_options: {m: {merge: deep}}").
		with("data/nodes/web1.yaml", "m: {d: 1}"))
	who, asked := "ann", 0
	h.scope.Caller = func(name string) (value.Value, error) {
		if name != "who" {
			return value.Value{}, nil
		}
		asked++
		return value.String(who), nil
	}
	for _, x := range []struct {
		who, key string
		asked    int // 3 for a merge, and 1 to check an earlier one
	}{{"ann", "m.a", 3}, {"ann", "m.b", 1}, {"ann", "via", 1}, {"bob", "via", 4}, {"bob", "m.a", 1}} {
		who, asked = x.who, 0
		if got := mustLookUp(t, h, x.key).Value.Str(); got != who || asked != x.asked {
			t.Errorf("%v: got %q, and the variable was read %d times", x, got, asked)
		}
	}
}
