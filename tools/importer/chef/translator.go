package chef

import (
	"cmp"

	"simmer/runner/cookbook"
	"simmer/tools/importer/code"
	"simmer/tools/importer/ruby"
	"simmer/tools/importer/rubyast"
)

// A translator is Chef's dialect of Ruby, in one pass over one file. The files of this package each
// hold the functions for one part of what Chef adds, and all of them take it.
type translator struct {
	*ruby.Translator
	index *index
	file  *source
	position

	// declared holds the file's resources, as references to them are written, and declaredEarlier those of the last pass.
	declared, declaredEarlier map[string]bool
}

// A position is where in its file the translator is.
type position struct {
	function   *function     // the method at hand
	typ        *resourceType // the custom resource whose file this is
	module     string
	resource   bool         // new_resource is in reach
	block      *declaration // the resource whose block this is
	converging *code.Expr   // the summary of the converge_by block at hand
	inRoot     bool         // this is the root run context
	definition bool         // params is in reach
	late       bool         // Chef runs this at a resource's turn
}

func translateFile(x *index, s *source) (string, error) {
	var declared map[string]bool
	return ruby.Translate(s.parsed, func(language *ruby.Translator) ruby.Dialect {
		t := &translator{Translator: language, index: x, file: s, declared: map[string]bool{}, declaredEarlier: declared}
		t.late, declared = s.segment == templates, t.declared
		return t
	})
}

// TranslateFile emits the file, as its folder has Chef read it.
func (t *translator) TranslateFile() {
	body := t.file.tree.Body
	switch t.file.segment {
	case cookbook.Libraries:
		translateModule(t, body)
	case cookbook.Resources, cookbook.Providers:
		translateResource(t)
	case cookbook.Definitions:
		translateDefinitions(t, body)
	default:
		translateScript(t, body)
	}
}

// translateScript writes a recipe, an attribute file or a template.
func translateScript(t *translator, body []*rubyast.Node) {
	if t.Language == code.Jinja || !ruby.ReturnsEarly(body) {
		t.Statements(body, nil)
		return
	}
	// Starlark cannot return from a file.
	name := t.Global("run_" + ruby.Identifier(t.file.stem())).Text
	t.Returns = &ruby.Sink{}
	t.Emit(&code.Statement{Form: code.Def, Target: name + "()", Body: t.Capture(func() { t.Statements(body, nil) })})
	t.Do(t.CallGlobal(name))
}

// use notes that this file needs another.
func (t *translator) use(other *source) {
	t.file.uses[other.target], t.file.book.uses[other.book.name] = true, true
}

// Save returns a function that takes the translator back to where it is now.
func (t *translator) Save() (restore func()) {
	where := t.position
	return func() { t.position = where }
}

// Library returns the label of the support cookbook's library that has a helper.
func (t *translator) Library(helper string) string {
	t.file.book.uses[supportBook] = true
	if helper == "ohai" {
		return supportBook + "//libraries/ohai.star"
	}
	return supportBook + "//" + cmp.Or(ruby.LibraryOf(helper), "libraries/chef.star")
}

// OwnStatement translates a statement that means something in Chef, or in the repo.
func (t *translator) OwnStatement(n *rubyast.Node, to *ruby.Sink) (found bool) {
	switch n.Kind {
	case rubyast.Rescue:
		choice := rescueAsIf(t, n)
		if choice != nil {
			t.Statements([]*rubyast.Node{choice}, to)
		}
		return choice != nil
	case rubyast.Def:
		f := t.index.byDef[defKey{t.file, n}]
		found = f != nil && t.AtTop() && t.function == nil
		if found {
			translateFunction(t, f)
		}
	case rubyast.Assign, rubyast.Update:
		found = ownAssignment(t, n)
		if found && to.Wanted() {
			t.Statement(n.Receiver, to)
		}
	case rubyast.Call:
		found = !n.Safe && callStatement(t, n)
		if found && to.Wanted() {
			to.Take(t.None())
		}
	}
	return found
}

func ownAssignment(t *translator, n *rubyast.Node) bool {
	if n.Receiver.Is(rubyast.Field) && t.function != nil && t.function.role != instanceMethod {
		panic(ruby.Refuse("Starlark keeps nothing from one call to the next"))
	}
	return assignAttribute(t, n) || n.Args[0].Is(rubyast.Self) && standsForSelf(t, n.Receiver)
}

// callStatement translates a call that becomes a statement, and reports whether n is one.
func callStatement(t *translator, n *rubyast.Node) bool {
	switch {
	case n.Calls(rubyast.PrintCall) && t.Language == code.Jinja && len(n.Args) == 1 && n.Args[0].Calls("render"):
		return t.Attempt(func() { render(t, n.Args[0]) }) == ""
	case convergeStatement(t, n), propertyStatement(t, n), attributeStatement(t, n):
		return true
	case n.Calls("search") && n.Block != nil:
		t.Each(n)
		return true
	}
	return false
}

// OwnStore emits an assignment to a constant or a field.
func (t *translator) OwnStore(target *rubyast.Node, value code.Expr) (found bool) {
	switch {
	case target.Is(rubyast.Constant) && t.function == nil:
		name := target.Name
		if c := t.index.constant(name, t.module); c != nil && c.file == t.file {
			name = c.name
		}
		t.Emit(&code.Statement{Form: code.Assign, Target: t.Global(name).Text, Value: value})
	case target.Is(rubyast.Field) && t.function == nil && t.Language == code.Starlark:
		t.Set("@"+target.Name, value)
	case target.Is(rubyast.Field) && t.Language == code.Jinja && t.Loops == 0:
		t.Emit(&code.Statement{Form: code.Assign, Target: t.Global(target.Name).Text, Value: value})
	case target.Is(rubyast.Field) && t.function != nil:
		t.StoreItem(t.Global("self"), t.String(target.Name), value)
	default:
		return false
	}
	return true
}

// OwnExpression translates an expression that means something in Chef, or in the repo.
func (t *translator) OwnExpression(n *rubyast.Node) (e code.Expr, found bool) {
	switch {
	case n.Is(rubyast.Field, rubyast.Constant, rubyast.Self):
		return name(t, n), true
	case n.Is(rubyast.Defined) && n.Args[0].Is(rubyast.Constant) && n.Args[0].Name == "ChefSpec":
		return t.Bool(false), true
	case n.Is(rubyast.Call) && !n.Safe:
		return ownCall(t, n)
	}
	return e, false
}

// name translates a field, a constant or self.
func name(t *translator, n *rubyast.Node) code.Expr {
	inObject := t.function != nil && t.function.role == instanceMethod
	switch {
	case n.Is(rubyast.Constant):
		return constantValue(t, n)
	case isNode(t, n):
		return t.Global("node").Giving(code.Dict)
	case n.Is(rubyast.Self) && inObject:
		return t.Global("self").Giving(code.Dict)
	case n.Is(rubyast.Self):
		panic(ruby.Refuse("self has no counterpart here"))
	case inObject:
		return code.Fill("$0.get($1)", code.Any, t.Global("self"), t.String(n.Name))
	case t.Language == code.Jinja:
		return templateVariable(t, n)
	case t.block != nil && t.block.only == "":
		panic(ruby.Refuse("inside a resource's block, @%s is the resource's own, and so nil", n.Name))
	case n.Name == "new_resource" && t.resource:
		return t.Global(n.Name)
	case t.LastLineOf("@"+n.Name) == 0:
		panic(ruby.Refuse("@%s is not set in this file", n.Name))
	}
	return t.Read("@" + n.Name)
}

func constantValue(t *translator, n *rubyast.Node) code.Expr {
	if n.Name == "Chef::VERSION" {
		return t.String("18.0.0") // the release whose meanings are kept
	}
	if t.file.parsed.SetsConstant(n.Name) && t.module == "" {
		return t.Global(n.Name)
	}
	c := t.index.constant(n.Name, t.module)
	if c == nil || t.Language == code.Jinja {
		panic(ruby.Refuse("%s has no translation", n.Name))
	}
	if c.file != t.file {
		t.use(c.file)
		t.Load(c.file.label(t.file.book.name), c.name)
	}
	return t.Global(c.name)
}
