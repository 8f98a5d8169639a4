package fleet

import (
	"slices"
	"strings"
	"testing"
)

func TestRunsAreFewAndKeepWhatHappened(t *testing.T) {
	var runs Runs
	add := func(times int, r Run) {
		for range times {
			runs = runs.With(r)
		}
	}
	add(3, Run{Revision: "a", Changed: 1})
	add(2, Run{Revision: "b", Error: strings.Repeat("é", 200)})
	add(1, Run{Revision: "a"})
	add(50, Run{Revision: "c"})
	want := Runs{
		{Revision: "c", Repeats: 49}, {Revision: "a"}, {Revision: "b", Error: strings.Repeat("é", 80) + "...", Repeats: 1},
		{Revision: "a", Changed: 1}, {Revision: "a", Changed: 1},
	}
	if !slices.Equal(runs, want) {
		t.Errorf("got %+v, want %+v", runs, want)
	}
}
