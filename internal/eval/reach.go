package eval

import (
	"fmt"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
)

// A Use is a name that code takes from its surroundings, or a field that it reads.
type Use struct {
	Name  string // "" if the field is of something else
	Field string // as in name.field, or ""
	Pos   diag.Pos
}

// Uses returns what fn uses, with every function that it names, directly or
// through lists and dicts. It tells what a call could do without making one.
func Uses(fn starlark.Value, source func(file string) Source) []Use {
	r := reach{source: source, seen: map[starlark.Value]bool{}}
	r.follow(fn)
	return r.uses
}

type reach struct {
	source func(file string) Source
	seen   map[starlark.Value]bool
	uses   []Use
}

func (r *reach) follow(v starlark.Value) {
	switch v.(type) {
	case *starlark.Function, *starlark.List, *starlark.Dict:
		if r.seen[v] {
			return
		}
		r.seen[v] = true
	}
	switch v := v.(type) {
	case *starlark.Function:
		r.function(v)
	case *starlark.List, starlark.Tuple:
		for item := range starlark.Elements(v.(starlark.Iterable)) {
			r.follow(item)
		}
	case *starlark.Dict:
		for _, item := range v.Entries() {
			r.follow(item)
		}
	}
}

func (r *reach) function(fn *starlark.Function) {
	for i := range fn.NumFreeVars() {
		_, captured := fn.FreeVar(i)
		r.follow(captured)
	}
	pos, globals := Position(fn), fn.Globals()
	visit := func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.DotExpr:
			use := Use{Field: n.Name.Name, Pos: position(n.NamePos)}
			if id, ok := n.X.(*syntax.Ident); ok && scopeOf(id) == resolve.Predeclared {
				use.Name, use.Pos = id.Name, position(id.NamePos)
			}
			r.uses = append(r.uses, use)
			return use.Name == ""
		case *syntax.Ident:
			if scopeOf(n) == resolve.Predeclared {
				r.uses = append(r.uses, Use{Name: n.Name, Pos: position(n.NamePos)})
			} else if scopeOf(n) == resolve.Global {
				r.follow(globals[n.Name])
			}
		}
		return true
	}
	r.source(pos.File).resolved().walk(func(n syntax.Node) {
		switch n.(type) {
		case *syntax.DefStmt, *syntax.LambdaExpr:
			if position(syntax.Start(n)) == pos {
				syntax.Walk(n, visit)
			}
		}
	})
}

func scopeOf(id *syntax.Ident) resolve.Scope {
	if b, ok := id.Binding.(*resolve.Binding); ok {
		return b.Scope
	}
	return resolve.Undefined
}

// resolved gives each name in s its binding.
func (s Source) resolved() Source {
	if s.tree != nil && s.tree.Module == nil {
		isFree := func(name string) bool { return !IsUniversal(name) }
		_ = resolve.File(s.tree, isFree, IsUniversal) // the file has run, so it resolves
	}
	return s
}

// Strings calls visit for each string literal in s, with the name of the function
// that it is an argument of, or "".
func (s Source) Strings(visit func(text, callee string)) {
	callees := map[syntax.Node]string{}
	s.walk(func(n syntax.Node) {
		switch n := n.(type) {
		case *syntax.CallExpr:
			if id, ok := n.Fn.(*syntax.Ident); ok {
				for _, arg := range n.Args {
					callees[arg] = id.Name
				}
			}
		case *syntax.Literal:
			if text, ok := n.Value.(string); ok {
				visit(text, callees[n])
			}
		}
	})
}

// TopLevel returns the line of the running file that has led, through any calls,
// to the code that is running.
func (m *Machine) TopLevel() diag.Pos {
	for depth := range m.Thread.CallStackDepth() {
		if frame := m.Thread.CallFrame(depth); frame.Name == "<toplevel>" {
			return position(frame.Pos)
		}
	}
	return diag.Pos{}
}

// CallWith calls fn with as many of args as it has parameters for, so that a
// function may leave out those that it does not need.
func (m *Machine) CallWith(fn starlark.Value, args ...starlark.Value) (starlark.Value, error) {
	return m.Call(fn, Fitting(fn, args...)...)
}

// Fitting returns the first of args, as many as fn takes.
func Fitting(fn starlark.Value, args ...starlark.Value) starlark.Tuple {
	if f, ok := fn.(*starlark.Function); ok && !f.HasVarargs() {
		return args[:min(len(args), f.NumParams())]
	}
	return args
}

// Shape returns text that is the same for two sources exactly when they differ only in
// layout, comments, spare brackets and the spelling of literals.
func (s Source) Shape() string {
	if s.tree == nil {
		return "invalid"
	}
	var b strings.Builder
	var closers []string
	syntax.Walk(s.tree, func(n syntax.Node) bool {
		closer := ")"
		switch n := n.(type) {
		case nil:
			b.WriteString(closers[len(closers)-1])
			closers = closers[:len(closers)-1]
			return true
		case *syntax.ParenExpr:
			closer = ""
		case *syntax.Ident:
			fmt.Fprintf(&b, "(%s", n.Name)
		case *syntax.Literal:
			fmt.Fprintf(&b, "(%v %q", n.Token, fmt.Sprint(n.Value))
		case *syntax.BinaryExpr:
			fmt.Fprintf(&b, "(binary %v", n.Op)
		case *syntax.UnaryExpr:
			fmt.Fprintf(&b, "(unary %v", n.Op)
		case *syntax.AssignStmt:
			fmt.Fprintf(&b, "(assign %v", n.Op)
		case *syntax.BranchStmt:
			fmt.Fprintf(&b, "(%v", n.Token)
		case *syntax.IfStmt:
			fmt.Fprintf(&b, "(if %d", len(n.True))
		case *syntax.SliceExpr:
			fmt.Fprintf(&b, "(slice %t %t", n.Lo == nil, n.Hi == nil)
		default:
			fmt.Fprintf(&b, "(%T", n)
		}
		closers = append(closers, closer)
		return true
	})
	return b.String()
}
