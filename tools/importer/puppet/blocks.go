package puppet

import (
	"cmp"
	"slices"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// takesPairs lists the functions that give a block with two parameters a key and a value.
var takesPairs = strings.Fields("each map filter any all group_by partition index slice reverse_each tree_each")

// isLoop reports whether n is a call with one argument, whose block a loop's variables can stand for.
func isLoop(n *puppetast.Node) bool {
	if len(n.Args) != 1 || n.Block == nil || len(n.Block.Params) == 0 || len(n.Block.Params) > 2 {
		return false
	}
	return !slices.ContainsFunc(n.Block.Params, func(p *puppetast.Node) bool { return p.Is(puppetast.Rest) })
}

// iterable translates what a block is run over. There, Integer[a, b] stands for the numbers from a to b.
func iterable(t *translator, n *puppetast.Node) code.Expr {
	isRange := n.Is(puppetast.Access) && n.Left.Is(puppetast.Type) && n.Left.Name == "Integer" && len(n.Args) == 2
	if !isRange || n.Args[0].Is(puppetast.Default) || n.Args[1].Is(puppetast.Default) {
		return expression(t, n)
	}
	return t.helper("integers", code.List, expressions(t, n.Args)...)
}

// iterated returns what a loop with the block's parameters goes through.
func iterated(t *translator, whole code.Expr, block *puppetast.Node) code.Expr {
	switch {
	case len(block.Params) == 1 && whole.Kinds == code.List:
		return whole
	case len(block.Params) == 1:
		return t.helper("items", code.List, whole)
	case whole.Kinds == code.Dict:
		return t.Call(code.Member(whole, "items"), nil, false)
	}
	return t.helper("pairs", code.List, whole)
}

// loop returns one through the items of whole, whose body is a block. If take is not nil, it gets each of the block's values.
func loop(t *translator, whole code.Expr, block *puppetast.Node, take func(code.Expr) *code.Statement) *code.Statement {
	s := &code.Statement{Form: code.For, Value: iterated(t, whole, block)}
	defer t.enter("")()
	outer := t.flow
	defer func() { t.flow = outer }()
	t.breaks = true
	t.next = func(e code.Expr) {
		if take != nil {
			t.emit(take(e))
		}
		t.emit(&code.Statement{Form: code.Continue})
	}
	var names []string
	for _, p := range block.Params {
		names = append(names, t.addParameter(p.Name, t.index.shapeOf(p.Type, nil).kinds))
	}
	s.Target = strings.Join(names, ", ")
	s.Body = t.capture(func() { body(t, block.Body, take != nil) })
	return s
}

// each emits a loop. Its value is what it has gone through.
func each(t *translator, n *puppetast.Node, wanted bool) {
	whole := iterable(t, n.Args[0])
	if wanted {
		whole = t.keep("whole", whole)
	}
	t.emit(loop(t, whole, n.Block, nil))
	if wanted {
		t.emit(&code.Statement{Form: code.Result, Value: whole})
	}
}

// mapped returns the list of a block's values for the items of whole.
func mapped(t *translator, whole code.Expr, block *puppetast.Node) code.Expr {
	results := code.Atom(t.temporary(cmp.Or(t.hint, "results")), code.List)
	take := func(e code.Expr) *code.Statement {
		return &code.Statement{Value: t.Call(code.Member(results, "append"), code.Items(e), false)}
	}
	s := loop(t, whole, block, take)
	if item, folds := fold(s.Body); folds && t.Language == code.Starlark {
		delete(t.scope.taken, results.Text)
		text := "[" + item.At(code.Conditional) + " for " + s.Target + " in " + s.Value.At(code.Or) + "]"
		return code.Expr{Text: text, Precedence: code.Primary, Kinds: code.List}
	}
	code.Resolve(s.Body, func(result *code.Statement) { *result = *take(result.Value) })
	t.assign(results.Text, t.List())
	t.emit(s)
	return results
}

// unlessUndef translates then and lest as a condition, for a template.
func unlessUndef(t *translator, n *puppetast.Node) code.Expr {
	given := expression(t, n.Args[0])
	result := code.Atom(t.temporary(cmp.Or(t.hint, "result")), code.Any)
	t.assign(result.Text, given)
	defer t.enter("")()
	outer := t.flow
	defer func() { t.flow = outer }()
	t.flow = flow{}
	s := &code.Statement{Form: code.If, Value: code.Compare(result, map[string]string{"then": "!=", "lest": "=="}[n.Name], t.None())}
	s.Body = t.capture(func() {
		for _, p := range n.Block.Params {
			t.assign(t.addParameter(p.Name, code.Any), result)
		}
		body(t, n.Block.Body, true)
	})
	code.Resolve(s.Body, func(value *code.Statement) { value.Form, value.Target = code.Assign, result.Text })
	t.emit(s)
	return result
}

// withBlock calls a function that has a block, after its other arguments.
func withBlock(t *translator, n *puppetast.Node, callee code.Expr, args []code.Item) code.Expr {
	paired := len(n.Block.Params) > 1 && slices.Contains(takesPairs, n.Name)
	if n.Name == "merge" { // whose block first gets what is merged so far
		paired = len(n.Block.Params) > 2
	}
	var block code.Expr
	switch {
	case t.Language == code.Starlark:
		block = blockFunction(t, n.Block)
	case n.Calls("each", "filter", "any", "all", "group_by", "partition") && isLoop(n):
		// A template has no functions, so a loop computes the block's values beforehand.
		args[0].Value = t.keep("whole", args[0].Value)
		block = t.helper("replay", code.Any, mapped(t, args[0].Value, n.Block))
	default:
		return t.unported(n, "a template cannot give %s a block; compute this in the recipe", n.Name)
	}
	args = append(args, t.Named("block", block))
	if paired {
		args = append(args, t.Named("pairs", t.Bool(true)))
	}
	return t.Call(callee, args, false)
}

// blockFunction returns a lambda, or the name of a function that it has defined.
func blockFunction(t *translator, block *puppetast.Node) code.Expr {
	name := t.temporary("block")
	signature, statements := function(t, block, flow{next: func(e code.Expr) { t.emit(&code.Statement{Form: code.Return, Value: e}) }})
	if e, folds := fold(statements); folds {
		delete(t.scope.taken, name)
		return lambda(signature, e)
	}
	t.emit(define(name, signature, statements))
	return code.Atom(name, code.Any)
}

func lambda(signature string, e code.Expr) code.Expr {
	return code.Expr{Text: strings.TrimSpace("lambda "+signature) + ": " + e.Text, Precedence: code.Lambda, Kinds: code.Any}
}

// define returns a function that returns the Results among its statements.
func define(name, signature string, statements []*code.Statement) *code.Statement {
	code.Resolve(statements, func(result *code.Statement) {
		result.Form = code.Return
		if result.Value.Kinds == 0 { // it fails
			result.Form = code.Do
		}
	})
	return &code.Statement{Form: code.Def, Target: name + "(" + signature + ")", Body: statements}
}

// function translates the parameters and the body of a block or of a function.
func function(t *translator, n *puppetast.Node, exits flow) (signature string, statements []*code.Statement) {
	defer t.enter("")()
	outer := t.flow
	defer func() { t.flow = outer }()
	t.flow = exits
	var parameters []string
	statements = t.capture(func() {
		for _, p := range n.Params {
			parameters = append(parameters, functionParameter(t, p))
		}
		body(t, n.Body, true)
	})
	return strings.Join(parameters, ", "), statements
}

// functionParameter returns one as it stands in a signature, and emits what else it needs.
func functionParameter(t *translator, p *puppetast.Node) string {
	kinds := t.index.shapeOf(p.Type, nil).kinds
	switch {
	case p.Is(puppetast.Rest):
		name := t.addParameter(p.Name, code.List)
		given := t.builtin("list", code.Atom(name, code.List))
		if p.Value != nil {
			given = code.Binary(given, "or", t.helper("unfold", code.List, expression(t, p.Value)), code.Or, code.List)
		}
		t.assign(name, given)
		return "*" + name
	case p.Value == nil:
		return t.addParameter(p.Name, kinds)
	case isConstant(p.Value):
		preset := expression(t, p.Value)
		return t.addParameter(p.Name, kinds) + " = " + preset.Text
	}
	var preset code.Expr
	computing := t.capture(func() { preset = expression(t, p.Value) })
	name := t.addParameter(p.Name, kinds)
	t.emit(&code.Statement{
		Form: code.If, Value: code.Compare(code.Atom(name, code.Any), "==", t.None()),
		Body: append(computing, &code.Statement{Form: code.Assign, Target: name, Value: preset}),
	})
	return name + " = None"
}

// isConstant reports whether n is made of nothing but literals.
func isConstant(n *puppetast.Node) bool {
	for part := range puppetast.Walk([]*puppetast.Node{n}) {
		if !part.Is(puppetast.Undef, puppetast.Bool, puppetast.Int, puppetast.Float, puppetast.String, puppetast.Minus,
			puppetast.List, puppetast.Hash, puppetast.Pair) {
			return false
		}
	}
	return true
}
