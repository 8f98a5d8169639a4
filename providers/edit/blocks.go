package edit

import (
	"fmt"
	"slices"
	"strings"

	"simmer/providers/edit/page"
)

// blocksOf returns the lines of each block in text, with its markers.
func blocksOf(text string) (blocks [][]string) {
	lines, begin := page.New(text).Lines, -1
	for i, line := range lines {
		if page.IsMarker(line, "BEGIN") {
			begin = i
		} else if begin >= 0 && page.IsMarker(line, "END") {
			blocks = append(blocks, lines[begin:i+1])
			begin = -1
		}
	}
	return blocks
}

// checkBlocks refuses an edit between the markers of a block, which would undo it in each run.
func checkBlocks(text, edited string) error {
	if text == edited || !strings.Contains(text, " simmer: ") {
		return nil
	}
	after := map[string]bool{}
	for _, block := range blocksOf(edited) {
		after[strings.Join(block, "\n")] = true
	}
	for _, block := range blocksOf(text) {
		if !after[strings.Join(block, "\n")] {
			return fmt.Errorf("line %d: the key belongs in the block that starts here; "+
				"put it in that block's content, or remove the markers", slices.Index(page.New(text).Lines, block[0])+1)
		}
	}
	return nil
}
