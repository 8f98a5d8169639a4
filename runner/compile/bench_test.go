package compile_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func benchmark(b *testing.B, resources int, files map[string]string) {
	for b.Loop() {
		mustCompile(b, input(files))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*resources), "ns/resource")
}

// BenchmarkExpansion compares 1,000 custom resources with their parts written out.
func BenchmarkExpansion(b *testing.B) {
	const parts = `
    directory("/srv/" + NAME, mode = "0755")
    file("/srv/" + NAME + "/port", content = str(PORT))
    link("/srv/" + NAME + "/current", to = "port")
`
	b.Run("written", func(b *testing.B) {
		benchmark(b, 1000, map[string]string{"default.star": "for i in range(1000):\n    name = \"s%d\" % i" + strings.NewReplacer("NAME", "name", "PORT", "i").Replace(parts)})
	})
	b.Run("expanded", func(b *testing.B) {
		benchmark(b, 1000, map[string]string{
			"default.star": "for i in range(1000):\n    site(\"s%d\" % i, port = i)",
			"cookbooks/app/providers/site.star": "resource_type(\"site\", props = {\"port\": prop(\"int\")})\ndef create(ctx, r):" +
				strings.NewReplacer("NAME", "r.name", "PORT", "r.port").Replace(parts) + `provider("site", provides = "site", expand = {"create": create})`,
		})
	})
}

// BenchmarkEdges orders n resources in ten recipes by 2n random edges.
func BenchmarkEdges(b *testing.B) {
	for _, n := range []int{2500, 5000, 10000, 20000, 40000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			files, hidden := map[string]string{}, random.Perm(n)
			var main strings.Builder
			for i := range 10 {
				fmt.Fprintf(&main, "include_recipe(\"app::r%d\")\n", i)
				files[fmt.Sprintf("r%d.star", i)] = fmt.Sprintf("for i in range(%d, %d):\n    log(str(i))", i*n/10, (i+1)*n/10)
			}
			for range 2 * n {
				first := random.IntN(n - 1)
				fmt.Fprintf(&main, "before(\"log[%d]\", \"log[%d]\")\n", hidden[first], hidden[first+1+random.IntN(n-1-first)])
			}
			files["default.star"] = main.String()
			benchmark(b, n, files)
		})
	}
}

// BenchmarkRecipeOrder swaps two recipes of n/2 resources each.
func BenchmarkRecipeOrder(b *testing.B) {
	for _, n := range []int{2500, 5000, 10000, 20000, 40000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			body := fmt.Sprintf("for i in range(%d):\n    log(NAME + str(i))", n/2)
			benchmark(b, n, map[string]string{
				"default.star": "include_recipe(\"app::a\")\ninclude_recipe(\"app::b\")\nbefore(\"recipe[app::b]\", \"recipe[app::a]\")",
				"a.star":       strings.Replace(body, "NAME", `"a"`, 1), "b.star": strings.Replace(body, "NAME", `"b"`, 1),
			})
		})
	}
}
