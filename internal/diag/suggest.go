package diag

import (
	"fmt"
	"strings"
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
		d := distance(strings.ToLower(name), strings.ToLower(c))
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
	if len(candidates) > most {
		return fmt.Sprintf("Choose from: %s and %d more.", strings.Join(candidates[:most], ", "), len(candidates)-most)
	}
	return "Choose from: " + strings.Join(candidates, ", ") + "."
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := old[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(old[j]+1, row[j-1]+1, replace)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
