package jinja

import (
	"go.starlark.net/starlark"
)

func declareFunctions() []declaration {
	return []declaration{
		{"range(start, stop=none, step=1)", "Returns the whole numbers from `start` up to but not including `stop`, or from 0 up to its only argument.",
			"{{ range(1, 4) | join(',') }}", newRange},
		{"dict(*args, **kwargs)", "Returns a new dict, from a dict or a list of pairs and from named arguments.",
			"{{ dict(port=80) }}", func(c *call) val { return c.update(c.newDict(0)) }},
		{"namespace(*args, **kwargs)", "Returns an object whose fields `set` can change, even from inside a loop.",
			"{% set ns = namespace(found=false) %}{% set ns.found = true %}{{ ns.found }}", newNamespace},
		{"cycler(*args)", "Returns an object whose `next()` gives each argument in turn. It also has `current` and `reset()`.",
			"{% set side = cycler('a', 'b') %}{{ side.next() }}{{ side.next() }}", newCycler},
		{"joiner(sep=', ')", "Returns a function that gives nothing the first time, and then `sep`.",
			"{% set comma = joiner() %}{% for n in [1, 2] %}{{ comma() }}{{ n }}{% endfor %}", newJoiner},
	}
}

func newRange(c *call) val {
	start, stop, step := starlark.MakeInt(0), c.whole(c.args[0]), c.whole(c.args[2])
	if c.given(1) {
		start, stop = stop, c.whole(c.args[1])
	}
	if step.Sign() == 0 {
		panic(badValue("A range's step cannot be 0."))
	}
	length := max(-c.count(start.Sub(stop).Div(step)), 0)
	listFits(float64(length))
	c.charge(length * (1 + bitLength(start) + bitLength(stop)))
	s := &sequence{kind: rangeKind, items: make(starlark.Tuple, length), bounds: starlark.Tuple{start, stop}}
	if !c.equal(step, integer(1)) {
		s.bounds = append(s.bounds, step)
	}
	for i := range s.items {
		s.items[i], start = start, start.Add(step)
	}
	return s
}

// update adds to d what dict(...) would make of the call's arguments.
func (c *call) update(d *starlark.Dict) *starlark.Dict {
	var items []val
	switch {
	case len(c.rest) > 1:
		panic(badCall("Only one dict or list of pairs can be given.").WithHint("Merge several with the filter combine."))
	case len(c.rest) == 1 && isDict(c.plain(c.rest[0], "be a dict")):
		items = pairValues(c.pairs(c.rest[0]))
	case len(c.rest) == 1:
		items = c.items(c.rest[0])
	}
	for _, item := range append(items, pairValues(c.named)...) {
		pair := c.items(item)
		if len(pair) != 2 {
			panic(badValue("A dict is made of pairs, but one item has length %d.", len(pair)))
		}
		c.store(d, pair[0], pair[1])
	}
	return d
}

func newNamespace(c *call) val {
	ns := &fields{kind: namespaceKind}
	for key, v := range c.update(c.newDict(0)).Entries() {
		ns.variables = append(ns.variables, variable{c.text(key), v})
	}
	return ns
}

func newCycler(c *call) val {
	if len(c.rest) == 0 {
		panic(badCall("cycler takes the values to go through.").WithHint(`Write cycler("odd", "even").`))
	}
	cycler, at := &fields{kind: "cycler"}, 0
	moveTo := func(i int) {
		at = i % len(c.rest)
		cycler.set("current", c.rest[at])
	}
	moveTo(0)
	cycler.set("next", c.function("next", func(starlark.Tuple, []starlark.Tuple) val {
		defer moveTo(at + 1)
		return c.rest[at]
	}))
	cycler.set("reset", c.function("reset", func(starlark.Tuple, []starlark.Tuple) val {
		moveTo(0)
		return starlark.None
	}))
	return cycler
}

func newJoiner(c *call) val {
	var next val = starlark.String("")
	return c.function("joiner", func(starlark.Tuple, []starlark.Tuple) (v val) {
		v, next = next, c.args[0]
		return v
	})
}
