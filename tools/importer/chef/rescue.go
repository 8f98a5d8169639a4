package chef

import (
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// rescueAsIf returns the condition that a fallback for a lookup stands for, or nil if n is no such thing.
func rescueAsIf(t *translator, n *rubyast.Node) *rubyast.Node {
	for part := range rubyast.Walk(n.Body[:min(len(n.Body), 1)]...) {
		if found := lookupSucceeds(t, n, part); found != nil {
			return ruby.Located(n, rubyast.Node{Kind: rubyast.If, Receiver: found, Body: n.Body, Else: n.Else})
		}
	}
	return nil
}

// lookupSucceeds returns the condition under which a part of a rescued body finds what it looks up, or nil.
func lookupSucceeds(t *translator, rescue, part *rubyast.Node) *rubyast.Node {
	switch {
	case part.Calls("find_resource!") && lastName(rescue.Name) == "ResourceNotFound":
		return t.Known(rescue, t.Helper("chef_has_resource", templateID(t, part)).Giving(code.Bool))
	case part.Calls("data_bag") && len(part.Args) == 1, part.Calls("data_bag_item") && len(part.Args) == 2:
		return t.Known(rescue, t.Helper("chef_has_data", t.Expressions(part.Args)...).Giving(code.Bool))
	}
	return nil
}
