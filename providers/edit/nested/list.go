package nested

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"simmer/internal/value"
	"simmer/providers/edit/page"
)

// An itemChange adds items to the end of a list that the file has, or takes some out.
// The other items keep their bytes.
type itemChange struct {
	count int   // how many items the list has
	gone  []int // their indexes, in order
	added []value.Value
}

// changeItems returns c as it adds the setting's values to the list old, or takes them from it.
func (s Setting) changeItems(c change, text string, old value.Value) (change, error) {
	var nodes []*yaml.Node
	if s.Format == "yaml" {
		if _, list := findYAML(text, c.path); list != nil && len(list.Content) == len(old.List()) {
			nodes = list.Content
		}
	}
	items := &itemChange{count: len(old.List())}
	lacking := slices.Clone(s.Value.Items())
	var kept []value.Value
	for i, item := range old.List() {
		means := func(given value.Value) bool { return given.Equal(item) || nodes != nil && spells(nodes[i], given) }
		looksAlike := func(given value.Value) bool { return given.String() == item.String() }
		lacking = slices.DeleteFunc(lacking, means)
		switch {
		case s.Present:
		case slices.ContainsFunc(s.Value.Items(), means):
			items.gone = append(items.gone, i)
			continue
		case s.Format != "yaml" && slices.ContainsFunc(s.Value.Items(), looksAlike):
			return c, atLine(item, errOtherType)
		}
		kept = append(kept, item)
	}
	for _, given := range lacking {
		if s.Present && !slices.ContainsFunc(items.added, given.Equal) {
			items.added = append(items.added, given)
		}
	}
	c.value, c.present = value.List(append(kept, items.added...)...), true
	if !old.IsNull() {
		c.items = items
	}
	return c, nil
}

var errOtherType = errors.New(`the file has "value" as another type; give it as the file does, with quotes or without`)

// spells reports whether a YAML scalar is written as v is. Readers differ on the type of
// 3.10 or 53:53, so the text decides.
func spells(node *yaml.Node, v value.Value) bool {
	return node != nil && node.Kind == yaml.ScalarNode && node.Style&yaml.TaggedStyle == 0 && node.Value == v.String()
}

// findYAML returns the key at path and its value, or nil if the text does not itself hold them.
func findYAML(text string, path []string) (key, node *yaml.Node) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return nil, nil
	}
	node = document.Content[0]
	for _, name := range path {
		mapping := node
		node = nil
		for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == name {
				key, node = mapping.Content[i], mapping.Content[i+1]
			}
		}
		if node == nil {
			return nil, nil
		}
	}
	return key, node
}

func (c *itemChange) spliceYAML(p *page.Page, e yamlEntry) (string, error) {
	if e.value.Kind != yaml.SequenceNode {
		return "", errUnsafe
	}
	if e.value.Style&yaml.FlowStyle == 0 {
		return c.spliceDashes(p, e)
	}
	text := p.String()
	at := 0
	for range e.value.Line - 1 {
		at += strings.IndexByte(text[at:], '\n') + 1
	}
	at += len(string([]rune(p.Lines[e.value.Line-1])[:e.value.Column-1]))
	at += strings.IndexByte(text[at:], '[') // past any anchor or tag
	return c.spliceBrackets(text, at, yamlToken, func(v value.Value) string { return flow(v, yamlScalar) })
}

// spliceDashes changes a YAML list that has a dash for each item.
func (c *itemChange) spliceDashes(p *page.Page, e yamlEntry) (string, error) {
	var dashes []int
	indent, end := "", e.end(p)
	for i := e.key.Line; i < end; i++ {
		words := strings.Fields(p.Lines[i])
		if len(words) > 0 && words[0] == "-" && (dashes == nil || page.Indent(p.Lines[i]) == indent) {
			dashes, indent = append(dashes, i), page.Indent(p.Lines[i])
		}
	}
	if len(dashes) != c.count || len(e.value.Content) != c.count {
		return "", errUnsafe
	}
	if len(c.gone) == c.count { // without brackets it would read as null
		_, _, comment := e.split(p)
		p.Lines[e.key.Line-1] = strings.TrimSuffix(p.Lines[e.key.Line-1], comment) + " []" + comment
	}
	for _, item := range slices.Backward(c.added) {
		p.Insert(end, indent+"- "+flow(item, yamlScalar))
	}
	dashes = append(dashes, end)
	var gone []int
	for _, i := range c.gone {
		dash := &yaml.Node{Line: dashes[i] + 1, Column: len(indent) + 1}
		itemEnd := yamlEntry{key: dash, value: e.value.Content[i], next: dashes[i+1]}.end(p)
		for line := dashes[i]; line < itemEnd; line++ {
			gone = append(gone, line)
		}
	}
	p.Remove(gone)
	return p.String(), nil
}
