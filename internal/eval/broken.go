package eval

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Broken stands in for a value that a reported mistake kept from being made. It
// absorbs whatever is done to it, so that the file runs on to its next mistake
// without echoes of the first.
const Broken = broken(0)

// brokenType is how Explain knows the interpreter's complaints about Broken, so
// it is spelt as no honest message would be.
const (
	brokenName = "broken value"
	brokenType = "<" + brokenName + ">"
)

type broken int

func (broken) String() string        { return Unprintable(brokenName) }
func (broken) Type() string          { return brokenType }
func (broken) Freeze()               {}
func (broken) Truth() starlark.Bool  { return false }
func (broken) Hash() (uint32, error) { return 0, nil }
func (broken) Name() string          { return brokenType }
func (broken) AttrNames() []string   { return nil }

func (broken) Attr(string) (starlark.Value, error)              { return Broken, nil }
func (broken) Get(starlark.Value) (starlark.Value, bool, error) { return Broken, true, nil }
func (broken) Iterate() starlark.Iterator                       { return starlark.Tuple{}.Iterate() }

func (broken) Binary(syntax.Token, starlark.Value, starlark.Side) (starlark.Value, error) {
	return Broken, nil
}

func (broken) CallInternal(*starlark.Thread, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
	return Broken, nil
}
