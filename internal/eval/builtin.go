package eval

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

// Func is the Go side of a builtin. It gets its own name, for Unpack.
type Func func(t *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)

// Builtin returns fn as a Starlark function.
func Builtin(name string, fn Func) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return fn(t, name, args, kwargs)
	})
}

// Unpack is starlark.UnpackArgs with diagnostics for errors. It also refuses
// the printed form of deferred text, before a function can hash or encode it
// beyond recognition.
func Unpack(name string, args starlark.Tuple, kwargs []starlark.Tuple, pairs ...any) error {
	params := func() (names []string) {
		for i := 0; i < len(pairs); i += 2 {
			names = append(names, strings.TrimRight(pairs[i].(string), "?"))
		}
		return names
	}
	for _, arg := range args {
		if err := usable(arg); err != nil {
			return err
		}
	}
	for _, pair := range kwargs {
		if key := string(pair[0].(starlark.String)); !slices.Contains(params(), key) {
			return diag.New(diag.Pos{}, "unknown argument", "%s has no argument %q.", name, key).WithHint(diag.Choices(key, params()))
		}
		if err := usable(pair[1]); err != nil {
			return err
		}
	}
	if err := starlark.UnpackArgs(name, args, kwargs, pairs...); err != nil {
		return diag.New(diag.Pos{}, "invalid call", "%s.", err).
			WithHint("It is called as " + name + "(" + strings.Join(params(), ", ") + ").")
	}
	return nil
}

func usable(arg starlark.Value) error {
	switch arg := arg.(type) {
	case broken:
		return ErrReported
	case starlark.String:
		return CheckPrinted(string(arg))
	}
	return nil
}

// Unescape takes the trailing underscore off a name that would otherwise be a
// keyword, such as "pass_".
func Unescape(name string) string {
	bare, escaped := strings.CutSuffix(name, "_")
	if escaped && IsKeyword(bare) {
		return bare
	}
	return name
}

// IsKeyword reports whether Starlark reserves name.
func IsKeyword(name string) bool {
	switch name {
	case "and", "as", "async", "await", "break", "class", "continue", "def", "del", "elif", "else", "except", "finally",
		"for", "from", "global", "if", "import", "in", "is", "lambda", "load", "nonlocal", "not", "or", "pass",
		"raise", "return", "try", "while", "with", "yield":
		return true
	}
	return false
}

// IsUniversal reports whether name is one of Starlark's own builtins.
func IsUniversal(name string) bool { return starlark.Universe.Has(name) }
