package compile_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"simmer/runner/compile"
)

// TestMain seeds the property tests. -rapid.seed=0 draws new cases.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "400")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// recipes turns "a: x +b y; b: z" into recipes that log and include, and has the
// default one end with the relations.
func recipes(layout, relations string) map[string]string {
	files := map[string]string{}
	for recipe := range strings.SplitSeq(layout, ";") {
		name, body, _ := strings.Cut(recipe, ":")
		var text string
		for word := range strings.FieldsSeq(body) {
			if included, ok := strings.CutPrefix(word, "+"); ok {
				text += fmt.Sprintf("include_recipe(\"app::%s\")\n", included)
			} else {
				text += fmt.Sprintf("log(%q)\n", word)
			}
		}
		files[strings.TrimSpace(name)+".star"] = text
	}
	for relation := range strings.FieldsSeq(relations) {
		var refs []string
		for name := range strings.SplitSeq(relation, "<") {
			if recipe, ok := strings.CutPrefix(name, "+"); ok {
				refs = append(refs, fmt.Sprintf("\"recipe[app::%s]\"", recipe))
			} else {
				refs = append(refs, fmt.Sprintf("\"log[%s]\"", name))
			}
		}
		files["default.star"] += "before(" + strings.Join(refs, ", ") + ")\n"
	}
	return files
}

func TestOrder(t *testing.T) {
	for _, c := range []struct{ name, layout, relations, want string }{
		{"prerequisites keep their written order", "default: a b c d", "d<a b<a", "b d a c"},
		{"hoisting is recursive", "default: a b c d", "d<c<a", "d c a b"},
		{"it takes along its recipe", "default: +p +q; p: p1 p2; q: q1 q2 q3", "q2<p1", "q1 q2 p1 p2 q3"},
		{"and what that included", "default: +p +q; p: p1; q: +base q1 +late; base: b1; late: l1", "q1<p1", "b1 q1 p1 l1"},
		{"unless that makes a cycle", "default: +p +q; p: p1; q: q1 q2", "q2<p1 p1<q1", "q2 p1 q1"},
		{"and never what it is to pass", "default: +p d1 d2; p: p1 p2", "d2<p1", "d1 d2 p1 p2"},
		{"what both include is left out", "default: +p +q; p: +base p1; q: +base q1; base: b1", "+q<+p", "b1 q1 p1"},
		{"an includer stands for the rest", "default: d1 +p d2; p: p1", "+p<+default", "p1 d1 d2"},
		{"on either side", "default: d1 +p d2; p: p1", "+default<+p", "d1 d2 p1"},
		{"or for the rest beside one resource", "default: d1 d2 d3", "d2<+default", "d2 d1 d3"},
		{"recipes may include each other", "default: +p; p: +q p1; q: q1 +p", "+p<+q", "p1 q1"},
		{"an empty recipe does not break a chain", "default: +p +e +q; p: p1; e:; q: q1", "+q<+e<+p", "q1 p1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := names(mustCompile(t, input(recipes(c.layout, c.relations))).Steps); got != c.want {
				t.Errorf("the order is %s, want %s", got, c.want)
			}
		})
	}
}

func TestCyclesPrintTheirPath(t *testing.T) {
	for _, c := range []struct{ layout, relations, want string }{
		{"default: a b c", "a<b b<c c<a", "log[a] -> log[b] -> log[c] -> log[a]."},
		{"default: a", "a<a", "log[a] -> log[a]."},
		{"default: +p +q; p: p1; q: q1", "+p<+q q1<p1", "log[p1] -> log[q1] -> log[p1]."},
		{"default: +p; p: p1", "+p<+p", "recipe[app::p] -> recipe[app::p]."},
	} {
		if _, err := compile.Compile(t.Context(), input(recipes(c.layout, c.relations))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %v, want the path %s", c.relations, err, c.want)
		}
	}
}

// TestOrderOfRandomGraphs draws edges that agree with a hidden order, so that there is no cycle.
func TestOrderOfRandomGraphs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var written []string
		layout, members := "default:", map[string][]string{}
		sizes := rapid.SliceOfN(rapid.IntRange(1, 5), 1, 6).Draw(t, "sizes")
		for i := range sizes {
			layout += fmt.Sprintf(" +r%d", i)
		}
		for i, size := range sizes {
			layout += fmt.Sprintf("; r%d:", i)
			for j := range size {
				name := fmt.Sprintf("r%d_%d", i, j)
				layout, written = layout+" "+name, append(written, name)
				members[name], members[fmt.Sprintf("+r%d", i)] = []string{name}, append(members[fmt.Sprintf("+r%d", i)], name)
			}
		}
		hidden := written
		if rapid.Bool().Draw(t, "shuffled") {
			hidden = rapid.Permutation(written).Draw(t, "hidden")
		}
		holds := func(order []string, edge [2]string) bool {
			for _, a := range members[edge[0]] {
				for _, b := range members[edge[1]] {
					if slices.Index(order, a) >= slices.Index(order, b) {
						return false
					}
				}
			}
			return true
		}
		ends := slices.Clone(written)
		for i := range sizes {
			ends = append(ends, fmt.Sprintf("+r%d", i))
		}
		var edges [][2]string
		var relations string
		for range rapid.IntRange(0, 40).Draw(t, "edges") {
			if edge := [2]string{rapid.SampledFrom(ends).Draw(t, "first"), rapid.SampledFrom(ends).Draw(t, "then")}; holds(hidden, edge) {
				edges, relations = append(edges, edge), relations+" "+edge[0]+"<"+edge[1]
			}
		}

		order := strings.Fields(names(mustCompile(t, input(recipes(layout, relations))).Steps))
		if !slices.Equal(slices.Sorted(slices.Values(order)), written) {
			t.Fatalf("the order %v is not of the resources %v", order, written)
		}
		for _, edge := range edges {
			if !holds(order, edge) {
				t.Fatalf("the order %v breaks %v", order, edge)
			}
		}
		if !slices.ContainsFunc(edges, func(edge [2]string) bool { return !holds(written, edge) }) && !slices.Equal(order, written) {
			t.Fatalf("the written order would do, and the order is %v", order)
		}
		if again := names(mustCompile(t, input(recipes(layout, relations))).Steps); again != strings.Join(order, " ") {
			t.Fatalf("the order is %v and then %s", order, again)
		}
	})
}

func TestTagsIgnoreTheOrderOfLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tag := rapid.SampledFrom(strings.Fields("a b c d e f g"))
		first := tag.Draw(t, "set")
		lines, implied := []string{fmt.Sprintf("tag(%q)", first), `run("app")`}, map[string][]string{}
		for range rapid.IntRange(0, 10).Draw(t, "implications") {
			from, to := tag.Draw(t, "from"), tag.Draw(t, "to")
			lines, implied[from] = append(lines, fmt.Sprintf("implies(%q, %q)", from, to)), append(implied[from], to)
		}
		want := []string{first}
		for i := 0; i < len(want); i++ {
			for _, next := range implied[want[i]] {
				if !slices.Contains(want, next) {
					want = append(want, next)
				}
			}
		}
		slices.Sort(want)
		site := strings.Join(rapid.Permutation(lines).Draw(t, "lines"), "\n")
		if got := mustCompile(t, input(map[string]string{"site.star": site, "default.star": ""})).Tags; !slices.Equal(got, want) {
			t.Fatalf("the tags are %v, want %v", got, want)
		}
	})
}

func TestENCParametersMoveNothing(t *testing.T) {
	classes := []string{"app::d", "app::b", "app::a", "app::c"}
	files := map[string]string{"site.star": ""}
	for name, includes := range map[string]string{"a": "", "b": "c", "c": "", "d": "a"} {
		files[name+".star"] = fmt.Sprintf("params({\"x\": prop(\"int\", default = 0)})\nlog(%q)\n", name)
		if includes != "" {
			files[name+".star"] += fmt.Sprintf("include_recipe(\"app::%s\")\n", includes)
		}
	}
	for given := range 1 << len(classes) {
		enc := "classes:\n"
		for i, class := range classes {
			enc += "  " + class + ":\n"
			if given&(1<<i) != 0 {
				enc += "    x: 1\n"
			}
		}
		in := input(files)
		in.ENC = &compile.ENC{Output: []byte(enc)}
		p := mustCompile(t, in)
		if got := names(p.Steps); got != "d a b c" {
			t.Errorf("the order is %s for\n%s", got, enc)
		}
		for _, r := range p.Recipes {
			if want := given >> slices.Index(classes, r.Name) & 1; r.Params.Map().Get("x").Int() != int64(want) {
				t.Errorf("%s has %s for\n%s", r.Name, r.Params, enc)
			}
		}
	}
}
