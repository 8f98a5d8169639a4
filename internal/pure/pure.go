// Package pure is the library that Starlark code and templates share. Its
// results depend only on its arguments and, for platform, on facts.
package pure

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
)

// Facts returns the fact at path, or null if there is none.
type Facts func(path ...string) (value.Value, error)

// A member is one name of the library, with its docs. It is a function if its
// usage shows a call, a module if it has members, and otherwise a field.
type member struct {
	usage, doc     string
	example, gives string // an expression and its printed result, on Debian 12
	run            func(c *call) (starlark.Value, error)
	members        func() []member
}

func (m member) name() string {
	name, _, _ := strings.Cut(m.usage, "(")
	return name
}

func library() []member {
	return []member{
		reModule(), jsonModule(), yamlModule(), versionModule(), ipModule(), pathModule(),
		sha256Function(), sha1Function(), md5Function(), cryptFunction(), base64Module(),
		shellQuoteFunction(), deepMergeFunction(), platformModule(), rubyModule(),
		sumFunction(), roundFunction(), ceilFunction(), floorFunction(), sprintfFunction(),
	}
}

// Names returns the names that Lookup knows.
func Names() []string {
	var names []string
	for _, m := range library() {
		names = append(names, m.name())
	}
	return names
}

// Lookup returns the function or module called name, or nil. Its functions must
// be called on the thread of an eval.Machine. Only platform calls facts.
func Lookup(name string, facts Facts) starlark.Value {
	for _, m := range library() {
		switch {
		case m.name() != name:
		case m.members == nil:
			return (&shared{facts: facts}).function(m.name(), m.run)
		default:
			return newModule(m, &shared{facts: facts})
		}
	}
	return nil
}

// Manual documents every module, function and field.
func Manual() []manual.Entry {
	var entries []manual.Entry
	for _, m := range allMembers() {
		entries = append(entries, manual.Entry{
			Name: m.name(), Usage: m.usage, Doc: m.doc,
			Example: "result = " + m.example + "\n# " + m.gives,
		})
	}
	return entries
}

func allMembers() []member {
	var all []member
	for _, m := range library() {
		all = append(all, m)
		if m.members != nil {
			all = append(all, m.members()...)
		}
	}
	return all
}

// shared is what the functions of one module have in common.
type shared struct {
	facts    Facts
	patterns patternCache
}

func (s *shared) function(name string, run func(*call) (starlark.Value, error)) starlark.Value {
	return eval.Builtin(name, func(t *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if slices.Contains(args, starlark.Value(eval.Broken)) {
			return eval.Broken, nil
		}
		result, err := run(&call{shared: s, thread: t, name: name, args: args, kwargs: kwargs})
		if err != nil {
			return nil, err
		}
		eval.Of(t).Derive(result, args...)
		return result, nil
	})
}

// A module is a Record that says what it has when asked for what it lacks, since
// people arrive with Python's and Ruby's names.
type module struct {
	*eval.Record
	name string
}

func newModule(m member, s *shared) module {
	members := m.members()
	record := &eval.Record{Kind: "module"}
	for _, inner := range members {
		record.Names = append(record.Names, strings.TrimPrefix(inner.name(), m.name()+"."))
	}
	record.Lookup = func(name string) (starlark.Value, error) {
		inner := members[slices.Index(record.Names, name)]
		if inner.name() == inner.usage {
			return inner.run(&call{shared: s, name: inner.name()})
		}
		return s.function(inner.name(), inner.run), nil
	}
	return module{record, m.name()}
}

func (m module) Attr(name string) (starlark.Value, error) {
	if !slices.Contains(m.Names, name) {
		return nil, diag.New(diag.Pos{}, "unknown name", "%s has no %q.", m.name, name).WithHint(diag.Choices(name, m.Names))
	}
	return m.Lookup(name)
}
