package load

import (
	"slices"

	"go.starlark.net/syntax"

	"simmer/runner/node"
)

// A flow is what a value that an attribute file has read can reach, by the file's text:
// the statement that read it, and the later ones that use a variable which those have set.
// The text is needed since a branch that was not taken leaves no trace in a run.
type flow struct {
	lines     [][2]int32 // the first and last of each statement
	variables map[string]bool
	targets   []node.Write // the attributes that the statements may set, without values

	computedKeys bool // they may also set attributes whose keys only a run can tell
	escapes      bool // they do something whose effect the text does not show
}

// traceRead follows the value that was read at a line.
func traceRead(file []syntax.Stmt, line int32) *flow {
	f := &flow{variables: map[string]bool{}}
	f.search(file, line)
	return f
}

func (f *flow) covers(line int32) bool {
	return slices.ContainsFunc(f.lines, func(span [2]int32) bool { return span[0] <= line && line <= span[1] })
}

// search takes in each statement that holds the read, or uses one of f's variables.
func (f *flow) search(block []syntax.Stmt, line int32) {
	for _, stmt := range block {
		head, body := parts(stmt)
		start, _ := stmt.Span()
		_, end := head.Span()
		if (start.Line > line || line > end.Line) && !f.usesVariable(head) {
			f.search(body, line)
			continue
		}
		_, end = stmt.Span()
		f.lines = append(f.lines, [2]int32{start.Line, end.Line})
		f.take(stmt)
	}
}

// parts returns what decides whether a statement's body runs, and that body.
// A statement without one is its own head.
func parts(stmt syntax.Stmt) (head syntax.Node, body []syntax.Stmt) {
	switch stmt := stmt.(type) {
	case *syntax.IfStmt:
		return stmt.Cond, slices.Concat(stmt.True, stmt.False)
	case *syntax.ForStmt:
		return stmt.X, stmt.Body
	}
	return stmt, nil
}

func (f *flow) usesVariable(n syntax.Node) (uses bool) {
	syntax.Walk(n, func(n syntax.Node) bool {
		id, isName := n.(*syntax.Ident)
		uses = uses || isName && f.variables[id.Name]
		return !uses
	})
	return uses
}

// take records what a statement, and all those inside it, may change.
func (f *flow) take(stmt syntax.Stmt) {
	switch stmt := stmt.(type) {
	case *syntax.AssignStmt:
		f.change(stmt.LHS)
	case *syntax.ExprStmt:
		f.call(stmt.X)
	case *syntax.DefStmt:
		f.variables[stmt.Name.Name] = true
	case *syntax.BranchStmt:
		f.escapes = f.escapes || stmt.Token != syntax.PASS
	default:
		_, body := parts(stmt)
		for _, inner := range body {
			f.take(inner)
		}
	}
}

// call records what a call that is made for its effect may change.
func (f *flow) call(x syntax.Expr) {
	call, isCall := x.(*syntax.CallExpr)
	if !isCall {
		return
	}
	switch fn := call.Fn.(type) {
	case *syntax.DotExpr:
		if fn.Name.Name == "update" && isWriter(fn.X) {
			f.computedKeys = true
			return
		}
		f.change(fn.X)
	case *syntax.Ident:
		f.escapes = f.escapes || fn.Name == "include_attribute"
		f.computedKeys = f.computedKeys || fn.Name != "print" && fn.Name != "fail"
	default:
		f.escapes = true
	}
}

// change records that x, which is an attribute or a variable or part of one, is changed.
func (f *flow) change(x syntax.Expr) {
	root, path, literal := indexed(x)
	level, writes := writerLevel(root)
	switch {
	case writes && literal:
		f.targets = append(f.targets, node.Write{Level: level, Path: path})
	case writes:
		f.computedKeys = true
	case root != "":
		f.variables[root] = true
	default:
		f.escapes = true
	}
}

// indexed splits name["a"]["b"]. literal says that every key is a string as written.
func indexed(x syntax.Expr) (name string, path []string, literal bool) {
	switch x := x.(type) {
	case *syntax.Ident:
		return x.Name, nil, true
	case *syntax.IndexExpr:
		name, path, literal = indexed(x.X)
		key, isLiteral := x.Y.(*syntax.Literal)
		if !isLiteral || key.Token != syntax.STRING {
			return name, path, false
		}
		return name, append(path, key.Value.(string)), literal
	}
	return "", nil, false
}

func isWriter(x syntax.Expr) bool {
	name, _, _ := indexed(x)
	_, writes := writerLevel(name)
	return writes
}

func writerLevel(name string) (node.Level, bool) {
	for _, level := range []node.Level{node.Default, node.ForceDefault, node.Override, node.ForceOverride} {
		if level.String() == name {
			return level, true
		}
	}
	return 0, false
}
