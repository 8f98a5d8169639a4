// Package ruby translates the Ruby language into Starlark, and ERB into Jinja. What a program such as Chef or
// Puppet adds to the language is left to a Dialect. What cannot be translated becomes a call of unported.
//
// Ruby's methods and functions are in tables. Where the plain Starlark would mean something else, the code
// calls a function of its libraries, which each import writes into its support cookbook.
package ruby

import (
	"maps"
	"slices"

	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A Dialect gives a meaning to what a program has added to Ruby. Its methods refuse as the translator's do.
type Dialect interface {
	// TranslateFile emits the whole file.
	TranslateFile()
	// OwnStatement emits n and delivers its value, if the dialect has a meaning for it as a statement.
	OwnStatement(n *rubyast.Node, to *Sink) (found bool)
	// OwnExpression translates n, if the dialect has a meaning for it. Only it knows fields, constants and self.
	OwnExpression(n *rubyast.Node) (e code.Expr, found bool)
	// OwnMethod translates a call on a value, of a method that Ruby's tables lack.
	OwnMethod(n *rubyast.Node) (e code.Expr, found bool)
	// OwnStore emits an assignment to what is neither a local variable nor an item.
	OwnStore(target *rubyast.Node, value code.Expr) (found bool)
	// Library returns the label of the library that has a helper.
	Library(helper string) string
	// Save returns a function that takes the dialect back to where in the file it is now.
	Save() (restore func())
}

// A Translator makes one pass over one file. The files of this package each hold the functions
// for one part of the language, and all of them take it.
type Translator struct {
	code.Language
	// Reading is the file that the nodes at hand come from: the one being translated, or a part that it uses.
	Reading *File
	// TellsSymbols says that the file asks whether a value is a symbol, and is given one as rb_symbol.
	TellsSymbols bool
	Position

	file    *File
	dialect Dialect
	*shared
	// earlier is what the last pass learned, and learned is what this one has.
	earlier, learned *lessons

	out      *[]*code.Statement
	scope    *scope
	assigned map[*variable]bool // those that surely have a value here

	loads map[string]map[string]bool // names, by label
	said  map[commentKey]bool
	ready map[*rubyast.Node]func() code.Expr // nodes that the translator has made up
}

// A Position is where in its file the translator is.
type Position struct {
	Returns *Sink // where return delivers, if it may
	Next    *Sink // where next delivers, if it may
	Breaks  bool  // break may leave the loop at hand
	Loops   int   // how many are around it
	EndLine int   // of the method, block or file
}

// shared is what all passes over a file have in common.
type shared struct {
	functions map[string]Translation          // Ruby's own
	copies    map[*rubyast.Node]*rubyast.Node // see Stable
}

// lessons are what a pass can know only at its end. The next pass writes better code for them.
type lessons struct {
	variables map[variableKey]*traits
	globals   map[string]bool // the names that no variable may take
}

func newLessons() *lessons {
	return &lessons{variables: map[variableKey]*traits{}, globals: map[string]bool{}}
}

// passes is how often a file is translated. Each pass carries the kinds of values one assignment further.
const passes = 4

// Translate returns the Jinja for a template, or the formatted Starlark for any other file. For each
// pass it calls newDialect. With an error, it returns text that fails where it is reached.
func Translate(f *File, newDialect func(*Translator) Dialect) (string, error) {
	if f.Tree == nil {
		return untranslated(f), nil
	}
	var written []*code.Statement
	earlier := newLessons()
	common := &shared{functions: rubyFunctions(), copies: map[*rubyast.Node]*rubyast.Node{}}
	for range passes {
		t := newTranslator(f, common, earlier)
		t.dialect = newDialect(t)
		written = t.whole(t.dialect.TranslateFile)
		earlier = t.learned
	}
	text, err := f.write(written)
	if err != nil {
		return untranslated(f), err
	}
	return text, nil
}

func untranslated(f *File) string {
	t := newTranslator(f, nil, newLessons())
	s := &code.Statement{Value: t.UnportedAt(1, f.Name, "the file cannot be parsed")}
	if f.Language == code.Jinja {
		s.Form = code.Print
	}
	text, _ := f.write([]*code.Statement{s}) // it is one call
	return text
}

func newTranslator(f *File, common *shared, earlier *lessons) *Translator {
	f.Unported, f.Review = nil, nil
	return &Translator{
		Language: f.Language, Reading: f, Position: Position{EndLine: len(f.text) + 1},
		file: f, shared: common, earlier: earlier, learned: newLessons(),
		scope: newScope(nil, nil), assigned: map[*variable]bool{},
		loads: map[string]map[string]bool{}, said: map[commentKey]bool{}, ready: map[*rubyast.Node]func() code.Expr{},
	}
}

// Mark returns a function that takes the translator and its dialect back to where in the file they are now.
func (t *Translator) Mark() (restore func()) {
	scope, where, restoreDialect := t.scope, t.Position, t.dialect.Save()
	return func() {
		t.scope, t.Position = scope, where
		restoreDialect()
	}
}

// whole returns the file that write makes, with its heading comments and its loads.
func (t *Translator) whole(write func()) []*code.Statement {
	heading := t.Capture(func() { emitHeading(t) })
	body := t.Capture(func() {
		write()
		emitComments(t, 1, t.EndLine)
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

// Emit adds statements to the body at hand.
func (t *Translator) Emit(statements ...*code.Statement) { *t.out = append(*t.out, statements...) }

// Do emits an expression that is there for what it does.
func (t *Translator) Do(e code.Expr) { t.Emit(&code.Statement{Value: e}) }

// Capture returns the statements that write emits.
func (t *Translator) Capture(write func()) (captured []*code.Statement) {
	outer := t.out
	defer func() { t.out = outer }()
	t.out = &captured
	write()
	return captured
}

// Global returns a name of simmer's or of the file's, which no variable may then hide.
func (t *Translator) Global(name string) code.Expr {
	t.learned.globals[name] = true
	return code.Atom(name, code.Any)
}

// CallGlobal calls a global function.
func (t *Translator) CallGlobal(name string, args ...code.Expr) code.Expr {
	return t.Call(t.Global(name), code.Items(args...), false)
}

// Load makes a name of another file known in this one.
func (t *Translator) Load(label, name string) {
	if t.loads[label] == nil {
		t.loads[label] = map[string]bool{}
	}
	t.loads[label][t.String(name).Text] = true
	t.Global(name)
}

// Helper calls a function of the support cookbook. A template has it as a filter.
func (t *Translator) Helper(name string, args ...code.Expr) code.Expr {
	t.Load(t.dialect.Library(name), name)
	return t.Apply(name, code.Items(args...))
}
