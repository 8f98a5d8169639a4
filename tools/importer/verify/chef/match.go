package chef

import (
	"slices"
	"sort"
)

// A matching pairs the other tool's items with simmer's.
type matching struct {
	theirs, ours []*item
	partner      map[*item]*item // in both directions
	moved        map[*item]bool  // those of theirs that simmer runs at another point
}

func match(theirs, ours []*item) *matching {
	m := &matching{theirs: theirs, ours: ours, partner: map[*item]*item{}, moved: map[*item]bool{}}
	done := map[string]bool{}
	for _, it := range theirs {
		if !done[it.sequence] {
			done[it.sequence] = true
			m.pairSequence(it.sequence)
		}
	}
	m.pairByKey(func(it *item) bool { return it.Notified && !it.neverRuns() })
	m.pairByKey(func(it *item) bool { return !it.Notified })
	m.pairByKey(func(it *item) bool { return it.Notified })
	m.pairRubyBlocks()
	return m
}

func (m *matching) pairSequence(sequence string) {
	runs := func(it *item) bool { return it.sequence == sequence && !it.neverRuns() }
	m.pairInOrder(m.free(m.theirs, runs), m.free(m.ours, runs))
	for _, it := range m.pairByKey(runs) {
		m.moved[it] = true
	}
}

func (m *matching) pair(their, our *item) { m.partner[their], m.partner[our] = our, their }

// free returns the wanted items that have no partner yet.
func (m *matching) free(items []*item, wanted func(*item) bool) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return m.partner[it] != nil || !wanted(it) })
}

// pairInOrder pairs a longest common subsequence, by the method of Hunt and Szymanski.
func (m *matching) pairInOrder(theirs, ours []*item) {
	type link struct {
		their, our int
		previous   *link
	}
	places := map[string][]int{}
	for j, it := range ours {
		places[it.key] = append(places[it.key], j)
	}
	var ends []*link // ends[n] is the chain of n+1 pairs that ends earliest in ours
	for i, it := range theirs {
		for _, j := range slices.Backward(places[it.key]) {
			n := sort.Search(len(ends), func(n int) bool { return ends[n].our >= j })
			next := &link{their: i, our: j}
			if n > 0 {
				next.previous = ends[n-1]
			}
			if n == len(ends) {
				ends = append(ends, next)
			} else if ends[n].our > j {
				ends[n] = next
			}
		}
	}
	if len(ends) == 0 {
		return
	}
	for l := ends[len(ends)-1]; l != nil; l = l.previous {
		m.pair(theirs[l.their], ours[l.our])
	}
}

// pairByKey pairs the wanted items that are left, and returns theirs of each pair.
func (m *matching) pairByKey(wanted func(*item) bool) (paired []*item) {
	waiting := map[string][]*item{}
	for _, it := range m.free(m.ours, wanted) {
		waiting[it.key] = append(waiting[it.key], it)
	}
	for _, it := range m.free(m.theirs, wanted) {
		if queue := waiting[it.key]; len(queue) > 0 {
			m.pair(it, queue[0])
			waiting[it.key] = queue[1:]
			paired = append(paired, it)
		}
	}
	return paired
}

// pairRubyBlocks pairs each ruby_block, which simmer lacks, with a resource of any type that has its name.
func (m *matching) pairRubyBlocks() {
	for _, block := range m.free(m.theirs, func(it *item) bool { return it.Type == "ruby_block" }) {
		namesakes := m.free(m.ours, func(it *item) bool { return it.Name == block.Name && it.Notified == block.Notified })
		if len(namesakes) > 0 {
			m.pair(block, namesakes[0])
		}
	}
}

// before names the step that runs before it, among those that both sides have.
func (m *matching) before(items []*item, it *item) string {
	for _, earlier := range slices.Backward(items[:slices.Index(items, it)]) {
		if m.partner[earlier] != nil && earlier.sequence == it.sequence && !earlier.neverRuns() {
			return "after " + earlier.label()
		}
	}
	return "first"
}
