package compile

import (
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
	witness *value.Map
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
	if key := strings.Join(path, "\x00"); !f.seen[key] && len(path) > 0 && (whole || v.Kind() != value.MapKind) {
		f.seen[key] = true
		f.c.plan.Facts = append(f.c.plan.Facts, plan.Fact{Path: path, Value: v, Absent: !found})
	}
	return v, found, nil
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
