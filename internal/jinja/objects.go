package jinja

import (
	"errors"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// object is the shared part of the values that only templates make.
type object struct{}

func (object) String() string        { return eval.Unprintable("a template's own value") }
func (object) Freeze()               {}
func (object) Truth() starlark.Bool  { return true }
func (object) Hash() (uint32, error) { return 0, errors.New("only data can be a key") }

// undefined stands for something that is not there. It can be stored, tested
// and given a default; any other use is a mistake.
type undefined struct {
	object
	at    place
	why   func() *diag.Diagnostic // called only for a mistake, as suggestions are slow
	blank bool                    // "x if false" prints as nothing, and is false and empty
}

func (u *undefined) Type() string { return "undefined value" }

func (u *undefined) fault() *diag.Diagnostic {
	d := u.why()
	d.Pos = u.at.pos()
	return d
}

// absent returns an undefined value, with the sentence that explains it.
func (r *renderer) absent(detail string) val {
	return &undefined{at: r.at, why: func() *diag.Diagnostic {
		return fault("undefined value", "%s", detail).WithHint(`Test it with "is defined", or add | default(...).`)
	}}
}

func isUndefined(v val) bool {
	_, ok := v.(*undefined)
	return ok
}

func isBlank(v val) bool {
	u, ok := v.(*undefined)
	return ok && u.blank
}

// defined returns v, unless it is undefined.
func defined(v val) val {
	if u, ok := v.(*undefined); ok {
		panic(u.fault())
	}
	return v
}

// A function is a macro, a block, a method or a global such as range.
type function struct {
	object
	r      *renderer
	name   string
	call   func(args starlark.Tuple, kwargs []starlark.Tuple) val
	macro  *macroTag // if it is one
	method bool      // whether it belongs to a string, list or dict
	super  val       // of a block that replaced another
}

func (r *renderer) function(name string, call func(starlark.Tuple, []starlark.Tuple) val) *function {
	return &function{r: r, name: name, call: call}
}

func (f *function) Type() string { return "function" }
func (f *function) Name() string { return f.name }

func (f *function) CallInternal(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (val, error) {
	// The interpreter lends its own stack as args.
	return f.r.guard(func() val { return f.call(append(starlark.Tuple{}, args...), kwargs) })
}

// guard runs work on behalf of Starlark, which expects errors to be returned.
func (r *renderer) guard(work func() val) (v val, err error) {
	at, out, depth, calls := r.at, r.out, r.depth, len(r.calls)
	meanings := r.meanings
	defer func() {
		err = r.explain(caught(recover()))
		r.meanings = meanings
		r.at, r.out, r.depth, r.calls = at, out, depth, r.calls[:calls]
	}()
	return work(), nil
}

const namespaceKind = "namespace"

// fields is a namespace, an imported template or a cycler.
type fields struct {
	object
	scope
	kind string
}

func (f *fields) Type() string { return f.kind }

func (f *fields) Attr(name string) (val, error) {
	for _, v := range f.variables {
		if v.name == name {
			return v.value, nil
		}
	}
	return nil, nil
}

func (f *fields) AttrNames() []string {
	names := make([]string, len(f.variables))
	for i, v := range f.variables {
		names[i] = v.name
	}
	return names
}

// The kinds of sequence, beside dict_keys, dict_values and dict_items.
const (
	rangeKind = "range of numbers" // Starlark takes any "range" for its own Go type
	groupKind = "group"            // a pair that groupby made
)

// A sequence is one of Python's lists that print in a way of their own.
type sequence struct {
	object
	kind   string
	items  starlark.Tuple
	bounds starlark.Tuple // of a range, as it prints them
}

func (s *sequence) Type() string               { return s.kind }
func (s *sequence) Truth() starlark.Bool       { return len(s.items) > 0 }
func (s *sequence) Len() int                   { return len(s.items) }
func (s *sequence) Index(i int) val            { return s.items[i] }
func (s *sequence) Iterate() starlark.Iterator { return s.items.Iterate() }

// markup is text that escape leaves alone. To all else it is a string.
type markup struct{ text starlark.String }

func (m markup) String() string        { return m.text.String() }
func (m markup) Type() string          { return "escaped string" }
func (m markup) Freeze()               {}
func (m markup) Truth() starlark.Bool  { return m.text.Truth() }
func (m markup) Hash() (uint32, error) { return m.text.Hash() }
func (m markup) Plain() (val, error)   { return m.text, nil }
