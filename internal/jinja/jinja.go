// Package jinja renders Jinja2 templates on Starlark values. A template's first line
// may ask for the meanings of Ansible, Jinja2 3.1 or Ruby; docs/guides/templates.md
// says what each changes.
//
// The first mistake ends a parse or a render. Inside the package it travels as
// a panic with a *diag.Diagnostic or a failure, which every way in recovers.
package jinja

import (
	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

// A Template is a parsed template. It does not change, so any number of
// renders may share it.
type Template struct {
	// File names the template in diagnostics.
	File    string
	Dialect Dialect

	text          string
	start         int    // of the body, after the header
	finalNewlines int    // how many the output must end in
	lineEnd       string // what those are
	body          []statement
	blocks        map[string]*blockTag
}

// Env is what a template sees of the world. Any of its functions may be nil.
type Env struct {
	// Global returns the value of a name that the template did not set, or nil.
	Global func(name string) starlark.Value
	// Globals lists such names, for suggestions.
	Globals func() []string
	// Filter returns a filter that is not built in, or nil.
	Filter func(name string) starlark.Callable
	// Load returns the template that from includes, imports or extends, parsed
	// with from's Dialect. Its error wraps fs.ErrNotExist if there is none.
	Load func(from *Template, name string) (*Template, error)
}

// Parse parses text, which was read from file. includer is the Dialect of the template
// that includes it, or nil. The error is a *diag.Diagnostic.
func Parse(file, text string, includer *Dialect) (t *Template, err error) {
	defer func() {
		if err = caught(recover()); err != nil {
			t = nil
		}
	}()
	t = &Template{File: file, text: text}
	t.readHeader(includer)
	p := newParser(t)
	t.body, _ = p.statements(nil)
	return t, nil
}

// Render returns t's output, which is deferred text if t printed any. Its work
// counts against m's limits. Its error is a diagnostic, or eval.ErrReported.
func (t *Template) Render(m *eval.Machine, env Env) (text value.Value, err error) {
	r := newRenderer(m, env)
	r.out, r.at = &output{}, place{t: t}
	defer func() { err = r.explain(caught(recover())) }()
	r.run(t, nil)
	if r.keptNewline.t != nil && (r.out.size != r.sizeThen || t.finalNewlines == 0) {
		r.at = r.keptNewline
		panic(departure("Ansible drops the final newline of the template that is included here."))
	}
	for range t.finalNewlines - t.Dialect.meanings.finalNewlines(r.out.run.String()) {
		r.out.write(t.lineEnd)
	}
	return r.out.text(), nil
}

// Sprintf is Python's format % values. Its work counts against m's limits.
func Sprintf(m *eval.Machine, format string, values starlark.Tuple) (text starlark.Value, err error) {
	defer func() { err = caught(recover()) }()
	return newRenderer(m, Env{}).percent(format, values), nil
}

// val is short for the type that nearly every line here handles.
type val = starlark.Value

// A place is a byte offset in a template. Lines are counted only for errors.
type place struct {
	t      *Template
	offset int
}

func (p place) pos() diag.Pos { return diag.Offset(p.t.File, p.t.text, p.offset) }

// A failure carries another package's error up to the way in.
type failure struct{ err error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// caught returns the mistake that recover gave. Any other panic is a bug, and
// goes on.
func caught(recovered any) error {
	switch e := recovered.(type) {
	case nil:
		return nil
	case *diag.Diagnostic:
		return e
	case failure:
		return e.err
	}
	panic(recovered)
}

// fault returns a mistake that will be given the position of the work at hand.
func fault(summary, format string, args ...any) *diag.Diagnostic {
	return diag.New(diag.Pos{}, summary, format, args...)
}

func wrongType(format string, args ...any) *diag.Diagnostic {
	return fault("wrong type", format, args...)
}

func badValue(format string, args ...any) *diag.Diagnostic {
	return fault("invalid value", format, args...)
}

func badCall(format string, args ...any) *diag.Diagnostic {
	return fault("invalid call", format, args...)
}
