package puppet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"simmer/tools/format"
	"simmer/tools/importer"
	"simmer/tools/importer/code"
	"simmer/tools/importer/puppetast"
)

// A translator writes one unit. The files of this package each hold the functions
// for one part of the language, and all of them take it.
type translator struct {
	code.Language
	repo  *repository
	index *index
	unit  *unit
	// source and tree are where the nodes at hand come from.
	source *source
	tree   *puppetast.File

	out   *[]*code.Statement
	scope *scope
	flow
	// captures is the list that holds $0, $1 and so on, where code reads them.
	captures *code.Expr
	// choices gives, for the text of an expression, all the strings that it can be.
	choices map[string][]string
	// spellings gives some of them: those that it has in no other letter case.
	spellings map[string][]string
	// checking says that the type at hand only refuses values, so it may be more lenient than Puppet's.
	checking bool
	hint     string // a name for a value that needs one

	said    int                        // the offset up to which comments have been written
	loads   map[string]map[string]bool // names, by label
	classes map[string]string          // the names of other classes' variables, by class
	avoided map[string]bool            // the names of the file's own variables
}

// flow says where the statements that leave a block go.
type flow struct {
	next    func(code.Expr) // takes the value of next(), and leaves the block; nil if there is none
	breaks  bool
	returns bool
}

func (r *repository) newTranslator(u *unit, language code.Language) *translator {
	t := &translator{
		Language: language, repo: r, index: r.index, unit: u, scope: &scope{outside: topScope}, said: u.after,
		choices: map[string][]string{}, spellings: map[string][]string{},
		loads: map[string]map[string]bool{}, classes: map[string]string{}, avoided: map[string]bool{},
	}
	t.read(u.source, u.source.tree)
	return t
}

// read turns to another file's nodes.
func (t *translator) read(s *source, tree *puppetast.File) {
	t.source, t.tree = s, tree
	if tree == nil {
		return
	}
	for n := range puppetast.Walk(tree.Body) {
		if n.Is(puppetast.Variable, puppetast.Parameter, puppetast.Rest) {
			t.avoided[n.Name] = true
		}
	}
}

// translate gives a unit its text, unless that has come from its Ruby.
func (r *repository) translate(u *unit) {
	switch {
	case u.node.Calls("inline_epp"):
		t := r.newTranslator(u, code.Jinja)
		t.read(u.source, u.node.Inline)
		t.finish(func() { translateEPP(t) })
	case u.sort == templates && u.node == nil && (u.source.isEPP || u.source.text == "" && !u.source.IsEmpty()):
		t := r.newTranslator(u, code.Jinja)
		t.finish(func() { translateEPP(t) })
	case isDefinition(u.node):
		t := r.newTranslator(u, code.Starlark)
		t.finish(func() { translateDefinition(t, u.node) })
	}
}

// finish makes the unit's text of the statements that write emits, with what they need before them.
func (t *translator) finish(write func()) {
	body := t.capture(write)
	var handles []*code.Statement
	for _, class := range slices.Sorted(maps.Keys(t.classes)) {
		handles = append(handles, &code.Statement{Form: code.Assign, Target: t.classes[class], Value: t.helper("variables", code.Any, t.String(class))})
	}
	if t.Language == code.Jinja {
		t.unit.text = code.WriteJinja(append(handles, body...))
		return
	}
	var loads []*code.Statement
	for _, label := range slices.Sorted(maps.Keys(t.loads)) {
		items := []code.Expr{t.String(label)}
		for _, name := range slices.Sorted(maps.Keys(t.loads[label])) {
			items = append(items, t.String(name))
		}
		loads = append(loads, &code.Statement{Value: t.Call(code.Atom("load", code.Any), code.Items(items...), false)})
	}
	heading := 0
	for heading < len(body) && body[heading].Form == code.Comment {
		heading++
	}
	blank := []*code.Statement{{Form: code.Blank}}
	text := code.WriteStarlark(slices.Concat(body[:heading], blank, loads, blank, handles, blank, body[heading:]))
	data, err := format.Source(t.unit.target, []byte(text))
	if err != nil {
		t.repo.report.Faults.Add(code.Invalid(t.source.Name, err))
		t.unit.unported = nil
		data = []byte(t.unportedAt(1, t.source.Name, "its translation is not valid").Text + "\n")
	}
	t.unit.text = string(data)
}

func (t *translator) emit(statements ...*code.Statement) { *t.out = append(*t.out, statements...) }

func (t *translator) do(e code.Expr) { t.emit(&code.Statement{Value: e}) }

func (t *translator) assign(target string, e code.Expr) {
	t.emit(&code.Statement{Form: code.Assign, Target: target, Value: e})
}

// capture returns the statements that write emits.
func (t *translator) capture(write func()) (captured []*code.Statement) {
	outer := t.out
	t.out = &captured
	write()
	t.out = outer
	return captured
}

func (t *translator) load(label, name string) code.Expr {
	if t.loads[label] == nil {
		t.loads[label] = map[string]bool{}
	}
	t.loads[label][name] = true
	return code.Atom(name, code.Any)
}

// loadFrom makes a name of another unit's library known in this file.
func (t *translator) loadFrom(other *unit, name string) code.Expr {
	label := "//" + strings.TrimPrefix(other.target, other.module.file()+"/")
	if other.module != t.unit.module || t.unit == t.repo.siteFile {
		label = other.module.name + label
	}
	return t.load(label, name)
}

// Call is the language's, but puts an unfolded list after the named arguments, as Starlark wants it.
func (t *translator) Call(function code.Expr, items []code.Item, tall bool) code.Expr {
	rank := func(item code.Item) int { return len(item.Label) - len(strings.TrimLeft(item.Label, "*")) }
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b code.Item) int { return rank(a) - rank(b) })
	return t.Language.Call(function, items, tall)
}

const supportLabel = supportBook + "//libraries/puppet.star"

// member returns something that the support cookbook has.
func (t *translator) member(name string) code.Expr {
	return code.Atom(t.load(supportLabel, "pp").Text+"."+escapeKeyword(name), code.Any)
}

// helper calls a function of the support cookbook.
func (t *translator) helper(name string, kinds code.Kinds, args ...code.Expr) code.Expr {
	return t.Call(t.member(name), code.Items(args...), false).Giving(kinds)
}

// builtin calls one of simmer's functions.
func (t *translator) builtin(name string, args ...code.Expr) code.Expr {
	return t.Call(code.Atom(name, code.Any), code.Items(args...), false)
}

// unported returns the call that stands for n.
func (t *translator) unported(n *puppetast.Node, format string, args ...any) code.Expr {
	if t.Language == code.Starlark {
		t.said = max(t.said, n.Offset+n.Length) // the text has its comments
	}
	return t.unportedAt(t.lineOf(n), t.tree.Source(n), fmt.Sprintf(format, args...))
}

// lineOf returns the line of n in the source file.
func (t *translator) lineOf(n *puppetast.Node) int {
	if t.unit.node.Calls("inline_epp") {
		return t.unit.node.Line
	}
	return n.Line
}

func (t *translator) unportedAt(line int, text, why string) code.Expr {
	t.unit.unported = append(t.unit.unported, importer.Place{File: t.source.Name, Line: line, Source: text, Why: why})
	return t.Call(code.Atom("unported", code.Any), []code.Item{
		{Value: t.String(strings.ToValidUTF8(text, "?"))},
		t.Named("why", t.String(why)),
		t.Named("at", t.String(fmt.Sprintf("%s:%d", t.source.Name, line))),
	}, true)
}

// review asks the user to look at a translation that cannot mean quite the same.
func (t *translator) review(n *puppetast.Node, format string, args ...any) {
	t.unit.review = append(t.unit.review, importer.Place{File: t.source.Name, Line: t.lineOf(n), Source: t.tree.Source(n), Why: fmt.Sprintf(format, args...)})
}
