package load

import (
	"slices"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/runner/node"
)

func overlap(a, b []string) bool { return hasPrefix(a, b) || hasPrefix(b, a) }

func overlapsAny(paths [][]string, path []string) bool {
	return slices.ContainsFunc(paths, func(other []string) bool { return overlap(other, path) })
}

// outdate takes the derived attributes that a contribution of v at keys outdates, to be computed
// again, and forgets their reads. It returns the paths that may change: keys, and theirs.
// One that has had a contribution itself would lose that, so it stays, and its reads count like a recipe's.
func (c *Contributions) outdate(keys []string, v value.Value, replace bool) (changing [][]string) {
	a := c.attributes
	for _, r := range c.derivedReads.overlapping(keys) {
		if d := r.by; !r.forgotten() && d.level == node.Default {
			_, given := v.Dig(d.keys[min(len(keys), len(d.keys)):]...)
			d.contributedTo = d.contributedTo || given || replace
		}
	}
	changing = [][]string{keys}
	for i := 0; i < len(changing); i++ {
		for _, r := range c.reads.overlapping(changing[i]) {
			if d := r.by; d != nil && !r.forgotten() && d.done && !d.contributedTo {
				d.done = false
				d.round++
				a.derivations.add(d.keys, d)
				changing = append(changing, d.keys)
			}
		}
	}
	return changing
}

// rederive computes what outdate has taken. It returns an error for each attribute that
// an attribute file has built, without derived, from a value that has now changed.
func (a *attributes) rederive(changed [][]string) diag.List {
	a.computeAllDerived()
	affected := a.early
	affected.reads = nil
	for _, r := range a.early.reads {
		if overlapsAny(changed, r.path) {
			affected.reads = append(affected.reads, r)
		}
	}
	return affected.stale(a.merged)
}
