package pure

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

// A call is one use of a function or field.
type call struct {
	*shared
	thread *starlark.Thread // nil for a field
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

// unpack is eval.Unpack for a function that must see its arguments' content.
func (c *call) unpack(pairs ...any) (err error) {
	args, kwargs := slices.Clone(c.args), slices.Clone(c.kwargs)
	for i := range args {
		if args[i], err = c.known(args[i]); err != nil {
			return err
		}
	}
	for i, pair := range kwargs {
		arg, err := c.known(pair[1])
		if err != nil {
			return err
		}
		kwargs[i] = starlark.Tuple{pair[0], arg}
	}
	return eval.Unpack(c.name, args, kwargs, pairs...)
}

// known returns the plain form of v, and counts the work of reading it.
func (c *call) known(v starlark.Value) (starlark.Value, error) {
	v, err := eval.Plain(v)
	if err != nil {
		return nil, err
	}
	if u, ok := v.(eval.Unknown); ok {
		return nil, u.Misuse("be given to " + c.name)
	}
	text, _ := starlark.AsString(v)
	return v, c.charge(len(text))
}

// charge counts work on so many bytes against the step limit.
func (c *call) charge(bytes int) error {
	const bytesPerStep = 64
	return eval.Of(c.thread).Charge(1 + bytes/bytesPerStep)
}

// texts returns the strings in v, which is one string or nested lists of them.
func (c *call) texts(v starlark.Value) ([]string, error) {
	data, err := eval.ToValue(v, diag.Pos{})
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, item := range data.AppendFlat(nil) {
		if _, err := c.known(eval.FromValue(item)); err != nil {
			return nil, err
		}
		if item.Kind() != value.StringKind {
			return nil, c.invalid("Put it in quotes, or convert it with str(...).", "got %s, want a string", item.Brief())
		}
		texts = append(texts, item.Str())
	}
	return texts, nil
}

// variadic returns the arguments of a function that takes any number of strings.
func (c *call) variadic() ([]string, error) {
	if err := eval.Unpack(c.name, nil, c.kwargs); err != nil {
		return nil, err
	}
	return c.texts(c.args)
}

// invalid returns the error for an argument that is wrong in the given way.
func (c *call) invalid(hint, format string, args ...any) error {
	return diag.New(diag.Pos{}, "invalid call", c.name+": "+format+".", args...).WithHint(hint)
}

// onText makes a function of one string.
func onText(param string, f func(c *call, text string) (starlark.Value, error)) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		var text string
		if err := c.unpack(param, &text); err != nil {
			return nil, err
		}
		return f(c, text)
	}
}

// sortedBy makes a function that sorts a list of strings by what parse reads.
func sortedBy[T any](param string, parse func(*call, string) (T, error), compare func(a, b T) int) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		var list starlark.Iterable
		if err := c.unpack(param, &list); err != nil {
			return nil, err
		}
		texts, err := c.texts(list)
		parsed := make(map[string]T, len(texts))
		for i := 0; i < len(texts) && err == nil; i++ {
			parsed[texts[i]], err = parse(c, texts[i])
		}
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(texts, func(a, b string) int { return compare(parsed[a], parsed[b]) })
		return eval.FromValue(value.Strings(texts...)), nil
	}
}

// bounded returns text, unless it is beyond the limit.
func bounded(text string) (starlark.Value, error) {
	return starlark.String(text), eval.TextFits(float64(len(text)))
}
