package chef

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/cookbook"
	"simmer/tools/importer"
	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A translator makes one pass over one file. The files of this package each hold the functions
// for one part of the language, and all of them take it.
type translator struct {
	code.Language
	index *index
	file  *source
	// reading is the file that the nodes at hand come from: file, or a partial that it uses.
	reading *source
	// earlier is what the last pass learned, and learned is what this one has.
	earlier, learned *lessons

	out      *[]*code.Statement
	scope    *scope
	assigned map[*variable]bool // those that surely have a value here
	position

	loads map[string]map[string]bool // names, by label
	said  map[commentKey]bool
	ready map[*rubyast.Node]func() code.Expr // nodes that the translator has made up
}

// A position is where in its file the translator is.
type position struct {
	function   *function     // the method at hand
	typ        *resourceType // the custom resource whose file this is
	module     string
	resource   bool         // new_resource is in reach
	block      *declaration // the resource whose block this is
	returns    *sink        // where return delivers, if it may
	next       *sink        // where next delivers, if it may
	breaks     bool         // break may leave the loop at hand
	converging *code.Expr   // the summary of the converge_by block at hand
	inRoot     bool         // this is the root run context
	definition bool         // params is in reach
	loops      int
	endLine    int  // of the method, action or file
	late       bool // Chef runs this at a resource's turn
}

// lessons are what a pass can know only at its end. The next pass writes better code for them.
type lessons struct {
	variables map[variableKey]*traits
	globals   map[string]bool // the names that no variable may take
	declared  map[string]bool // resources, as references to them are written
}

func newLessons() *lessons {
	return &lessons{variables: map[variableKey]*traits{}, globals: map[string]bool{}, declared: map[string]bool{}}
}

// passes is how often a file is translated. Each pass carries the kinds of values one assignment further.
const passes = 4

func translateFile(x *index, s *source) (statements []*code.Statement) {
	earlier := newLessons()
	for range passes {
		t := newTranslator(x, s, earlier)
		statements = t.whole(func() { translateBody(t) })
		earlier = t.learned
	}
	return statements
}

func translateUnreadable(x *index, s *source) []*code.Statement {
	t := newTranslator(x, s, newLessons())
	call := t.unportedAt(1, s.Name, "the file cannot be parsed")
	if t.Language == code.Jinja {
		return []*code.Statement{{Form: code.Print, Value: call}}
	}
	return []*code.Statement{{Value: call}}
}

func newTranslator(x *index, s *source, earlier *lessons) *translator {
	t := &translator{
		index: x, file: s, reading: s, earlier: earlier, learned: newLessons(),
		scope: newScope(nil, nil), assigned: map[*variable]bool{},
		loads: map[string]map[string]bool{}, said: map[commentKey]bool{}, ready: map[*rubyast.Node]func() code.Expr{},
	}
	t.endLine = len(s.Data) + 1
	if s.segment == templates {
		t.Language, t.late = code.Jinja, true
	}
	s.unported, s.review = nil, nil
	return t
}

func translateBody(t *translator) {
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
	if t.Language == code.Jinja || !returnsEarly(body) {
		statements(t, body, nil)
		return
	}
	// Starlark cannot return from a file.
	name := t.global("run_" + identifier(t.file.stem())).Text
	t.returns = &sink{}
	t.emit(&code.Statement{Form: code.Def, Target: name + "()", Body: t.capture(func() { statements(t, body, nil) })})
	t.do(t.call(name))
}

func returnsEarly(body []*rubyast.Node) bool {
	inMethods := map[*rubyast.Node]bool{}
	for n := range rubyast.Walk(body...) {
		if n.Is(rubyast.Return) && !inMethods[n] {
			return true
		}
		if n.Is(rubyast.Def) {
			for part := range rubyast.Walk(n.Body...) {
				inMethods[part] = true
			}
		}
	}
	return false
}

// whole returns the file that write makes, with its heading comments and its loads.
func (t *translator) whole(write func()) []*code.Statement {
	heading := t.capture(t.emitHeading)
	body := t.capture(func() {
		write()
		t.emitComments(1, t.endLine)
	})
	if t.Language == code.Jinja {
		return body
	}
	for _, label := range slices.Sorted(maps.Keys(t.loads)) {
		items := []code.Expr{t.String(label)}
		for _, name := range slices.Sorted(maps.Keys(t.loads[label])) {
			items = append(items, code.Atom(name, code.Any))
		}
		heading = append(heading, &code.Statement{Value: t.Call(code.Atom("load", code.Any), code.Items(items...), false)})
	}
	return slices.Concat(heading, []*code.Statement{{Form: code.Blank}}, body)
}

func (t *translator) emit(statements ...*code.Statement) { *t.out = append(*t.out, statements...) }

func (t *translator) do(e code.Expr) { t.emit(&code.Statement{Value: e}) }

// capture returns the statements that write emits.
func (t *translator) capture(write func()) (captured []*code.Statement) {
	outer := t.out
	defer func() { t.out = outer }()
	t.out = &captured
	write()
	return captured
}

// global returns a name of simmer's or of the file's, which no variable may then hide.
func (t *translator) global(name string) code.Expr {
	t.learned.globals[name] = true
	return code.Atom(name, code.Any)
}

// call calls a global function.
func (t *translator) call(name string, args ...code.Expr) code.Expr {
	return t.Call(t.global(name), code.Items(args...), false)
}

// load makes a name of another file known in this one.
func (t *translator) load(label, name string) {
	if t.loads[label] == nil {
		t.loads[label] = map[string]bool{}
	}
	t.loads[label][t.String(name).Text] = true
	t.global(name)
}

// use notes that this file needs another.
func (t *translator) use(other *source) {
	t.file.uses[other.target], t.file.book.uses[other.book.name] = true, true
}

// helper calls a function of the support cookbook. A template has it as a filter.
func (t *translator) helper(name string, args ...code.Expr) code.Expr {
	library := "chef"
	switch {
	case strings.HasPrefix(name, "rb_"):
		library = "ruby"
	case name == "ohai":
		library = name
	}
	t.file.book.uses[supportBook] = true
	t.load(supportBook+"//libraries/"+library+".star", name)
	return t.Apply(name, code.Items(args...))
}

// A refusal is what the translator panics with, to leave the smallest expression around it unported.
type refusal string

func refuse(format string, args ...any) refusal { return refusal(fmt.Sprintf(format, args...)) }

// attempt runs translate, and returns why it was refused, or "". Nothing of a refused attempt is kept.
func (t *translator) attempt(translate func()) (why refusal) {
	emitted, unported, review := len(*t.out), len(t.file.unported), len(t.file.review)
	out, scope, where, reading := t.out, t.scope, t.position, t.reading
	defer func() {
		failure := recover()
		if failure == nil {
			return
		}
		var refused bool
		if why, refused = failure.(refusal); !refused {
			panic(failure)
		}
		t.out, t.scope, t.position, t.reading = out, scope, where, reading
		*t.out, t.file.unported, t.file.review = (*t.out)[:emitted], t.file.unported[:unported], t.file.review[:review]
	}()
	translate()
	return ""
}

// unported returns the call that stands for n.
func (t *translator) unported(n *rubyast.Node, why refusal) code.Expr {
	for line := n.Line; line <= n.EndLine && n.EndLine > n.Line; line++ {
		t.said[commentKey{t.reading, line}] = true // the text has them
	}
	return t.unportedAt(n.Line, t.sourceOf(n), why)
}

func (t *translator) sourceOf(n *rubyast.Node) string {
	if t.Language == code.Jinja && strings.Contains(t.reading.tree.Source(n), rubyast.TextCall) {
		return diag.Line(string(t.reading.Data), n.Line)
	}
	return t.reading.tree.Source(n)
}

func (t *translator) unportedAt(line int, ruby string, why refusal) code.Expr {
	t.file.unported = append(t.file.unported, importer.Place{File: t.reading.Name, Line: line, Source: ruby, Why: string(why)})
	return t.Call(t.global("unported"), []code.Item{
		{Value: t.String(ruby)},
		t.Named("why", t.String(string(why))),
		t.Named("at", t.String(fmt.Sprintf("%s:%d", t.reading.Name, line))),
	}, true)
}

// review asks the user to look at a translation that cannot mean quite the same.
func (t *translator) review(n *rubyast.Node, why string) {
	t.file.review = append(t.file.review, importer.Place{File: t.reading.Name, Line: n.Line, Source: t.sourceOf(n), Why: why})
}

// madeUp returns a node, at the place of another, that translates as the function says.
func (t *translator) madeUp(at *rubyast.Node, translate func() code.Expr) *rubyast.Node {
	n := located(at, rubyast.Node{Kind: rubyast.Other})
	t.ready[n] = translate
	return n
}

// known returns a node for an expression that has been translated.
func (t *translator) known(at *rubyast.Node, e code.Expr) *rubyast.Node {
	return t.madeUp(at, func() code.Expr { return e })
}

// located returns n at the place of another node.
func located(at *rubyast.Node, n rubyast.Node) *rubyast.Node {
	n.Line, n.Column, n.EndLine, n.EndColumn = at.Line, at.Column, at.EndLine, at.EndColumn
	return &n
}

// send returns a call of a method on receiver, at the place of another node.
func send(at, receiver *rubyast.Node, method string, args ...*rubyast.Node) *rubyast.Node {
	return located(at, rubyast.Node{Kind: rubyast.Call, Receiver: receiver, Name: method, Args: args})
}
