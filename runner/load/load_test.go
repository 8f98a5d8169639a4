package load_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/internal/value"
	"simmer/providers/builtin"
	"simmer/resources"
	"simmer/runner/content"
	"simmer/runner/cookbook"
	"simmer/runner/facts"
	"simmer/runner/interp"
	"simmer/runner/load"
	"simmer/runner/node"
	"simmer/runner/nodedata"
	"simmer/runner/repo"
)

// files are named from the folder of cookbooks.
type files map[string]string

// run loads the cookbook app, which depends on base.
func run(t *testing.T, given files) (*load.Loader, *node.Attributes, error) {
	fs := fstest.MapFS{
		"cookbooks/app/metadata.json":         {Data: []byte(`{"name": "app", "dependencies": {"base": ">= 0.0"}}`)},
		"cookbooks/base/recipes/default.star": {},
	}
	for name, text := range given {
		fs["cookbooks/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	star := interp.New(repo.New(fs))
	books, faults := cookbook.Resolve(star.Files.Repo, []cookbook.Dependency{{Name: "app"}})
	if faults != nil {
		t.Fatal(faults)
	}
	known := nodedata.NewFacts(star.Errors, facts.New(t.Context(), facts.Options{Given: &value.Map{}}))
	loader := load.New(star, load.Input{
		Facts: known, Content: content.New(star, known.At), Providers: builtin.Providers(),
		Names: func() (string, string) { return "web1", "live" },
	})
	star.Globals.Builtins = append(loader.Builtins(), known.Builtins()...)
	attributes := node.NewAttributes(&node.File{}, &node.Environment{}, nil)
	return loader, attributes, star.Watch(t.Context(), func() { loader.Load(books, attributes) })
}

func TestEachSegmentLoadsOverAllCookbooks(t *testing.T) {
	want := []string{
		"base/libraries/z.star", "app/libraries/b.star", "app/libraries/a.star",
		"base/attributes/x.star", "app/attributes/default.star", "app/attributes/a.star",
		"base/providers/p.star", "app/resources/r.star", "base/definitions/d.star",
	}
	given := files{"app/recipes/default.star": `fail("recipes do not load")`}
	for _, name := range want {
		given[name] = "x = 1"
	}
	given["app/libraries/a.star"] = `load("//libraries/b.star", "x")`
	loader, _, err := run(t, given)
	if err != nil || !slices.Equal(loader.Loaded(), want) {
		t.Errorf("got %v and %v, want %v", loader.Loaded(), err, want)
	}
}

func TestDerivedAttributeFollowsALaterCookbook(t *testing.T) {
	_, attributes, err := run(t, files{
		"base/attributes/default.star": "default[\"v\"] = \"1\"\ndefault[\"home\"] = derived(lambda: node.name + \"-\" + node[\"v\"])",
		"app/attributes/default.star":  `default["v"] = "2"`,
	})
	if home, _ := attributes.Get([]string{"home"}, true); err != nil || home.Str() != "web1-2" {
		t.Errorf("got %s and %v, want web1-2", home, err)
	}
}

func TestTypeInheritsAndGetsTheLastProviderThatFits(t *testing.T) {
	loader, _, err := run(t, files{
		"base/resources/site.star": `resource_type("site", props = {"port": prop("int")})`,
		"base/providers/site.star": `provider("plain", provides = "site")`,
		"app/resources/shop.star":  `resource_type("shop", extends = "site", props = {"till": prop("bool")})`,
		"app/providers/shop.star":  "provider(\"fits\", extends = \"plain\", when = True)\nprovider(\"not\", extends = \"plain\", when = False)",
	})
	if err != nil {
		t.Fatal(err)
	}
	shop := loader.Types.Find("shop")
	if got := shop.Props.Names(); !slices.Equal(got, []string{"port", "till"}) {
		t.Errorf("the properties are %v", got)
	}
	if p := loader.Providers.Choose(&resources.Draft{}, shop, value.Value{}); p == nil || p.Name != "fits" {
		t.Errorf("the provider is %v, want fits", p)
	}
}

func TestCookbookTakesABuiltInName(t *testing.T) {
	for _, name := range []string{"file", "user", "hostname", "derived", "node", "json", "sha256"} {
		loader, _, err := run(t, files{"app/resources/t.star": `resource_type("` + name + `")`})
		if origin, _ := loader.Types.Origin(name); err != nil || !interp.InCookbook(origin) {
			t.Errorf("%s is declared at %q, with the error %v", name, origin, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"app/libraries/a.star", `load("//libraries/a.star", "x")`, "circular load"},
		{"app/libraries/a.star", `node["port"]`, "attributes are not loaded yet"},
		{"app/resources/t.star", `default["port"] = 1`, "not allowed here"},
		{"app/resources/t.star", `resource_type("len")`, "duplicate resource type"},
		{"app/resources/t.star", `resource_type("t", extends = "t")`, "circular inheritance"},
		{"app/providers/p.star", `provider("p", provides = "absent")`, "unknown resource type"},
	} {
		_, _, err := run(t, files{c.file: c.text})
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.file+":1") {
			t.Errorf("%s gives %v, want %q at its line", c.text, err, c.want)
		}
	}
}
