package puppet

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/eval"
	"simmer/internal/pure"
	"simmer/resources"
	"simmer/resources/embedded"
	"simmer/runner/compile"

	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// translateDefinition writes the file of a class, a defined type, a function or a type alias.
func translateDefinition(t *translator, n *puppetast.Node) {
	docs := t.readDocs(n)
	switch n.Kind {
	case puppetast.Class:
		translateClass(t, n, docs)
	case puppetast.Define:
		translateDefinedType(t, n, docs)
	case puppetast.Function:
		t.emitComments(docs.all)
		name := identifier(t.unit.name)
		signature, block := function(t, n, flow{returns: true})
		t.emit(define(name, signature, block), &code.Statement{Form: code.Blank})
		t.do(t.helper("function", code.Any, t.String(t.unit.name), code.Atom(name, code.Any)))
	default:
		t.emitComments(docs.all)
		name := identifier(t.unit.name)
		t.assign(name, t.helper("type_alias", code.Any, t.String(t.unit.name), check(t, n.Type)))
	}
}

func translateClass(t *translator, n *puppetast.Node, docs documentation) {
	t.emitComments(docs.rest)
	var parent []code.Item
	if n.Text != "" {
		parent = append(parent, t.Named("inherits", t.String(canonical(n.Text))))
		if why := useClasses(t, &puppetast.Node{Kind: puppetast.String, Text: n.Text}); why != "" {
			t.do(t.unportedAt(n.Line, "inherits "+n.Text, why))
		}
	}
	if recipeName(canonical(t.unit.name)) == canonical(t.unit.name)+"_" && len(n.Params) > 0 {
		t.review(n, "this is the recipe %s_, so its keys in Hiera must begin with that", t.unit.name)
	}
	t.assign(ownScope, t.Call(t.member("begin_class"), parent, false))
	t.scope.outside = ownScope
	if len(n.Params) > 0 {
		t.do(t.helper("bind", code.Any, t.builtin("params", props(t, n, docs))))
	}
	t.emit(&code.Statement{Form: code.Blank})
	if !returnsEarly(n.Body) {
		ownBody(t, n)
		return
	}
	name := t.temporary("declare") // Starlark cannot return from a file
	t.returns = true
	t.emit(define(name, "", t.capture(func() { ownBody(t, n) })), &code.Statement{Form: code.Blank})
	t.do(t.builtin(name))
}

func returnsEarly(block []*puppetast.Node) bool {
	for n := range puppetast.Walk(block) {
		if n.Calls("return") {
			return true
		}
	}
	return false
}

// ownBody translates that of a class or a defined type, whose variables are those of v.
func ownBody(t *translator, n *puppetast.Node) {
	defer t.enter(ownScope)()
	t.addParameter("title", code.Str)
	for _, p := range n.Params {
		shape := t.index.shapeOf(p.Type, nil)
		t.choices[t.addParameter(p.Name, shape.kinds)] = shape.choices
	}
	body(t, n.Body, false)
	t.emitComments(t.commentsUpTo(n.Offset + n.Length))
}

func translateDefinedType(t *translator, n *puppetast.Node, docs documentation) {
	t.emitComments(docs.rest)
	t.scope.outside, t.returns = ownScope, true
	name := t.temporary("declare")
	var declared code.Expr
	presets := t.capture(func() { declared = props(t, n, docs) })
	t.emit(define(name, ownScope, t.capture(func() { ownBody(t, n) })), &code.Statement{Form: code.Blank})
	t.emit(presets...)
	args := code.Items(t.String(canonical(t.unit.name)), code.Atom(name, code.Any))
	if called := t.index.definitionName(t.unit.name); called != strings.ReplaceAll(canonical(t.unit.name), "::", "_") {
		args = append(args, t.Named("called", t.String(called)))
	}
	if docs.summary != "" {
		args = append(args, t.Named("doc", t.String(docs.summary)))
	}
	if len(n.Params) > 0 {
		args = append(args, t.Named("props", declared))
	}
	t.do(t.Call(t.member("defined_type"), args, len(args) > 2))
}

// definitionName returns what recipes call a defined type. It hides nothing that simmer has, or another.
func (x *index) definitionName(puppetName string) string {
	if len(x.called) == 0 {
		for _, entry := range compile.Manual() {
			x.called[entry.Name] = true
		}
		for _, name := range slices.Concat(pure.Names(), embedded.Types(), supportDeclarations(), []string{"recipe"}) {
			x.called[name] = true
		}
	}
	name := strings.ReplaceAll(canonical(puppetName), "::", "_")
	for x.called[name] || resources.Find(name) != nil || eval.IsKeyword(name) || eval.IsUniversal(name) {
		name += "_type"
	}
	x.called[name] = true
	return name
}

// props returns the parameters of a class or a defined type.
func props(t *translator, n *puppetast.Node, docs documentation) code.Expr {
	var entries []code.Item
	for i, p := range n.Params {
		comments := t.commentsBefore(p)
		entry := code.Entry(t.String(p.Name), prop(t, n, i, docs.parameters[p.Name]))
		entry.Comments = comments
		entries = append(entries, entry)
	}
	return t.Enclose("{}", entries, true, code.Dict)
}

// kindNames gives what prop calls each kind.
var kindNames = []struct {
	kinds code.Kinds
	name  string
}{{code.Str, "string"}, {code.Bool, "bool"}, {code.Int, "int"}, {code.Float, "float"}, {code.List, "list"}, {code.Dict, "dict"}}

func prop(t *translator, n *puppetast.Node, i int, doc string) code.Expr {
	p := n.Params[i]
	s := t.index.shapeOf(p.Type, nil)
	var names []string
	for _, kind := range kindNames {
		if s.kinds&kind.kinds != 0 {
			names = append(names, kind.name)
		}
	}

	if names == nil || s.kinds&code.Pattern != 0 {
		names = []string{"any"}
	}
	args := code.Items(t.String(strings.Join(names, "|")))
	switch {
	case p.Value != nil && !p.Value.Is(puppetast.Undef):
		args = append(args, t.Named("default", preset(t, n, i)))
	case p.Value == nil && (s.kinds&code.Nil == 0 || p.Type == nil && n.Is(puppetast.Class)):
		args = append(args, t.Named("required", t.Bool(true)))
	}
	isEnum := s.exact && s.choices != nil && s.kinds.Within(code.Str|code.Nil)
	switch {
	case isEnum:
		var choices []code.Expr
		for _, choice := range s.choices {
			choices = append(choices, t.String(choice))
		}
		args = append(args, t.Named("one_of", t.List(choices...)))
	case !s.exact || s.choices != nil:
		if test := check(t, p.Type); !slices.Contains([]string{"T.Any()", "T.Optional(T.Any())"}, test.Text) {
			args = append(args, t.Named("check", test))
		}
	}
	if s.sensitive {
		args = append(args, t.Named("sensitive", t.Bool(true)))
	}
	if doc != "" {
		args = append(args, t.Named("doc", t.String(doc)))
	}
	return t.Call(code.Atom("prop", code.Any), args, false)
}

// preset returns the default of a parameter. One that is computed is a function of the parameters before it.
func preset(t *translator, n *puppetast.Node, i int) code.Expr {
	p := n.Params[i]
	if isConstant(p.Value) || n.Is(puppetast.Class) && p.Value.Is(puppetast.Variable) && strings.Contains(p.Value.Name, "::") {
		return expression(t, p.Value)
	}
	name := t.temporary(fmt.Sprintf("default_%s", p.Name))
	outside := t.outermost().outside
	defer func() { t.outermost().outside = outside }()
	defer t.enter("p")()
	for _, earlier := range n.Params[:i] {
		t.addParameter(earlier.Name, t.index.shapeOf(earlier.Type, nil).kinds)
	}
	if n.Is(puppetast.Define) {
		t.outermost().outside = t.helper("scope", code.Any).Text
		t.scope.variables["title"], t.scope.given["title"] = &variable{text: "p.name", kinds: code.Str, sure: true}, true
	}
	defer t.enter("")()
	block := t.capture(func() { body(t, []*puppetast.Node{p.Value}, true) })
	if e, folds := fold(block); folds {
		return lambda("p", e)
	}
	t.emit(define(name, "p", block), &code.Statement{Form: code.Blank})
	return code.Atom(name, code.Any)
}

// translateEPP writes a template. Its arguments are in args, and v has them over the variables that it may see.
func translateEPP(t *translator) {
	if t.tree == nil || t.tree.Fault != nil {
		t.emit(&code.Statement{Form: code.Print, Value: t.unportedAt(1, t.source.Name, "the template cannot be parsed")})
		return
	}
	t.scope.outside = ownScope
	defer t.enter("")()
	for _, whole := range t.tree.Body {
		for _, p := range whole.Params {
			given := t.builtin("args.get", t.String(p.Name))
			if p.Value != nil && !p.Value.Is(puppetast.Undef) {
				given = t.Apply("default", code.Items(given, expression(t, p.Value)))
			}
			t.assign(t.addParameter(p.Name, t.index.shapeOf(p.Type, nil).kinds), given)
		}
		for _, template := range whole.Body {
			body(t, template.Body, false)
		}
	}
}

func printValue(t *translator, n *puppetast.Node) {
	e := expression(t, n.Value)
	if !e.Kinds.Within(code.Str | code.Number | code.Bool | code.Nil) {
		e = t.helper("to_s", code.Str, e)
	}
	t.emit(&code.Statement{Form: code.Print, Value: e})
}
