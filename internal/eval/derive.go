package eval

import "go.starlark.net/starlark"

// Derive tells OnDerive, if that is set, that a function or filter has made result of inputs.
func (m *Machine) Derive(result starlark.Value, inputs ...starlark.Value) {
	if text, isText := result.(starlark.String); isText && m.OnDerive != nil {
		m.OnDerive(string(text), textsIn(nil, starlark.Tuple(inputs), 0))
	}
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
