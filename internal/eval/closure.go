package eval

import (
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
)

// A Closure is a function that will be called later, with the values that its outer variables
// have now. A Starlark function sees variables and not values, so one that is made in a loop
// would silently see the last round's.
type Closure struct {
	Func     starlark.Callable
	captured starlark.StringDict
}

// NewClosure returns the Closure of fn.
func NewClosure(fn starlark.Callable) Closure { return Closure{fn, outerVariables(fn)} }

func outerVariables(callable starlark.Callable) starlark.StringDict {
	fn, ok := callable.(*starlark.Function)
	if !ok {
		return nil
	}
	variables := fn.Globals()
	for i := range fn.NumFreeVars() {
		binding, v := fn.FreeVar(i)
		variables[binding.Name] = v
	}
	return variables
}

// Check returns an error if the function reads a variable that has been given another value since.
func (c Closure) Check(source func(file string) Source) (err error) {
	now, changed := outerVariables(c.Func), map[string]bool{}
	for name, then := range c.captured {
		if then != nil && !same(then, now[name]) {
			changed[name] = true
		}
	}
	if len(changed) == 0 {
		return nil
	}
	walkFunction(c.Func, source, func(n syntax.Node) bool {
		id, ok := n.(*syntax.Ident)
		if ok && err == nil && changed[id.Name] && (scopeOf(id) == resolve.Global || scopeOf(id) == resolve.Free) {
			err = diag.New(position(id.NamePos), "variable has changed since",
				"This function is called later, and by then %s has another value.", id.Name).
				WithHint("Give the function the present one: lambda " + id.Name + " = " + id.Name + ": ...")
		}
		return true
	})
	return err
}

func same(a, b starlark.Value) bool {
	switch a.(type) {
	case *starlark.List, *starlark.Dict, *starlark.Function:
		return a == b
	}
	equal, err := starlark.Equal(a, b)
	return equal || err != nil
}

// walkFunction visits the syntax of fn's body.
func walkFunction(fn starlark.Value, source func(file string) Source, visit func(syntax.Node) bool) {
	pos := Position(fn)
	source(pos.File).resolved().walk(func(n syntax.Node) {
		switch n := n.(type) {
		case *syntax.DefStmt:
			for i := 0; i < len(n.Body) && position(n.Def) == pos; i++ {
				syntax.Walk(n.Body[i], visit)
			}
		case *syntax.LambdaExpr:
			if position(n.Lambda) == pos {
				syntax.Walk(n.Body, visit)
			}
		}
	})
}
