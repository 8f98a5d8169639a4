package converge

import (
	"maps"
	"math/rand/v2"
	"testing"

	"simmer/providers/host"
	"simmer/resources/claim"
)

// A set that outlives a change must be the one that would be gathered after it, and most must outlive one.
func TestPathSetSurvivesOnlyWhatLeavesItRight(t *testing.T) {
	ctx, top, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(3, 4))
	relative := func(names ...string) string {
		path := names[random.IntN(len(names))]
		for range random.IntN(3) {
			path += "/" + names[random.IntN(len(names))]
		}
		return path
	}
	path := func() string { return top + "/" + relative("a", "b", "c") }
	changes, survivals := 0, 0
	for range 150 {
		machine := host.NewDryMachine(host.OS())
		claims := []claim.Claim{
			{Thing: claim.File, Name: path()}, {Thing: claim.File, Name: path(), Follows: true}, {Thing: claim.Tree, Name: path()},
		}
		set := newPathSet(ctx, machine.View, claims)
		for range 60 {
			op := []host.Op{
				host.Mkdir{Path: path()}, host.Mkdir{Path: path()}, host.Write{Path: path()}, host.Remove{Path: path(), Recursive: true},
				host.Link{Path: path(), Target: path()}, host.Link{Path: path(), Target: relative("a", "b", "c", "..")},
			}[random.IntN(6)]
			if _, err := machine.Apply(ctx, op, host.NoJournal{}, nil); err != nil {
				continue
			}
			changes++
			fresh := newPathSet(ctx, machine.View, claims)
			if !set.survives(op) {
				set = fresh
				continue
			}
			survivals++
			if !maps.Equal(set.paths, fresh.paths) || !maps.Equal(set.trees, fresh.trees) {
				t.Fatalf("after %+v, %v give\n%v, not\n%v", op, claims, fresh.paths, set.paths)
			}
		}
	}
	if survivals < changes/2 {
		t.Errorf("the set outlived %d of %d changes", survivals, changes)
	}
}
