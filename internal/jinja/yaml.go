package jinja

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/emit"
)

// A yamlWriter lays YAML out as Ansible does with libyaml, so that a file that
// Ansible wrote does not change. The Go ports of libyaml cannot be set to do so.
type yamlWriter struct {
	encoder
	step, width int
	flowStyle   val // true, false, or none for the innermost collections

	nodes   map[val]*yamlNode // of each list and dict, to find those that occur twice
	anchors int

	column      int
	afterSpace  bool // what comes next needs no space before it
	onlyMarkers bool // the line holds nothing but indentation and "-", "?" or ":" so far
}

type yamlNode struct {
	kind        emit.Kind
	scalar      val
	keys, items []*yamlNode
	anchor      string
	written     bool
}

// A yamlPlace says where a node stands.
type yamlPlace struct {
	indent    int // of the collection around it, or -1
	inFlow    bool
	inMap     bool
	simpleKey bool // a key without "?", which must stay on one line
}

func toYAML(c *call) val {
	w := &yamlWriter{
		encoder: encoder{renderer: c.renderer, sortKeys: c.flag(1)},
		step:    c.count(c.args[0]), width: 80, flowStyle: c.args[2],
		nodes: map[val]*yamlNode{}, afterSpace: true, onlyMarkers: true,
	}
	if w.step < 2 || w.step > 9 {
		panic(badValue("YAML is indented by 2 to 9 spaces, not %d.", w.step))
	}
	switch {
	case !c.given(3):
	case c.count(c.args[3]) < 0:
		w.width = math.MaxInt
	case c.count(c.args[3]) > 2*w.step:
		w.width = c.count(c.args[3])
	}
	root := w.tree(c.subject)
	if c.flag(4) {
		w.marker("---", false)
		w.onlyMarkers = false
	}
	w.node(root, yamlPlace{indent: -1})
	w.newLine(0)
	if c.flag(5) {
		w.put("...\n")
	}
	return w.o.value()
}

func (w *yamlWriter) tree(v val) *yamlNode {
	hasIdentity := isA[*starlark.List](v) || isA[*starlark.Dict](v)
	if hasIdentity && w.nodes[v] != nil {
		n := w.nodes[v]
		if n.anchor == "" {
			w.anchors++
			n.anchor = fmt.Sprintf("id%03d", w.anchors)
		}
		return n
	}
	opened := w.open(v, 0)
	n := &yamlNode{kind: opened.Kind, scalar: opened.Value}
	if hasIdentity {
		w.nodes[v] = n
	}
	w.descend()
	for i, item := range opened.Items {
		if n.kind == emit.Map {
			n.keys = append(n.keys, w.tree(opened.Keys[i]))
		}
		n.items = append(n.items, w.tree(item))
	}
	w.depth--
	return n
}

func (n *yamlNode) isCollection() bool { return n.kind == emit.List || n.kind == emit.Map }

func (n *yamlNode) isSimpleKey() bool {
	const longest = 128
	text, _ := n.scalar.(starlark.String)
	return len(n.items) == 0 && len(text) <= longest && !strings.ContainsAny(string(text), yamlBreaks)
}

func (w *yamlWriter) put(text string) {
	w.write(text)
	w.column += utf8.RuneCountInString(text)
	w.afterSpace, w.onlyMarkers = false, false
}

// word writes text, apart from what came before.
func (w *yamlWriter) word(text string) {
	if !w.afterSpace {
		w.put(" ")
	}
	w.put(text)
}

// marker writes a word that a block collection may follow on the same line.
func (w *yamlWriter) marker(text string, afterSpace bool) {
	onlyMarkers := w.onlyMarkers
	w.word(text)
	w.afterSpace, w.onlyMarkers = afterSpace, onlyMarkers
}

// newLine goes to the column indent, on the next line unless this one has only markers.
func (w *yamlWriter) newLine(indent int) {
	if !w.onlyMarkers || w.column > indent || w.column == indent && !w.afterSpace {
		w.write("\n")
		w.column = 0
	}
	w.put(repeat(" ", indent-w.column))
	w.afterSpace, w.onlyMarkers = true, true
}

func (w *yamlWriter) node(n *yamlNode, at yamlPlace) {
	w.charge(turnSteps)
	switch {
	case n.written:
		w.word("*" + n.anchor)
		return
	case n.anchor != "":
		w.word("&" + n.anchor)
		n.written = true
	}
	switch {
	case !n.isCollection():
		w.scalar(n.scalar, at)
	case at.inFlow || len(n.items) == 0 || truth(w.flowStyle),
		w.flowStyle == starlark.None && !slices.ContainsFunc(slices.Concat(n.keys, n.items), (*yamlNode).isCollection):
		w.flow(n, max(at.indent, 0)+w.step)
	case at.indent < 0:
		w.block(n, 0)
	case n.kind == emit.List && at.inMap && !w.onlyMarkers:
		w.block(n, at.indent) // its dashes stand right under its key
	default:
		w.block(n, at.indent+w.step)
	}
}

func (w *yamlWriter) block(n *yamlNode, indent int) {
	at := yamlPlace{indent: indent, inMap: n.kind == emit.Map}
	for i, item := range n.items {
		w.newLine(indent)
		switch {
		case n.kind == emit.List:
			w.marker("-", false)
		case n.keys[i].isSimpleKey():
			w.node(n.keys[i], yamlPlace{indent: indent, simpleKey: true})
			w.put(":")
		default:
			w.marker("?", false)
			w.node(n.keys[i], at)
			w.newLine(indent)
			w.marker(":", false)
		}
		w.node(item, at)
	}
}

func (w *yamlWriter) flow(n *yamlNode, indent int) {
	opener, closer := "[", "]"
	if n.kind == emit.Map {
		opener, closer = "{", "}"
	}
	wrap := func() {
		if w.column > w.width {
			w.newLine(indent)
		}
	}
	at := yamlPlace{indent: indent, inFlow: true}
	w.word(opener)
	w.afterSpace = true
	for i, item := range n.items {
		if i > 0 {
			w.put(",")
		}
		wrap()
		switch {
		case n.kind == emit.List:
		case n.keys[i].isSimpleKey():
			w.node(n.keys[i], yamlPlace{indent: indent, inFlow: true, simpleKey: true})
			w.put(":")
		default:
			w.word("?")
			w.node(n.keys[i], at)
			wrap()
			w.word(":")
		}
		w.node(item, at)
	}
	w.put(closer)
}
