package ruby

import (
	"slices"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// MadeUp returns a node, at the place of another, that translates as the function says.
func (t *Translator) MadeUp(at *rubyast.Node, translate func() code.Expr) *rubyast.Node {
	n := Located(at, rubyast.Node{Kind: rubyast.Other})
	t.ready[n] = translate
	return n
}

// Known returns a node for an expression that has been translated.
func (t *Translator) Known(at *rubyast.Node, e code.Expr) *rubyast.Node {
	return t.MadeUp(at, func() code.Expr { return e })
}

// Located returns n at the place of another node.
func Located(at *rubyast.Node, n rubyast.Node) *rubyast.Node {
	n.Line, n.Column, n.EndLine, n.EndColumn = at.Line, at.Column, at.EndLine, at.EndColumn
	return &n
}

// Send returns a call of a method on receiver, at the place of another node.
func Send(at, receiver *rubyast.Node, method string, args ...*rubyast.Node) *rubyast.Node {
	return Located(at, rubyast.Node{Kind: rubyast.Call, Receiver: receiver, Name: method, Args: args})
}

// Stable returns the same copy of a changed block in every pass, since variables are known by their block.
func (t *Translator) Stable(original, changed *rubyast.Node) *rubyast.Node {
	if t.copies[original] == nil {
		t.copies[original] = changed
	}
	return t.copies[original]
}

// ReturnsEarly reports whether a body has a return outside the methods that it defines.
func ReturnsEarly(body []*rubyast.Node) bool {
	inMethods := map[*rubyast.Node]bool{}
	for n := range rubyast.Walk(body...) {
		if n.Is(rubyast.Return) && !inMethods[n] {
			return true
		}
		if n.Is(rubyast.Def) {
			for part := range rubyast.Walk(n.Body...) {
				inMethods[part] = true
			}
		}
	}
	return false
}

// KeysOf returns the keys of a chain such as root[:a][:b], and its root.
func KeysOf(n *rubyast.Node) (root *rubyast.Node, keys []*rubyast.Node) {
	for n.Is(rubyast.Call) && n.Name == "[]" && n.Receiver != nil && len(n.Args) == 1 && !n.Safe {
		n, keys = n.Receiver, slices.Insert(keys, 0, n.Args[0])
	}
	return n, keys
}

// LiteralKeys returns the keys up to the first that is computed.
func LiteralKeys(keys []*rubyast.Node) (words []string) {
	for _, key := range keys {
		if key.Word() == "" {
			break
		}
		words = append(words, key.Word())
	}
	return words
}

// Words returns the literals among the nodes and their lists.
func Words(nodes []*rubyast.Node) (all []string) {
	for n := range rubyast.Walk(nodes...) {
		if n.Word() != "" {
			all = append(all, n.Word())
		}
	}
	return all
}
