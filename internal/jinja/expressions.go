package jinja

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// An expr evaluates its operands through r.eval, then sets r.at, then does its
// own work, so that a mistake points at the part that made it.
type expr interface {
	eval(r *renderer, s *scope) val
}

type literal struct{ value val }

func (e *literal) eval(*renderer, *scope) val { return e.value }

type nameExpr struct {
	at   place
	name string
	// isPrefix says that a "." or a "(" follows. Only then may the name be that of a library,
	// so that an unset variable called path or version is undefined.
	isPrefix bool
}

// isLibrary reports whether v is one of the modules and functions that recipes have too.
func isLibrary(v val) bool { return isA[*starlark.Builtin](v) || v.Type() == "module" }

func (e *nameExpr) eval(r *renderer, s *scope) val {
	r.at = e.at
	v := r.lookup(e.name, s)
	if v != nil && s.page.withoutContext && s.find(e.name) == nil && !isA[*function](v) && e.name != "self" {
		if e.at.t.Dialect.forAnsible {
			panic(departure(`Ansible hides %s here, since the template was not imported or included "with context".`, e.name))
		}
		if r.meanings == ansibleMeanings {
			v = nil
		}
	}
	if v != nil && (e.isPrefix || !isLibrary(v) || s.find(e.name) != nil) {
		return v
	}
	if r.meanings == rubyMeanings && !e.isPrefix {
		return starlark.None // as an unset @variable is
	}
	return &undefined{at: e.at, why: func() *diag.Diagnostic {
		d := fault("undefined variable", "%q is not defined.", e.name)
		switch e.name {
		case "lookup", "query":
			d.Hint = "Templates have no lookups. Read the value in the recipe, and pass it in the template's variables."
		case "ansible_managed":
			d.Hint = "Pass it in the template's variables, or make the first line {# meanings: ansible #}."
		}
		return d.WithHint(diag.Suggest(e.name, r.names(s))).
			WithHint("Pass it in the template's variables, or write " + e.name + " | default(...).")
	}}
}

type listExpr struct {
	tuple bool
	items []expr
}

func (e *listExpr) eval(r *renderer, s *scope) val {
	items := r.evalAll(e.items, s)
	if e.tuple {
		return items
	}
	return starlark.NewList(items)
}

func (r *renderer) evalAll(exprs []expr, s *scope) starlark.Tuple {
	values := make(starlark.Tuple, len(exprs))
	for i, e := range exprs {
		values[i] = r.eval(e, s)
	}
	return values
}

type dictExpr struct {
	at    place
	pairs [][2]expr
}

func (e *dictExpr) eval(r *renderer, s *scope) val {
	d := r.newDict(len(e.pairs))
	for _, pair := range e.pairs {
		key, v := r.eval(pair[0], s), r.eval(pair[1], s)
		r.at = e.at
		r.store(d, key, v)
	}
	return d
}

type conditionalExpr struct {
	at                    place
	test, then, otherwise expr
}

func (e *conditionalExpr) eval(r *renderer, s *scope) val {
	switch {
	case r.meanings.truth(r.eval(e.test, s)):
		return r.eval(e.then, s)
	case e.otherwise != nil:
		return r.eval(e.otherwise, s)
	case r.meanings == rubyMeanings:
		return starlark.None
	}
	return &undefined{at: e.at, blank: true, why: func() *diag.Diagnostic {
		return fault("undefined value", `The test is false, and there is no "else".`).WithHint("Add one.")
	}}
}

// A logicExpr is "or", which a true left side decides, or "and".
type logicExpr struct {
	decidedBy   bool
	left, right expr
}

func (e *logicExpr) eval(r *renderer, s *scope) val {
	if v := r.eval(e.left, s); r.meanings.truth(v) == e.decidedBy {
		return v
	}
	return r.eval(e.right, s)
}

type notExpr struct{ operand expr }

func (e *notExpr) eval(r *renderer, s *scope) val {
	return starlark.Bool(!r.meanings.truth(r.eval(e.operand, s)))
}

type signExpr struct {
	at      place
	op      string
	operand expr
}

func (e *signExpr) eval(r *renderer, s *scope) val {
	v := r.eval(e.operand, s)
	r.at = e.at
	if e.op == "-" {
		return r.binary("*", r.number(v), integer(-1))
	}
	return r.number(v)
}

// A link is an operator with its right side.
type link struct {
	at    place
	op    string
	right expr
}

type binaryExpr struct {
	left expr
	link
}

func (e *binaryExpr) eval(r *renderer, s *scope) val {
	x, y := r.eval(e.left, s), r.eval(e.right, s)
	r.at = e.at
	if r.meanings == rubyMeanings && (e.op != "%" || !isText(x)) {
		if result := rubyArithmetic(r, e.op, x, y); result != nil {
			return result
		}
	}
	return r.binary(e.op, x, y)
}

type compareExpr struct {
	first expr
	links []link
}

func (e *compareExpr) eval(r *renderer, s *scope) val {
	x := r.eval(e.first, s)
	for _, l := range e.links {
		y := r.eval(l.right, s)
		r.at = l.at
		if !r.compare(l.op, x, y) {
			return starlark.False
		}
		x = y
	}
	return starlark.True
}

type concatExpr struct {
	at    place
	parts []expr
}

func (e *concatExpr) eval(r *renderer, s *scope) val {
	parts := r.evalAll(e.parts, s)
	r.at = e.at
	return r.join(starlark.String(""), parts)
}

type attrExpr struct {
	at    place
	owner string // the source of "of", for errors
	of    expr
	name  string
	key   val // name, boxed once
}

func (e *attrExpr) eval(r *renderer, s *scope) val {
	v := r.eval(e.of, s)
	r.at = e.at
	return r.attr(v, e.owner, e.name, e.key)
}

type itemExpr struct {
	at      place
	owner   string
	of, key expr
}

func (e *itemExpr) eval(r *renderer, s *scope) val {
	v, key := r.eval(e.of, s), r.eval(e.key, s)
	r.at = e.at
	return r.item(v, e.owner, key)
}

type sliceExpr struct {
	at     place
	of     expr
	bounds [3]expr // start, stop and step, each of which may be nil
}

func (e *sliceExpr) eval(r *renderer, s *scope) val {
	v := r.eval(e.of, s)
	bounds := [3]val{starlark.None, starlark.None, starlark.None}
	for i, bound := range e.bounds {
		if bound != nil {
			bounds[i] = r.eval(bound, s)
		}
	}
	r.at = e.at
	part := r.slice(v, bounds[0], bounds[1], bounds[2])
	r.m.Excerpt(part, v)
	return part
}

// A binding is a named argument, or a parameter and its default.
type binding struct {
	name  string
	value expr
}

type arguments struct {
	positional        []expr
	named             []binding
	sequence, mapping expr // after "*" and "**"
}

func (a *arguments) eval(r *renderer, s *scope) (args starlark.Tuple, kwargs []starlark.Tuple) {
	args = r.evalAll(a.positional, s)
	if a.sequence != nil {
		args = append(args, r.items(r.eval(a.sequence, s))...)
	}
	for _, b := range a.named {
		kwargs = append(kwargs, starlark.Tuple{starlark.String(b.name), r.eval(b.value, s)})
	}
	if a.mapping != nil {
		for _, pair := range r.pairs(r.eval(a.mapping, s)) {
			if name := r.text(pair[0]); indexOf(a.named, name) >= 0 {
				panic(misnamed("The call", a.named, name))
			}
			kwargs = append(kwargs, pair)
		}
	}
	return args, kwargs
}

type callExpr struct {
	at     place
	callee expr
	args   arguments
}

func (e *callExpr) eval(r *renderer, s *scope) val {
	callee := r.eval(e.callee, s)
	args, kwargs := e.args.eval(r, s)
	r.at = e.at
	return r.call(callee, args, kwargs)
}

func (r *renderer) call(callee val, args starlark.Tuple, kwargs []starlark.Tuple) val {
	switch f := defined(callee).(type) {
	case *function:
		return f.call(args, kwargs)
	case *loop:
		return f.recurse(args, kwargs)
	case starlark.Callable:
		args, kwargs = slices.Clone(args), slices.Clone(kwargs)
		for i, arg := range args {
			args[i] = exported(arg)
		}
		for i, pair := range kwargs {
			kwargs[i] = starlark.Tuple{pair[0], exported(pair[1])}
		}
		r.charge(callSteps)
		v := must(starlark.Call(r.m.Thread, f, args, kwargs))
		if v == eval.Broken {
			check(eval.ErrReported)
		}
		return v
	}
	panic(fault("value is not callable", "%s cannot be called.", capitalize(aType(callee))).WithHint("Remove the parentheses."))
}

// exported returns v as a function outside this package expects it.
func exported(v val) val {
	switch v := v.(type) {
	case markup:
		return v.text
	case *sequence:
		return starlark.NewList(slices.Clone(v.items))
	}
	return defined(v)
}

// An application is a filter or a test with its arguments.
type application struct {
	at      place
	name    string
	builtin *builtin // nil if none has the name
	args    arguments
}

func (a *application) filter(r *renderer, s *scope, subject val) val {
	args, kwargs := a.args.eval(r, s)
	r.at = a.at
	if a.builtin != nil {
		return a.builtin.call(r, subject, args, kwargs)
	}
	return r.filter(a.name, subject, args, kwargs)
}

func (r *renderer) filter(name string, subject val, args starlark.Tuple, kwargs []starlark.Tuple) val {
	if b := library().filters.find(name); b != nil {
		return b.call(r, subject, args, kwargs)
	}
	if f := r.addedFilter(name); f != nil {
		return r.call(f, append(starlark.Tuple{subject}, args...), kwargs)
	}
	d := fault("unknown filter", "There is no filter %s.", brief(name))
	panic(d.WithHint(diag.Suggest(name, library().filters.names())).WithHint("A cookbook's library can add one with template_filter(...)."))
}

func (r *renderer) addedFilter(name string) starlark.Callable {
	if r.env.Filter == nil {
		return nil
	}
	return r.env.Filter(name)
}

type filterExpr struct {
	subject expr
	*application
}

func (e *filterExpr) eval(r *renderer, s *scope) val { return e.filter(r, s, r.eval(e.subject, s)) }

type testExpr struct {
	subject expr
	*application
}

func (e *testExpr) eval(r *renderer, s *scope) val {
	subject := r.eval(e.subject, s)
	args, kwargs := e.args.eval(r, s)
	r.at = e.at
	if e.builtin == nil {
		panic(unknownTest(e.name))
	}
	return e.builtin.call(r, subject, args, kwargs)
}

func unknownTest(name string) *diag.Diagnostic {
	return fault("unknown test", "There is no test %s.", brief(name)).
		WithHint(diag.Suggest(name, library().tests.names())).WithHint(`To compare two values, use "==".`)
}
