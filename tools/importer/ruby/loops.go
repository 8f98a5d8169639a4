package ruby

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// loopMethods are those that call a block for each item, for what it does.
var loopMethods = []string{
	"each", "each_pair", "each_key", "each_value", "each_with_index", "reverse_each", "each_line", "each_char", "times", "upto",
	"downto", "step", "each_index", "each_slice", "each_cons",
}

// IsLoop reports whether n calls a block for each item, for what it does.
func IsLoop(n *rubyast.Node) bool {
	return n.Receiver != nil && n.Block != nil && slices.Contains(loopMethods, n.Name)
}

// loopStatement translates a loop, and reports whether n is one.
func loopStatement(t *Translator, n *rubyast.Node) bool {
	if n.Name == "with_index" && n.Block != nil && n.Receiver.Is(rubyast.Call) && n.Receiver.Name == "each" {
		numbered := Send(n, n.Receiver.Receiver, "each_with_index", n.Args...)
		numbered.Block = n.Block
		n = numbered
	}
	if n.Calls("loop") && n.Block.Is(rubyast.Block) {
		whileLoop(t, Located(n, rubyast.Node{Receiver: &rubyast.Node{Kind: rubyast.True}, Body: n.Block.Body}))
		return true
	}
	if !IsLoop(n) && (n.Block == nil || n.Name != "glob" && n.Name != "zip") {
		return false
	}
	t.Each(n)
	return true
}

// Each emits a loop that runs the block of a call for each item that the call gives without it.
func (t *Translator) Each(n *rubyast.Node) {
	over := *n
	over.Block = nil
	loop(t, rows(t, &over, n.Block), n.Block, func(code.Expr) *Sink { return nil })
}

// whileLoop translates while and until. Every loop in Starlark has a bound, at which this one fails.
func whileLoop(t *Translator, n *rubyast.Node) {
	const turns = 100_000
	s := &code.Statement{Form: code.For, Target: t.Temporary("turn"), Value: t.CallGlobal("range", Integer(turns))}
	where := t.Position
	s.Body, _ = t.branch(func() {
		t.Loops++
		t.Next, t.Breaks = &Sink{}, true
		t.Emit(&code.Statement{Form: code.If, Value: code.Negate(t.Condition(n.Receiver)), Body: []*code.Statement{{Form: code.Break}}})
		t.Emit(&code.Statement{
			Form: code.If, Value: code.Compare(code.Atom(s.Target, code.Int), "==", Integer(turns-1)),
			Body: []*code.Statement{{Value: raise(t, Send(n, nil, "raise", t.Known(n, t.String("This loop does not end."))))}},
		})
		t.Statements(n.Body, nil)
	})
	t.Position = where
	t.Emit(s)
}

// items returns what a loop over the value of n sees. Over a Hash that is its pairs.
func items(t *Translator, n, block *rubyast.Node) code.Expr {
	return itemsOf(t, looped(t, n), block)
}

// looped translates what a loop is over, less any "each".
func looped(t *Translator, n *rubyast.Node) code.Expr {
	if n.Is(rubyast.Call) && n.Block == nil && (n.Name == "each" || n.Name == "each_pair") {
		n = n.Receiver
	}
	return container(t, n)
}

// rows is items for a block whose parameters are all that is wanted of an item. Each has just as many parts as there are parameters.
func rows(t *Translator, n, block *rubyast.Node) code.Expr {
	switch width := len(block.Params); {
	case width < 2 || width == 2 && n.Is(rubyast.Call) && (n.Name == "each_with_index" || n.Name == "with_index"):
		return items(t, n, block)
	case width == 2:
		return t.Helper("rb_pairs", looped(t, n)).Giving(code.List)
	default:
		return t.Helper("rb_rows", looped(t, n), Integer(width)).Giving(code.List)
	}
}

func itemsOf(t *Translator, e code.Expr, block *rubyast.Node) code.Expr {
	switch {
	case e.Kinds.Within(code.List | code.Nil):
		return e
	case len(block.Params) == 2:
		return t.Helper("rb_pairs", e).Giving(code.List)
	}
	return t.Helper("rb_each", e).Giving(code.List)
}

// loop emits a loop that runs block for each of over. use gets the item, and says where the block's value goes.
func loop(t *Translator, over code.Expr, block *rubyast.Node, use func(item code.Expr) *Sink) {
	if !block.Is(rubyast.Block) {
		panic(Refuse("a block that is passed as a value is not translated"))
	}
	s := &code.Statement{Form: code.For, Value: over}
	s.Body, _ = t.branch(func() {
		t.inScope(newScope(block, t.scope), func() {
			t.Loops++
			var item code.Expr
			s.Target, item = loopTargets(t, block.Params)
			t.Next = use(item)
			t.Breaks = t.Next == nil
			if t.Next == nil {
				t.Next = &Sink{}
			}
			t.Statements(block.Body, t.Next)
		})
	})
	t.Emit(s)
}

// loopTargets declares a block's parameters. It returns them as a loop's targets, and as the whole item.
func loopTargets(t *Translator, params []*rubyast.Node) (targets string, item code.Expr) {
	if len(params) == 0 {
		params = []*rubyast.Node{{Kind: rubyast.Local, Name: "_"}}
	}
	var written []string
	var values []code.Expr
	for _, p := range params {
		switch {
		case p.Is(rubyast.Local):
			name := t.parameter(p.Name, code.Any).name
			written, values = append(written, name), append(values, t.Read(p.Name).Giving(code.Any))
		case p.Is(rubyast.Targets):
			inner, value := loopTargets(t, p.Args)
			written, values = append(written, "("+inner+")"), append(values, value)
		default:
			panic(Refuse("only plain parameters of a block are translated"))
		}
	}
	if len(values) == 1 {
		return written[0], values[0]
	}
	return strings.Join(written, ", "), t.List(values...)
}
