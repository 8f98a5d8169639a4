package fetch

import (
	"slices"
	"strings"
	"testing"

	"simmer/providers/files"
)

// FuzzChecksums checks that no other lines hide the one that names the download exactly.
func FuzzChecksums(f *testing.F) {
	sum := strings.Repeat("ab", 64)
	f.Add("SHA256 (app) = " + sum[:64] + "\napp: " + strings.Repeat(" 0123ABCD", 8) + "\n" + sum + " *mac/app")
	f.Fuzz(func(t *testing.T, others string) {
		line := sum + "  linux/app\n"
		for _, list := range []string{line + others, others + "\n" + line} {
			if found := findChecksums(list, []string{"/linux/app"}); !slices.Contains(found, files.ParseChecksum(sum)) {
				t.Errorf("%q gives %q", list, found)
			}
		}
	})
}
