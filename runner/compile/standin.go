package compile

import (
	"fmt"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

// standIn is the shared part of the values that mean something only in certain
// arguments, such as exists(...). It implements eval.StandIn.
type standIn struct {
	what string
	use  string // a sentence on where it belongs
}

func (s standIn) String() string        { return eval.Unprintable(s.what) }
func (s standIn) Type() string          { return s.what }
func (s standIn) Freeze()               {}
func (s standIn) Truth() starlark.Bool  { return true }
func (s standIn) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", s.what) }

func (s standIn) Misplaced() *diag.Diagnostic {
	return diag.New(diag.Pos{}, "not allowed here", "%s has no meaning in this place.", s.what).WithHint(s.use)
}

// misplaced returns the error for the first stand-in in v, or nil if it has none.
func misplaced(v value.Value) error {
	if !v.Holds(value.OpaqueKind) {
		return nil
	}
	_, err := v.Rewrite(func(leaf value.Value) (value.Value, error) {
		if s, ok := leaf.Opaque().(eval.StandIn); ok {
			return leaf, s.Misplaced()
		}
		return leaf, nil
	})
	return err
}

// An existence is what exists(path) returns.
type existence struct {
	standIn
	c    *compiler
	path value.Value
}

// Truth reports "if exists(...)", which would otherwise always hold.
func (e *existence) Truth() starlark.Bool {
	e.c.report(diag.New(diag.Pos{}, "guard is not known yet", "exists(...) is checked at a resource's turn, so it is neither true nor false while compiling.").
		WithHint(e.use))
	return false
}

func (c *compiler) exists(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var given starlark.Value
	if err := eval.Unpack("exists", args, kwargs, "path", &given); err != nil {
		return nil, err
	}
	path, err := eval.ToValue(given, c.machine.Caller())
	if err == nil && (!path.IsText() || path.Equal(value.String(""))) {
		err = diag.New(diag.Pos{}, "invalid call", "exists takes a path, not %s.", path.Brief()).WithHint(`Write exists("/path").`)
	}
	return &existence{standIn{"exists(...)", "Pass it as only_if or not_if, alone or in a list."}, c, path}, err
}
