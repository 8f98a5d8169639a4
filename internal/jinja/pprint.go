package jinja

import (
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// A prettyPrinter writes what Python's pprint does.
type prettyPrinter struct {
	r *renderer
	o output
}

// withSortedKeys copies v with each of its dicts in order.
func (p *prettyPrinter) withSortedKeys(v val) val {
	p.r.descend()
	defer func() { p.r.depth-- }()
	if v = p.r.plain(v, "be printed inside a list or dict"); isDict(v) {
		d := p.r.newDict(0)
		for _, entry := range p.r.entries(v, true) {
			pair := entry.(starlark.Tuple)
			p.r.store(d, pair[0], p.withSortedKeys(pair[1]))
		}
		return d
	}
	if !isList(v) || isA[*sequence](v) {
		return v
	}
	var items starlark.Tuple
	for _, item := range p.r.items(v) {
		items = append(items, p.withSortedKeys(item))
	}
	if isA[starlark.Tuple](v) {
		return items
	}
	return starlark.NewList(items)
}

// write writes v from the given column, and keeps room for the brackets
// that will follow it.
func (p *prettyPrinter) write(v val, column, following int) {
	const width = 80
	text := p.r.repr(v)
	if utf8.RuneCountInString(text) <= width-column-following || !isDict(v) && !isList(v) || isA[*sequence](v) {
		p.o.write(text)
		return
	}
	items, closer := p.r.items(v), text[len(text)-1:]
	if len(items) == 1 && closer == ")" {
		closer = ",)"
	}
	p.o.write(text[:1])
	for i, item := range items {
		if i > 0 {
			p.o.write(",\n" + repeat(" ", column+1))
		}
		label, after := "", len(",")
		if isDict(v) {
			label, item = p.r.repr(item)+": ", p.r.entry(v, item)
		}
		if i == len(items)-1 {
			after = following + len(closer)
		}
		p.o.write(label)
		p.write(item, column+1+utf8.RuneCountInString(label), after)
	}
	p.o.write(closer)
}
