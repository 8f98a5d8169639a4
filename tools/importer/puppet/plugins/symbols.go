package plugins

import (
	"slices"
	"strings"

	"simmer/tools/importer/rubyast"
)

// Old Puppets gave :undef or :undefined for a variable without a value, and much Ruby still looks for them.
// Puppet now gives nil, so they are never found.

func isUndef(n *rubyast.Node) bool {
	return n.Is(rubyast.Symbol) && (n.Text == "undef" || n.Text == "undefined")
}

// simplifyUndef drops those searches from conditions, unless the file makes such a value itself.
func (p *plugin) simplifyUndef() {
	body := p.file.Tree.Body
	sought := map[*rubyast.Node]bool{}
	for n := range rubyast.Walk(body...) {
		var operands []*rubyast.Node
		switch {
		case n.Is(rubyast.When):
			operands = n.Args
		case n.Is(rubyast.Call) && slices.Contains([]string{"==", "!=", "eql?", "equal?", "include?", "delete", "-"}, n.Name):
			operands = append([]*rubyast.Node{n.Receiver}, n.Args...)
		}
		for _, operand := range operands {
			sought[operand] = true
			if operand.Is(rubyast.Array) {
				for _, item := range operand.Args {
					sought[item] = true
				}
			}
		}
		p.makesUndef = p.makesUndef || isUndef(n) && !sought[n]
	}
	for n := range rubyast.Walk(body...) {
		switch {
		case p.makesUndef:
			return
		case n.Is(rubyast.If):
			n.Receiver = withoutUndef(n.Receiver)
		case n.Is(rubyast.Array, rubyast.When) && len(n.Args) > 1 && slices.ContainsFunc(n.Args, isDefinite):
			n.Args = slices.DeleteFunc(n.Args, isUndef)
		}
	}
}

func isDefinite(n *rubyast.Node) bool { return !isUndef(n) }

// withoutUndef returns a condition without the operands that cannot decide it.
func withoutUndef(n *rubyast.Node) *rubyast.Node {
	switch {
	case n.Is(rubyast.Begin) && len(n.Body) == 1:
		return withoutUndef(n.Body[0])
	case n.Is(rubyast.Call) && n.Name == "!" && n.Receiver != nil:
		n.Receiver = withoutUndef(n.Receiver)
	case n.Is(rubyast.And, rubyast.Or):
		idle := map[rubyast.Kind]string{rubyast.And: "!=", rubyast.Or: "=="}[n.Kind]
		var kept []*rubyast.Node
		for _, operand := range n.Args {
			operand = withoutUndef(operand)
			if !operand.Is(rubyast.Call) || operand.Name != idle || len(operand.Args) != 1 || !isUndef(operand.Args[0]) {
				kept = append(kept, operand)
			}
		}
		if len(kept) == 1 {
			return kept[0]
		}
		if len(kept) > 1 {
			n.Args = kept
		}
	}
	return n
}

// markSymbols keeps a symbol that the file only looks for from finding a string, now that symbols
// are strings: it gets a colon. Puppet's own values hold no symbols, so @options[:port] is nil.
func (p *plugin) markSymbols() {
	const seeking = "== != [] key? has_key? include? member? fetch dig"
	var sought []*rubyast.Node
	uses, stored := map[string]int{}, map[*rubyast.Node]bool{}
	for n := range rubyast.Walk(p.file.Tree.Body...) {
		switch {
		case n.Is(rubyast.Symbol):
			uses[n.Text]++
		case n.Is(rubyast.Assign, rubyast.Update):
			stored[n.Receiver] = true
		case n.Is(rubyast.Call) && (n.Name == "to_sym" || n.Name == "intern"), p.setByRuby[n.Word()]:
			return // symbols may come from elsewhere
		case n.Is(rubyast.When):
			sought = append(sought, n.Args...)
		case n.Is(rubyast.Call) && slices.Contains(strings.Fields(seeking), n.Name) && len(n.Args) > 0 && !stored[n]:
			if n.Receiver != nil && !n.Receiver.Is(rubyast.Constant) && !isScope(n.Receiver) {
				sought = append(sought, n.Args[0])
			}
		}
	}
	sought = slices.DeleteFunc(sought, func(n *rubyast.Node) bool { return !n.Is(rubyast.Symbol) || isUndef(n) })
	for _, n := range sought {
		uses[n.Text]--
	}
	for _, n := range sought {
		if uses[n.Text] == 0 {
			n.Text = ":" + n.Text
		}
	}
}
