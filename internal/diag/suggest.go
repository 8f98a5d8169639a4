package diag

import (
	"fmt"
	"strings"

	"github.com/hbollon/go-edlib"

	"simmer/internal/terminal"
)

// Nearest returns the candidate that name is most likely a typo of, or "".
// Among equally near ones it takes the first in byte order, so the order of
// candidates does not matter.
func Nearest(name string, candidates []string) string {
	const longest = 256 // distance is quadratic, and nobody mistypes more
	if len(name) > longest {
		return ""
	}
	best, least := "", min(len(name)/4+1, 3)
	for _, c := range candidates {
		if c == name || len(c) > len(name)+least || len(name) > len(c)+least {
			continue
		}
		d := edlib.OSADamerauLevenshteinDistance(strings.ToLower(name), strings.ToLower(c)) // a swap of neighbours counts once
		if d < len(name) && (d < least || d == least && (best == "" || c < best)) {
			best, least = c, d
		}
	}
	return best
}

// Suggest returns `Did you mean "x"?` for the nearest candidate, or "".
func Suggest(name string, candidates []string) string {
	if near := Nearest(name, candidates); near != "" {
		return fmt.Sprintf("Did you mean %q?", near)
	}
	return ""
}

// Choices is Suggest, but lists the candidates when none is near.
func Choices(name string, candidates []string) string {
	const most = 24
	if hint := Suggest(name, candidates); hint != "" || len(candidates) == 0 {
		return hint
	}
	return "Choose from: " + terminal.List(candidates, most) + "."
}
