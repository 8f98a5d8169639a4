package interp

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

// StandIn is the shared part of the values that mean something only in certain
// arguments, such as exists(...). It implements eval.StandIn.
type StandIn struct {
	What string
	Use  string
}

// NewStandIn returns the StandIn for what, with a sentence on where it belongs.
func NewStandIn(what, use string) StandIn { return StandIn{what, use} }

func (s StandIn) String() string { return eval.Unprintable(s.What) }

// Type implements starlark.Value.
func (s StandIn) Type() string { return s.What }

// Freeze implements starlark.Value.
func (s StandIn) Freeze() {}

// Truth implements starlark.Value.
func (s StandIn) Truth() starlark.Bool { return true }

// Hash implements starlark.Value.
func (s StandIn) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", s.What) }

// Misplaced implements eval.StandIn.
func (s StandIn) Misplaced() *diag.Diagnostic {
	return diag.New(diag.Pos{}, "not allowed here", "%s has no meaning in this place.", s.What).WithHint(s.Use)
}

// Misplaced returns the error for the first stand-in in v, or nil if it has none.
func Misplaced(v value.Value) error {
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

// A Handle is the shared part of what declarations return.
type Handle struct {
	StandIn
	name string
}

// NewHandle returns the Handle of a named thing, with a sentence on where it belongs.
func NewHandle(noun, name, use string) Handle { return Handle{StandIn{noun + " " + name, use}, name} }

// Name returns the name that was declared.
func (h Handle) Name() string { return h.name }

// AttrNames implements starlark.HasAttrs.
func (h Handle) AttrNames() []string { return []string{"name"} }

// Attr implements starlark.HasAttrs.
func (h Handle) Attr(field string) (starlark.Value, error) {
	if field != "name" {
		return nil, nil
	}
	return starlark.String(h.name), nil
}

// EmptyMap returns a map with no keys.
func EmptyMap() value.Value { return (*value.Map)(nil).Value() }

// Keywords copies the keyword arguments of the call at pos, as Argument does.
func (in *Interpreter) Keywords(pos diag.Pos, kwargs []starlark.Tuple) *value.Map {
	given := value.NewMap(len(kwargs))
	for _, pair := range kwargs {
		key := eval.Unescape(string(pair[0].(starlark.String)))
		given.Set(key, in.Argument(pos, key, pair[1]))
	}
	return given
}

// Argument copies one argument of the call at pos. One that cannot be copied is
// reported, and stands as eval.Broken.
func (in *Interpreter) Argument(pos diag.Pos, key string, arg starlark.Value) value.Value {
	if p, ok := arg.(interface{ ProviderName() string }); ok && key == "provider" {
		return value.String(p.ProviderName()).At(pos)
	}
	v, err := eval.ToDraft(arg, pos)
	if err != nil {
		in.Errors.Mistakes++ // even if it is only an echo
		in.Errors.ReportAt(pos, key, err)
		return value.Opaque(eval.Broken)
	}
	return v
}

// IsBroken reports whether v stands for a mistake that has been reported.
func IsBroken(v value.Value) bool { return v.Opaque() == eval.Broken }

// Words reads an argument that is a name or a list of names, or is absent.
func (in *Interpreter) Words(pos diag.Pos, argument string, given starlark.Value) []string {
	if given == nil {
		return nil
	}
	v, err := eval.ToValue(given, pos)
	if err == nil && slices.ContainsFunc(v.Items(), func(item value.Value) bool { return item.Str() == "" }) {
		err = InvalidCall(`Write them like ["a", "b"].`, "%s must be a list of names, not %s.", argument, v.Brief())
	}
	in.Errors.ReportAt(pos, argument, err)
	if err != nil {
		return nil
	}
	return v.Strings()
}
