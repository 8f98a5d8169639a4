package eval

import (
	"slices"

	"go.starlark.net/starlark"
)

// Derive tells OnDerive, if that is set, that a function or filter has made result of inputs.
func (m *Machine) Derive(result starlark.Value, inputs ...starlark.Value) {
	if text, isText := result.(starlark.String); isText && m.OnDerive != nil {
		m.OnDerive(string(text), textsIn(nil, starlark.Tuple(inputs), 0))
	}
	m.Excerpt(result, inputs...)
}

// Excerpt tells OnExcerpt, if that is set, that code has made result of inputs.
func (m *Machine) Excerpt(result starlark.Value, inputs ...starlark.Value) {
	if m.OnExcerpt != nil {
		m.OnExcerpt(allTexts(nil, result, map[starlark.Value]bool{}), textsIn(nil, starlark.Tuple(inputs), 0))
	}
}

// A TextHolder is a value that gives out texts, as a pattern's match gives its groups.
type TextHolder interface {
	Texts() starlark.Tuple
}

// allTexts adds the strings in v, but for the keys of dicts, to texts. It looks into each list and dict once.
func allTexts(texts []string, v starlark.Value, seen map[starlark.Value]bool) []string {
	var items starlark.Tuple
	switch v := v.(type) {
	case starlark.String:
		return append(texts, string(v))
	case TextHolder:
		items = v.Texts()
	case starlark.Tuple:
		items = v
	case *starlark.List:
		if !seen[v] {
			seen[v], items = true, slices.Collect(v.Elements())
		}
	case *starlark.Dict:
		if !seen[v] {
			seen[v] = true
			for _, item := range v.Entries() {
				items = append(items, item)
			}
		}
	}
	for _, item := range items {
		texts = allTexts(texts, item, seen)
	}
	return texts
}

// takesExcerpt reports whether a string's method of this name gives parts of it, or another spelling.
func takesExcerpt(method string) bool {
	switch method {
	case "partition", "rpartition", "strip", "lstrip", "rstrip",
		"removeprefix", "removesuffix", "upper", "lower", "title", "capitalize":
		return true
	}
	return false
}

// wrapWatched is wrapReceiver, but only while OnExcerpt is set.
func wrapWatched(t *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if Of(t).OnExcerpt == nil {
		return args[0], nil
	}
	return wrapReceiver(t, b, args, kwargs)
}

func (r receiver) Len() int { return r.text.Len() }

func (r receiver) Index(i int) starlark.Value { return r.text.Index(i) }

func (r receiver) Slice(start, end, step int) starlark.Value {
	part := r.text.Slice(start, end, step)
	r.machine.Excerpt(part, r.text)
	return part
}

// textsIn adds the strings in v to texts. It stops at a depth, since a list can hold itself.
func textsIn(texts []string, v starlark.Value, depth int) []string {
	const deepest = 3
	if text, isText := v.(starlark.String); isText {
		return append(texts, string(text))
	}
	if depth == deepest {
		return texts
	}
	switch v := v.(type) {
	case starlark.Tuple:
		for _, item := range v {
			texts = textsIn(texts, item, depth+1)
		}
	case *starlark.List:
		for item := range v.Elements() {
			texts = textsIn(texts, item, depth+1)
		}
	case *starlark.Dict:
		for _, item := range v.Entries() {
			texts = textsIn(texts, item, depth+1)
		}
	}
	return texts
}
