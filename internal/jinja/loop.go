package jinja

import "go.starlark.net/starlark"

// A loop is the variable "loop". It tests items only as they are needed, since
// the test may read what the body changes.
type loop struct {
	object
	r            *renderer
	tag          *forTag
	outer        *scope
	source       starlark.Indexable
	tested       int   // items of source
	passed       []val // of those
	index, depth int
	seen         val // the last arguments of changed
}

func (l *loop) has(index int) bool {
	if l.tag.test == nil {
		return index < l.source.Len()
	}
	for index >= len(l.passed) && l.tested < l.source.Len() {
		item, s := l.source.Index(l.tested), l.outer.child()
		l.tested++
		l.r.charge(turnSteps)
		l.tag.target.assign(l.r, s, item)
		if l.r.meanings.truth(l.r.eval(l.tag.test, s)) {
			l.passed = append(l.passed, item)
		}
	}
	return index < len(l.passed)
}

func (l *loop) item(index int) val {
	if l.tag.test == nil {
		return l.source.Index(index)
	}
	return l.passed[index]
}

func (l *loop) length() int {
	if l.tag.test == nil {
		return l.source.Len()
	}
	l.has(l.source.Len())
	return len(l.passed)
}

func (l *loop) Type() string { return "loop" }

func (l *loop) AttrNames() []string {
	return []string{
		"index", "index0", "revindex", "revindex0", "first", "last", "length",
		"previtem", "nextitem", "depth", "depth0", "cycle", "changed",
	}
}

func (l *loop) Attr(name string) (val, error) {
	return l.r.guard(func() val { return l.field(name) })
}

func (l *loop) field(name string) val {
	switch name {
	case "index":
		return integer(l.index + 1)
	case "index0":
		return integer(l.index)
	case "revindex":
		return integer(l.length() - l.index)
	case "revindex0":
		return integer(l.length() - l.index - 1)
	case "first":
		return starlark.Bool(l.index == 0)
	case "last":
		return starlark.Bool(!l.has(l.index + 1))
	case "length":
		return integer(l.length())
	case "depth":
		return integer(l.depth + 1)
	case "depth0":
		return integer(l.depth)
	case "previtem":
		return l.neighbour(l.index-1, "There is no item before the first.")
	case "nextitem":
		return l.neighbour(l.index+1, "There is no item after the last.")
	case "cycle":
		return l.r.function(name, l.cycle)
	case "changed":
		return l.r.function(name, l.changed)
	}
	return nil
}

func (l *loop) neighbour(index int, absent string) val {
	if index < 0 || !l.has(index) {
		return l.r.absent(absent)
	}
	return l.item(index)
}

func (l *loop) cycle(args starlark.Tuple, kwargs []starlark.Tuple) val {
	if len(args) == 0 || kwargs != nil {
		panic(badCall("loop.cycle takes the values to go through.").WithHint(`Write loop.cycle("odd", "even").`))
	}
	return args[l.index%len(args)]
}

func (l *loop) changed(args starlark.Tuple, _ []starlark.Tuple) val {
	changed := l.seen == nil || !l.r.equal(l.seen, args)
	l.seen = args
	return starlark.Bool(changed)
}

func (l *loop) recurse(args starlark.Tuple, kwargs []starlark.Tuple) val {
	if !l.tag.recursive || len(args) != 1 || kwargs != nil {
		panic(badCall("loop(...) takes one list, and only in a recursive loop.").WithHint("Write {% for item in items recursive %}."))
	}
	l.r.enter("the loop")
	text := l.r.capture(func() { l.tag.run(l.r, l.outer, args[0], l.depth+1) })
	l.r.leave()
	return text
}
