package chef

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// loopMethods are those that call a block for each item, for what it does.
var loopMethods = []string{
	"each", "each_pair", "each_key", "each_value", "each_with_index", "reverse_each", "each_line", "each_char", "times", "upto",
}

func isLoop(n *rubyast.Node) bool {
	return n.Receiver != nil && n.Block != nil && slices.Contains(loopMethods, n.Name)
}

// loopStatement translates a loop, and reports whether n is one.
func loopStatement(t *translator, n *rubyast.Node) bool {
	over := *n
	over.Block = nil
	switch {
	case isLoop(n):
	case n.Block != nil && n.Name == "search" && n.Receiver == nil, n.Block != nil && n.Name == "glob":
	default:
		return false
	}
	loop(t, items(t, &over, n.Block), n.Block, func(code.Expr) *sink { return nil })
	return true
}

// whileLoop translates while and until. Every loop in Starlark has a bound, at which this one fails.
func whileLoop(t *translator, n *rubyast.Node) {
	const turns = 100_000
	s := &code.Statement{Form: code.For, Target: t.temporary("turn"), Value: t.call("range", integer(turns))}
	where := t.position
	s.Body, _ = t.branch(func() {
		t.loops++
		t.next, t.breaks = &sink{}, true
		t.emit(&code.Statement{Form: code.If, Value: code.Negate(condition(t, n.Receiver)), Body: []*code.Statement{{Form: code.Break}}})
		t.emit(&code.Statement{
			Form: code.If, Value: code.Compare(code.Atom(s.Target, code.Int), "==", integer(turns-1)),
			Body: []*code.Statement{{Value: raise(t, send(n, nil, "raise", t.known(n, t.String("This loop does not end."))))}},
		})
		statements(t, n.Body, nil)
	})
	t.position = where
	t.emit(s)
}

// items returns what a loop over the value of n sees. Over a Hash that is its pairs.
func items(t *translator, n, block *rubyast.Node) code.Expr {
	if n.Is(rubyast.Call) && n.Block == nil && (n.Name == "each" || n.Name == "each_pair") {
		n = n.Receiver
	}
	return itemsOf(t, container(t, n), block)
}

func itemsOf(t *translator, e code.Expr, block *rubyast.Node) code.Expr {
	switch {
	case e.Kinds.Within(code.List | code.Nil):
		return e
	case len(block.Params) == 2:
		return t.helper("rb_pairs", e).Giving(code.List)
	}
	return t.helper("rb_each", e).Giving(code.List)
}

// loop emits a loop that runs block for each of over. use gets the item, and says where the block's value goes.
func loop(t *translator, over code.Expr, block *rubyast.Node, use func(item code.Expr) *sink) {
	if !block.Is(rubyast.Block) {
		panic(refuse("a block that is passed as a value is not translated"))
	}
	s := &code.Statement{Form: code.For, Value: over}
	s.Body, _ = t.branch(func() {
		t.inScope(newScope(block, t.scope), func() {
			t.loops++
			var item code.Expr
			s.Target, item = loopTargets(t, block.Params)
			t.next = use(item)
			t.breaks = t.next == nil
			if t.next == nil {
				t.next = &sink{}
			}
			statements(t, block.Body, t.next)
		})
	})
	t.emit(s)
}

// loopTargets declares a block's parameters. It returns them as a loop's targets, and as the whole item.
func loopTargets(t *translator, params []*rubyast.Node) (targets string, item code.Expr) {
	if len(params) == 0 {
		params = []*rubyast.Node{{Kind: rubyast.Local, Name: "_"}}
	}
	var written []string
	var values []code.Expr
	for _, p := range params {
		switch {
		case p.Is(rubyast.Local):
			name := t.parameter(p.Name, code.Any).name
			written, values = append(written, name), append(values, code.Atom(name, code.Any))
		case p.Is(rubyast.Targets):
			inner, value := loopTargets(t, p.Args)
			written, values = append(written, "("+inner+")"), append(values, value)
		default:
			panic(refuse("only plain parameters of a block are translated"))
		}
	}
	if len(values) == 1 {
		return written[0], values[0]
	}
	return strings.Join(written, ", "), t.List(values...)
}

// A gathering says how a block's values make a list.
type gathering uint8

const (
	values   gathering = iota // the block's values
	truths                    // whether each is true
	kept                      // the items for which it is true
	rejected                  // the others
	keyed                     // pairs of the block's value and the item
)

// gather returns the list that a block makes of over: as a comprehension if it can, or else built by a loop.
func gather(t *translator, over code.Expr, block *rubyast.Node, how gathering) code.Expr {
	written := t.capture(func() {
		loop(t, over, block, func(item code.Expr) *sink {
			return &sink{test: how != values && how != keyed, take: func(value code.Expr) {
				result := &code.Statement{Form: code.Result, Value: value}
				switch how {
				case keyed:
					result.Value = t.List(value, item)
				case kept:
					result = &code.Statement{Form: code.If, Value: value, Body: []*code.Statement{{Form: code.Result, Value: item}}}
				case rejected:
					result = &code.Statement{Form: code.If, Value: code.Negate(value), Body: []*code.Statement{{Form: code.Result, Value: item}}}
				}
				t.emit(result)
			}}
		})
	})
	if e, ok := comprehension(written[0]); ok && t.Language == code.Starlark {
		return e
	}
	gathered := code.Atom(t.temporary("items"), code.List)
	code.Resolve(written, func(s *code.Statement) {
		s.Form, s.Value = code.Do, code.Fill("$0.append($1)", code.Nil, gathered, s.Value)
	})
	t.emit(&code.Statement{Form: code.Assign, Target: gathered.Text, Value: t.List()})
	t.emit(written...)
	return gathered
}

func comprehension(loop *code.Statement) (code.Expr, bool) {
	clauses, body := " for "+loop.Target+" in "+loop.Value.At(code.Or), loop.Body
	if len(body) == 1 && body[0].Form == code.If && len(body[0].Else) == 0 {
		clauses, body = clauses+" if "+body[0].Value.At(code.Or), body[0].Body
	}
	value, ok := code.Fold(body)
	return code.Expr{Text: "[" + value.Text + clauses + "]", Precedence: code.Primary, Kinds: code.List}, ok
}

// A blockMethod is one of Enumerable's: a gathering, and what is then done to its list.
type blockMethod struct {
	names string
	how   gathering
	then  string // a method of the list, or a helper; or "like", which gives a Hash back its form
	gives code.Kinds
}

var blockMethods = []blockMethod{
	{"map collect", values, "", code.List},
	{"flat_map collect_concat", values, "rb_flat", code.List},
	{"filter_map", values, "rb_only_true", code.List},
	{"to_h", values, "rb_to_h", code.Dict},
	{"sum", values, "rb_sum", code.Any},
	{"select filter", kept, "like", code.List | code.Dict},
	{"reject", rejected, "like", code.List | code.Dict},
	{"find_all", kept, "", code.List},
	{"find detect", kept, "first", code.Any},
	{"count", kept, "size", code.Int},
	{"any?", truths, "any?", code.Bool},
	{"all?", truths, "all?", code.Bool},
	{"none?", truths, "none?", code.Bool},
	{"sort_by", keyed, "rb_sort_by", code.List},
	{"min_by", keyed, "rb_min_by", code.Any},
	{"max_by", keyed, "rb_max_by", code.Any},
	{"group_by", keyed, "rb_group_by", code.Dict},
	{"uniq", keyed, "rb_uniq_by", code.List},
	{"partition", keyed, "rb_partition", code.List},
}

// callWithBlock translates a method that computes a value with a block.
func callWithBlock(t *translator, n *rubyast.Node) code.Expr {
	for _, m := range blockMethods {
		if slices.Contains(strings.Fields(m.names), n.Name) && len(n.Args) == 0 {
			return m.translate(t, n)
		}
	}
	switch arity := len(n.Args); {
	case n.Name == "with_index" && arity <= 1 && n.Receiver.Is(rubyast.Call):
		numbered := send(n, send(n, n.Receiver.Receiver, "each_with_index", n.Args...), n.Receiver.Name)
		numbered.Block = n.Block
		if slices.Contains([]string{"map", "collect", "flat_map"}, numbered.Name) {
			return callWithBlock(t, numbered)
		}
	case n.Name == "transform_values" && arity == 0, n.Name == "transform_keys" && arity == 0:
		subject := t.hold(container(t, n.Receiver), "entries")
		part := strings.TrimPrefix(n.Name, "transform_")
		return t.helper("rb_with_"+part, subject, gather(t, code.Fill("$0."+part+"()", code.List, subject), n.Block, values)).Giving(code.Dict)
	case n.Name == "each_with_object" && arity == 1 && len(n.Block.Params) == 2:
		return fold(t, n, n.Block.Params[1], n.Block.Params[0], false)
	case (n.Name == "inject" || n.Name == "reduce") && arity == 1 && len(n.Block.Params) == 2:
		return fold(t, n, n.Block.Params[0], n.Block.Params[1], true)
	case (n.Name == "gsub" || n.Name == "sub") && arity == 1:
		return substitute(t, n)
	case n.Name == "fetch" && arity == 1 && len(n.Block.Params) == 0:
		return expression(t, located(n, rubyast.Node{
			Kind: rubyast.If, Receiver: send(n, n.Receiver, "key?", n.Args...),
			Body: []*rubyast.Node{send(n, n.Receiver, "[]", n.Args...)}, Else: n.Block.Body,
		}))
	case n.Name == "tap" && arity == 0 && len(n.Block.Params) == 1 && n.Block.Params[0].Is(rubyast.Local):
		return tap(t, n)
	case isLoop(n):
		subject := t.hold(container(t, n.Receiver), "items")
		plain := *n
		plain.Receiver = t.known(n, subject)
		loopStatement(t, &plain)
		return subject
	}
	panic(refuse("%s with a block has no translation", n.Name))
}

// tap translates x.tap { |name| ... }.
func tap(t *translator, n *rubyast.Node) (subject code.Expr) {
	value, name := container(t, n.Receiver), n.Block.Params[0].Name
	t.inScope(newScope(n.Block, t.scope), func() {
		t.next, t.breaks = nil, false
		t.declare(name)
		t.set(name, value)
		statements(t, n.Block.Body, nil)
		subject = t.read(name)
	})
	return subject
}

func (m blockMethod) translate(t *translator, n *rubyast.Node) code.Expr {
	if m.then != "like" {
		gathered := gather(t, items(t, n.Receiver, n.Block), n.Block, m.how)
		switch {
		case m.how == truths && t.Language == code.Starlark && m.then != "none?":
			return t.call(identifier(m.then), gathered).Giving(code.Bool)
		case strings.HasPrefix(m.then, "rb_"):
			return t.helper(m.then, gathered).Giving(m.gives)
		case m.then != "":
			return plainExpression(t, send(n, t.known(n, gathered), m.then))
		}
		return gathered
	}
	subject := container(t, n.Receiver)
	if subject.Kinds.Within(code.List | code.Nil) {
		return gather(t, subject, n.Block, m.how)
	}
	subject = t.hold(subject, "entries")
	return t.helper("rb_like", gather(t, itemsOf(t, subject, n.Block), n.Block, m.how), subject).Giving(subject.Kinds & m.gives)
}

// fold translates each_with_object, or inject if the block's value is carried on.
func fold(t *translator, n, memo, item *rubyast.Node, carried bool) code.Expr {
	if !memo.Is(rubyast.Local) {
		panic(refuse("only plain parameters of a block are translated"))
	}
	over, first := items(t, n.Receiver, &rubyast.Node{}), expression(t, n.Args[0])
	var value code.Expr
	t.inScope(newScope(n.Block.Params[0], t.scope), func() {
		t.scope.fresh = []*variable{t.declare(memo.Name)}
		t.emit(t.firstValues()...)
		t.set(memo.Name, first)
		block := *n.Block
		block.Params = []*rubyast.Node{item}
		if item.Is(rubyast.Targets) {
			block.Params = item.Args
		}
		loop(t, over, t.stable(n.Block, &block), func(code.Expr) *sink {
			if !carried {
				return nil
			}
			return &sink{take: func(e code.Expr) { t.set(memo.Name, e) }}
		})
		value = t.read(memo.Name)
	})
	value.Plain = false // a later loop may use the name again
	return t.hold(value, "result")
}

// stable returns the same copy of a changed block in every pass, since variables are known by their block.
func (t *translator) stable(original, changed *rubyast.Node) *rubyast.Node {
	if t.index.copies[original] == nil {
		t.index.copies[original] = changed
	}
	return t.index.copies[original]
}

// closure translates a block into a function. declare declares its parameters, and returns their names.
func closure(t *translator, block *rubyast.Node, name string, declare func() []string) code.Expr {
	if t.Language == code.Jinja || !block.Is(rubyast.Block) {
		panic(refuse("this block cannot become a function"))
	}
	var params []string
	s := newScope(block, t.scope)
	s.function = true
	body, _ := t.branch(func() {
		t.inScope(s, func() {
			params = declare()
			t.returns = results(t, false)
			t.next, t.breaks = t.returns, false
			statements(t, block.Body, t.returns)
		})
	})
	for _, v := range s.captured {
		if v.loops > 0 { // the next turn of the loop would change it
			params = append(params, v.name+" = "+v.name)
		}
	}
	if value, ok := code.Fold(body); ok {
		head := strings.TrimSpace("lambda " + strings.Join(params, ", "))
		return code.Expr{Text: head + ": " + value.Text, Precedence: code.Lambda, Kinds: code.Any}
	}
	if last := body[len(body)-1]; len(body) > 1 && last.Form == code.Result && last.Value.Kinds == code.Nil && last.Value.Plain {
		body = body[:len(body)-1]
	}
	code.Resolve(body, func(s *code.Statement) { s.Form = code.Return })
	name = t.temporary(name)
	t.emit(&code.Statement{Form: code.Def, Target: name + "(" + strings.Join(params, ", ") + ")", Body: body})
	return code.Atom(name, code.Any)
}
