package nodedata

import (
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/glob"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/cookbook"
	"simmer/runner/facts"
	"simmer/runner/interp"
)

// A Machine answers questions about the node's files. Each answer is recorded as a fact.
type Machine struct {
	star  *interp.Interpreter
	facts *Facts
}

// NewMachine returns a Machine that asks the source of known.
func NewMachine(star *interp.Interpreter, known *Facts) *Machine { return &Machine{star, known} }

// Builtins returns machine.
func (m *Machine) Builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: "machine.exists(path), machine.read(path), machine.glob(pattern)",
		Doc: "Asks about the node's files while compiling, before any step has run. `exists` follows links. `read` gives a file's text, or `None` " +
			"if there is none. `glob` gives the paths that fit a shell's pattern, in order. With a final slash, `exists` and `glob` find only folders.\n\n" +
			"Each answer is an input like a fact: the plan records it, `apply` checks it again, and `simmer facts --json` saves it. " +
			"What other users cannot read is sensitive, and is never saved.",
		Example: "if machine.exists(\"/dev/ipmi0\"):\n    package(\"ipmitool\")",
		Where:   interp.Anywhere, Value: func() starlark.Value {
			questions := []string{facts.Exists, facts.Glob, facts.Read}
			return &eval.Record{Kind: "machine", Names: questions, Lookup: func(question string) (starlark.Value, error) {
				return eval.Builtin("machine."+question, func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
					var path string
					if err := eval.Unpack(name, args, kwargs, "path", &path); err != nil {
						return nil, err
					}
					return m.ask(question, path)
				}), nil
			}}
		},
	}}
}

func (m *Machine) ask(question, given string) (starlark.Value, error) {
	path, err := (&resources.Prop{Kind: resources.Path}).Accept(value.String(given))
	if err != nil {
		return nil, diag.New(diag.Pos{}, "invalid argument", "The path of machine.%s %s.", question, err).WithHint("Start it with a slash.")
	}
	if _, err := glob.Match(given, ""); question == facts.Glob && (err != nil || strings.Contains(given, "**") || strings.Contains(given, "{")) {
		return nil, interp.InvalidCall("Use *, ? and [...], with one call for each depth or choice.", "%q is not a pattern that machine.glob takes.", given)
	}
	m.star.NoteDataRead("machine")
	asked := path.Str()
	if question != facts.Read && strings.HasSuffix(given, "/") && asked != "/" {
		asked += "/" // it asks for a folder
	}
	name := facts.ReadName(question, asked)
	if _, _, err := m.facts.source.Get(name); err != nil { // so that it has this line
		return nil, err
	}
	count := len(m.facts.read)
	answer, err := m.facts.At(name)
	if err != nil {
		return nil, err
	}
	m.star.Machine.Allow(len(answer.Str()))
	if len(m.facts.read) > count {
		fact := &m.facts.read[count]
		fact.Source, fact.Private = cookbook.Short(m.star.Caller().String()), m.facts.source.Private(name)
		if fact.Private && question == facts.Read {
			m.star.Masks.AddFile(answer)
		} else if fact.Private {
			m.star.Masks.Add(answer)
		}
	}
	return eval.FromValue(answer), nil
}
