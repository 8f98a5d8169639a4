package load

import "slices"

// A pathIndex holds things in order, and finds them by the path of an attribute. The zero value is empty.
type pathIndex[T any] struct {
	all  []T
	root pathNode
}

type pathNode struct {
	places   []int // in all, of those whose path ends here
	children map[string]*pathNode
}

func (x *pathIndex[T]) add(path []string, item T) {
	n := &x.root
	for _, key := range path {
		if n.children == nil {
			n.children = map[string]*pathNode{}
		}
		if n.children[key] == nil {
			n.children[key] = &pathNode{}
		}
		n = n.children[key]
	}
	n.places, x.all = append(n.places, len(x.all)), append(x.all, item)
}

// above returns, in order, those at path or above it.
func (x *pathIndex[T]) above(path []string) []T { return x.at(x.root.find(nil, path, false)) }

// overlapping returns, in order, those at, above or below any of paths.
func (x *pathIndex[T]) overlapping(paths ...[]string) []T {
	var places []int
	for _, path := range paths {
		places = x.root.find(places, path, true)
	}
	return x.at(places)
}

func (x *pathIndex[T]) at(places []int) (items []T) {
	slices.Sort(places)
	for _, place := range slices.Compact(places) {
		items = append(items, x.all[place])
	}
	return items
}

// find appends the places from n down to path, and if asked all those below that.
func (n *pathNode) find(places []int, path []string, below bool) []int {
	if n == nil {
		return places
	}
	places = append(places, n.places...)
	if len(path) > 0 {
		return n.children[path[0]].find(places, path[1:], below)
	}
	if below {
		for _, child := range n.children {
			places = child.find(places, nil, true)
		}
	}
	return places
}
