package converge

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// margin is how many of the lines that two texts share, on either side of their differences, are compared too.
const margin = 32

// unified returns the unified diff of two texts. It compares only the stretch in which they
// differ, since a run may change a line of one long file many times.
func unified(from, to, before, after string) string {
	start := 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	tail := 0
	for tail < min(len(before), len(after))-start && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for range margin {
		start = strings.LastIndexByte(before[:max(start-1, 0)], '\n') + 1
		_, rest, _ := strings.Cut(before[len(before)-tail:], "\n")
		tail = len(rest)
	}
	skipped := strings.Count(before[:start], "\n")
	before, after = before[start:len(before)-tail], after[start:len(after)-tail]
	diff, err := udiff.ToUnifiedDiff(from, to, before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		panic(err) // the edits were made for this text
	}
	for _, hunk := range diff.Hunks {
		hunk.FromLine += skipped
		hunk.ToLine += skipped
	}
	return diff.String()
}
