package puppet

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// statements translates a block. If its value is wanted, each of its ends emits a Result.
func statements(t *translator, block []*puppetast.Node, wanted bool) {
	block = slices.DeleteFunc(slices.Clone(block), isDefinition) // each has a file of its own
	for i, n := range block {
		t.introduce(n, i == 0)
		statement(t, n, wanted && i == len(block)-1)
	}
	if wanted && len(block) == 0 {
		t.emit(&code.Statement{Form: code.Result, Value: t.None()})
	}
}

// body translates the statements of the scope that has just been entered.
func body(t *translator, block []*puppetast.Node, wanted bool) {
	t.addAssigned(block)
	outer := t.captures
	defer func() { t.captures = outer }()
	// A match that is no condition sets $1 for all that follows it.
	for n := range puppetast.Walk(block, puppetast.If, puppetast.Case, puppetast.Selector, puppetast.Lambda) {
		if n.Is(puppetast.Binary) && strings.HasSuffix(n.Name, "~") && readsCaptures(block) {
			t.keepCaptures()
			break
		}
	}
	statements(t, block, wanted)
}

func statement(t *translator, n *puppetast.Node, wanted bool) {
	switch {
	case n.Is(puppetast.If, puppetast.Case, puppetast.Selector):
		branches(t, n, wanted)
	case n.Is(puppetast.Text):
		t.emit(&code.Statement{Form: code.Text, Text: n.Text})
	case n.Is(puppetast.Print):
		printValue(t, n)
	case n.Calls("next", "break", "return"):
		leave(t, n)
	case n.Calls("each") && isLoop(n):
		each(t, n, wanted)
	case n.Calls("assert_private", "deprecation") && !wanted: // they only tell a module's users off
	default:
		e := expression(t, n)
		if wanted {
			t.emit(&code.Statement{Form: code.Result, Value: e})
		} else if !e.Plain {
			t.do(e)
		}
	}
}

// leave translates next, break and return.
func leave(t *translator, n *puppetast.Node) {
	value := t.None()
	if len(n.Args) > 0 {
		value = expression(t, n.Args[0])
	}
	switch {
	case n.Name == "next" && t.next != nil:
		t.next(value)
	case n.Name == "break" && t.breaks:
		t.emit(&code.Statement{Form: code.Break})
	case n.Name == "return" && t.returns:
		t.emit(&code.Statement{Form: code.Return, Value: value})
	default:
		t.do(t.unported(n, "%s is not translated in this place", n.Name))
	}
}

// fold returns the one expression that statements give, if they do nothing else and it is easy to read.
func fold(block []*code.Statement) (code.Expr, bool) {
	const longest = 100
	e, folds := code.Fold(block)
	return e, folds && (block[0].Form == code.Result || len(e.Text) <= longest)
}

// valueOfBranches translates an if, a case or a selector that stands inside an expression.
func valueOfBranches(t *translator, n *puppetast.Node) code.Expr {
	block := t.capture(func() { branches(t, n, true) })
	if e, folds := fold(block); folds {
		return e
	}
	name := t.temporary(cmp.Or(t.hint, "chosen"))
	kinds := code.Resolve(block, func(result *code.Statement) { result.Form, result.Target = code.Assign, name })
	t.emit(block...)
	return code.Atom(name, cmp.Or(kinds, code.Any))
}

func readsCaptures(block []*puppetast.Node) bool {
	for n := range puppetast.Walk(block) {
		if _, err := strconv.Atoi(n.Name); n.Is(puppetast.Variable) && err == nil {
			return true
		}
	}
	return false
}

// keepCaptures has the matches that follow put their groups in a new list, which starts as the present one is.
func (t *translator) keepCaptures() {
	start := t.List()
	if t.captures != nil {
		start = code.Binary(start, "+", *t.captures, code.Sum, code.List)
	}
	t.captures = new(code.Atom(t.temporary("captures"), code.List))
	t.assign(t.captures.Text, start)
}

// mayMatch reports whether choosing among n's branches can match a regular expression.
func mayMatch(n *puppetast.Node) bool {
	if !n.Is(puppetast.If) {
		return true
	}
	for part := range puppetast.Walk([]*puppetast.Node{n.Value}) {
		if part.Is(puppetast.Binary) && slices.Contains([]string{"=~", "!~", "in"}, part.Name) {
			return true
		}
	}
	return false
}

// An arm is one branch of an if or a case.
type arm struct {
	test func() code.Expr // nil for the last resort
	body func()
}

func branches(t *translator, n *puppetast.Node, wanted bool) {
	outer := t.captures
	defer func() { t.captures = outer }()
	if mayMatch(n) && readsCaptures([]*puppetast.Node{n}) {
		t.keepCaptures()
	}
	block := func(nodes []*puppetast.Node) func() { return func() { statements(t, nodes, wanted) } }
	if n.Is(puppetast.If) {
		choose(t, []arm{{func() code.Expr { return test(t, n.Value) }, block(n.Body)}, {nil, block(n.Else)}})
		return
	}
	subject := t.keep("subject", expression(t, n.Value))
	var arms []arm
	last := arm{body: block(nil)}
	if n.Is(puppetast.Selector) {
		last.body = func() { t.emit(noMatch(t, subject, wanted)) }
	}
	for _, option := range n.Args {
		values := slices.DeleteFunc(slices.Clone(option.Args), func(value *puppetast.Node) bool { return value.Is(puppetast.Default) })
		if isDefaultOption(option) {
			last.body = block(option.Body)
		}
		if len(values) > 0 && (!isDefaultOption(option) || option != n.Args[len(n.Args)-1]) {
			arms = append(arms, arm{func() code.Expr { return chooses(t, subject, values) }, block(option.Body)})
		}
	}
	choose(t, append(arms, last))
}

func isDefaultOption(option *puppetast.Node) bool {
	return slices.ContainsFunc(option.Args, func(value *puppetast.Node) bool { return value.Is(puppetast.Default) })
}

func noMatch(t *translator, subject code.Expr, wanted bool) *code.Statement {
	failure := t.helper("fail", 0, t.String("The selector has no entry for"), subject)
	if wanted {
		return &code.Statement{Form: code.Result, Value: failure}
	}
	return &code.Statement{Value: failure}
}

// choose emits arms as if, elif and else. Each sees only the variables that were given before them all.
func choose(t *translator, arms []arm) {
	if arms[0].test == nil {
		arms[0].body()
		return
	}
	s := &code.Statement{Form: code.If, Value: arms[0].test()}
	before := maps.Clone(t.scope.given)
	s.Body = t.capture(arms[0].body)
	given := t.scope.given
	t.scope.given = before
	s.Else = t.capture(func() { choose(t, arms[1:]) })
	maps.Copy(t.scope.given, given)
	t.emit(s)
}

// chooses returns the test of whether a case takes an option with these values.
func chooses(t *translator, subject code.Expr, written []*puppetast.Node) code.Expr {
	items := arguments(t, written)
	var values []code.Expr
	for _, item := range items {
		if item.Label == "" && ignoresNoCase(t, subject, item.Value) && item.Value.Kinds != code.Dict {
			values = append(values, item.Value)
		}
	}
	switch {
	case len(values) == len(written) && len(values) == 1:
		return code.Compare(subject, "==", values[0])
	case len(values) == len(written):
		return code.Compare(subject, "in", t.List(values...))
	}
	return t.Call(t.member("matches"), slices.Concat(code.Items(subject), items, capturing(t)), false).Giving(code.Bool)
}
