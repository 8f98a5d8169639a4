package explain

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/internal/value"
	"simmer/providers/builtin"
	"simmer/runner/compile"
	"simmer/runner/facts"
)

// explainer compiles the cookbook "app", or returns the mistakes in it.
func explainer(files map[string]string) (*Explainer, error) {
	repo := fstest.MapFS{}
	for name, text := range files {
		repo["cookbooks/app/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	ctx := context.Background()
	result, err := compile.Compile(ctx, compile.Input{
		Repo: repo, Facts: facts.New(ctx, facts.Options{Given: &value.Map{}}), Providers: builtin.Providers(),
		Node: "web1", RunList: new("app"), Explain: true,
	})
	if err != nil {
		return nil, err
	}
	return New(result, repo), nil
}

func TestEveryPairOfARandomPlanHasAReason(t *testing.T) {
	const recipes, each = 3, 4
	reasons := map[string]int{}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		files, main := map[string]string{}, ""
		for r := range recipes {
			main += fmt.Sprintf("include_recipe(\"app::r%d\")\n", r)
			for i := range each {
				files[fmt.Sprintf("recipes/r%d.star", r)] += fmt.Sprintf("log(\"%d\")\n", r*each+i)
			}
		}
		hidden := random.Perm(recipes * each)
		for range 1 + random.IntN(6) {
			first := random.IntN(len(hidden) - 1)
			main += fmt.Sprintf("before(\"log[%d]\", \"log[%d]\")\n", hidden[first], hidden[first+1+random.IntN(len(hidden)-1-first)])
		}
		files["recipes/default.star"] = main
		e, err := explainer(files)
		if err != nil {
			t.Fatal(err)
		}
		for i, a := range e.plan.Steps {
			for j, b := range e.plan.Steps {
				if i == j {
					continue
				}
				answers, err := e.Order(a.ID, b.ID)
				if err != nil {
					t.Fatal(err)
				}
				got := answers[0]
				// Each line is on a line of its own here, so none may plead a loop.
				if *got.Before != (i < j) || len(got.Why) == 0 || slices.ContainsFunc(got.Why, func(l Line) bool { return l.Source == "" }) {
					t.Fatalf("seed %d, steps %d and %d: %s %v", seed, i+1, j+1, got.Summary, got.Why)
				}
				_, because, _ := strings.Cut(got.Summary, "because")
				reasons[because]++
			}
		}
	}
	if len(reasons) != 3 {
		t.Errorf("got the reasons %v, want relations, hoists and the written order", reasons)
	}
}

func TestWinningWrites(t *testing.T) {
	for _, test := range []struct{ name, code, want string }{
		{"a higher group replaces a list", `default["a"]["b"] = [1]; override["a"]["b"] = [2]`, "*[2] [1]"},
		{"one group joins lists", `default["a"]["b"] = [1]; force_default["a"]["b"] = [2]`, "*[2] *[1]"},
		{"None wins", `default["a"]["b"] = 1; override["a"]["b"] = None`, "*null 1"},
		{"a dict is written whole", `default["a"]["b"] = 1; default["a"] = {"b": 2}`, "*2 1"},
		{"a dict drops the key", `default["a"]["b"] = 1; default["a"] = {"c": 2}`, "- 1"},
		{"a scalar beats a dict", `default["a"]["b"]["c"] = 1; override["a"]["b"] = 2`, "*2 -"},
		{"derived", `default["a"]["b"] = derived(lambda: 3)`, "*3"},
		{"derived inside a dict", `default["a"] = {"b": derived(lambda: 3)}`, "*3"},
		{"inside a derived dict", `default["a"] = derived(lambda: {"b": 3})`, "*3"},
		{"derived and beaten", `default["a"]["b"] = derived(lambda: 3); override["a"]["b"] = 4`, "*4 -"},
	} {
		t.Run(test.name, func(t *testing.T) {
			e, err := explainer(map[string]string{"recipes/default.star": "", "attributes/default.star": strings.ReplaceAll(test.code, "; ", "\n")})
			if err != nil {
				t.Fatal(err)
			}
			answers, err := e.Thing("a.b")
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, l := range answers[0].Candidates {
				switch {
				case !l.valued:
					got = append(got, "-")
				case l.Used:
					got = append(got, "*"+l.Value.String())
				default:
					got = append(got, l.Value.String())
				}
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %v, want %s", got, test.want)
			}
		})
	}
}

func TestAYAMLRecipeStartsItsOwnTrail(t *testing.T) {
	e, err := explainer(map[string]string{
		"recipes/default.star": `include_recipe("app::y")`,
		"recipes/y.yml":        "resources:\n  - type: log\n    name: hello\n",
	})
	if err != nil {
		t.Fatal(err)
	}
	answers, err := e.Thing("log[hello]")
	if err != nil {
		t.Fatal(err)
	}
	if why := answers[0].Why; len(why) != 3 || why[2].Text != "app::y declares log[hello]" {
		t.Errorf("got %v", why)
	}
}

func TestParsePath(t *testing.T) {
	for text, want := range map[string][]string{
		`a.b`: {"a", "b"}, `a."b.c".d`: {"a", "b.c", "d"}, `["a"]['b]'][80]`: {"a", "b]", "80"}, `a["b"].c`: {"a", "b", "c"},
		``: nil, `a.`: nil, `a..b`: nil, `a[`: nil, `a["b"`: nil, `a]`: nil, `a["b"]c`: nil,
	} {
		if got := parsePath(text); !slices.Equal(got, want) {
			t.Errorf("parsePath(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	e, err := explainer(map[string]string{"recipes/default.star": `log("a\x1b[2Jb\nc", message = "\x1b[2J")`})
	if err != nil {
		t.Fatal(err)
	}
	for _, question := range []string{"app", "a\x1b[2Jb\nc"} {
		answers, err := e.Thing(question)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := Write(&out, answers, Style{Verbose: true}); err != nil || strings.Contains(out.String(), "\x1b") || strings.Contains(out.String(), "b\nc") {
			t.Errorf("got %q, %v", out.String(), err)
		}
	}
}
