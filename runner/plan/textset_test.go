package plan

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A set that grows one text at a time must agree with the standard library after each.
func TestTextSetAgreesWithAReplacer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(most int) string {
		letters := make([]byte, 1+random.IntN(most))
		for i := range letters {
			letters[i] = "abc\xff"[random.IntN(4)]
		}
		return string(letters)
	}
	for range 50 {
		var set textSet
		var texts []string
		for range 60 {
			earlier, text := set, word(80)
			unchanged := earlier.replace(text, "#")
			texts = append(texts, word(4)+word(5))
			set = set.with([]string{texts[len(texts)-1]})
			slices.SortFunc(texts, func(a, b string) int { return len(b) - len(a) })
			var pairs []string
			places := map[[2]int]bool{}
			for _, one := range texts {
				pairs = append(pairs, one, "#")
				for at := range len(text) {
					if strings.HasPrefix(text[at:], one) {
						places[[2]int{at, at + len(one)}] = true
					}
				}
			}
			if got, want := set.replace(text, "#"), strings.NewReplacer(pairs...).Replace(text); got != want {
				t.Fatalf("%q in %q: got %q, want %q", texts, text, got, want)
			}
			for from, to := range set.matches(text) {
				if !places[[2]int{from, to}] {
					t.Fatalf("%q in %q: no match is from %d to %d", texts, text, from, to)
				}
				delete(places, [2]int{from, to})
			}
			if len(places) > 0 || earlier.replace(text, "#") != unchanged {
				t.Fatalf("%q in %q: it missed %v, or the earlier set has changed", texts, text, places)
			}
		}
		if len(set.groups) > 6 {
			t.Fatalf("60 texts are in %d groups", len(set.groups))
		}
	}
}
