package load

import (
	"slices"

	"simmer/runner/node"
)

// derivations holds those that are to be computed, and finds them by path. The zero value is empty.
type derivations struct {
	all  []*derivation // in order, with those that have been overwritten since
	root derivationNode
}

type derivationNode struct {
	places   []int // in all, of those whose path ends here
	children map[string]*derivationNode
}

func (ds *derivations) add(d *derivation) {
	n := &ds.root
	for _, key := range d.keys {
		if n.children == nil {
			n.children = map[string]*derivationNode{}
		}
		if n.children[key] == nil {
			n.children[key] = &derivationNode{}
		}
		n = n.children[key]
	}
	n.places, ds.all = append(n.places, len(ds.all)), append(ds.all, d)
}

// find returns, in order, those at path or above it, and if asked those below it too.
func (ds *derivations) find(path []string, below bool) (found []*derivation) {
	var places []int
	n := &ds.root
	for i := 0; i < len(path) && n != nil; i++ {
		places = append(places, n.places...)
		n = n.children[path[i]]
	}
	if n != nil {
		places = n.appendPlaces(places, below)
	}
	slices.Sort(places)
	for _, place := range places {
		if !ds.all[place].overwritten {
			found = append(found, ds.all[place])
		}
	}
	return found
}

func (n *derivationNode) appendPlaces(places []int, below bool) []int {
	places = append(places, n.places...)
	if below {
		for _, child := range n.children {
			places = child.appendPlaces(places, true)
		}
	}
	return places
}

// overwrite drops those of a level that are at path or below it. It returns one that is above it, if there is any.
func (ds *derivations) overwrite(level node.Level, path []string) (above *derivation) {
	for _, d := range ds.find(path, true) {
		switch {
		case d.level != level:
		case len(d.keys) >= len(path):
			d.overwritten = true
		case above == nil:
			above = d
		}
	}
	return above
}
