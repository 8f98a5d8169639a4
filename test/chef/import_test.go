//go:build system

package chef

import (
	"os"
	"os/exec"
	"testing"

	importer "simmer/tools/importer/chef"
	"simmer/tools/importer/verify"
)

// TestImportMeansTheSame imports cookbooks, and verifies the result against Chef's answers for
// the Ruby. It records those again under -chef DIR.
func TestImportMeansTheSame(t *testing.T) {
	if _, err := exec.LookPath("ruby"); err != nil && os.Getenv("CI") == "" {
		t.Skip("importing needs ruby")
	}
	source, dest := unpack(t, "imported"), t.TempDir()+"/repo"
	steps := map[string]int{"basics": 12, "library": 2, "resource": 4, "lwrp": 2, "definition": 2}
	recording := func(recipe string) string { return "testdata/verify/imported/" + recipe + ".json" }
	if *checkout != "" {
		for recipe := range steps {
			record(t, source, recipe, recording(recipe))
		}
	}
	imported, err := importer.Import(t.Context(), source, dest)
	must(t, err)
	must(t, imported.Faults.Err())
	for recipe, want := range steps {
		t.Run(recipe, func(t *testing.T) {
			report := compare(t, dest, recipe, recording(recipe))
			if report.Steps != (verify.Counts{Agree: want}) {
				t.Errorf("want %d steps that agree, and no other\n%s", want, text(report))
			}
		})
	}
}
