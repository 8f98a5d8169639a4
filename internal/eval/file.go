package eval

import (
	"errors"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/diag"
	"simmer/internal/memcap"
)

func dialect() *syntax.FileOptions {
	return &syntax.FileOptions{Set: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
}

func position(p syntax.Position) diag.Pos {
	if !p.IsValid() || p.Line == 0 {
		return diag.Pos{}
	}
	return diag.Pos{File: p.Filename(), Line: p.Line, Col: p.Col}
}

// A File is compiled Starlark, ready to run on any Machine.
type File struct {
	Name string

	program *starlark.Program
	free    []string        // names that it uses and does not bind
	values  []*syntax.Ident // the uses of those names that are not calls
	bound   []string        // names that it binds, kept for suggestions if there are values
}

// Parse compiles a file. It keeps no state, so files may be parsed in parallel.
func Parse(name, text string) (*File, error) {
	const node = 100 // bytes
	if err := (memcap.Cost{",": node, "(": 2 * node, "\n": node}).Check(text); err != nil {
		return nil, diag.New(diag.Pos{File: name}, "limit exceeded", "The file cannot be read: %v.", err).
			WithHint("Split it, or let simmer have more memory.")
	}
	tree, err := dialect().Parse(name, text, 0)
	if err != nil {
		return nil, explainSyntax(err, text)
	}
	var r rewriter
	r.stmts(tree.Stmts)
	if r.fault != nil {
		return nil, r.fault
	}
	f := &File{Name: name}
	f.program, err = starlark.FileProgram(tree, func(name string) bool {
		if starlark.Universe.Has(name) && own(name) == nil {
			return false
		}
		f.free = append(f.free, name)
		return true
	})
	if err != nil {
		return nil, explainSyntax(err, text)
	}
	for _, id := range r.values {
		if b, ok := id.Binding.(*resolve.Binding); ok && b.Scope == resolve.Predeclared {
			f.values = append(f.values, id)
		}
	}
	if f.values != nil {
		f.bound = r.bound()
	}
	return f, nil
}

func isBound(id *syntax.Ident) bool {
	b, ok := id.Binding.(*resolve.Binding)
	return ok && b.Scope != resolve.Predeclared && b.Scope != resolve.Universal
}

// Names supplies what a file uses and does not bind itself.
type Names interface {
	// Lookup returns what name stands for now, or nil.
	Lookup(name string) starlark.Value
	// Late returns a callable that looks name up when it is called.
	Late(name string) starlark.Value
	// Known lists the names that Lookup knows, for suggestions.
	Known() []string
}

// Exec runs f, and returns its globals, frozen. The error is a diag.List, or
// ErrReported. An unknown name does not stop the file, so that the mistakes
// after it are found too.
func (m *Machine) Exec(f *File, names Names) (starlark.StringDict, error) {
	defer m.Working(f.Name)()
	var faults diag.List
	env := make(starlark.StringDict, len(f.free))
	for _, name := range f.free {
		if env[name] = own(name); env[name] == nil {
			env[name] = names.Lookup(name)
		}
	}
	for _, id := range f.values {
		if v := env[id.Name]; v == nil || v == Broken {
			env[id.Name] = Broken
			faults.Add(undefined(id, slices.Concat(f.bound, names.Known(), starlark.Universe.Keys())))
		}
	}
	for name, v := range env {
		if v == nil {
			env[name] = names.Late(name)
		}
	}

	globals, err := f.program.Init(m.Thread, env)
	globals.Freeze()
	if err != nil {
		if err = m.Explain(err); errors.Is(err, ErrReported) && faults == nil {
			return globals, err
		} else if !errors.Is(err, ErrReported) {
			faults.Add(err)
		}
	}
	return globals, faults.Err()
}

func undefined(id *syntax.Ident, known []string) *diag.Diagnostic {
	d := diag.New(position(id.NamePos), "unknown name", "%q is not defined.", id.Name).WithHint(ChefHint(id.Name))
	if id.Name == "nil" || id.Name == "null" {
		d.Hint = `Write "None".`
	}
	return d.WithHint(diag.Suggest(id.Name, known)).
		WithHint("Put text in quotes, or bring a library's name in with load(...).")
}

// Call calls fn. The error is a *diag.Diagnostic, or ErrReported.
func (m *Machine) Call(fn starlark.Value, args ...starlark.Value) (starlark.Value, error) {
	result, err := starlark.Call(m.Thread, fn, args, nil)
	if err != nil {
		return nil, m.Explain(err)
	}
	return result, nil
}

// Position returns where fn was defined, if it is written in Starlark.
func Position(fn starlark.Value) diag.Pos {
	if f, ok := fn.(*starlark.Function); ok {
		return position(f.Position())
	}
	return diag.Pos{}
}

// A Source is a file's syntax as written, for finding places in it after a
// mistake. Parsing again then is cheaper than keeping every tree.
type Source struct{ tree *syntax.File }

// Reparse returns the Source of a file. One that does not parse holds nothing.
func Reparse(name, text string) Source {
	tree, _ := dialect().Parse(name, text, 0)
	return Source{tree}
}

// Argument returns where the call at pos gives the keyword argument name, or
// else where the call starts.
func (s Source) Argument(pos diag.Pos, name string) diag.Pos {
	found := pos
	s.walk(func(n syntax.Node) {
		call, ok := n.(*syntax.CallExpr)
		if !ok || position(call.Lparen) != pos {
			return
		}
		found = position(syntax.Start(call))
		for _, arg := range call.Args {
			if pair, ok := arg.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
				if id := pair.X.(*syntax.Ident); strings.TrimSuffix(id.Name, "_") == name {
					found = position(id.NamePos)
				}
			}
		}
	})
	return found
}

// Callee returns the name that the call at pos calls, if it is a plain name.
func (s Source) Callee(pos diag.Pos) string {
	name := ""
	s.walk(func(n syntax.Node) {
		if call, ok := n.(*syntax.CallExpr); ok && position(call.Lparen) == pos {
			if id, ok := call.Fn.(*syntax.Ident); ok {
				name = id.Name
			}
		}
	})
	return name
}

func (s Source) walk(visit func(syntax.Node)) {
	if s.tree != nil {
		syntax.Walk(s.tree, func(n syntax.Node) bool {
			visit(n)
			return true
		})
	}
}

// Statements returns those at the top level of the file.
func (s Source) Statements() []syntax.Stmt {
	if s.tree == nil {
		return nil
	}
	return s.tree.Stmts
}
