package puppet

import (
	"slices"
	"strconv"
	"strings"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
	"simmer/tools/importer/rubyast"
)

// dataType is the kind of a data type, which is a function that tests a value.
const dataType = code.FirstOwn

// expression translates n for its value. What cannot be part of an expression is emitted before it.
func expression(t *translator, n *puppetast.Node) code.Expr {
	if e, ok := aboutFacts(t, n); ok {
		return e
	}
	switch n.Kind {
	case puppetast.Variable:
		return readVariable(t, n)
	case puppetast.Interpolation:
		return interpolation(t, n)
	case puppetast.List:
		return list(t, n, n.Args)
	case puppetast.Hash:
		return hash(t, n)
	case puppetast.Type:
		return typeValue(t, n)
	case puppetast.Access:
		return access(t, n)
	case puppetast.Binary:
		return binary(t, n)
	case puppetast.Not:
		return code.Negate(condition(t, n.Value))
	case puppetast.Minus:
		return minus(t, expression(t, n.Value))
	case puppetast.Unfold:
		return t.helper("unfold", code.List, expression(t, n.Value))
	case puppetast.Assign:
		return assignment(t, n)
	case puppetast.Call:
		return call(t, n)
	case puppetast.If, puppetast.Case, puppetast.Selector:
		return valueOfBranches(t, n)
	case puppetast.Resources, puppetast.Defaults, puppetast.Override, puppetast.Collector, puppetast.Relationship:
		return declaration(t, n)
	}
	return literal(t, n)
}

func expressions(t *translator, nodes []*puppetast.Node) []code.Expr {
	all := make([]code.Expr, len(nodes))
	for i, n := range nodes {
		all[i] = expression(t, n)
	}
	return all
}

// named translates n, and has a value that must be computed beforehand called like name.
func named(t *translator, name string, n *puppetast.Node) code.Expr {
	outer := t.hint
	t.hint = name
	e := expression(t, n)
	t.hint = outer
	return e
}

func literal(t *translator, n *puppetast.Node) code.Expr {
	switch n.Kind {
	case puppetast.Undef:
		return t.None()
	case puppetast.Bool:
		return t.Bool(n.Text == "true")
	case puppetast.Int:
		number, err := strconv.ParseInt(n.Text, 10, 64)
		if err == nil && n.Name == "8" && number > 0 && t.Language == code.Starlark {
			return code.Atom("0o"+strconv.FormatInt(number, 8), code.Int)
		}
		return code.Atom(n.Text, code.Int)
	case puppetast.Float:
		return code.Atom(n.Text, code.Float)
	case puppetast.String:
		noteMention(t, n.Text)
		return t.String(n.Text)
	case puppetast.Regexp:
		return regularExpression(t, n, "")
	case puppetast.Default:
		return t.unported(n, "default is translated only as an option, a title or a bound")
	}
	return t.unported(n, "this is not part of the language of manifests")
}

// noteMention has the cookbook depend on the module whose class, type, template or file a string may name.
func noteMention(t *translator, text string) {
	if strings.Contains(text, "::") || strings.Contains(text, "/") {
		t.unit.use(t.index.namedBy(text))
	}
	if name := moduleOfPath(text); t.repo.modules[name] != nil {
		t.unit.needs[name] = true
	}
}

// regularExpression translates a literal one, or a string that is used as one. flags are Ruby's.
func regularExpression(t *translator, n *puppetast.Node, flags string) code.Expr {
	pattern, err := toRE2(n.Text, flags)

	if err != nil {
		return t.unported(n, "%v", err)
	}
	e := t.builtin("re.compile", t.RawString(pattern)).Giving(code.Pattern)
	e.Plain = true
	return e
}

// toRE2 translates a regular expression of Ruby's. \Z, which is the end or a final newline, also takes that newline.
func toRE2(source, flags string) (string, error) {
	return rubyast.Pattern(strings.NewReplacer(`\\`, `\\`, `\Z`, `(?:\n?\z)`).Replace(source), flags)
}

// asPattern translates what is used as a regular expression.
func asPattern(t *translator, n *puppetast.Node) code.Expr {
	if n.Is(puppetast.String) {
		return regularExpression(t, n, "")
	}
	return expression(t, n)
}

func interpolation(t *translator, n *puppetast.Node) code.Expr {
	const mostJoined = 3
	parts := expressions(t, n.Args)
	if len(parts) <= mostJoined && !slices.ContainsFunc(parts, func(e code.Expr) bool { return e.Kinds != code.Str }) {
		joined := parts[0]
		for _, part := range parts[1:] {
			joined = code.Binary(joined, "+", part, code.Sum, code.Str)
		}
		return joined
	}
	if len(parts) == 1 {
		return t.helper("to_s", code.Str, parts[0])
	}
	form, values := "", []code.Expr{}
	for i, part := range n.Args {
		if part.Is(puppetast.String) {
			form += strings.ReplaceAll(part.Text, "%", "%%")
		} else {
			form, values = form+"%s", append(values, parts[i])
		}
	}
	return t.helper("text", code.Str, append([]code.Expr{t.String(form)}, values...)...)
}

// isTall reports whether the source has n on several lines.
func isTall(t *translator, n *puppetast.Node) bool { return strings.Contains(t.tree.Source(n), "\n") }

// list translates items, of which some may be unfolded.
func list(t *translator, at *puppetast.Node, nodes []*puppetast.Node) code.Expr {
	var pieces []code.Expr
	var items []code.Item
	for _, n := range nodes {
		if !n.Is(puppetast.Unfold) {
			items = append(items, code.Item{Comments: t.commentsBefore(n), Value: expression(t, n)})
			continue
		}
		if items != nil {
			pieces, items = append(pieces, t.Enclose("[]", items, false, code.List)), nil
		}
		pieces = append(pieces, expression(t, n))
	}
	if items != nil || pieces == nil {
		pieces = append(pieces, t.Enclose("[]", items, isTall(t, at), code.List))
	}
	whole := pieces[0]
	for _, piece := range pieces[1:] {
		whole = code.Binary(whole, "+", piece, code.Sum, code.List)
	}
	return whole
}

func hash(t *translator, n *puppetast.Node) code.Expr {
	var entries []code.Item
	for _, pair := range n.Args {
		comments := t.commentsBefore(pair.Left)
		entry := code.Entry(expression(t, pair.Left), expression(t, pair.Right))
		entry.Comments = comments
		entries = append(entries, entry)
	}
	return t.Enclose("{}", withoutRepeats(entries), isTall(t, n), code.Dict)
}

// withoutRepeats leaves one entry for a key that comes twice, with the later value, as Puppet does.
func withoutRepeats(entries []code.Item) (kept []code.Item) {
	places := map[string]int{}
	for _, entry := range entries {
		if i, seen := places[entry.Label]; seen {
			kept[i].Value = entry.Value
			continue
		}
		places[entry.Label] = len(kept)
		kept = append(kept, entry)
	}
	return kept
}

func access(t *translator, n *puppetast.Node) code.Expr {
	switch {
	case n.Left.Is(puppetast.Type) && isDataType(t.index, n.Left.Name):
		return typeValue(t, n)
	case n.Left.Is(puppetast.Type) || isGenericResource(n.Left):
		return reference(t, n)
	case len(n.Args) == 0:
		return t.unported(n, "there is no key between the brackets")
	case n.Left.Is(puppetast.Access) && n.Left.Left.Is(puppetast.Type) && !isDataType(t.index, n.Left.Left.Name) && len(n.Args) == 1:
		return t.helper("attribute", code.Any, expression(t, n.Left), expression(t, n.Args[0]))
	}
	whole := expression(t, n.Left)
	if whole.Kinds == code.Dict && len(n.Args) == 1 && !n.Args[0].Is(puppetast.Unfold) {
		return t.Call(code.Member(whole, "get"), code.Items(expression(t, n.Args[0])), false)
	}
	return t.Call(t.member("at"), append(code.Items(whole), arguments(t, n.Args)...), false)
}

// arguments translates those of a call, of which some may be unfolded.
func arguments(t *translator, nodes []*puppetast.Node) []code.Item {
	first := slices.IndexFunc(nodes, func(n *puppetast.Node) bool { return n.Is(puppetast.Unfold) })
	if first < 0 {
		return code.Items(expressions(t, nodes)...)
	}
	return append(code.Items(expressions(t, nodes[:first])...), code.Item{Label: "*", Value: list(t, nodes[first], nodes[first:])})
}

func assignment(t *translator, n *puppetast.Node) code.Expr {
	switch {
	case n.Name != "=":
		return t.unported(n, "Puppet no longer has %s", n.Name)
	case n.Left.Is(puppetast.List):
		return unpack(t, n.Left, t.keep("values", expression(t, n.Right)))
	case !n.Left.Is(puppetast.Variable) || strings.Contains(n.Left.Name, "::"):
		return t.unported(n, "Puppet assigns only to a variable of its own scope")
	case !n.Right.Is(puppetast.If, puppetast.Case, puppetast.Selector):
		return t.set(n.Left.Name, named(t, n.Left.Name, n.Right))
	}
	branches := t.capture(func() { statement(t, n.Right, true) })
	if e, folds := fold(branches); folds {
		return t.set(n.Left.Name, e)
	}
	var assigned code.Expr
	kinds := code.Resolve(branches, func(result *code.Statement) {
		if result.Value.Kinds == 0 { // it fails
			result.Form = code.Do
			return
		}
		*result = *t.capture(func() { assigned = t.set(n.Left.Name, result.Value) })[0]
	})
	t.emit(branches...)
	if assigned.Text == "" { // every branch fails
		return t.None()
	}
	return assigned.Giving(kinds)
}

// unpack assigns to a list of variables, or of further lists.
func unpack(t *translator, targets *puppetast.Node, whole code.Expr) code.Expr {
	args := []code.Expr{whole}
	for _, target := range targets.Args {
		args = append(args, t.String(target.Name))
	}
	values := t.keep("values", t.helper("unpack", code.List, args...))
	for i, target := range targets.Args {
		value := code.Index(values, code.Atom(strconv.Itoa(i), code.Int))
		if target.Is(puppetast.List) {
			unpack(t, target, value)
		} else {
			t.set(target.Name, value)
		}
	}
	return whole
}
