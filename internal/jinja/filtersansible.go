package jinja

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

// ansibleFilters are those of Ansible's that templates bring along most often,
// beside the ones for encoding and for patterns.
func ansibleFilters() []declaration {
	return []declaration{
		{"bool", "Reads `yes`, `on`, `true` and `1` as true, and `no`, `off`, `false`, `0` and the empty string as false. None stays none. Anything else is an error, or under Ansible's meanings false.",
			"{{ 'yes' | bool }}", toBool},
		{"ternary(true_val, false_val, none_val=none)", "Chooses by the value's truth. `none_val`, if given, is for none.", "{{ true | ternary('on', 'off') }}", func(c *call) val {
			if c.subject == starlark.None && c.given(2) {
				return c.args[2]
			} else if c.meanings.truth(c.subject) {
				return c.args[0]
			}
			return c.args[1]
		}},
		{"mandatory(msg=none)", "Fails, with `msg` if given, when the value is undefined.", "{{ 80 | mandatory('Set the port.') }}", func(c *call) val {
			if u, ok := c.subject.(*undefined); ok && c.given(0) {
				d := u.fault()
				d.Hint = c.str(c.args[0])
				panic(d)
			}
			return defined(c.subject)
		}},
		{"basename", "Gives what follows a path's last slash.", "{{ '/etc/ntp.conf' | basename }}", onText(baseName)},
		{"dirname", "Gives what comes before a path's last slash.", "{{ '/etc/ntp.conf' | dirname }}", onText(dirName)},
		{"splitext", "Splits a path before its extension.", "{{ 'ntp.conf' | splitext | first }}", func(c *call) val {
			path, extension := c.text(c.subject), ""
			if name := strings.TrimLeft(baseName(path), "."); strings.Contains(name, ".") {
				extension = name[strings.LastIndexByte(name, '.'):]
			}
			return starlark.Tuple(stringValues([]string{strings.TrimSuffix(path, extension), extension}))
		}},
		{"split(sep=none, maxsplit=-1)", "Splits text at a separator, or at white space.", "{{ 'a,b' | split(',') }}", splitText},
		{"comment(style='plain', decoration=none, beginning=none, end=none, prefix=none, postfix=none, prefix_count=1, postfix_count=1, newline='\\n')",
			"Makes text a comment between two empty comment lines. `style` is `plain` for `#`, `c` for `//`, `erlang` for `%`, `cblock` or `xml`.",
			"{{ 'Managed by simmer.' | comment }}", comment},
		{"combine(*args, **kwargs)", "Merges dicts, of which later ones win. With `recursive=true` it merges inner dicts too. " +
			"`list_merge` may be `replace`, `keep`, `append`, `prepend`, `append_rp` or `prepend_rp`; the last two drop old items that the new list repeats.",
			"{{ {'a': 1} | combine({'b': 2}) }}", combine},
		{"dict2items(key_name='key', value_name='value')", "Makes a list with a dict for each key and value.", "{{ {'a': 1} | dict2items }}", func(c *call) val {
			var items []val
			for _, pair := range c.pairs(c.subject) {
				items = append(items, c.dictOf([]starlark.Tuple{{c.args[0], pair[0]}, {c.args[1], pair[1]}}))
			}
			return starlark.NewList(items)
		}},
		{"items2dict(key_name='key', value_name='value')", "Undoes `dict2items`.", "{{ [{'key': 'a', 'value': 1}] | items2dict }}", func(c *call) val {
			d := c.newDict(0)
			for _, item := range c.items(c.subject) {
				c.store(d, c.item(item, "An item", c.args[0]), defined(c.item(item, "An item", c.args[1])))
			}
			return d
		}},
		{"flatten(levels=none, skip_nulls=true)", "Replaces inner lists with their items, to any depth or to `levels`.", "{{ [1, [2, [3]]] | flatten }}", func(c *call) val {
			levels := maxDepth
			if c.given(0) {
				levels = c.count(c.args[0])
			}
			return starlark.NewList(c.flatten(nil, c.subject, levels))
		}},
		{"union(other)", "Lists the items of either list once, in order.", "{{ [1, 2] | union([2, 3]) }}", func(c *call) val {
			return c.distinct(append(c.items(c.subject), c.items(c.args[0])...), c.sortKey(starlark.None, true))
		}},
		{"intersect(other)", "Lists once each item that `other` has too.", "{{ [1, 2] | intersect([2, 3]) }}", sifting(true)},
		{"difference(other)", "Lists once each item that `other` lacks.", "{{ [1, 2] | difference([2, 3]) }}", sifting(false)},
		{"zip(*args)", "Pairs the items of lists by position, as far as the shortest goes.", "{{ ['a', 'b'] | zip([1, 2]) | list }}", zip},
		{"product(*args)", "Lists each way of taking one item from every list.", "{{ ['a', 'b'] | product([1, 2]) | list }}", product},
	}
}

func toBool(c *call) val {
	v := c.plain(c.subject, "be read")
	if v == starlark.None && (c.meanings == unchosen || c.meanings == ansibleMeanings) {
		return v
	}
	word := ""
	switch n := numeric(v); {
	case n != nil && (c.float(n) == 0 || c.float(n) == 1):
		return n.Truth()
	case v != starlark.None:
		word = lower(c.str(v))
	}
	switch word {
	case "yes", "on", "true", "1":
		return starlark.True
	case "no", "off", "false", "0", "none", "":
		return starlark.False
	}
	if c.meanings != ansibleMeanings {
		panic(badValue("%s is neither true nor false.", brief(word)).
			WithHint("Write true or false. With {# meanings: ansible #} as the first line, it is false."))
	}
	return starlark.False
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func dirName(path string) string {
	dir := strings.TrimSuffix(path, baseName(path))
	if trimmed := strings.TrimRight(dir, "/"); trimmed != "" {
		return trimmed
	}
	return dir
}

// A merger holds the options of combine.
type merger struct {
	*renderer
	recursive bool
	lists     string
}

func combine(c *call) val {
	m := merger{renderer: c.renderer, lists: "replace"}
	for _, pair := range c.named {
		switch name := c.text(pair[0]); name {
		case "recursive":
			m.recursive = truth(pair[1])
		case "list_merge":
			m.lists = c.text(pair[1])
		default:
			panic(misnamed("combine", []binding{{name: "recursive"}, {name: "list_merge"}}, name))
		}
	}
	if ways := []string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}; !slices.Contains(ways, m.lists) {
		panic(badValue("list_merge cannot be %s.", brief(m.lists)).WithHint(diag.Choices(m.lists, ways)))
	}
	merged := c.newDict(0)
	for _, arg := range append([]val{c.subject}, c.rest...) {
		dicts := []val{arg}
		if isList(arg) {
			dicts = c.items(arg)
		}
		for _, d := range dicts {
			m.into(merged, d)
		}
	}
	return merged
}

func (m merger) into(merged *starlark.Dict, newer val) *starlark.Dict {
	m.descend()
	for _, pair := range m.pairs(newer) {
		old, v := m.element(merged, pair[0]), pair[1]
		if m.recursive && isDict(old) && isDict(v) {
			v = m.into(m.dictOf(m.pairs(old)), v)
		} else if isList(old) && isList(v) {
			v = m.list(m.items(old), m.items(v))
		}
		m.store(merged, pair[0], v)
	}
	m.depth--
	return merged
}

func (m merger) list(old, newer []val) val {
	way, dropRepeats := strings.CutSuffix(m.lists, "_rp")
	if dropRepeats {
		old = m.items(keep(old, func(item val) bool { return !m.contains(starlark.Tuple(newer), item) }))
	}
	switch way {
	case "replace":
		old = nil
	case "keep":
		newer = nil
	case "prepend":
		old, newer = newer, old
	}
	listFits(float64(len(old) + len(newer)))
	return starlark.NewList(slices.Concat(old, newer))
}

func (c *call) flatten(flat []val, list val, levels int) []val {
	c.descend()
	for _, item := range c.items(list) {
		if isList(item) && levels > 0 {
			flat = c.flatten(flat, item, levels-1)
		} else if !isNull(item) || !c.flag(1) {
			flat = append(flat, item)
			listFits(float64(len(flat)))
		}
	}
	c.depth--
	return flat
}

// isNull reports whether Ansible's flatten skips v.
func isNull(v val) bool {
	return v == starlark.None || v == starlark.String("None") || v == starlark.String("null")
}

func sifting(inOther bool) func(*call) val {
	return func(c *call) val {
		other, seen := set{r: c.renderer}, set{r: c.renderer}
		for _, item := range c.items(c.args[0]) {
			other.add(item)
		}
		has := other.has
		if isText(c.args[0]) { // Ansible looks for each item in the text
			has = func(item val) bool { return c.contains(c.args[0], item) }
		}
		return keep(c.items(c.subject), func(item val) bool { return has(item) == inOther && seen.add(item) })
	}
}

func zip(c *call) val {
	lists := [][]val{c.items(c.subject)}
	length := len(lists[0])
	for _, arg := range c.rest {
		items := c.items(arg)
		lists, length = append(lists, items), min(length, len(items))
	}
	rows := make([]val, length)
	for i := range rows {
		row := make(starlark.Tuple, len(lists))
		for j, list := range lists {
			row[j] = list[i]
		}
		rows[i] = row
	}
	return starlark.NewList(rows)
}

func product(c *call) val {
	rows := []starlark.Tuple{{}}
	for i, arg := range append([]val{c.subject}, c.rest...) {
		items := c.items(arg)
		listFits(float64(len(rows)) * float64(len(items)) * float64(i+1))
		c.charge(len(rows) * len(items) * (i + turnSteps))
		var longer []starlark.Tuple
		for _, row := range rows {
			for _, item := range items {
				longer = append(longer, append(slices.Clip(row), item))
			}
		}
		rows = longer
	}
	return starlark.NewList(pairValues(rows))
}
