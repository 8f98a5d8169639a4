package jinja

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"simmer/internal/manual"
)

// A declaration is a filter, test, method or global function. Its usage is also
// its signature, such as "indent(width=4, first=false)". That may end in "*args"
// and "**kwargs", and start with aliases: "d default(value)".
type declaration struct {
	usage, doc, example string
	run                 func(c *call) val
}

// A builtin is a declaration under one of its names.
type builtin struct {
	*declaration
	name string

	once            sync.Once // most are never called, so usage is parsed late
	params          []binding
	varargs, kwargs bool
}

type table map[string]*builtin

func newTable(groups ...[]declaration) table {
	t := table{}
	for _, group := range groups {
		for i := range group {
			names, _, _ := strings.Cut(group[i].usage, "(")
			for name := range strings.FieldsSeq(names) {
				t[name] = &builtin{declaration: &group[i], name: name}
			}
		}
	}
	return t
}

// find returns the builtin with a name, which may start with that of Ansible's collection, or nil.
func (t table) find(name string) *builtin {
	for _, collection := range []string{"ansible.builtin.", "ansible.legacy.", "ansible.utils.", "ansible.netcommon."} {
		name = strings.TrimPrefix(name, collection)
	}
	return t[name]
}

func (t table) names() []string { return slices.Sorted(maps.Keys(t)) }

// signature returns how b is called, under its own name.
func (b *builtin) signature() string {
	if _, params, ok := strings.Cut(b.usage, "("); ok {
		return b.name + "(" + params
	}
	return b.name
}

func (b *builtin) parseUsage() {
	_, params, _ := strings.Cut(strings.TrimSuffix(b.usage, ")"), "(")
	params, b.kwargs = strings.CutSuffix(params, "**kwargs")
	params, b.varargs = strings.CutSuffix(strings.TrimSuffix(params, ", "), "*args")
	p := newParser(&Template{text: "{{(" + params + ")}}", Dialect: newDialect(unchosen)})
	p.next()
	b.params = p.parameters()
}

// A call holds the arguments of a builtin.
type call struct {
	*renderer
	subject val              // what is filtered or tested, or whose method it is
	args    []val            // one for each parameter
	rest    starlark.Tuple   // *args
	named   []starlark.Tuple // **kwargs
}

func (b *builtin) call(r *renderer, subject val, args starlark.Tuple, kwargs []starlark.Tuple) val {
	b.once.Do(b.parseUsage)
	r.charge(callSteps)
	given := min(len(args), len(b.params))
	c := &call{renderer: r, subject: subject, args: args[:given], rest: args[given:]}
	if len(c.rest) > 0 && !b.varargs {
		panic(badCall("%s takes at most %d arguments, not %d.", b.name, len(b.params), len(args)).WithHint(b.usageHint()))
	}
	if given < len(b.params) {
		c.args = make([]val, len(b.params))
		copy(c.args, args)
	}
	for _, pair := range kwargs {
		name := string(pair[0].(starlark.String))
		switch i := indexOf(b.params, name); {
		case i >= given:
			c.args[i] = pair[1]
		case i < 0 && b.kwargs:
			c.named = append(c.named, pair)
		default:
			panic(misnamed(b.name, b.params, name).WithHint(b.usageHint()))
		}
	}
	for i, param := range b.params {
		if c.args[i] == nil && param.value == nil {
			panic(badCall("%s needs the argument %q.", b.name, param.name).WithHint(b.usageHint()))
		} else if c.args[i] == nil {
			c.args[i] = b.defaultValue(r, i)
		}
	}
	result := b.run(c)
	if s, ok := result.(starlark.String); ok {
		textFits(float64(len(s)))
		r.charge(len(s) / bytesPerStep)
	}
	if r.m.OnDerive != nil {
		r.m.Derive(result, append(starlark.Tuple{subject}, args...)...)
	}
	return result
}

// defaultValue keeps errors from pointing into the usage, as "-1" would make them.
func (b *builtin) defaultValue(r *renderer, param int) val {
	if l, ok := b.params[param].value.(*literal); ok {
		return l.value
	}
	at := r.at
	defer func() { r.at = at }()
	return b.params[param].value.eval(r, nil)
}

func (b *builtin) usageHint() string { return "It is called as " + b.signature() + "." }

// bound returns b as a value, which for a method knows its subject.
func (r *renderer) bound(b *builtin, subject val) val {
	f := r.function(b.name, func(args starlark.Tuple, kwargs []starlark.Tuple) val { return b.call(r, subject, args, kwargs) })
	f.method = subject != nil
	return f
}

// given reports whether an argument whose default is none was given.
func (c *call) given(i int) bool { return c.args[i] != starlark.None }

func (c *call) flag(i int) bool { return truth(c.args[i]) }

// onText makes a builtin of a function on the subject's printed form.
func onText(change func(string) string) func(*call) val {
	return func(c *call) val { return starlark.String(change(c.str(c.subject))) }
}

// builtins is the whole language's vocabulary.
type builtins struct {
	tags                                                  []tag
	filters, tests, functions                             table
	stringMethods, listMethods, tupleMethods, dictMethods table
}

// The library is built on first use. sync.OnceValue would be an initialization
// cycle, since builtins such as map look up others.
var (
	libraryOnce sync.Once
	theLibrary  builtins
)

func library() *builtins {
	libraryOnce.Do(func() {
		theLibrary = builtins{
			tags: declareTags(),
			filters: newTable(valueFilters(), textFilters(), listFilters(), numberFilters(), webFilters(), dataFilters(),
				ansibleFilters(), ansibleUtilities(), regexFilters(), ipFilters(), randomFilters()),
			tests:         newTable(declareTests(), regexTests(), ansibleTests(), versionTests(), ipTests()),
			functions:     newTable(declareFunctions()),
			stringMethods: newTable(stringMethods()),
			listMethods:   newTable(tupleMethods(), listMethods()),
			tupleMethods:  newTable(tupleMethods()),
			dictMethods:   newTable(dictMethods()),
		}
	})
	return &theLibrary
}

// exampleFile is where the manual's examples belong.
const exampleFile = "templates/example.j2"

// HasFilter reports whether name is a built-in filter.
func HasFilter(name string) bool { return library().filters.find(name) != nil }

// Filters documents the built-in filters, in order of name.
func Filters() []manual.Entry { return library().filters.entries("value | ") }

// Tests documents the built-in tests, in order of name.
func Tests() []manual.Entry { return library().tests.entries("value is ") }

// Functions documents the global functions of templates, in order of name.
func Functions() []manual.Entry { return library().functions.entries("") }

func (t table) entries(prefix string) []manual.Entry {
	var entries []manual.Entry
	for _, name := range t.names() {
		b := t[name]
		if isWord(rune(name[0])) { // a test such as "==" can be named only in select
			entries = append(entries, manual.Entry{Name: name, Usage: prefix + b.signature(), Doc: b.doc, Example: b.example, In: exampleFile})
		}
	}
	return entries
}
