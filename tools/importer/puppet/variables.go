package puppet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/eval"
	"simmer/runner/facts"
	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// A scope is that of a definition or of a block.
type scope struct {
	outer *scope
	// holder is the record whose fields its variables are: v or const. If it is "" they are plain ones.
	holder string
	// outside is the record for the variables that no scope has, if this is the outermost.
	outside string

	variables map[string]*variable
	given     map[string]bool // those that have a value here, on some path
	taken     map[string]bool // the plain names that are in use
}

// The records that hold variables.
const (
	ownScope  = "v"
	topScope  = "top"
	constants = "const"
)

type variable struct {
	text  string
	kinds code.Kinds
	sure  bool // every path through its scope gives it a value
}

// reserved lists the names that translated code uses, and those that Jinja has.
var reserved = strings.Fields("pp v p T args re facts const node run params prop unported fail list loop none true false self caller varargs kwargs")

func escapeKeyword(name string) string {
	if eval.IsKeyword(name) {
		return name + "_"
	}
	return name
}

// identifier returns the name in Starlark of a function or a type alias.
func identifier(name string) string {
	name = strings.ReplaceAll(strings.TrimPrefix(name, "::"), "::", "_")
	if slices.Contains(reserved, name) {
		return name + "_"
	}
	return escapeKeyword(name)
}

func (t *translator) isTaken(name string) bool {
	for s := t.scope; s != nil; s = s.outer {
		if s.taken[name] {
			return true
		}
	}
	isLoaded := t.index.find(functions, name) != nil || t.index.find(functions, strings.Replace(name, "_", "::", 1)) != nil
	return isLoaded || slices.Contains(reserved, name) || eval.IsKeyword(name)
}

// newName returns a plain name, like the given one, that hides no other.
func (t *translator) newName(like string) string {
	name := like
	for n := 2; t.isTaken(name); n++ {
		name = fmt.Sprintf("%s_%d", like, n)
	}
	if t.scope.taken == nil {
		t.scope.taken = map[string]bool{}
	}
	t.scope.taken[name] = true
	return name
}

// temporary returns a name for a value that the source does not name.
func (t *translator) temporary(like string) string {
	name := like
	for n := 2; t.avoided[name] && t.scope.holder == "" || t.isTaken(name); n++ {
		name = fmt.Sprintf("%s_%d", like, n)
	}
	return t.newName(name)
}

// keep returns e, in a form that may be evaluated more than once.
func (t *translator) keep(like string, e code.Expr) code.Expr {
	if e.Plain {
		return e
	}
	name := t.temporary(like)
	t.assign(name, e)
	return code.Atom(name, e.Kinds)
}

// enter opens a scope, until the function that it returns is called.
func (t *translator) enter(holder string) (leave func()) {
	t.scope = &scope{outer: t.scope, holder: holder, variables: map[string]*variable{}, given: map[string]bool{}}
	return func() { t.scope = t.scope.outer }
}

func (t *translator) addVariable(name string) *variable {
	v := &variable{text: t.scope.holder + "." + escapeKeyword(name)}
	if t.scope.holder == "" {
		v.text = t.newName(name)
	}
	t.scope.variables[name] = v
	return v
}

// addParameter adds a variable that has its value from the start, and returns its text.
func (t *translator) addParameter(name string, kinds code.Kinds) string {
	v := t.addVariable(name)
	v.kinds, v.sure, t.scope.given[name] = kinds, true, true
	delete(t.choices, v.text)
	return v.text
}

// addAssigned adds the variables that a scope's statements assign. A plain one that may be left without
// a value begins with that of the scopes around it, which Puppet would then find.
func (t *translator) addAssigned(statements []*puppetast.Node) {
	for _, name := range assignedNames(statements) {
		if t.scope.variables[name] != nil {
			continue
		}
		outer := t.lookUp(name)
		v := t.addVariable(name)
		v.sure = surelyAssigns(statements, name)
		delete(t.choices, v.text)
		if !v.sure && t.scope.holder == "" {
			t.assign(v.text, outer)
			t.scope.given[name] = true
		}
	}
}

func assignedNames(statements []*puppetast.Node) (names []string) {
	for n := range puppetast.Walk(statements, puppetast.Lambda, puppetast.Class, puppetast.Define, puppetast.NodeDef, puppetast.Function) {
		if !n.Is(puppetast.Assign) {
			continue
		}
		for target := range puppetast.Walk([]*puppetast.Node{n.Left}) {
			if target.Is(puppetast.Variable) {
				names = append(names, target.Name)
			}
		}
	}
	return names
}

// surelyAssigns reports whether no path gets through the statements without assigning a variable.
func surelyAssigns(statements []*puppetast.Node, name string) bool {
	return slices.ContainsFunc(statements, func(n *puppetast.Node) bool {
		switch n.Kind {
		case puppetast.Assign:
			return slices.Contains(assignedNames([]*puppetast.Node{{Kind: puppetast.Assign, Left: n.Left}}), name)
		case puppetast.If:
			return surelyAssigns(n.Body, name) && surelyAssigns(n.Else, name)
		case puppetast.Case:
			return slices.ContainsFunc(n.Args, isDefaultOption) &&
				!slices.ContainsFunc(n.Args, func(option *puppetast.Node) bool { return !surelyAssigns(option.Body, name) })
		}
		return n.Calls("fail")
	})
}

// set assigns a variable of the scope at hand.
func (t *translator) set(name string, e code.Expr) code.Expr {
	v := t.scope.variables[name]
	if v == nil { // it is in a parameter's default
		v = t.addVariable(name)
	}
	v.kinds |= e.Kinds
	t.scope.given[name] = true
	t.assign(v.text, e)
	return code.Atom(v.text, e.Kinds)
}

// readVariable returns the value of a variable, whose name may be qualified.
func readVariable(t *translator, n *puppetast.Node) code.Expr {
	if number, err := strconv.Atoi(n.Name); err == nil {
		if t.captures == nil {
			return t.None()
		}
		return t.helper("at", code.Str|code.Nil, *t.captures, code.Atom(strconv.Itoa(number), code.Int))
	}
	cut := strings.LastIndex(n.Name, "::")
	class, name := canonical(n.Name[:max(cut, 0)]), n.Name[strings.LastIndex(n.Name, ":")+1:]
	noteOtherFact(t, n, strings.TrimPrefix(n.Name, "::"))
	switch {
	case class == "settings" || isVariable(n, "server_facts") || n.Name == "::servername" || n.Name == "::serverip":
		return t.unported(n, "there is no Puppet server, with settings or facts of its own")

	case class != "":
		return readOfClass(t, class, name)
	case cut < 0:
		return t.lookUp(name)
	}
	return t.readOutside(topScope, name)
}

// lookUp returns the value of an unqualified variable.
func (t *translator) lookUp(name string) code.Expr {
	s := t.scope
	for ; s.outer != nil; s = s.outer {
		v := s.variables[name]
		switch {
		case v == nil || !s.given[name]:
		case v.sure:
			return code.Atom(v.text, v.kinds)
		case s.holder != constants:
			return code.Atom(v.text, code.Any)
		}
	}
	return t.readOutside(s.outside, name)
}

// readOutside reads a variable that the file has not given a value.
func (t *translator) readOutside(holder, name string) code.Expr {
	t.unit.use(t.index.find(customFacts, name))
	switch {
	case name == "facts":
		return t.helper("all_facts", code.Dict)
	case name == "trusted":
		return t.helper("trusted", code.Dict)
	case holder != topScope:
		return code.Atom(holder+"."+escapeKeyword(name), code.Any)
	case t.index.topVariables[name]:
	case facts.FlatPath(name) != nil || name == "kernel":
		return readFact(t, t.String(name))
	}
	return code.Atom(t.member(topScope).Text+"."+escapeKeyword(name), code.Any)
}

// readOfClass reads a variable of another class.
func readOfClass(t *translator, class, name string) code.Expr {
	if t.classes[class] == "" {
		handle := identifier(class)
		for t.avoided[handle] || t.isTaken(handle) {
			handle += "_class"
		}
		t.classes[class], t.avoided[handle] = handle, true
		t.outermost().taken[handle] = true
	}
	e := code.Atom(t.classes[class]+"."+escapeKeyword(name), code.Any)
	if u := t.index.find(classes, class); u != nil {
		for _, parameter := range u.node.Params {
			if parameter.Name == name {
				shape := t.index.shapeOf(parameter.Type, nil)
				e.Kinds, t.choices[e.Text] = shape.kinds|code.Nil, shape.choices
			}
		}
	}
	return e
}

func (t *translator) outermost() *scope {
	s := t.scope
	for s.outer != nil {
		s = s.outer
	}
	if s.taken == nil {
		s.taken = map[string]bool{}
	}
	return s
}

// locals returns the argument that shows a template the plain variables and some entries, if there are any.
func (t *translator) locals(entries []code.Item) []code.Item {
	var names []string
	for s := t.scope; s.outer != nil; s = s.outer {
		for name := range s.given {
			if s.holder == "" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		entries = append(entries, code.Entry(t.String(name), t.lookUp(name)))
	}
	if entries == nil {
		return nil
	}
	return []code.Item{t.Named("locals", t.Enclose("{}", entries, false, code.Dict))}
}
