package chef

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A part is a statement of a resource's file, or of a partial that it uses.
type part struct {
	node *rubyast.Node
	file *source
}

// partsOf returns the statements of a resource's file, with those of each partial in the place
// of its "use", and with each loop over literals written out.
func (x *index) partsOf(s *source) []part {
	if _, known := x.parts[s]; !known {
		x.parts[s] = nil // a partial may use itself
		x.parts[s] = x.flatten(s, s.tree.Body)
	}
	return x.parts[s]
}

func (x *index) flatten(s *source, body []*rubyast.Node) (parts []part) {
	for _, n := range body {
		switch items := x.literalItems(n); {
		case n.Calls("use") && len(n.Args) == 1 && x.partial(s, n.Args[0].Word()) != nil:
			parts = append(parts, x.partsOf(x.partial(s, n.Args[0].Word()))...)
		case n.Calls("send") && len(n.Args) > 0 && n.Args[0].Word() != "":
			plain := *n
			plain.Name, plain.Args = n.Args[0].Word(), n.Args[1:]
			parts = append(parts, part{&plain, s})
		case items != nil:
			for _, item := range items {
				parts = append(parts, x.flatten(s, replaced(n.Block.Body, n.Block.Params[0].Name, item))...)
			}
		default:
			parts = append(append(parts, part{n, s}), x.borrowed(s, n)...)
		}
	}
	return parts
}

// borrowed returns the methods of each module that n includes, if they call a method of the
// resource. A library cannot load its user, so the resource gets a copy.
func (x *index) borrowed(s *source, n *rubyast.Node) (parts []part) {
	own := map[string]bool{}
	for def := range rubyast.Walk(s.tree.Body...) {
		own[def.Name] = own[def.Name] || def.Is(rubyast.Def)
	}
	for include := range rubyast.Walk(n) {
		if !include.Calls("include") || len(include.Args) != 1 {
			continue
		}
		var methods []part
		callsBack := false
		for _, f := range x.byDef {
			if f.role == mixin && names(include.Args[0].Name, f.owner) && !own[f.rubyName] {
				methods = append(methods, part{f.def, f.file})
				for call := range rubyast.Walk(f.def.Body...) {
					callsBack = callsBack || call.Calls(call.Name) && own[call.Name]
				}
			}
		}
		slices.SortFunc(methods, func(a, b part) int { return cmp.Or(cmp.Compare(a.file.Name, b.file.Name), a.node.Line-b.node.Line) })
		if callsBack {
			parts = append(parts, methods...)
		}
	}
	return parts
}

// partial returns the file that "use name" means in s, or nil.
func (x *index) partial(s *source, name string) *source {
	base := "_" + strings.TrimPrefix(strings.TrimSuffix(path.Base(name), ".rb"), "_") + ".rb"
	wanted := path.Join(path.Dir(s.Name), path.Dir(name), base)
	for _, other := range x.repo.sources {
		if other.Name == wanted && other.tree != nil {
			return other
		}
	}
	return nil
}

// literalItems returns the strings or symbols that n loops over, if it is such a loop.
func (x *index) literalItems(n *rubyast.Node) []*rubyast.Node {
	if !ruby.IsLoop(n) || n.Name != "each" || len(n.Block.Params) != 1 {
		return nil
	}
	over := n.Receiver
	if over.Is(rubyast.Constant) && x.constant(over.Name, "") != nil {
		over = x.constant(over.Name, "").value
	}
	if over.Is(rubyast.Call) && over.Name == "freeze" {
		over = over.Receiver
	}
	if !over.Is(rubyast.Array) || slices.ContainsFunc(over.Args, func(item *rubyast.Node) bool { return item.Word() == "" }) {
		return nil
	}
	return over.Args
}

// replaced returns copies of the nodes, with a literal in the place of a variable.
func replaced(nodes []*rubyast.Node, variable string, literal *rubyast.Node) (copies []*rubyast.Node) {
	one := func(n *rubyast.Node) *rubyast.Node {
		if n == nil {
			return nil
		}
		return replaced([]*rubyast.Node{n}, variable, literal)[0]
	}
	for _, n := range nodes {
		c := *n
		switch {
		case n.Is(rubyast.Local) && n.Name == variable:
			c = *ruby.Located(n, *literal)
		case n.Is(rubyast.Call) && (n.Name == "to_sym" || n.Name == "to_s") && one(n.Receiver).Word() != "":
			c = *one(n.Receiver)
		case !slices.ContainsFunc(n.Params, func(p *rubyast.Node) bool { return p.Name == variable }):
			c.Receiver, c.Block = one(n.Receiver), one(n.Block)
			c.Args, c.Body, c.Else = replaced(n.Args, variable, literal), replaced(n.Body, variable, literal), replaced(n.Else, variable, literal)
		}
		copies = append(copies, &c)
	}
	return copies
}
