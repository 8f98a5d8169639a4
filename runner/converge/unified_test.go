package converge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestUnifiedIsTheDiffOfTheWholeTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		lines := make([]string, random.IntN(200))
		for i := range lines {
			lines[i] = fmt.Sprintln("line", i)
		}
		before := strings.Join(lines, "")
		for range random.IntN(3) {
			at := random.IntN(len(lines) + 1)
			added := []string{"", "new\n", "line ", "\n\n"}[random.IntN(4)]
			lines = slices.Replace(lines, at, min(at+random.IntN(2), len(lines)), added)
		}
		after := strings.Join(lines, "")
		if got, want := unified("a", "b", before, after), udiff.Unified("a", "b", before, after); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
}
