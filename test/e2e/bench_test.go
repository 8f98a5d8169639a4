package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// webRepo has a recipe of 300 resources, a third of them templates.
func webRepo(workers int) map[string]string {
	return map[string]string{
		"nodes/default.json":                    `{"run_list": ["web"]}`,
		"cookbooks/web/attributes/default.star": fmt.Sprintf(`default["web"]["workers"] = %d`, workers),
		"cookbooks/web/templates/site.j2":       "server {{ name }}.{{ node.name }}\n{% for n in range(cores) %}\nlisten {{ 8000 + n }}\n{% endfor %}\n",
		"cookbooks/web/templates/nginx.conf.j2": "workers {{ node['web']['workers'] }}\n",
		"cookbooks/web/recipes/default.star": `
nginx = service("nginx", action = ["enable", "start"])
notify(template("/etc/nginx/nginx.conf"), nginx, action = "reload")
package("nginx")
for i in range(99):
    root = directory("/srv/site%d" % i, owner = "www-data", mode = "0750")
    file(root.path + "/robots.txt", content = "Disallow: /private\n")
    notify(template(root.path + "/site.conf", source = "site.j2", variables = {"name": str(i), "cores": facts["processors"]["count"]}), nginx, action = "reload")
`,
	}
}

func writeRepo(b *testing.B, files map[string]string) string {
	dir := b.TempDir()
	writeFiles(b, dir, slices.Collect(maps.Keys(files)), files)
	return dir
}

func BenchmarkDiffOf1000Nodes(b *testing.B) {
	args := []string{"simmer", "diff", "--all-nodes"}
	for _, workers := range []int{2, 4} {
		files := webRepo(workers)
		for i := range 1000 {
			files[fmt.Sprintf("facts/web%d.json", i)] = fmt.Sprintf(`{"os": {"family": "Debian"}, "processors": {"count": %d}}`, 1+i%8)
		}
		args = append(args, writeRepo(b, files))
	}
	for b.Loop() {
		if _, out, errOut := execute(b, "/", nil, args...); !strings.Contains(out, "1001 nodes: template[/etc/nginx/nginx.conf] changes; then reload service[nginx]") {
			b.Fatal(out, errOut)
		}
	}
}

func Benchmark100CookbookTests(b *testing.B) {
	files := webRepo(2)
	for i := range 100 {
		files[fmt.Sprintf("cookbooks/web/tests/t%d.star", i/10)] += fmt.Sprintf(`
def test_%d():
    conf = compile(attributes = {"web": {"workers": %[1]d}}).resource("template[/etc/nginx/nginx.conf]")
    assert.eq(conf.content, "workers %[1]d\n")
    assert.notifies(conf, "reload", "service[nginx]")
`, i)
	}
	dir := writeRepo(b, files)
	for b.Loop() {
		if _, out, errOut := execute(b, dir, nil, "simmer", "test"); !strings.Contains(out, "100 passed") {
			b.Fatal(out, errOut)
		}
	}
}
