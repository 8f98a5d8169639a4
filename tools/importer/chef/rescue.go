package chef

import (
	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// withoutRescue returns a body that has a handler, as Starlark can run it. That cannot catch errors, so
// what would be caught fails the compile. Only a fallback for a lookup becomes a condition.
func withoutRescue(t *translator, n *rubyast.Node) []*rubyast.Node {
	for part := range rubyast.Walk(n.Body[:min(len(n.Body), 1)]...) {
		if found := lookupSucceeds(t, n, part); found != nil {
			return []*rubyast.Node{located(n, rubyast.Node{Kind: rubyast.If, Receiver: found, Body: n.Body, Else: n.Else})}
		}
	}
	t.review(n, "Starlark cannot catch errors, so what this would rescue fails the compile")
	return n.Body
}

// lookupSucceeds returns the condition under which a part of a rescued body finds what it looks up, or nil.
func lookupSucceeds(t *translator, rescue, part *rubyast.Node) *rubyast.Node {
	switch {
	case part.Calls("find_resource!") && lastName(rescue.Name) == "ResourceNotFound":
		return t.known(rescue, t.helper("chef_has_resource", templateID(t, part)).Giving(code.Bool))
	case part.Calls("data_bag") && len(part.Args) == 1, part.Calls("data_bag_item") && len(part.Args) == 2:
		return t.known(rescue, t.helper("chef_has_data", expressions(t, part.Args)...).Giving(code.Bool))
	}
	return nil
}
