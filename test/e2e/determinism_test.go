//go:build system

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// tangledRepo has what could let map or folder order into a plan: circular
// dependencies, many files a segment, merged maps, sets, a tree and a data bag.
func tangledRepo() map[string]string {
	files := map[string]string{
		"nodes/default.json": `{"run_list": ["role[all]"], "merged": {"node": 1}}`,
		"roles/all.json":     `{"run_list": ["c3", "c0", "c5"], "override_attributes": {"merged": {"role": 1}}}`,
	}
	for i := range 6 {
		book := fmt.Sprintf("cookbooks/c%d/", i)
		files[book+"metadata.yaml"] = fmt.Sprintf("depends: [c%d, c%d]", (i+1)%6, (i+3)%6)
		files[book+"templates/t.j2"] = "{% for k, v in node['merged'].items() %}{{ k }}={{ v }}\n{% endfor %}{{ names }}"
		files[book+"recipes/default.star"] = fmt.Sprintf(`include_recipe("c%d")
template("/t%d", source = "t.j2", variables = {"names": list(set(data_bag("bag") + list(node["merged"])))})
remote_directory("/tree%[2]d", source = "tree", notifies = [("create", "template[/t0]")])`, (i+1)%6, i)
		for j := range 8 {
			files[fmt.Sprintf("%sattributes/a%d.star", book, j)] = fmt.Sprintf(`default["merged"]["k%d"] = "%d.%d"`, (i*5+j)%17, i, j)
			files[fmt.Sprintf("%sfiles/tree/d%d/f%d", book, j%3, j)] = fmt.Sprint(i, j)
			files[fmt.Sprintf("data_bags/bag/i%d.json", j)] = fmt.Sprintf(`{"id": "i%d"}`, j)
		}
	}
	return files
}

func TestOnePlanInEveryProcessAndCopy(t *testing.T) {
	t.Parallel()
	files := tangledRepo()
	names := slices.Sorted(maps.Keys(files))
	shuffle := rand.New(rand.NewPCG(1, 2))
	var dir, first string
	for i := range 100 {
		if i%25 == 0 {
			dir = t.TempDir()
			shuffle.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
			writeFiles(t, dir, names, files)
		}
		status, out, errOut := execute(t, "/", nil, "simmer", "compile", "--json", "--repo", dir, "--state-dir", "/state")
		if status != 0 || !strings.Contains(out, `"id": "sha256:`) {
			t.Fatalf("exit status %d:\n%s", status, errOut)
		}
		if first == "" {
			first = out
		} else if out != first {
			t.Fatalf("compile %d gave\n%s\nand the first gave\n%s", i+1, out, first)
		}
	}
}
