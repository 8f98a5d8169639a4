package push

import (
	"fmt"
	"strings"
	"testing"
)

func TestHeldOutputKeepsTheLastLines(t *testing.T) {
	var held heldOutput
	line := strings.Repeat("x", 999) + "\n"
	for range 2 * maxHeld / len(line) {
		fmt.Fprint(&held, line)
	}
	fmt.Fprint(&held, "last\n")
	var shown strings.Builder
	held.show(&shown)
	note, rest, _ := strings.Cut(shown.String(), "\n")
	if !strings.Contains(note, "last 8 MiB") || rest != strings.Repeat(line, maxHeld/len(line))+"last\n" {
		t.Errorf("got %q and %d bytes", note, len(rest))
	}
}
