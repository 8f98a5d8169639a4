package compile_test

import (
	"context"
	"strings"
	"testing"
	"testing/fstest"

	"simmer/internal/value"
	"simmer/providers/builtin"
	"simmer/runner/compile"
	"simmer/runner/facts"
	"simmer/runner/plan"
	"simmer/runner/repo"
)

// input makes a repo of files, in which "NAME.star" is a recipe of the cookbook
// "app", and a node that runs app unless there is a site.star.
func input(files map[string]string) compile.Input {
	repo := fstest.MapFS{}
	for name, text := range files {
		if !strings.Contains(name, "/") && name != "site.star" {
			name = "cookbooks/app/recipes/" + name
		}
		repo[name] = &fstest.MapFile{Data: []byte(text)}
	}
	in := compile.Input{
		Repo: repo, Facts: facts.New(context.Background(), facts.Options{Given: &value.Map{}}),
		Providers: builtin.Providers(), Node: "web1", CacheDir: "/cache",
	}
	if repo["site.star"] == nil {
		in.RunList = new("app")
	}
	return in
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustCompile(t fataler, in compile.Input) *plan.Plan {
	t.Helper()
	result, err := compile.Compile(context.Background(), in)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return result.Plan
}

func names(steps []*plan.Step) string {
	list := make([]string, len(steps))
	for i, s := range steps {
		list[i] = s.Name
	}
	return strings.Join(list, " ")
}

func TestReadsIncludeAbsencesAndListings(t *testing.T) {
	result, err := compile.Compile(t.Context(), input(map[string]string{"default.star": `log(str(facts.get("rack")))`}))
	if err != nil {
		t.Fatal(err)
	}
	listed, read := false, false
	for _, r := range result.Reads() {
		listed = listed || r.Kind == repo.Listed && r.Path == "cookbooks/app"
		read = read || r.Path == "cookbooks/app/recipes/default.star"
	}
	if !listed || !read {
		t.Errorf("the reads are %v", result.Reads())
	}
	if f := result.Plan.Facts; len(f) != 1 || !f[0].Absent || f[0].Path[0] != "rack" {
		t.Errorf("the facts are %v, want only the absence of rack", f)
	}
}

func TestPlanIDFollowsWhatRuns(t *testing.T) {
	const provider = "cookbooks/app/providers/p.star"
	base := map[string]string{
		"default.star": `file("/a", content = "x", provider = "mine")`,
		provider:       `provider("mine", extends = "file", actions = {"create": lambda ctx, r: ctx.super()})`,
	}
	id := func(name, text string) string {
		files := map[string]string{"default.star": base["default.star"], provider: base[provider]}
		files[name] = text
		return mustCompile(t, input(files)).ID
	}
	original := id(provider, base[provider])
	if id("default.star", "# a comment\n"+base["default.star"]) != original {
		t.Error("a comment in a recipe changed the id")
	}
	if id("default.star", strings.Replace(base["default.star"], `"x"`, `"y"`, 1)) == original {
		t.Error("new content left the id as it was")
	}
	if id(provider, strings.Replace(base[provider], "ctx.super()", "None", 1)) == original {
		t.Error("a new provider left the id as it was")
	}
}
