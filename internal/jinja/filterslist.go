package jinja

import (
	"slices"

	"go.starlark.net/starlark"
)

func valueFilters() []declaration {
	return []declaration{
		{"default d(default_value='', boolean=false)", "Gives `default_value` if the value is undefined, or with `boolean` also if it is false.",
			"{{ port | default(80) }}", func(c *call) val {
				if c.meanings.isUnset(c.subject) || c.flag(1) && !c.meanings.truth(c.subject) {
					return c.args[0]
				}
				return c.subject
			}},
		{"attr(name)", "Reads the field or method that has the given name, and never a key.", "{{ namespace(port=80) | attr('port') }}", func(c *call) val {
			name := c.text(c.args[0])
			if v := c.field(c.container(c.subject), name); v != nil {
				return v
			}
			return c.absent("The " + typeName(c.subject) + " has no field " + brief(name) + ".")
		}},
		{"length count", "Counts the items of a list or dict, or the characters of a string.", "{{ [1, 2] | length }}",
			func(c *call) val { return integer(c.length(c.subject)) }},
		{"string", "Gives the text that printing the value would.", "{{ 80 | string + '/tcp' }}",
			func(c *call) val { return c.join(nil, []val{c.subject}) }},
	}
}

func listFilters() []declaration {
	const users = "{{ [{'name': 'ann', 'admin': true}, {'name': 'bob', 'admin': false}]"
	return []declaration{
		{"list", "Makes a new list of the items.", "{{ 'ab' | list }}", func(c *call) val { return starlark.NewList(slices.Clone(c.items(c.subject))) }},
		{"first", "Gives the first item, which is undefined if there is none.", "{{ [1, 2] | first }}", func(c *call) val { return c.end(0) }},
		{"last", "Gives the last item, which is undefined if there is none.", "{{ [1, 2] | last }}", func(c *call) val { return c.end(-1) }},
		{"join(d='', attribute=none)", "Prints the items, or an attribute of each, with `d` between them.", "{{ [80, 443] | join(', ') }}",
			func(c *call) val {
				items := c.attributes(c.args[1])
				if c.meanings == rubyMeanings {
					return joinNested(c, items)
				}
				return c.join(c.args[0], items)
			}},
		{"reverse", "Reverses a list or a string.", "{{ [1, 2] | reverse | join }}", func(c *call) val {
			items := reversed(c.items(c.subject))
			if isText(c.subject) {
				return c.join(starlark.String(""), items)
			}
			return starlark.NewList(items)
		}},
		{"sort(reverse=false, case_sensitive=false, attribute=none)", "Sorts the items. `attribute` may name several, with commas between them.",
			"{{ ['b', 'A'] | sort }}", sortFilter},
		{"dictsort(case_sensitive=false, by='key', reverse=false)", "Gives a dict's pairs, sorted by `key` or by `value`.", "{{ {'b': 1, 'a': 2} | dictsort }}", dictSort},
		{"items", "Gives a dict's pairs, or none if it is undefined.", "{{ {'a': 1} | items | list }}", func(c *call) val {
			if isUndefined(c.subject) {
				return starlark.NewList(nil)
			}
			return starlark.NewList(pairValues(c.pairs(c.subject)))
		}},
		{"unique(case_sensitive=false, attribute=none)", "Keeps the first of each set of equal items.", "{{ [1, 2, 1] | unique | list }}",
			func(c *call) val { return c.distinct(c.items(c.subject), c.sortKey(c.args[1], c.flag(0))) }},
		{"min(case_sensitive=false, attribute=none)", "Gives the smallest item.", "{{ [2, 1] | min }}", extreme("<")},
		{"max(case_sensitive=false, attribute=none)", "Gives the largest item.", "{{ [2, 1] | max }}", extreme(">")},
		{"sum(attribute=none, start=0)", "Adds the items, or an attribute of each, to `start`.", "{{ [1, 2] | sum }}", func(c *call) val {
			sum := c.args[1]
			for _, item := range c.attributes(c.args[0]) {
				sum = c.binary("+", sum, item)
			}
			return sum
		}},
		{"map(*args, **kwargs)", "Passes each item through the named filter, or reads its `attribute`, for which there may be a `default`.",
			users + " | map(attribute='name') | map('upper') | list }}", mapFilter},
		{"select(*args, **kwargs)", "Keeps the items that pass the named test, or that are true.", "{{ [1, 2, 3] | select('gt', 1) | list }}", selecting(true, false)},
		{"reject(*args, **kwargs)", "Drops the items that pass the named test, or that are true.", "{{ [1, 2, 3] | reject('odd') | list }}", selecting(false, false)},
		{"selectattr(attribute, *args, **kwargs)", "Keeps the items whose attribute passes the named test, or is true.",
			users + " | selectattr('admin') | list }}", selecting(true, true)},
		{"rejectattr(attribute, *args, **kwargs)", "Drops the items whose attribute passes the named test, or is true.",
			users + " | rejectattr('name', 'eq', 'bob') | list }}", selecting(false, true)},
		{"groupby(attribute, default=none, case_sensitive=false)", "Sorts the items into pairs of an attribute's value and the items that have it, also known as `grouper` and `list`.",
			users + " | groupby('admin') }}", groupBy},
		{"batch(linecount, fill_with=none)", "Cuts a list into rows of `linecount` items.", "{{ [1, 2, 3] | batch(2) | list }}", batch},
		{"slice(slices, fill_with=none)", "Cuts a list into `slices` columns.", "{{ [1, 2, 3] | slice(2) | list }}", columns},
	}
}

// joinNested is Ruby's join, which joins inner lists too.
func joinNested(c *call, items []val) val {
	c.descend()
	items = slices.Clone(items)
	for i, item := range items {
		if isList(item) {
			items[i] = joinNested(c, c.items(item))
		}
	}
	c.depth--
	return c.join(c.args[0], items)
}

func reversed(items []val) []val {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

// end returns the subject's first item for 0, and its last for -1.
func (c *call) end(index int) val {
	items, isList := c.subject.(*starlark.List)
	if !isList {
		items = starlark.NewList(c.items(c.subject))
	}
	if items.Len() == 0 {
		return c.meanings.orNil(c.absent("The " + typeName(c.subject) + " is empty."))
	}
	return items.Index((index + items.Len()) % items.Len())
}

func (c *call) attributes(path val) []val {
	items := c.items(c.subject)
	if path != starlark.None {
		items = slices.Clone(items)
		for i, item := range items {
			items[i] = c.dig(item, path)
		}
	}
	return items
}

// digOr is dig with a fallback, unless that is none.
func (c *call) digOr(v, path, fallback val) val {
	dotted, isString := path.(starlark.String)
	if fallback == starlark.None {
		return c.dig(v, path)
	}
	steps := []val{path}
	if isString {
		steps = fieldsOf(dotted, ".")
	}
	for _, step := range steps {
		if v = c.dig(v, step); isUndefined(v) {
			v = fallback
		}
	}
	return v
}

func folded(v val, caseSensitive bool) val {
	if s, ok := exportedText(v).(starlark.String); ok && !caseSensitive {
		return starlark.String(lower(string(s)))
	}
	return v
}

func exportedText(v val) val {
	if m, ok := v.(markup); ok {
		return m.text
	}
	return v
}

func (c *call) sortKey(path val, caseSensitive bool) func(val) val {
	return func(item val) val {
		key := c.dig(item, path)
		if s, ok := key.(starlark.String); ok {
			c.charge(len(s) / bytesPerStep)
		}
		return folded(key, caseSensitive || c.meanings == rubyMeanings)
	}
}

// sorted returns the items in the order of their keys. It is stable.
func (r *renderer) sorted(items []val, reverse bool, key func(val) val) []val {
	type keyed struct {
		key   val
		index int
	}
	keys := make([]keyed, len(items))
	for i, item := range items {
		keys[i] = keyed{key(item), i}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		r.charge(2)
		order := r.order(a.key, b.key)
		if order == 0 {
			return a.index - b.index
		} else if reverse {
			return -order
		}
		return order
	})
	result := make([]val, len(items))
	for i, k := range keys {
		result[i] = items[k.index]
	}
	return result
}

func sortFilter(c *call) val {
	paths := []val{c.args[2]}
	if names, ok := paths[0].(starlark.String); ok {
		paths = fieldsOf(names, ",")
	}
	return starlark.NewList(c.sorted(c.items(c.subject), c.flag(0), func(item val) val {
		key := make(starlark.Tuple, len(paths))
		for i, path := range paths {
			key[i] = c.sortKey(path, c.flag(1))(item)
		}
		return key
	}))
}

func dictSort(c *call) val {
	by := slices.Index([]string{"key", "value"}, c.text(c.args[1]))
	if by < 0 {
		panic(badValue(`dictsort sorts by "key" or by "value".`))
	}
	return starlark.NewList(c.sorted(pairValues(c.pairs(c.subject)), c.flag(2), c.sortKey(integer(by), c.flag(0))))
}

// A set remembers values. Those that cannot be hashed are searched one by one.
type set struct {
	r      *renderer
	hashed starlark.Dict
	others starlark.Tuple
}

// add reports whether v is new.
func (s *set) add(v val) bool {
	v = s.r.plain(v, "be compared")
	switch {
	case s.has(v):
		return false
	case isCollection(v) && !isText(v):
		s.others = append(s.others, v)
	default:
		s.r.store(&s.hashed, v, starlark.True)
	}
	return true
}

func (s *set) has(v val) bool {
	if v = s.r.plain(v, "be compared"); isCollection(v) && !isText(v) {
		return s.r.contains(s.others, v)
	}
	return s.r.element(&s.hashed, v) != nil
}

func (c *call) distinct(items []val, key func(val) val) val {
	seen := set{r: c.renderer}
	return keep(items, func(item val) bool { return seen.add(key(item)) })
}

func keep(items []val, wanted func(val) bool) *starlark.List {
	var kept []val
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return starlark.NewList(kept)
}

func extreme(beats string) func(*call) val {
	return func(c *call) val {
		var best, bestKey val
		keyOf := c.sortKey(c.args[1], c.flag(0))
		for _, item := range c.items(c.subject) {
			if key := keyOf(item); best == nil || c.compare(beats, key, bestKey) {
				best, bestKey = item, key
			}
		}
		if best == nil {
			return c.meanings.orNil(c.absent("The " + typeName(c.subject) + " is empty."))
		}
		return best
	}
}

// itemsIfTrue lets map and select take any false value, such as none, as empty.
func (c *call) itemsIfTrue() []val {
	if !truth(c.subject) {
		return nil
	}
	return c.items(c.subject)
}

func mapFilter(c *call) val {
	var change func(val) val
	if len(c.rest) > 0 {
		name := c.text(c.rest[0])
		change = func(item val) val { return c.filter(name, item, c.rest[1:], c.named) }
	} else {
		path, fallback := val(nil), val(starlark.None)
		for _, pair := range c.named {
			switch name := c.text(pair[0]); name {
			case "attribute":
				path = pair[1]
			case "default":
				fallback = pair[1]
			default:
				panic(misnamed("map", []binding{{name: "attribute"}, {name: "default"}}, name))
			}
		}
		if path == nil {
			panic(badCall("map needs a filter or an attribute.").WithHint(`Write map("upper") or map(attribute="name").`))
		}
		change = func(item val) val { return c.digOr(item, path, fallback) }
	}
	c.descend() // map can name itself
	items := slices.Clone(c.itemsIfTrue())
	for i, item := range items {
		items[i] = change(item)
	}
	c.depth--
	return starlark.NewList(items)
}

func selecting(want, byAttribute bool) func(*call) val {
	return func(c *call) val {
		passes := c.meanings.truth
		if len(c.rest) > 0 {
			test := library().tests.find(c.text(c.rest[0]))
			if test == nil {
				panic(unknownTest(c.text(c.rest[0])))
			}
			passes = func(v val) bool { return truth(test.call(c.renderer, v, c.rest[1:], c.named)) }
		}
		return keep(c.itemsIfTrue(), func(item val) bool {
			if byAttribute {
				item = c.dig(item, c.args[0])
			}
			return passes(item) == want
		})
	}
}

func groupBy(c *call) val {
	attribute := func(item val) val { return c.digOr(item, c.args[0], c.args[1]) }
	key := func(item val) val { return c.sortKey(starlark.None, c.flag(2))(attribute(item)) }
	var groups []val
	for items := c.sorted(c.items(c.subject), false, key); len(items) > 0; {
		n, shared := 1, key(items[0])
		for n < len(items) && c.equal(key(items[n]), shared) {
			n++
		}
		groups = append(groups, &sequence{kind: groupKind, items: starlark.Tuple{attribute(items[0]), starlark.NewList(items[:n:n])}})
		items = items[n:]
	}
	return starlark.NewList(groups)
}

func (c *call) partCount() int {
	n := c.count(c.args[0])
	if n < 1 {
		panic(badValue("A list cannot be cut by %d.", n).WithHint("Give 1 or more."))
	}
	return n
}

// filled copies items, and adds the argument fill_with up to the given length.
func (c *call) filled(items []val, length int) val {
	items = slices.Clone(items)
	c.charge(turnSteps)
	if c.given(1) && len(items) < length {
		listFits(float64(length))
		c.charge(length)
		items = append(items, slices.Repeat(c.args[1:2], length-len(items))...)
	}
	return starlark.NewList(items)
}

func batch(c *call) val {
	var rows []val
	size := c.partCount()
	for row := range slices.Chunk(c.items(c.subject), size) {
		rows = append(rows, c.filled(row, size))
	}
	return starlark.NewList(rows)
}

func columns(c *call) val {
	items, count := c.items(c.subject), c.partCount()
	listFits(float64(count))
	size, longer := len(items)/count, len(items)%count
	parts := make([]val, count)
	for i := range parts {
		parts[i] = c.filled(items[i*size+min(i, longer):(i+1)*size+min(i+1, longer)], size+1)
	}
	return starlark.NewList(parts)
}
