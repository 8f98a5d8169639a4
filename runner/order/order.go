// Package order is the stage that sorts a graph whose nodes are in a written order already.
// It moves a node only ahead, and only when an edge asks for that.
package order

import (
	"container/heap"
	"slices"
)

// None stands for no node, or no edge.
const None = -1

// A Graph has the nodes 0 to Nodes-1, in written order.
type Graph struct {
	Nodes  int
	Groups []Group // no node is in two
	Edges  []Edge
}

// A Group is nodes that were written together, as a recipe's resources are. One that
// is moved ahead of another group's takes along what its own group had before it,
// up to the first node that would make a cycle.
type Group struct {
	Members  []int     // ascending
	Includes []Include // in written order
}

// An Include says that a group asked for another, After so many of its own members.
type Include struct{ Group, After int }

// An Edge says that all of First comes before all of Then.
type Edge struct{ First, Then Set }

// A Set is some nodes, and the members of some groups.
type Set struct{ Nodes, Groups []int }

// A Step says that Node comes ahead For another node, because of an Edge. Edge is None if
// Node is only taken along, and both are if it is reached in written order.
type Step struct{ Node, For, Edge int }

// A Result is a graph in order.
type Result struct {
	Steps []Step // one for each node
	// Cycles holds those that were met. In each, a Step is For the Node of the next, and the
	// last for that of the first. The edge of the first is the one that was not obeyed.
	Cycles [][]Step
}

// Sort walks the written order. A node's unplaced prerequisites go first,
// recursively, in their written order, so that nothing moves unless it must.
func Sort(g Graph) Result {
	s := sorter{nodes: make([]node, g.Nodes), companions: map[groupPrefix][]*cursor{}}
	s.result.Steps = make([]Step, 0, g.Nodes)
	s.groups = make([]group, len(g.Groups))
	for i, given := range g.Groups {
		s.groups[i] = group{own: cursor{members: given.Members}, includes: given.Includes}
		for _, member := range given.Members {
			s.nodes[member].group = &s.groups[i]
		}
	}
	for i, edge := range g.Edges {
		s.addEdge(i, edge)
	}
	for n := range s.nodes {
		if !s.nodes[n].placed {
			s.place(Step{n, None, None})
		}
	}
	return s.result
}

type sorter struct {
	nodes      []node
	groups     []group
	path       []Step // those being placed, each for the one before it
	search     int    // counts the calls of blocked
	companions map[groupPrefix][]*cursor
	cycleSteps int
	result     Result
}

type node struct {
	group         *group
	needs         []need // beside those of its group
	begun, placed bool
	blocker       *node // one that it was found to need while that was being placed
	searched      int   // the search that last looked at it
}

type group struct {
	own      cursor
	includes []Include
	needs    []need // of all its members
}

// A cursor walks nodes in written order. All that need them share it, so that
// ordering two groups costs their sum and not their product.
type cursor struct {
	members  []int
	next     int // the members before it are placed
	searched int
}

// A need is nodes that go first because of an edge, or are taken along if that is None.
type need struct {
	nodes *cursor
	edge  int
}

// A groupPrefix is a group as far as so many of its includes.
type groupPrefix struct {
	group    *group
	includes int
}

func (s *sorter) addEdge(index int, edge Edge) {
	needs := make([]need, 0, len(edge.First.Groups)+1)
	if members := edge.First.Nodes; len(members) > 0 {
		if !slices.IsSorted(members) {
			members = slices.Sorted(slices.Values(members))
		}
		needs = append(needs, need{&cursor{members: members}, index})
	}
	for _, g := range edge.First.Groups {
		needs = append(needs, need{&s.groups[g].own, index})
	}
	for _, n := range edge.Then.Nodes {
		s.nodes[n].needs = append(s.nodes[n].needs, needs...)
	}
	for _, g := range edge.Then.Groups {
		s.groups[g].needs = append(s.groups[g].needs, needs...)
	}
}

// first returns the earliest member of c that is not placed, or None.
func (s *sorter) first(c *cursor) int {
	for ; c.next < len(c.members); c.next++ {
		if n := c.members[c.next]; !s.nodes[n].placed {
			return n
		}
	}
	return None
}

// needs returns what must come before n.
func (s *sorter) needs(n *node) []need {
	if n.group == nil {
		return n.needs
	}
	n.group.needs = slices.DeleteFunc(n.group.needs, func(d need) bool { return s.first(d.nodes) == None })
	if len(n.group.needs) == 0 {
		return n.needs
	}
	return slices.Concat(n.needs, n.group.needs)
}

func (s *sorter) place(step Step) {
	n := &s.nodes[step.Node]
	n.begun = true
	s.path = append(s.path, step)
	var pending queue
	for _, d := range s.needs(n) {
		pending.add(d, s.first(d.nodes))
	}
	if step.Edge != None && n.group != nil && (n.group != s.nodes[step.For].group || n.group != s.nodes[s.path[0].Node].group) {
		for _, c := range s.companionsOf(step.Node) {
			pending.add(need{c, None}, s.first(c))
		}
	}
	if len(pending) > 0 {
		s.placeAll(pending, step.Node)
	}
	n.placed = true
	s.path = s.path[:len(s.path)-1]
	s.result.Steps = append(s.result.Steps, step)
}

// placeAll places what is pending for a node.
func (s *sorter) placeAll(pending queue, later int) {
	heap.Init(&pending)
	for len(pending) > 0 {
		head := pending[0]
		switch next := s.first(head.nodes); {
		case next != None && next != head.first: // that one has been placed since it was queued
			pending[0].first = next
			heap.Fix(&pending, 0)
		case next == None || head.edge == None && (next >= later || s.blocked(next)):
			heap.Pop(&pending)
		case s.nodes[next].begun:
			s.addCycle(Step{next, later, head.edge})
			heap.Pop(&pending)
		default:
			s.place(Step{next, later, head.edge})
		}
	}
}

// companionsOf returns the members of n's group, and of the groups that it had included before n.
func (s *sorter) companionsOf(n int) []*cursor {
	g := s.nodes[n].group
	position, _ := slices.BinarySearch(g.own.members, n)
	count, _ := slices.BinarySearchFunc(g.includes, position+1, func(i Include, after int) int { return i.After - after })
	key := groupPrefix{g, count}
	cursors, known := s.companions[key]
	if !known {
		cursors = append(s.included(g.includes[:count], map[*group]bool{g: true}, nil), &g.own)
	}
	s.companions[key] = slices.DeleteFunc(cursors, func(c *cursor) bool { return s.first(c) == None })
	return s.companions[key]
}

// included adds to found the groups that includes lead to, but for those that have been seen.
func (s *sorter) included(includes []Include, seen map[*group]bool, found []*cursor) []*cursor {
	for _, include := range includes {
		if g := &s.groups[include.Group]; !seen[g] {
			seen[g] = true
			found = s.included(g.includes, seen, append(found, &g.own))
		}
	}
	return found
}

// blocked reports whether n needs, through any others, a node that is being placed.
func (s *sorter) blocked(n int) bool {
	s.search++
	return s.blocker(&s.nodes[n]) != nil
}

func (s *sorter) blocker(n *node) *node {
	switch {
	case n.placed || n.searched == s.search:
		return nil
	case n.begun:
		return n
	case n.blocker != nil && !n.blocker.placed:
		return n.blocker
	}
	n.searched, n.blocker = s.search, nil
	for _, d := range s.needs(n) {
		if s.first(d.nodes) == None || d.nodes.searched == s.search {
			continue
		}
		d.nodes.searched = s.search
		for _, member := range d.nodes.members[d.nodes.next:] {
			if n.blocker = s.blocker(&s.nodes[member]); n.blocker != nil {
				return n.blocker
			}
		}
	}
	return nil
}

// addCycle records the cycle that a step would close, whose node is on the path.
func (s *sorter) addCycle(closing Step) {
	const most = 1 << 20 // all the cycles of a large graph would be quadratic
	if s.cycleSteps > most {
		return
	}
	cycle := []Step{closing}
	for i := len(s.path) - 1; s.path[i].Node != closing.Node; i-- {
		cycle = append(cycle, s.path[i])
	}
	s.cycleSteps += len(cycle)
	s.result.Cycles = append(s.result.Cycles, cycle)
}

// A queue is a heap of needs, by the first node that each waits for.
type queue []queued

type queued struct {
	need
	first int
}

func (q *queue) add(d need, first int) {
	if first != None {
		*q = append(*q, queued{d, first})
	}
}

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(queued)) }

// Less puts an edge ahead of taking the same node along, since it explains more.
func (q queue) Less(i, j int) bool {
	return q[i].first < q[j].first || q[i].first == q[j].first && q[i].edge != None && q[j].edge == None
}

func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
