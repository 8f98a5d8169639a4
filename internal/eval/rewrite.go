package eval

import (
	"go.starlark.net/syntax"

	"simmer/internal/diag"
)

// Starlark has no hook for its operators, yet some must be checked: "*" can ask
// for gigabytes in one step, and "==" would call deferred text unequal without
// a word. So the rewriter routes them through the builtins in operators.go,
// whose names no file can spell.
const (
	opEqual    = "$=="
	opNotEqual = "$!="
	opIn       = "$in"
	opNotIn    = "$not in"
	opAdd      = "$+"
	opMultiply = "$*"
	opOperand  = "$operand"
	opFactor   = "$factor"
	opReceiver = "$receiver"
	opWatched  = "$watched"
)

// maxNesting bounds the recursion of every later pass over the tree. The parser
// has a bound of its own, but not for chains such as a + b + c.
const maxNesting = 5000

type rewriter struct {
	values []*syntax.Ident // names used other than as the function of a call
	defs   []string
	depth  int
	fault  error
}

// bound returns the names that the file binds. It needs a resolved tree.
func (r *rewriter) bound() []string {
	names := r.defs
	seen := map[string]bool{}
	for _, id := range r.values {
		if isBound(id) && !seen[id.Name] {
			seen[id.Name] = true
			names = append(names, id.Name)
		}
	}
	return names
}

func (r *rewriter) stmts(list []syntax.Stmt) {
	for _, stmt := range list {
		switch s := stmt.(type) {
		case *syntax.AssignStmt:
			r.exprs(&s.LHS, &s.RHS)
			switch s.Op {
			case syntax.PLUS_EQ:
				s.RHS = call(opOperand, s.OpPos, s.RHS)
			case syntax.STAR_EQ:
				s.RHS = call(opFactor, s.OpPos, s.RHS)
			}
		case *syntax.DefStmt:
			r.defs = append(r.defs, s.Name.Name)
			r.list(s.Params)
			r.stmts(s.Body)
		case *syntax.ExprStmt:
			r.exprs(&s.X)
		case *syntax.ForStmt:
			r.exprs(&s.Vars, &s.X)
			r.stmts(s.Body)
		case *syntax.IfStmt:
			r.exprs(&s.Cond)
			r.stmts(s.True)
			r.stmts(s.False)
		case *syntax.LoadStmt:
			for _, id := range s.To {
				r.defs = append(r.defs, id.Name)
			}
		case *syntax.ReturnStmt:
			r.exprs(&s.Result)
		}
	}
}

func (r *rewriter) list(list []syntax.Expr) {
	for i := range list {
		list[i] = r.expr(list[i])
	}
}

func (r *rewriter) exprs(places ...*syntax.Expr) {
	for _, place := range places {
		*place = r.expr(*place)
	}
}

func (r *rewriter) expr(expr syntax.Expr) syntax.Expr {
	r.depth++
	if r.depth > maxNesting && r.fault == nil {
		r.fault = diag.New(position(near(expr)), "limit exceeded", "The expression is more than %d terms deep.", maxNesting).
			WithHint("Use a list and a loop.")
	}
	defer func() { r.depth-- }()
	if r.fault != nil {
		return expr
	}
	switch e := expr.(type) {
	case *syntax.Ident:
		r.values = append(r.values, e)
	case *syntax.BinaryExpr:
		return r.binary(e)
	case *syntax.CallExpr:
		if _, plain := e.Fn.(*syntax.Ident); !plain {
			r.exprs(&e.Fn)
		}
		if dot, ok := e.Fn.(*syntax.DotExpr); ok && mayGrow(dot.Name.Name) {
			dot.X = call(opReceiver, dot.Dot, dot.X)
		} else if ok && takesExcerpt(dot.Name.Name) {
			dot.X = call(opWatched, dot.Dot, dot.X)
		}
		r.list(e.Args)
	case *syntax.Comprehension:
		r.exprs(&e.Body)
		for _, clause := range e.Clauses {
			switch c := clause.(type) {
			case *syntax.ForClause:
				r.exprs(&c.Vars, &c.X)
			case *syntax.IfClause:
				r.exprs(&c.Cond)
			}
		}
	case *syntax.CondExpr:
		r.exprs(&e.Cond, &e.True, &e.False)
	case *syntax.DictEntry:
		r.exprs(&e.Key, &e.Value)
	case *syntax.DictExpr:
		r.list(e.List)
	case *syntax.DotExpr:
		r.exprs(&e.X)
	case *syntax.IndexExpr:
		r.exprs(&e.X, &e.Y)
	case *syntax.LambdaExpr:
		r.list(e.Params)
		r.exprs(&e.Body)
	case *syntax.ListExpr:
		r.list(e.List)
	case *syntax.ParenExpr:
		r.exprs(&e.X)
	case *syntax.SliceExpr:
		r.exprs(&e.X, &e.Lo, &e.Hi, &e.Step)
		e.X = call(opWatched, e.Lbrack, e.X)
	case *syntax.TupleExpr:
		r.list(e.List)
	case *syntax.UnaryExpr:
		r.exprs(&e.X)
	}
	return expr
}

func (r *rewriter) binary(e *syntax.BinaryExpr) syntax.Expr {
	if e.Op == syntax.EQ { // a keyword argument, or a parameter with its default
		r.exprs(&e.Y)
		return e
	}
	r.exprs(&e.X, &e.Y)
	var name string
	switch e.Op {
	case syntax.EQL:
		name = opEqual
	case syntax.NEQ:
		name = opNotEqual
	case syntax.IN:
		name = opIn
	case syntax.NOT_IN:
		name = opNotIn
	case syntax.STAR:
		name = opMultiply
	case syntax.PLUS:
		if isLiteral(e.X) || isLiteral(e.Y) {
			return e // it grows by no more than the file holds
		}
		name = opAdd
	default:
		return e
	}
	return call(name, e.OpPos, e.X, e.Y)
}

func call(name string, pos syntax.Position, args ...syntax.Expr) syntax.Expr {
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: pos, Name: name}, Lparen: pos, Args: args, Rparen: pos}
}

func isLiteral(e syntax.Expr) bool {
	_, ok := e.(*syntax.Literal)
	return ok
}

// near returns a position in e without descending into it, as Span would.
func near(expr syntax.Expr) syntax.Position {
	switch e := expr.(type) {
	case *syntax.BinaryExpr:
		return e.OpPos
	case *syntax.CallExpr:
		return e.Lparen
	case *syntax.DotExpr:
		return e.Dot
	case *syntax.IndexExpr:
		return e.Lbrack
	case *syntax.SliceExpr:
		return e.Lbrack
	case nil:
		return syntax.Position{}
	}
	return syntax.Start(expr)
}
