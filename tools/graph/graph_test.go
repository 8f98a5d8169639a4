package graph

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/internal/value"
	"simmer/providers/builtin"
	"simmer/runner/compile"
	"simmer/runner/facts"
)

// compiled compiles the recipes of a cookbook named "app".
func compiled(t *testing.T, recipes map[string]string) *compile.Result {
	t.Helper()
	repo := fstest.MapFS{}
	for name, text := range recipes {
		repo["cookbooks/app/recipes/"+name+".star"] = &fstest.MapFile{Data: []byte(text)}
	}
	result, err := compile.Compile(t.Context(), compile.Input{
		Repo: repo, Facts: facts.New(t.Context(), facts.Options{Given: &value.Map{}}), Providers: builtin.Providers(),
		Node: "web1", RunList: new("app"), Explain: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// awkwardNames mean something to one of the formats.
func awkwardNames() []string {
	return []string{`a"] b`, `back\slash\N\`, `&amp; <b>x</b>`, `</script><!--<script>`, "`*x*` $$y$$ %%z", "direction LR", "style:#fff; fa:fa-user", "@JS@ é日本"}
}

func awkwardRecipe() string {
	names, _ := json.Marshal(awkwardNames())
	return fmt.Sprintf("before(*[log(name) for name in %s])\n", names)
}

func TestNamesStayText(t *testing.T) {
	result := compiled(t, map[string]string{"default": awkwardRecipe() + `log("two\nlines")`})
	g := New(result, Resources)
	page, err := HTML(result, Resources)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		text []byte
		want []string
	}{
		{g.DOT(), []string{`log[a\"] b]`, `log[back\\slash\\N\\]`, `log[&amp;amp; <b>`, `log[two\\`}},
		{g.Mermaid(), []string{`log[a#34;] b]`, `#60;b#62;`, `#96;#42;x#42;#96; #36;#36;y`, `direction#32;LR`, `fa#58;fa-user`, `log[two#92;`}},
		{page, []string{`\u003c/script\u003e\u003c!--`, `log[@JS@ `}},
	} {
		for _, want := range test.want {
			if !bytes.Contains(test.text, []byte(want)) {
				t.Errorf("no %s in:\n%s", want, test.text)
			}
		}
	}
}

func TestLongSidesCostTheirSum(t *testing.T) {
	g := New(compiled(t, map[string]string{
		"default": `before([log("a%d" % i) for i in range(100)], [log("b%d" % i) for i in range(100)])`,
	}), Resources)
	if got := strings.Count(string(g.DOT()), " -> "); got != 200+199 {
		t.Errorf("got %d arrows, want 200 through a junction and 199 for the order", got)
	}
}

func TestARemovedWholeStillOwnsItsPart(t *testing.T) {
	g := New(compiled(t, map[string]string{"default": "owns(directory(\"/d\", action = \"delete\"), file(\"/d/f\"))\nowns(\"recipe[app]\", file(\"/z\"))"}), Resources)
	var got []string
	for _, e := range g.Edges {
		got = append(got, g.Nodes[e.From[0]].Label+" "+e.Kind+" "+g.Nodes[e.To[0]].Label)
	}
	if want := "file[/d/f] before directory[/d], directory[/d] owns file[/z], directory[/d] owns file[/d/f]"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
