package ruby

import (
	"context"
	"strings"

	"simmer/internal/diag"
	"simmer/tools/format"
	"simmer/tools/importer"
	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A File is one of Ruby or ERB.
type File struct {
	Name       string        // its path in the source tree
	Language   code.Language // what it becomes
	LinesAbove int           // in that file, if this is only a part of it
	Tree       *rubyast.File // nil until it is parsed, and if it cannot be

	// Unported and Review are what its translation has found.
	Unported, Review []importer.Place

	text   string
	lines  []string
	ruby   string          // of a template, the Ruby that it means
	pieces []rubyast.Piece // of a template

	names      map[string]bool            // all that its nodes have, but for calls
	modules    map[string]bool            // the last parts of the names of its modules and classes
	constants  map[string]bool            // those that it sets
	changes    map[string][]*rubyast.Node // see Changes
	comments   map[int]string             // by line
	matchLines []int                      // those that read the last match
}

// NewFile returns a file of Ruby, yet to be parsed.
func NewFile(name, text string) *File {
	text = strings.ReplaceAll(text, "\r\n", "\n") // Ruby reads it so
	return &File{Name: name, text: text, lines: strings.Split(text, "\n"), ruby: text}
}

// NewTemplate returns a file of ERB, yet to be parsed. compile has the rules of its tags.
func NewTemplate(name, text string, compile func(string) (string, []rubyast.Piece)) *File {
	f := NewFile(name, text)
	f.Language = code.Jinja
	f.ruby, f.pieces = compile(text)
	return f
}

// Parse gives each file its tree. One that is not valid gets none, and a fault at its index.
func Parse(ctx context.Context, files []*File) (faults []error, err error) {
	texts := make([]string, len(files))
	for i, f := range files {
		texts[i] = f.ruby
	}
	trees, err := rubyast.Parse(ctx, texts)
	faults = make([]error, len(files))
	for i, tree := range trees {
		f := files[i]
		if tree.Refusal != nil {
			tree.Refusal.Pos = diag.At(f.Name, f.LinesAbove+1, 0)
			faults[i] = tree.Refusal
			continue
		}
		if tree.Fault == nil {
			f.setTree(tree)
			continue
		}
		at := diag.At(f.Name, f.LinesAbove+tree.Fault.Line, 0)
		faults[i] = diag.New(at, "invalid Ruby", "Ruby says: %s.", tree.Fault.Text).WithHint("Mend it, and import again.")
	}
	return faults, err
}

func (f *File) setTree(tree *rubyast.File) {
	f.Tree, f.names, f.constants, f.comments = tree, map[string]bool{}, map[string]bool{}, map[int]string{}
	f.modules, f.changes = map[string]bool{}, map[string][]*rubyast.Node{}
	for n := range rubyast.Walk(tree.Body...) {
		if !n.Is(rubyast.Call) {
			f.names[n.Name] = true
		}
		if n.Is(rubyast.Assign) && n.Receiver.Is(rubyast.Constant) {
			f.constants[n.Receiver.Name] = true
		}
		root, _ := KeysOf(n.Receiver)
		if root.Is(rubyast.Local) && (n.Is(rubyast.Assign, rubyast.Update) || n.Is(rubyast.Call) && ChangesInPlace(n)) {
			f.changes[root.Name] = append(f.changes[root.Name], n)
		}
		if n.Is(rubyast.Module, rubyast.Class) {
			f.modules[n.Name[strings.LastIndex(n.Name, ":")+1:]] = true
		}
		if readsLastMatch(n) {
			f.matchLines = append(f.matchLines, n.Line)
		}
	}
	for _, c := range tree.Comments {
		f.comments[c.Line] = c.Text
	}
}

// SetsConstant reports whether the file assigns one of that name.
func (f *File) SetsConstant(name string) bool { return f.constants[name] }

// Declares reports whether the file has a module or class whose name ends with the given part.
func (f *File) Declares(module string) bool { return f.modules[module] }

// Changes returns the nodes that assign a local variable, or change its value in place.
func (f *File) Changes(local string) []*rubyast.Node { return f.changes[local] }

// line returns one of the file as it is written, or the nearest that there is.
func (f *File) line(number int) string { return f.lines[max(min(number, len(f.lines)), 1)-1] }

func (f *File) write(statements []*code.Statement) (string, error) {
	if f.Language == code.Jinja {
		return code.WriteJinja(statements), nil
	}
	data, err := format.Source(f.Name+".star", []byte(code.WriteStarlark(statements)))
	if err != nil {
		return "", code.Invalid(f.Name, err)
	}
	return string(data), nil
}
