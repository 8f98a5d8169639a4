package jinja

import (
	"slices"

	"go.starlark.net/starlark"
)

func tupleMethods() []declaration {
	return []declaration{
		method("index(value)", func(c *call) val { return integer(c.position(c.items(c.subject))) }),
		method("count(value)", func(c *call) val {
			n := 0
			for _, item := range c.items(c.subject) {
				if c.equal(item, c.args[0]) {
					n++
				}
			}
			return integer(n)
		}),
	}
}

func (c *call) position(items []val) int {
	i := slices.IndexFunc(items, func(item val) bool { return c.equal(item, c.args[0]) })
	if i < 0 {
		panic(badValue("The list does not contain the value.").WithHint(`Test for it with "in" first.`))
	}
	return i
}

func listMethods() []declaration {
	return []declaration{
		method("append(item)", func(c *call) val { return c.extend(c.args) }),
		method("extend(items)", func(c *call) val { return c.extend(c.items(c.args[0])) }),
		method("copy", func(c *call) val { return starlark.NewList(c.items(c.subject)) }),
		method("clear", rewriting(func(*call, []val) []val { return nil })),
		method("insert(index, item)", rewriting(func(c *call, items []val) []val {
			i, _ := c.span(len(items), c.whole(c.args[0]), starlark.None, 1)
			return slices.Insert(items, i, c.args[1])
		})),
		method("remove(value)", rewriting(func(c *call, items []val) []val {
			i := c.position(items)
			return slices.Delete(items, i, i+1)
		})),
		method("reverse", rewriting(func(_ *call, items []val) []val { return reversed(items) })),
		method("sort(reverse=false)", rewriting(func(c *call, items []val) []val {
			return c.sorted(items, c.flag(0), func(item val) val { return item })
		})),
		method("pop(index=-1)", func(c *call) val {
			item := defined(c.item(c.subject, "The list", c.whole(c.args[0])))
			rewriting(func(c *call, items []val) []val {
				i := (c.count(c.args[0]) + len(items)) % len(items)
				return slices.Delete(items, i, i+1)
			})(c)
			return item
		}),
	}
}

// writable words the error of changing a frozen list or dict for templates.
func writable(err error) {
	if err != nil {
		panic(fault("read-only value", "Attributes, facts and data cannot be changed.").WithHint("Change a copy, made with | list or dict(...)."))
	}
}

func (c *call) extend(items []val) val {
	list := c.subject.(*starlark.List)
	listFits(float64(list.Len() + len(items)))
	for _, item := range items {
		writable(list.Append(item))
	}
	return starlark.None
}

// rewriting makes a method that replaces a list's items. change gets a copy.
func rewriting(change func(c *call, items []val) []val) func(*call) val {
	return func(c *call) val {
		items := change(c, c.items(c.subject))
		writable(c.subject.(*starlark.List).Clear())
		return c.extend(items)
	}
}

func dictMethods() []declaration {
	view := func(kind string, pick func(pair starlark.Tuple) val) func(*call) val {
		return func(c *call) val {
			pairs := c.pairs(c.subject)
			s := &sequence{kind: kind, items: make(starlark.Tuple, len(pairs))}
			for i, pair := range pairs {
				s.items[i] = pick(pair)
			}
			return s
		}
	}
	return []declaration{
		method("items", view("dict_items", func(pair starlark.Tuple) val { return pair })),
		method("keys", view("dict_keys", func(pair starlark.Tuple) val { return pair[0] })),
		method("values", view("dict_values", func(pair starlark.Tuple) val { return pair[1] })),
		method("get(key, default=none)", func(c *call) val {
			if v := c.element(c.subject, c.args[0]); v != nil {
				return v
			}
			return c.args[1]
		}),
		method("copy", func(c *call) val { return c.dictOf(c.pairs(c.subject)) }),
		method("update(*args, **kwargs)", func(c *call) val {
			c.update(c.subject.(*starlark.Dict))
			return starlark.None
		}),
		method("__setitem__(key, value)", func(c *call) val {
			c.store(c.subject.(*starlark.Dict), c.args[0], c.args[1])
			return starlark.None
		}),
		method("setdefault(key, default=none)", func(c *call) val {
			if c.element(c.subject, c.args[0]) == nil {
				c.store(c.subject.(*starlark.Dict), c.args[0], c.args[1])
			}
			return c.element(c.subject, c.args[0])
		}),
		method("pop(key, *args)", func(c *call) val {
			if len(c.rest) > 0 && c.element(c.subject, c.args[0]) == nil {
				return c.rest[0]
			}
			return c.take(c.args[0])
		}),
		method("popitem", func(c *call) val {
			key := defined(c.end(-1))
			return starlark.Tuple{key, c.take(key)}
		}),
		method("clear", func(c *call) val {
			writable(c.subject.(*starlark.Dict).Clear())
			return starlark.None
		}),
	}
}

// entry returns what a dict holds under key, which must be there.
func (r *renderer) entry(d, key val) val {
	if v := r.element(d, key); v != nil {
		return v
	}
	return defined(r.missing(d, "The dict", key))
}

func (c *call) take(key val) val {
	d := c.subject.(*starlark.Dict)
	v := c.entry(d, key)
	_, _, err := d.Delete(c.keyIn(d, key))
	writable(err)
	return v
}

func (r *renderer) dictOf(pairs []starlark.Tuple) *starlark.Dict {
	d := r.newDict(len(pairs))
	for _, pair := range pairs {
		r.store(d, pair[0], pair[1])
	}
	return d
}
