package classify_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/internal/value"
	"simmer/runner/classify"
	"simmer/runner/interp"
	"simmer/runner/repo"
)

type files map[string]string

func noFacts(...string) (value.Value, error) { return value.Value{}, nil }

// run classifies the node web1, in a repo that also has the cookbooks a, b and c.
func run(t *testing.T, in classify.Input, given files) (*classify.Classifier, *classify.Node, error) {
	fs := fstest.MapFS{"cookbooks/a/recipes/default.star": {}, "cookbooks/b/recipes/default.star": {}, "cookbooks/c/recipes/default.star": {}}
	for name, text := range given {
		fs[name] = &fstest.MapFile{Data: []byte(text)}
	}
	in.Node = "web1"
	star := interp.New(repo.New(fs))
	classifier := classify.New(star, in, noFacts)
	star.Globals.Builtins = classifier.Builtins()
	var n *classify.Node
	err := star.Watch(t.Context(), func() { n = classifier.Classify() })
	return classifier, n, err
}

func TestSourcesCombine(t *testing.T) {
	enc := &classify.ENC{Output: []byte("classes: {c: {size: 2}}\nparameters: {zone: eu}\nenvironment: live")}
	classifier, n, err := run(t, classify.Input{ENC: enc}, files{
		"nodes/web1.json":          `{"run_list": ["role[web]"], "tags": ["web"]}`,
		"roles/web.json":           `{"run_list": ["a"], "default_attributes": {"port": 80}}`,
		"site.star":                "implies(\"web\", \"public\")\nconst.mirror = const.zone + \".example.com\"\nrun(\"b\", size = 1)",
		"hiera.yaml":               `{version: 5, hierarchy: [{name: mirror, path: "%{mirror}.yaml"}]}`,
		"data/eu.example.com.yaml": "key: found",
	})
	if err != nil {
		t.Fatal(err)
	}
	port, _ := n.Attributes.Get([]string{"port"}, true)
	answer, err := classifier.Hiera.Lookup("key", nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name string
		got  any
		want string
	}{
		{"the run list", n.Expansion.Recipes, "[a::default b::default c::default]"},
		{"the number of cookbooks", len(n.Cookbooks.Ordered), "3"},
		{"the environment", n.Environment.Name, "live"},
		{"the first tag", n.Tags[0].Name + " from " + n.Tags[0].ImpliedBy, "public from web"},
		{"the constant", n.Constants.Get("mirror").Str(), "eu.example.com"},
		{"the role's attribute", port.Int(), "80"},
		{"the explicit parameter", classifier.Parameters.Of("b::default").Explicit.Get("size").Int(), "1"},
		{"the ENC's parameter", classifier.Parameters.Of("c::default").ENC.Get("size").Int(), "2"},
		{"Hiera's answer", answer.Value.Str(), "found"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("%s is %s, want %s", c.name, got, c.want)
		}
	}
}

func TestGivenRunListReplacesTheNodes(t *testing.T) {
	_, n, err := run(t, classify.Input{RunList: new("c")}, files{"site.star": `run("a")`})
	if err != nil || fmt.Sprint(n.Expansion.Recipes) != "[c::default]" {
		t.Errorf("got %v and %v, want only c", n, err)
	}
}

func TestMistakes(t *testing.T) {
	for site, want := range map[string]string{
		"tagged(\"x\")\ntag(\"x\")":            "tag is set too late",
		"const.x = 1\nconst.x = 2":             "constant is already set",
		"run(\"a\", x = 1)\nrun(\"a\", x = 2)": "parameter has two values",
		"\nrun(\"absent\")":                    "missing cookbook",
	} {
		_, _, err := run(t, classify.Input{}, files{"site.star": site})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "site.star:2") {
			t.Errorf("%q gives %v, want %q at its second line", site, err, want)
		}
	}
}

func TestNothingToGoOnWith(t *testing.T) {
	enc := &classify.ENC{Output: []byte("[not a map]"), Stderr: "no such host\n"}
	_, n, err := run(t, classify.Input{ENC: enc}, nil)
	if n != nil || err == nil || !strings.Contains(err.Error(), "no such host") {
		t.Errorf("got %v and %v, want no node, and what the ENC said", n, err)
	}
}
