package pure

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

func shellQuoteFunction() member {
	return member{
		usage: "shell_quote(words)",
		doc: "Quotes a string or number as one word of a POSIX shell command. A list gives its words, joined by spaces.\n\n" +
			"Deferred text is quoted at its step.",
		example: `shell_quote(["rm", "--", "my file"])`, gives: `"rm -- 'my file'"`,
		run: shellQuote,
	}
}

func shellQuote(c *call) (starlark.Value, error) {
	var arg starlark.Value
	if err := eval.Unpack(c.name, c.args, c.kwargs, "words", &arg); err != nil {
		return nil, err
	}
	words, err := eval.ToValue(arg, diag.Pos{})
	if err != nil {
		return nil, err
	}
	var out output
	for i, word := range words.AppendFlat(nil) {
		if i > 0 {
			out.write(" ")
		}
		switch word.Kind() {
		case value.StringKind, value.DeferredKind:
			out.filtered(word, "shell_quote")
		case value.IntKind, value.FloatKind:
			out.write(eval.FromValue(word).String())
		default:
			return nil, c.invalid("Pass the text that the command expects.", "got %s, want a string or a number", word.Kind())
		}
	}
	return out.result(c)
}

func deepMergeFunction() member {
	return member{
		usage: `deep_merge(*dicts, lists = "replace")`,
		doc: "A new dict in which each argument is laid over those before it. Dicts merge key by key, at any depth; any other later value wins, `None` too.\n\n" +
			"`lists` says what becomes of two lists: `\"replace\"` takes the later, `\"append\"` joins them, and `\"union\"` joins them without repeats.",
		example: `deep_merge({"tls": {"port": 443, "on": False}}, {"tls": {"on": True}})`, gives: `{"tls": {"port": 443, "on": True}}`,
		run: deepMerge,
	}
}

func deepMerge(c *call) (starlark.Value, error) {
	lists := "replace"
	if err := eval.Unpack(c.name, nil, c.kwargs, "lists?", &lists); err != nil {
		return nil, err
	}
	if ways := []string{"replace", "append", "union"}; !slices.Contains(ways, lists) {
		return nil, c.invalid(diag.Choices(lists, ways), "lists cannot be %q", lists)
	}
	conflict := func(low, high value.Value) value.Value {
		switch {
		case lists == "replace" || low.Kind() != value.ListKind || high.Kind() != value.ListKind:
			return high
		case lists == "union":
			return value.List(value.Union(low.List(), high.List())...)
		}
		return value.List(slices.Concat(low.List(), high.List())...)
	}
	dicts, err := eval.ToData(c.args, diag.Pos{}) // together, so that the limits hold for the sum
	if err != nil {
		return nil, err
	}
	merged := value.NewMap(0).Value()
	for i, dict := range dicts.List() {
		if dict.Kind() != value.MapKind {
			return nil, c.invalid("Pass {} for a layer that is not there.", "argument %d is %s, not a dict", i+1, dict.Brief())
		}
		merged = value.Merge(merged, dict, conflict)
		if err := eval.Of(c.thread).Charge(merged.Map().Len()); err != nil {
			return nil, err
		}
	}
	return eval.FromValue(merged), nil
}
