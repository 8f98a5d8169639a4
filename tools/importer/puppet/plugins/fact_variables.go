package plugins

import (
	"maps"
	"slices"

	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A fact's function takes with it the statements of its file that set its variables.

func variablesOf(nodes ...*rubyast.Node) map[string]bool {
	names := map[string]bool{}
	for n := range rubyast.Walk(nodes...) {
		if n.Is(rubyast.Local) {
			names[n.Name] = true
		}
	}
	return names
}

func sharesVariables(a, b []*rubyast.Node) bool {
	others := variablesOf(b...)
	return slices.ContainsFunc(slices.Collect(maps.Keys(variablesOf(a...))), func(name string) bool { return others[name] })
}

// sharedCall names a made-up function, which stands for a variable that one fact sets for another.
const sharedCall = "__shared"

// needs returns those of the file's statements that a body depends on.
func needs(before, body []*rubyast.Node) (needed []*rubyast.Node) {
	outer := map[string]bool{} // the variables of the file itself
	for _, n := range before {
		for part := range rubyast.Walk(n) {
			if part.Is(rubyast.Block, rubyast.Def, rubyast.Module, rubyast.Class) {
				break
			}
			if part.Is(rubyast.Assign, rubyast.Update) {
				maps.Copy(outer, variablesOf(part.Receiver))
			}
		}
	}
	wanted := variablesOf(body...)
	for _, n := range slices.Backward(before) {
		used := variablesOf(n)
		maps.DeleteFunc(used, func(name string, _ bool) bool { return !outer[name] })
		matters := slices.ContainsFunc(slices.Collect(maps.Keys(used)), func(name string) bool { return wanted[name] })
		switch {
		case n.Is(rubyast.Def, rubyast.Module, rubyast.Class):
		case isAdd(n):
			needed = append(needed, sharedWith(n, used, wanted, body)...)
		case matters, ruby.ReturnsEarly([]*rubyast.Node{n}):
			needed = append(needed, n)
			maps.Copy(wanted, used)
		}
	}
	slices.Reverse(needed)
	return needed
}

// sharedWith returns an assignment that is unported for each wanted variable which another fact sets, and the body does not.
func sharedWith(add *rubyast.Node, used, wanted map[string]bool, body []*rubyast.Node) (assignments []*rubyast.Node) {
	sets := func(name string, nodes ...*rubyast.Node) *rubyast.Node {
		for n := range rubyast.Walk(nodes...) {
			if n.Is(rubyast.Assign, rubyast.Update) && n.Receiver.Is(rubyast.Local) && n.Receiver.Name == name {
				return n
			}
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if n := sets(name, add); n != nil && wanted[name] && sets(name, body...) == nil {
			assignment := rubyast.Node{Kind: rubyast.Assign, Receiver: n.Receiver, Args: []*rubyast.Node{ruby.Send(n, nil, sharedCall)}}
			assignments = append(assignments, ruby.Located(n, assignment))
		}
	}
	return assignments
}
