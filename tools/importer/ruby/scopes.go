package ruby

import (
	"maps"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A scope is that of a file, a method or a block.
type scope struct {
	owner     *rubyast.Node
	parent    *scope
	variables map[string]*variable
	fresh     []*variable // those that the statement at hand has declared
	depth     int         // of the statements at hand, inside its own

	method   bool        // of the variables around it, it sees only those that stand for fields
	function bool        // it becomes a function of its own
	captured []*variable // the outer variables that such a function reads
}

func newScope(owner *rubyast.Node, parent *scope) *scope {
	return &scope{owner: owner, parent: parent, variables: map[string]*variable{}}
}

// branch captures statements that may not run. It returns the variables that have a value after them.
func (t *Translator) branch(write func()) (statements []*code.Statement, assigned map[*variable]bool) {
	before := t.assigned
	defer func() { t.assigned = before }()
	t.assigned = maps.Clone(before)
	return t.Capture(write), t.assigned
}

// inScope runs write in a scope of its own, and then takes the translator back to where it was.
func (t *Translator) inScope(s *scope, write func()) {
	defer t.Mark()()
	t.scope = s
	write()
}

// InBlock runs write in the scope of a block.
func (t *Translator) InBlock(block *rubyast.Node, write func()) {
	t.inScope(newScope(block, t.scope), write)
}

// BlockBody returns the statements that write emits, as the body of a function that a block becomes.
func (t *Translator) BlockBody(block *rubyast.Node, write func()) []*code.Statement {
	s := newScope(block, t.scope)
	s.function = true
	return t.Maybe(func() { t.inScope(s, write) })
}

// MethodBody is BlockBody for a method, which sees no variable from outside.
func (t *Translator) MethodBody(def *rubyast.Node, write func()) []*code.Statement {
	s := newScope(def, nil)
	if t.Language == code.Jinja { // a macro sees the template's variables, and shares its fields
		s.parent, s.method, s.function = t.scope, true, true
	}
	return t.Maybe(func() { t.inScope(s, write) })
}

// Maybe returns the statements that write emits, for a place where they may not run.
func (t *Translator) Maybe(write func()) []*code.Statement {
	statements, _ := t.branch(write)
	return statements
}

// AtTop reports whether the translator is in no block.
func (t *Translator) AtTop() bool { return t.scope.parent == nil }
