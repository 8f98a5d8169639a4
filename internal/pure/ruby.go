package pure

import (
	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/ruby"
)

func rubyModule() member {
	return member{
		usage: "ruby",
		doc: "Gives values the meanings that they have in Ruby 3.1, for code that was ported from Chef. " +
			"A template gets the same from a first line of `{# meanings: ruby #}`.",
		example: `ruby.truthy("")`, gives: "True",
		members: rubyMembers,
	}
}

func rubyMembers() []member {
	return []member{{
		usage:   "ruby.truthy(value)",
		doc:     "Whether Ruby takes the value as true. Only `None` and `False` are false: `0`, `\"\"` and `[]` are true.",
		example: `ruby.truthy(0)`, gives: "True",
		run: onValue(func(_ *call, v starlark.Value) (starlark.Value, error) {
			return starlark.Bool(ruby.Truthy(v)), nil
		}),
	}, {
		usage: "ruby.str(value)",
		doc: "What Ruby's `to_s` and `\"#{value}\"` give: nothing for `None`, `true` and `false` in lower case, " +
			"and lists and dicts as `ruby.inspect` writes them. Deferred text stays as it is. A dict with the key `#to_s` stands for an object, and gives that value.",
		example: `ruby.str(True) + ruby.str(None)`, gives: `"true"`,
		run: onValue(func(c *call, v starlark.Value) (starlark.Value, error) {
			if _, deferred := v.(*eval.Deferred); deferred {
				return v, nil
			}
			return c.printed(ruby.Str(v))
		}),
	}, {
		usage: "ruby.inspect(value)", doc: "The value as Ruby's `inspect` writes it.",
		example: `ruby.inspect({1: [None, 1e20]})`, gives: `"{1=>[nil, 1.0e+20]}"`,
		run: onValue(func(c *call, v starlark.Value) (starlark.Value, error) {
			v, err := c.known(v)
			if err != nil {
				return nil, err
			}
			return c.printed(ruby.Inspect(v))
		}),
	}}
}

// onValue makes a function of one value, which may be deferred text or a View.
func onValue(f func(*call, starlark.Value) (starlark.Value, error)) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		var v starlark.Value
		if err := eval.Unpack(c.name, c.args, c.kwargs, "value", &v); err != nil {
			return nil, err
		}
		return f(c, v)
	}
}

// printed returns text as a result, and counts the work of making it.
func (c *call) printed(text string, err error) (starlark.Value, error) {
	if err != nil {
		return nil, err
	}
	return starlark.String(text), c.charge(len(text))
}
