package jinja

import (
	"errors"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// maxDepth bounds the expressions, bodies and values that are being worked on
// at once, and with them Go's stack.
const maxDepth = 10_000

// What work costs in eval's steps, so that a step takes about as long here as
// in Starlark. An expression or a statement is one step.
const (
	bytesPerStep = 4
	turnSteps    = 4  // one turn of a loop
	callSteps    = 10 // a call of a builtin, macro or template
)

// A renderer holds the state of one call of Render.
type renderer struct {
	m     *eval.Machine
	env   Env
	out   *output
	at    place // of the work at hand, for its errors
	depth int
	calls []frame // a mistake leaves them in place, for explain

	meanings meanings // of the template at hand
	// keptNewline is the first include whose final newline Ansible would have dropped,
	// in a template that was written for it. sizeThen is the size of the output after that.
	keptNewline place
	sizeThen    int

	globals  map[string]val
	modules  map[*Template]*fields
	patterns patternCache

	returned val // by a macro that is ending
}

func newRenderer(m *eval.Machine, env Env) *renderer {
	return &renderer{m: m, env: env, patterns: patternCache{m: m}}
}

// A frame says from where a macro, block or template was entered.
type frame struct {
	at       place
	name     string
	meanings meanings
}

func (r *renderer) charge(steps int) { check(r.m.Charge(steps)) }

// descend must be paired with r.depth--.
func (r *renderer) descend() {
	r.depth++
	if r.depth > maxDepth {
		panic(eval.Limit("Look for a macro, include or value that holds itself.", "The template's work is nested more than %d deep.", maxDepth))
	}
	r.charge(1)
}

func (r *renderer) eval(e expr, s *scope) val {
	r.descend()
	v := e.eval(r, s)
	r.depth--
	return v
}

func (r *renderer) exec(body []statement, s *scope) flow {
	r.descend()
	f := flowOn
	for i := 0; i < len(body) && f == flowOn; i++ {
		f = body[i].exec(r, s)
	}
	r.charge(len(body))
	r.depth--
	return f
}

// enter notes a call for the sake of errors. It must be paired with leave.
func (r *renderer) enter(name string) {
	r.charge(callSteps)
	r.calls = append(r.calls, frame{r.at, name, r.meanings})
}

func (r *renderer) leave() {
	last := len(r.calls) - 1
	r.at, r.meanings = r.calls[last].at, r.calls[last].meanings
	r.calls = r.calls[:last]
}

// capture returns what work prints.
func (r *renderer) capture(work func()) val {
	outer := r.out
	r.out = &output{}
	work()
	inner := r.out
	r.out = outer
	return inner.value()
}

// explain gives err the position of the work at hand, and the way there.
func (r *renderer) explain(err error) error {
	const mostNotes = 6
	if _, several := errors.AsType[diag.List](err); several || err == nil {
		return err
	}
	d, ok := errors.AsType[*diag.Diagnostic](r.m.Explain(err))
	if !ok {
		return eval.ErrReported
	}
	note := func(at place, format string, args ...any) {
		pos := at.pos()
		sameLine := func(n diag.Note) bool { return n.Pos.File == pos.File && n.Pos.Line == pos.Line }
		if !sameLine(diag.Note{Pos: d.Pos}) && !slices.ContainsFunc(d.Notes, sameLine) {
			d = d.WithNote(pos, format, args...)
		}
	}
	if d.Pos.File == "" {
		d.Pos = r.at.pos()
	}
	note(r.at, "it was used here")
	for _, f := range slices.Backward(r.calls[max(len(r.calls)-mostNotes, 0):]) {
		note(f.at, "%s was reached from here", f.name)
	}
	return d
}

// A scope holds the variables of a template, a macro call or a loop's turn.
// There are few, so a list beats a map.
type scope struct {
	variables []variable
	parent    *scope
	page      *page
}

type variable struct {
	name  string
	value val
}

func (s *scope) child() *scope { return &scope{parent: s, page: s.page} }

func (s *scope) set(name string, v val) {
	for i := range s.variables {
		if s.variables[i].name == name {
			s.variables[i].value = v
			return
		}
	}
	s.variables = append(s.variables, variable{name, v})
}

// find returns the value of a name that a template set, or nil.
func (s *scope) find(name string) val {
	for ; s != nil; s = s.parent {
		for i := range s.variables {
			if s.variables[i].name == name {
				return s.variables[i].value
			}
		}
	}
	return nil
}

// lookup returns the value of a name, or nil.
func (r *renderer) lookup(name string, s *scope) val {
	if v := s.find(name); v != nil {
		return v
	}
	if v, ok := r.globals[name]; ok {
		return v
	}
	var v val
	if r.env.Global != nil {
		v = r.env.Global(name)
	}
	switch b := library().functions[name]; {
	case v == eval.Broken:
		check(eval.ErrReported)
	case v == nil && name == "self":
		return s.page.self(r)
	case v == nil && b != nil:
		v = r.bound(b, nil)
	}
	if r.globals == nil {
		r.globals = map[string]val{}
	}
	r.globals[name] = v
	return v
}

// names lists the variables in reach, for a suggestion.
func (r *renderer) names(s *scope) (names []string) {
	for ; s != nil; s = s.parent {
		for _, v := range s.variables {
			names = append(names, v.name)
		}
	}
	if r.env.Globals != nil {
		names = append(names, r.env.Globals()...)
	}
	return append(names, library().functions.names()...)
}
