package order_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"simmer/runner/order"
)

// edges reads pairs of nodes, the first of each to come before the second.
func edges(nodes ...int) (list []order.Edge) {
	for pair := range slices.Chunk(nodes, 2) {
		list = append(list, order.Edge{First: order.Set{Nodes: pair[:1]}, Then: order.Set{Nodes: pair[1:]}})
	}
	return list
}

func step(node, later, edge int) order.Step { return order.Step{Node: node, For: later, Edge: edge} }

func nodes(r order.Result) (list []int) {
	for _, step := range r.Steps {
		list = append(list, step.Node)
	}
	return list
}

func TestSort(t *testing.T) {
	pair := []order.Group{{Members: []int{0, 1}}, {Members: []int{2, 3, 4}}}
	// The second group includes the third, declares node 2, and then includes the fourth.
	nested := []order.Group{
		{Members: []int{0}},
		{Members: []int{2, 4}, Includes: []order.Include{{Group: 2, After: 0}, {Group: 3, After: 1}}},
		{Members: []int{1}},
		{Members: []int{3}},
	}
	unsorted := []order.Edge{{First: order.Set{Nodes: []int{3, 1}}, Then: order.Set{Nodes: []int{0}}}}
	whole := []order.Edge{{First: order.Set{Groups: []int{1}}, Then: order.Set{Groups: []int{0}}}}
	for _, c := range []struct {
		name   string
		groups []order.Group
		edges  []order.Edge
		want   []int
	}{
		{"what holds already moves nothing", nil, edges(0, 4, 1, 2), []int{0, 1, 2, 3, 4}},
		{"prerequisites keep their written order", nil, edges(3, 0, 1, 0), []int{1, 3, 0, 2, 4}},
		{"however one edge lists them", nil, unsorted, []int{1, 3, 0, 2, 4}},
		{"theirs go before them", nil, edges(3, 2, 2, 0), []int{3, 2, 0, 1, 4}},
		{"a node takes along its group", pair, edges(3, 0), []int{2, 3, 0, 1, 4}},
		{"but not within it", pair, edges(4, 2), []int{0, 1, 4, 2, 3}},
		{"nor into a cycle", pair, edges(3, 0, 0, 2), []int{3, 0, 1, 2, 4}},
		{"and what that had included", nested, edges(2, 0), []int{1, 2, 0, 3, 4}},
		{"by then", nested, edges(4, 0), []int{1, 2, 3, 4, 0}},
		{"groups move whole", pair, whole, []int{2, 3, 4, 0, 1}},
	} {
		got := order.Sort(order.Graph{Nodes: 5, Groups: c.groups, Edges: c.edges})
		if !slices.Equal(nodes(got), c.want) || got.Cycles != nil {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestStepsSayWhyTheyMoved(t *testing.T) {
	got := order.Sort(order.Graph{Nodes: 3, Groups: []order.Group{{Members: []int{0}}, {Members: []int{1, 2}}}, Edges: edges(2, 0)})
	want := []order.Step{step(1, 2, order.None), step(2, 0, 0), step(0, order.None, order.None)}
	if !slices.Equal(got.Steps, want) {
		t.Errorf("got %v, want %v", got.Steps, want)
	}
}

func TestCycles(t *testing.T) {
	got := order.Sort(order.Graph{Nodes: 4, Edges: edges(0, 1, 1, 2, 2, 0, 3, 3)})
	want := [][]order.Step{{step(0, 1, 0), step(1, 2, 1), step(2, 0, 2)}, {step(3, 3, 3)}}
	if !reflect.DeepEqual(got.Cycles, want) || len(got.Steps) != 4 {
		t.Errorf("got %v, want four steps and the cycles %v", got, want)
	}
}

// TestRandomGraphs draws edges that agree with a hidden order, so that there is no cycle.
func TestRandomGraphs(t *testing.T) {
	const size = 12
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		g, hidden := order.Graph{Nodes: size, Groups: make([]order.Group, 3)}, random.Perm(size)
		for n := range size {
			group := &g.Groups[random.IntN(len(g.Groups))]
			group.Members = append(group.Members, n)
		}
		for range random.IntN(20) {
			first := random.IntN(size - 1)
			g.Edges = append(g.Edges, edges(hidden[first], hidden[first+1+random.IntN(size-1-first)])...)
		}
		result := order.Sort(g)
		got := nodes(result)
		broken := func(e order.Edge) bool {
			return slices.Index(got, e.First.Nodes[0]) > slices.Index(got, e.Then.Nodes[0])
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(got)))
		if result.Cycles != nil || len(got) != size || len(distinct) != size || slices.ContainsFunc(g.Edges, broken) {
			t.Fatalf("%v gives %v", g, result)
		}
	}
}
