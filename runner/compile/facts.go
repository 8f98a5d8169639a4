package compile

import (
	"slices"
	"strings"

	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/plan"
)

// A factTree reads facts, and records in the plan each leaf that was read.
type factTree struct {
	c    *compiler
	seen map[string]bool
	// witness, while it is set, is told each leaf that is read.
	witness  *value.Map
	branches [][]string // the dicts that were only stepped through
	readAll  bool
}

// Get implements eval.Tree.
func (f *factTree) Get(path []string, whole bool) (value.Value, bool, error) {
	v, found, err := f.find(path)
	if err != nil {
		f.c.report(err)
		return v, false, eval.ErrReported
	}
	if f.witness != nil && v.Kind() != value.MapKind {
		f.witness.Set(strings.Join(path, "."), v)
	}
	key := strings.Join(path, "\x00")
	switch recorded, met := f.seen[key]; {
	case len(path) == 0:
		f.readAll = true
	case !recorded && (whole || v.Kind() != value.MapKind):
		f.seen[key] = true
		f.c.plan.Facts = append(f.c.plan.Facts, plan.Fact{Path: slices.Clone(path), Value: v, Absent: !found, FromRepo: f.fromRepo(path)})
	case !met:
		f.seen[key], f.branches = false, append(f.branches, slices.Clone(path))
	}
	return v, found, nil
}

func (f *factTree) fromRepo(path []string) bool {
	top, _, _ := f.c.in.Facts.Get(path[0]) // it has just been read
	return Own(top.Origin) != ""
}

// recordBranches records the dicts whose presence no recorded leaf vouches for, as
// after: if "ec2" in facts.
func (f *factTree) recordBranches() {
	for _, path := range slices.Backward(f.branches) {
		if !slices.ContainsFunc(f.c.plan.Facts, func(fact plan.Fact) bool { return !fact.Absent && hasPrefix(fact.Path, path) }) {
			f.c.plan.Facts = append(f.c.plan.Facts, plan.Fact{Path: path, Value: emptyMap(), Branch: true, FromRepo: f.fromRepo(path)})
		}
	}
}

func (f *factTree) find(path []string) (value.Value, bool, error) {
	if len(path) > 0 {
		top, found, err := f.c.in.Facts.Get(path[0])
		if !found {
			return top, false, err
		}
		v, found := top.Dig(path[1:]...)
		return v, found, nil
	}
	names, err := f.c.in.Facts.Names()
	all := value.NewMap(len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		var v value.Value
		var found bool
		if v, found, err = f.Get(names[i:i+1], true); found {
			all.Set(names[i], v)
		}
	}
	return all.Value(), true, err
}

// Keys implements eval.Tree.
func (f *factTree) Keys(path []string) []string {
	if len(path) == 0 {
		names, _ := f.c.in.Facts.Names()
		return names
	}
	v, _, _ := f.find(path)
	return v.Map().Keys()
}

// at returns the fact at path, or null.
func (f *factTree) at(path ...string) (value.Value, error) {
	v, _, err := f.Get(path, true)
	return v, err
}
