package pure

import (
	"math"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"simmer/internal/eval"
	"simmer/internal/jinja"
	"simmer/internal/ruby"
)

func sumFunction() member {
	return member{
		usage: "sum(numbers)", doc: "The sum of a list of numbers, which for an empty list is 0.",
		example: `sum([1, 2, 0.5])`, gives: "3.5",
		run: func(c *call) (starlark.Value, error) {
			var numbers starlark.Iterable
			if err := c.unpack("numbers", &numbers); err != nil {
				return nil, err
			}
			var total starlark.Value = starlark.MakeInt(0)
			for item := range starlark.Elements(numbers) {
				n, err := c.number(item)
				if err == nil {
					total, err = eval.Binary(syntax.PLUS, total, n)
				}
				if err != nil {
					return nil, err
				}
			}
			return total, nil
		},
	}
}

func roundFunction() member {
	return member{
		usage: "round(number, places = 0)",
		doc: "The nearest whole number, or with `places` the nearest with so many decimal places. " +
			"A half goes away from zero, as in Ruby and Puppet.",
		example: `[round(2.5), round(2.675, 2), round(1250, -2)]`, gives: "[3, 2.68, 1300]",
		run: func(c *call) (starlark.Value, error) {
			var arg starlark.Value
			var places int
			if err := c.unpack("number", &arg, "places?", &places); err != nil {
				return nil, err
			}
			n, err := c.number(arg)
			if err != nil {
				return nil, err
			}
			return ruby.Round(n, places), nil
		},
	}
}

func ceilFunction() member {
	return member{
		usage: "ceil(number)", doc: "The smallest whole number that is not below the given one.",
		example: `ceil(7 / 2)`, gives: "4", run: rounding(math.Ceil),
	}
}

func floorFunction() member {
	return member{
		usage: "floor(number)", doc: "The largest whole number that is not above the given one.",
		example: `floor(-3.5)`, gives: "-4", run: rounding(math.Floor),
	}
}

func rounding(round func(float64) float64) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		var arg starlark.Value
		if err := c.unpack("number", &arg); err != nil {
			return nil, err
		}
		n, err := c.number(arg)
		if f, isFloat := n.(starlark.Float); isFloat {
			return starlark.NumberToInt(starlark.Float(round(float64(f))))
		}
		return n, err
	}
}

// number returns v, which must be an int or a finite float.
func (c *call) number(v starlark.Value) (starlark.Value, error) {
	v, err := c.known(v)
	if err != nil {
		return nil, err
	}
	switch n := v.(type) {
	case starlark.Int:
		return n, nil
	case starlark.Float:
		if math.IsInf(float64(n), 0) || math.IsNaN(float64(n)) {
			return nil, c.invalid("Look for a division by zero.", "got %s, want a finite number", n)
		}
		return n, nil
	}
	return nil, c.invalid("Convert it with int(...) or float(...).", "got %s, want a number", v.Type())
}

func sprintfFunction() member {
	return member{
		usage: "sprintf(format, *values)",
		doc: "Fills the fields of a format, as `%` does in Python and in templates. " +
			"Unlike Starlark's own `%`, it takes flags, a width and a precision: `%05d`, `%.2f`, `%-10s`, `%#o`.",
		example: `sprintf("%04o %.1f%%", 420, 99.54)`, gives: `"0644 99.5%"`,
		run: func(c *call) (starlark.Value, error) {
			var format string
			if err := eval.Unpack(c.name, c.args[:min(len(c.args), 1)], c.kwargs, "format", &format); err != nil {
				return nil, err
			}
			return jinja.Sprintf(eval.Of(c.thread), format, c.args[min(len(c.args), 1):])
		},
	}
}
