package importer

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/terminal"
)

// A Place is source that was left unported, or whose translation needs a look.
type Place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Source string `json:"source"`
	Why    string `json:"why"`
	// Blocks counts the nodes that use its file.
	Blocks int `json:"blocks"`
}

// A Report says what an import has done, and what it has left.
type Report struct {
	Translated map[string]int `json:"translated"` // files, by their sort
	Copied     int            `json:"copied"`
	// Nodes is how many Blocks are out of, and NodesAre what was counted: nodes, or for want of them roles.
	Nodes    int     `json:"nodes"`
	NodesAre string  `json:"nodes_are"`
	Unported []Place `json:"unported"`
	Review   []Place `json:"review"`
	Kept     []Kept  `json:"kept"`
	// Missing names what the source depends on, and does not hold.
	Missing []Place `json:"missing,omitempty"`

	// Faults name the files that could not be imported.
	Faults diag.List `json:"-"`
}

// Add lists the places of one file, which so many nodes use.
func (r *Report) Add(unported, review []Place, blocks int) {
	r.Unported = appendRanked(r.Unported, unported, blocks)
	r.Review = appendRanked(r.Review, review, blocks)
}

func appendRanked(all, places []Place, blocks int) []Place {
	start := len(all)
	for _, p := range places {
		p.Blocks = blocks
		if !slices.Contains(all[start:], p) {
			all = append(all, p)
		}
	}
	return all
}

// Sort puts first what blocks the most nodes.
func (r *Report) Sort() {
	for _, places := range [][]Place{r.Unported, r.Review} {
		slices.SortStableFunc(places, func(a, b Place) int {
			return cmp.Or(b.Blocks-a.Blocks, cmp.Compare(a.File, b.File), a.Line-b.Line)
		})
	}
}

// Write prints the report for people.
func (r *Report) Write(w io.Writer) {
	for _, sort := range slices.Sorted(maps.Keys(r.Translated)) {
		fmt.Fprintf(w, "%5d %s translated\n", r.Translated[sort], sort)
	}
	fmt.Fprintf(w, "%5d files copied\n", r.Copied)
	if len(r.Kept) > 0 {
		fmt.Fprintln(w, "\nEdited since the last import, and left alone:")
	}
	for _, k := range r.Kept {
		if k.Changed == "" {
			fmt.Fprintf(w, "  %s\n", terminal.Safe(k.File))
		} else {
			fmt.Fprintf(w, "  %s (its source has changed: %s)\n", terminal.Safe(k.File), terminal.Safe(k.Changed))
		}
	}
	if len(r.Missing) > 0 {
		fmt.Fprintf(w, "\nMissing: %d.\n", len(r.Missing))
	}
	for _, p := range r.Missing {
		fmt.Fprintf(w, "  %s\n", terminal.Safe(fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Why)))
	}
	writePlaces(w, fmt.Sprintf("To review: %d", len(r.Review)), r.Review, r)
	writePlaces(w, fmt.Sprintf("Unported: %d", len(r.Unported)), r.Unported, r)
	if len(r.Unported) == 0 && len(r.Faults) == 0 {
		fmt.Fprintln(w, "\nNothing is unported.")
	}
}

func writePlaces(w io.Writer, title string, places []Place, r *Report) {
	if len(places) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%s. Before each stands how many of the %d %s use its file.\n", title, r.Nodes, r.NodesAre)
	for _, p := range places {
		fmt.Fprintf(w, "%5d %s\n", p.Blocks, terminal.Safe(fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Why)))
		fmt.Fprintf(w, "        %s\n", terminal.Safe(diag.Line(p.Source, 1)))
	}
}
