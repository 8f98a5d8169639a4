package chef

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"simmer/internal/eval"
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

	function bool        // it becomes a function of its own
	captured []*variable // the outer variables that such a function reads
}

func newScope(owner *rubyast.Node, parent *scope) *scope {
	return &scope{owner: owner, parent: parent, variables: map[string]*variable{}}
}

// A variable is a local one.
type variable struct {
	key   variableKey
	name  string
	scope *scope
	loops int // how many are around its declaration

	isParameter bool
}

// A variableKey names a variable from one pass to the next.
type variableKey struct {
	owner *rubyast.Node
	name  string
}

// traits are what all uses of a variable show.
type traits struct {
	kinds code.Kinds
	unset bool // it may be read before it is assigned, when Ruby gives nil
	boxed bool // a template assigns it inside a loop, which in Jinja takes a namespace
}

// identifier returns a name of Ruby's as one of Starlark's.
func identifier(name string) string {
	if word := map[string]string{"<=>": "compare", "==": "equals", "[]": "at"}[name]; word != "" {
		return word
	}
	name = strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return c
		}
		return '_'
	}, strings.TrimRight(name, "?!"))
	switch {
	case name == "" || unicode.IsDigit(rune(name[0])):
		return "x" + name
	case eval.IsKeyword(name):
		return name + "_"
	}
	return name
}

// isReserved reports whether a function with the name would hide one that translations rely on.
func isReserved(name string) bool {
	return eval.IsUniversal(name) || slices.Contains(strings.Fields(
		"node facts ruby re json path platform machine version ip search exists derived contribute replace amend default override "+
			"unported cache_dir sum round ceil floor sprintf sha256 prop provider resource_type include_recipe shell_quote ohai"), name)
}

func (t *translator) traitsOf(v *variable) (earlier traits, learned *traits) {
	earlier = traits{kinds: code.Any}
	if known := t.earlier.variables[v.key]; known != nil && known.kinds != 0 {
		earlier = *known
	}
	if t.learned.variables[v.key] == nil {
		t.learned.variables[v.key] = &traits{}
	}
	return earlier, t.learned.variables[v.key]
}

// lookup returns the variable that a name means here, or nil.
func (t *translator) lookup(name string) *variable {
	for s := t.scope; s != nil; s = s.parent {
		if v := s.variables[name]; v != nil {
			return v
		}
	}
	return nil
}

// declare adds a variable to the scope at hand. Starlark's loops have no scope of their own,
// so it gets a name that nothing in sight has.
func (t *translator) declare(name string) *variable {
	v := &variable{key: variableKey{t.scope.owner, name}, name: identifier(strings.TrimPrefix(name, "@")), scope: t.scope, loops: t.loops}
	if t.earlier.globals[v.name] || t.Language == code.Jinja && isJinjaWord(v.name) {
		v.name += "_"
	}
	for base, i := v.name, 2; t.inSight(v.name); i++ {
		v.name = fmt.Sprint(base, i)
	}
	t.scope.variables[name] = v
	return v
}

func isJinjaWord(name string) bool {
	return slices.Contains([]string{"loop", "none", "true", "false", "namespace", "recursive", "caller"}, name)
}

func (t *translator) inSight(name string) bool {
	for s := t.scope; s != nil; s = s.parent {
		for _, v := range s.variables {
			if v.name == name {
				return true
			}
		}
	}
	return t.earlier.globals[name]
}

// parameter declares a variable that gets its value from a loop or a call.
func (t *translator) parameter(name string, kinds code.Kinds) *variable {
	v := t.declare(name)
	_, learned := t.traitsOf(v)
	learned.kinds |= kinds
	t.assigned[v], v.isParameter = true, true
	return v
}

// read returns the value of a variable.
func (t *translator) read(name string) code.Expr {
	v := t.lookup(name)
	if v == nil {
		panic(refuse("%s is set by Ruby that is not ported", name))
	}
	for s := t.scope; s != v.scope; s = s.parent {
		if s.function && !slices.Contains(s.captured, v) {
			s.captured = append(s.captured, v)
		}
	}
	earlier, learned := t.traitsOf(v)
	if !t.assigned[v] {
		learned.unset, learned.kinds = true, learned.kinds|code.Nil
	}
	if earlier.boxed {
		return code.Atom(v.name+".value", earlier.kinds)
	}
	return code.Atom(v.name, earlier.kinds)
}

// writable returns the variable that an assignment to a name sets, and declares it if it is new.
func (t *translator) writable(name string) *variable {
	v := t.lookup(name)
	if v == nil {
		v = t.declare(name)
		t.scope.fresh = append(t.scope.fresh, v)
	}
	return v
}

// target notes that a variable is given one of kinds, and returns the left side of the assignment.
func (t *translator) target(name string, kinds code.Kinds) string {
	v := t.writable(name)
	for s := t.scope; s != v.scope; s = s.parent {
		if s.function {
			panic(refuse("a Starlark function cannot set %s, which is outside it", name))
		}
	}
	earlier, learned := t.traitsOf(v)
	learned.kinds |= kinds
	learned.boxed = learned.boxed || t.Language == code.Jinja && t.loops > v.loops
	t.assigned[v] = true
	if earlier.boxed {
		return v.name + ".value"
	}
	return v.name
}

func (t *translator) set(name string, value code.Expr) {
	t.emit(&code.Statement{Form: code.Assign, Target: t.target(name, value.Kinds), Value: value})
}

// firstValues returns the statements that must come before the one which has declared the fresh variables.
func (t *translator) firstValues() (statements []*code.Statement) {
	for _, v := range t.scope.fresh {
		switch earlier, _ := t.traitsOf(v); {
		case earlier.boxed:
			statements = append(statements, &code.Statement{Form: code.Assign, Target: v.name, Value: code.Atom("namespace(value=none)", code.Any)})
		case earlier.unset:
			statements = append(statements, &code.Statement{Form: code.Assign, Target: v.name, Value: t.None()})
		}
	}
	t.scope.fresh = nil
	return statements
}

// temporary returns a name that nothing else in the file has.
func (t *translator) temporary(base string) string {
	for i := 1; ; i++ {
		name := strings.TrimSuffix(fmt.Sprint(base, "_", i), "_1")
		if !t.learned.globals["$"+name] && !t.inSight(name) && !t.hasLocal(name) {
			t.learned.globals["$"+name] = true
			return name
		}
	}
}

func (t *translator) hasLocal(name string) bool {
	for n := range rubyast.Walk(t.reading.tree.Body...) {
		if n.Name == name && !n.Is(rubyast.Call) {
			return true
		}
	}
	return false
}

// hold returns e in a form that can be used twice.
func (t *translator) hold(e code.Expr, base string) code.Expr {
	if e.Plain {
		return e
	}
	name := t.temporary(base)
	t.emit(&code.Statement{Form: code.Assign, Target: name, Value: e})
	return code.Atom(name, e.Kinds)
}

// branch captures statements that may not run. It returns the variables that have a value after them.
func (t *translator) branch(write func()) (statements []*code.Statement, assigned map[*variable]bool) {
	before := t.assigned
	defer func() { t.assigned = before }()
	t.assigned = maps.Clone(before)
	return t.capture(write), t.assigned
}

// inScope runs write in a scope of its own, and returns that.
func (t *translator) inScope(s *scope, write func()) *scope {
	outer, where := t.scope, t.position
	defer func() { t.scope, t.position = outer, where }()
	t.scope = s
	write()
	return s
}
