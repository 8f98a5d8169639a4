package ruby

import (
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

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
func gather(t *Translator, over code.Expr, block *rubyast.Node, how gathering) code.Expr {
	written := t.Capture(func() {
		loop(t, over, block, func(item code.Expr) *Sink {
			return &Sink{test: how != values && how != keyed, Take: func(value code.Expr) {
				result := &code.Statement{Form: code.Result, Value: value}
				switch how {
				case keyed:
					result.Value = t.List(value, item)
				case kept:
					result = &code.Statement{Form: code.If, Value: value, Body: []*code.Statement{{Form: code.Result, Value: item}}}
				case rejected:
					result = &code.Statement{Form: code.If, Value: code.Negate(value), Body: []*code.Statement{{Form: code.Result, Value: item}}}
				}
				t.Emit(result)
			}}
		})
	})
	if e, ok := comprehension(written[0]); ok && t.Language == code.Starlark {
		return e
	}
	gathered := code.Atom(t.Temporary("items"), code.List)
	code.Resolve(written, func(s *code.Statement) {
		s.Form, s.Value = code.Do, code.Fill("$0.append($1)", code.Nil, gathered, s.Value)
	})
	t.Emit(&code.Statement{Form: code.Assign, Target: gathered.Text, Value: t.List()})
	t.Emit(written...)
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
	{"one?", truths, "one?", code.Bool},
	{"index find_index", keyed, "rb_find_index", code.Int | code.Nil},
	{"take_while", keyed, "rb_take_while", code.List},
	{"drop_while", keyed, "rb_drop_while", code.List},
	{"sort_by", keyed, "rb_sort_by", code.List},
	{"min_by", keyed, "rb_min_by", code.Any},
	{"max_by", keyed, "rb_max_by", code.Any},
	{"group_by", keyed, "rb_group_by", code.Dict},
	{"uniq", keyed, "rb_uniq_by", code.List},
	{"partition", keyed, "rb_partition", code.List},
}

// callWithBlock translates a method that computes a value with a block.
func callWithBlock(t *Translator, n *rubyast.Node) code.Expr {
	for _, m := range blockMethods {
		if slices.Contains(strings.Fields(m.names), n.Name) && len(n.Args) == 0 {
			return m.translate(t, n)
		}
	}
	switch arity := len(n.Args); {
	case n.Name == "with_index" && arity <= 1 && n.Receiver.Is(rubyast.Call):
		numbered := Send(n, Send(n, n.Receiver.Receiver, "each_with_index", n.Args...), n.Receiver.Name)
		numbered.Block = n.Block
		if slices.Contains([]string{"map", "collect", "flat_map"}, numbered.Name) {
			return callWithBlock(t, numbered)
		}
	case n.Name == "sort" && arity == 0 && len(n.Block.Params) == 2:
		return t.Helper("rb_sort_with", container(t, n.Receiver), t.Lambda(n.Block, "compare")).Giving(code.List)
	case (n.Name == "min" || n.Name == "max") && arity == 0 && len(n.Block.Params) == 2:
		return t.Helper("rb_"+n.Name+"_with", container(t, n.Receiver), t.Lambda(n.Block, "compare"))
	case n.Name == "merge" && arity == 1 && len(n.Block.Params) == 3:
		operands := []code.Expr{t.Expression(n.Receiver), t.Expression(n.Args[0]), t.Lambda(n.Block, "choose")}
		return t.Helper("rb_merge_with", operands...).Giving(code.Dict)
	case (n.Name == "inject" || n.Name == "reduce") && arity == 0 && len(n.Block.Params) == 2:
		return t.Helper("rb_reduce", container(t, n.Receiver), t.Lambda(n.Block, "combine"))
	case n.Name == "transform_values" && arity == 0, n.Name == "transform_keys" && arity == 0:
		subject := t.Hold(container(t, n.Receiver), "entries")
		part := strings.TrimPrefix(n.Name, "transform_")
		return t.Helper("rb_with_"+part, subject, gather(t, code.Fill("$0."+part+"()", code.List, subject), n.Block, values)).Giving(code.Dict)
	case n.Name == "each_with_object" && arity == 1 && len(n.Block.Params) == 2:
		return fold(t, n, n.Block.Params[1], n.Block.Params[0], false)
	case (n.Name == "inject" || n.Name == "reduce") && arity == 1 && len(n.Block.Params) == 2:
		return fold(t, n, n.Block.Params[0], n.Block.Params[1], true)
	case (n.Name == "gsub" || n.Name == "sub") && arity == 1:
		return substitute(t, n)
	case n.Name == "fetch" && arity == 1 && len(n.Block.Params) == 0:
		return t.Expression(Located(n, rubyast.Node{
			Kind: rubyast.If, Receiver: Send(n, n.Receiver, "key?", n.Args...),
			Body: []*rubyast.Node{Send(n, n.Receiver, "[]", n.Args...)}, Else: n.Block.Body,
		}))
	case n.Name == "tap" && arity == 0 && len(n.Block.Params) == 1 && n.Block.Params[0].Is(rubyast.Local):
		return tap(t, n)
	case IsLoop(n):
		subject := t.Hold(container(t, n.Receiver), "items")
		plain := *n
		plain.Receiver = t.Known(n, subject)
		loopStatement(t, &plain)
		return subject
	}
	panic(Refuse("%s with a block has no translation", n.Name))
}

// foldWithMethod translates inject(:name).
func foldWithMethod(t *Translator, n *rubyast.Node) code.Expr {
	memo, item := Located(n, rubyast.Node{Kind: rubyast.Local, Name: "memo"}), Located(n, rubyast.Node{Kind: rubyast.Local, Name: "item"})
	block := rubyast.Node{Kind: rubyast.Block, Params: []*rubyast.Node{memo, item}, Body: []*rubyast.Node{Send(n, memo, n.Args[0].Text, item)}}
	folding := Send(n, n.Receiver, n.Name)
	folding.Block = t.Stable(n, Located(n, block))
	return callWithBlock(t, folding)
}

// grep translates grep and grep_v, as the selection that they are.
func grep(t *Translator, n *rubyast.Node) code.Expr {
	item := Located(n, rubyast.Node{Kind: rubyast.Local, Name: "item"})
	block := rubyast.Node{Kind: rubyast.Block, Params: []*rubyast.Node{item}, Body: []*rubyast.Node{Send(n, n.Args[0], "===", item)}}
	how := map[string]gathering{"grep": kept, "grep_v": rejected}[n.Name]
	return gather(t, items(t, n.Receiver, &block), t.Stable(n, Located(n, block)), how)
}

// tap translates x.tap { |name| ... }.
func tap(t *Translator, n *rubyast.Node) (subject code.Expr) {
	value, name := container(t, n.Receiver), n.Block.Params[0].Name
	t.inScope(newScope(n.Block, t.scope), func() {
		t.Next, t.Breaks = nil, false
		t.declare(name)
		t.Set(name, value)
		t.Statements(n.Block.Body, nil)
		subject = t.Read(name)
	})
	return subject
}

func (m blockMethod) translate(t *Translator, n *rubyast.Node) code.Expr {
	if m.then != "like" {
		over := items
		if m.how == values || m.how == truths {
			over = rows
		}
		gathered := gather(t, over(t, n.Receiver, n.Block), n.Block, m.how)
		switch {
		case m.how == truths && t.Language == code.Starlark && (m.then == "any?" || m.then == "all?"):
			return t.CallGlobal(Identifier(m.then), gathered).Giving(code.Bool)
		case strings.HasPrefix(m.then, "rb_"):
			return t.Helper(m.then, gathered).Giving(m.gives)
		case m.then != "":
			return t.PlainExpression(Send(n, t.Known(n, gathered), m.then))
		}
		return gathered
	}
	subject := container(t, n.Receiver)
	if subject.Kinds.Within(code.List | code.Nil) {
		return gather(t, subject, n.Block, m.how)
	}
	subject = t.Hold(subject, "entries")
	if len(n.Block.Params) == 1 && n.Block.Params[0].Is(rubyast.Local) { // a Hash gives such a block only its keys
		kept := gather(t, t.Helper("rb_members", subject), n.Block, m.how)
		return t.Helper("rb_kept", kept, subject).Giving(subject.Kinds & m.gives)
	}
	return t.Helper("rb_like", gather(t, itemsOf(t, subject, n.Block), n.Block, m.how), subject).Giving(subject.Kinds & m.gives)
}

// fold translates each_with_object, or inject if the block's value is carried on.
func fold(t *Translator, n, memo, item *rubyast.Node, carried bool) code.Expr {
	if !memo.Is(rubyast.Local) {
		panic(Refuse("only plain parameters of a block are translated"))
	}
	over, first := items(t, n.Receiver, &rubyast.Node{}), t.Expression(n.Args[0])
	var value code.Expr
	t.inScope(newScope(n.Block.Params[0], t.scope), func() {
		t.scope.fresh = []*variable{t.declare(memo.Name)}
		t.Emit(t.firstValues()...)
		t.Set(memo.Name, first)
		block := *n.Block
		block.Params = []*rubyast.Node{item}
		if item.Is(rubyast.Targets) {
			block.Params = item.Args
		}
		loop(t, over, t.Stable(n.Block, &block), func(code.Expr) *Sink {
			if !carried {
				return nil
			}
			return &Sink{Take: func(e code.Expr) { t.Set(memo.Name, e) }}
		})
		value = t.Read(memo.Name)
	})
	value.Plain = false // a later loop may use the name again
	return t.Hold(value, "result")
}
