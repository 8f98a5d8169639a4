package ruby

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"simmer/internal/eval"
	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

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
	boxed bool // a template assigns it inside a loop or a macro, which in Jinja takes a namespace
}

// Identifier returns a name of Ruby's as one of Starlark's.
func Identifier(name string) string {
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

func (t *Translator) traitsOf(v *variable) (earlier traits, learned *traits) {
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
func (t *Translator) lookup(name string) *variable {
	for s := t.scope; s != nil; s = s.parent {
		if v := s.variables[name]; v != nil {
			return v
		}
		if s.method && !strings.HasPrefix(name, "@") {
			break
		}
	}
	return nil
}

// declare adds a variable to the scope at hand. Starlark's loops have no scope of their own,
// so it gets a name that nothing in sight has.
func (t *Translator) declare(name string) *variable {
	v := &variable{key: variableKey{t.scope.owner, name}, name: Identifier(strings.TrimPrefix(name, "@")), scope: t.scope, loops: t.Loops}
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
	return slices.Contains([]string{"loop", "none", "true", "false", "namespace", "recursive", "caller", "varargs", "kwargs", "self", "super"}, name)
}

func (t *Translator) inSight(name string) bool {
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
func (t *Translator) parameter(name string, kinds code.Kinds) *variable {
	v := t.declare(name)
	earlier, learned := t.traitsOf(v)
	learned.kinds |= kinds
	if earlier.boxed {
		t.Emit(&code.Statement{Form: code.Assign, Target: v.name, Value: code.Atom("namespace(value="+v.name+")", code.Any)})
	}
	t.assigned[v], v.isParameter = true, true
	return v
}

// Read returns the value of a variable.
func (t *Translator) Read(name string) code.Expr {
	v := t.lookup(name)
	if v == nil {
		panic(Refuse("%s is set by Ruby that is not ported", name))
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
func (t *Translator) writable(name string) *variable {
	v := t.lookup(name)
	if v == nil {
		v = t.declare(name)
		t.scope.fresh = append(t.scope.fresh, v)
	}
	return v
}

// target notes that a variable is given one of kinds, and returns the left side of the assignment.
func (t *Translator) target(name string, kinds code.Kinds) string {
	v := t.writable(name)
	outside := false
	for s := t.scope; s != v.scope; s = s.parent {
		outside = outside || s.function
	}
	if outside && t.Language == code.Starlark {
		panic(Refuse("a Starlark function cannot set %s, which is outside it", name))
	}
	earlier, learned := t.traitsOf(v)
	learned.kinds |= kinds
	learned.boxed = learned.boxed || t.Language == code.Jinja && (outside || t.Loops > v.loops)
	t.assigned[v] = true
	if earlier.boxed {
		return v.name + ".value"
	}
	return v.name
}

// Set emits an assignment to a variable.
func (t *Translator) Set(name string, value code.Expr) {
	t.Emit(&code.Statement{Form: code.Assign, Target: t.target(name, value.Kinds), Value: value})
}

// firstValues returns the statements that must come before the one which has declared the fresh variables.
func (t *Translator) firstValues() (statements []*code.Statement) {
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

// Temporary returns a name that nothing else in the file has.
func (t *Translator) Temporary(base string) string {
	for i := 1; ; i++ {
		name := strings.TrimSuffix(fmt.Sprint(base, "_", i), "_1")
		if !t.learned.globals["$"+name] && !t.inSight(name) && !t.Reading.names[name] {
			t.learned.globals["$"+name] = true
			return name
		}
	}
}

// Hold returns e in a form that can be used twice.
func (t *Translator) Hold(e code.Expr, base string) code.Expr {
	if e.Plain {
		return e
	}
	name := t.Temporary(base)
	t.Emit(&code.Statement{Form: code.Assign, Target: name, Value: e})
	return code.Atom(name, e.Kinds)
}

// LastLineOf returns the last line on which a variable is in reach, or 0 if there is no such variable.
func (t *Translator) LastLineOf(name string) int {
	v := t.lookup(name)
	switch {
	case v == nil:
		return 0
	case v.scope.owner != nil && v.scope.owner.EndLine > 0:
		return v.scope.owner.EndLine
	}
	return t.EndLine
}

// Parameter declares a variable that gets its value from a call, and returns its name as it is written.
func (t *Translator) Parameter(name string, kinds code.Kinds) string {
	return t.parameter(name, kinds).name
}

// IsReserved reports whether a function with the name would hide one that translations rely on.
func IsReserved(name string) bool {
	return eval.IsUniversal(name) || slices.Contains(strings.Fields(
		"facts ruby re json path machine version ip unported sum round ceil floor sprintf sha256 sha1 md5 base64 yaml"), name)
}
