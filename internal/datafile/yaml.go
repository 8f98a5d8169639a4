package datafile

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"simmer/internal/diag"
	"simmer/internal/value"
)

// YAML reads one document as Ruby's Psych, and so Puppet and Chef, reads it,
// except that dates and :symbols stay the text they were written as. An empty
// file is null, and the last of two equal keys wins.
func YAML(file string, data []byte) (value.Value, error) {
	return yamlReader{file: file}.read(data)
}

// YAMLKeepingText is YAML in which numbers stay strings, as written, so that
// version 1.10 does not become 1.1.
func YAMLKeepingText(file string, data []byte) (value.Value, error) {
	return yamlReader{file: file, keep: func(string) bool { return true }}.read(data)
}

// YAMLKeepingWords is YAMLKeepingText in which words such as off and no stay strings too.
func YAMLKeepingWords(file string, data []byte) (value.Value, error) {
	return yamlReader{file: file, keep: func(string) bool { return true }, words: true}.read(data)
}

// YAMLKeepingTags is YAML for a file that another program reads, and that may have
// that program's own tags. A scalar with such a tag is opaque; a list or map is read
// as if it had none. Keys stay as they are written, so "on" is not "true".
func YAMLKeepingTags(file string, data []byte) (value.Value, error) {
	return yamlReader{file: file, tags: true}.read(data)
}

// taggedText is a scalar with its tag.
type taggedText string

func (t taggedText) String() string { return string(t) }

func (r yamlReader) read(data []byte) (value.Value, error) {
	text, err := sourceText(r.file, data)
	if err != nil {
		return value.Value{}, err
	}
	root, err := parseYAML(r.file, text)
	if err != nil {
		return value.Value{}, err
	}
	if root == nil {
		return value.Value{}.At(diag.At(r.file, 1, 0)), nil
	}
	r.anchored = map[*yaml.Node]*anchored{}
	return r.value(root, 0)
}

// A yamlReader turns nodes into values. An alias shares its anchor's value, yet
// counts against the limits as a copy, since whatever walks the result pays so.
type yamlReader struct {
	file     string
	keep     func(number string) bool // which numbers stay text; nil for none
	words    bool                     // bools stay text
	tags     bool                     // unknown tags are no error
	symbols  bool
	report   *Reader                  // takes the warnings; may be nil
	anchored map[*yaml.Node]*anchored // nil while the node is being read

	items, bytes, deepest int
}

// anchored is an anchor's value and what each use of it costs.
type anchored struct {
	value                value.Value
	items, bytes, height int
}

func (r *yamlReader) pos(n *yaml.Node) diag.Pos { return diag.At(r.file, n.Line, 0) }

func (r *yamlReader) spend(n *yaml.Node, items, bytes, depth int) error {
	r.items += items
	r.bytes += bytes
	r.deepest = max(r.deepest, depth)
	switch {
	case r.items > value.MaxItems:
		return value.TooMany(r.pos(n))
	case r.bytes > value.MaxText:
		return tooMuchText(r.pos(n))
	case depth > value.MaxDepth:
		return value.TooDeep(r.pos(n))
	}
	return nil
}

func (r *yamlReader) value(n *yaml.Node, depth int) (value.Value, error) {
	if n.Kind == yaml.AliasNode {
		a := r.anchored[n.Alias]
		if a == nil {
			return value.Value{}, diag.New(r.pos(n), "invalid YAML", "The alias *%s is inside the value it stands for.", n.Value).
				WithHint("Data cannot hold itself. Move the alias out of the anchored value.")
		}
		return a.value, r.spend(n, a.items, a.bytes, depth+a.height)
	}
	if n.Anchor == "" {
		return r.written(n, depth)
	}
	items, bytes, deepest := r.items, r.bytes, r.deepest
	r.deepest = depth
	v, err := r.written(n, depth)
	r.anchored[n] = &anchored{v, r.items - items, r.bytes - bytes, r.deepest - depth}
	r.deepest = max(r.deepest, deepest)
	return v, err
}

// written reads a node that is not an alias.
func (r *yamlReader) written(n *yaml.Node, depth int) (v value.Value, err error) {
	if err := r.spend(n, 1, len(n.Value), depth); err != nil {
		return v, err
	}
	tag := ""
	if n.Style&yaml.TaggedStyle != 0 {
		tag = n.Tag
	}
	if r.tags && tag != "" && !isStandardTag(tag) {
		if n.Kind == yaml.ScalarNode {
			return value.Opaque(taggedText(tag + " " + n.Value)).At(r.pos(n)), nil
		}
		tag = ""
	}
	switch {
	case n.Kind == yaml.ScalarNode:
		v, err = r.scalar(n, tag)
	case n.Kind == yaml.MappingNode && (tag == "" || tag == "!!map" || tag == "!!set" || tag == "!!omap"):
		v, err = r.mapping(n, depth)
	case n.Kind == yaml.SequenceNode && (tag == "" || tag == "!!seq" || tag == "!!pairs" || tag == "!!omap"):
		v, err = r.sequence(n, depth)
		if err == nil && tag == "!!omap" {
			merged, ok := mergeAll(v.List())
			if !ok {
				return v, r.badTag(n)
			}
			v = merged.Value()
		}
	default:
		err = r.badTag(n)
	}
	return v.At(r.pos(n)), err
}

func (r *yamlReader) sequence(n *yaml.Node, depth int) (v value.Value, err error) {
	items := make([]value.Value, len(n.Content))
	for i, child := range n.Content {
		if items[i], err = r.value(child, depth+1); err != nil {
			return v, err
		}
	}
	return value.List(items...), nil
}

func (r *yamlReader) mapping(n *yaml.Node, depth int) (value.Value, error) {
	m := value.NewMap(len(n.Content) / 2)
	var own map[string]value.Value // once there has been a merge key: the entries that did not come from one
	for pair := range slices.Chunk(n.Content, 2) {
		key, err := r.value(pair[0], depth+1)
		if err != nil {
			return key, err
		}
		r.items-- // keys do not count, as in JSON
		v, err := r.value(pair[1], depth+1)
		if err != nil {
			return v, err
		}
		literal := pair[0].Style&yaml.TaggedStyle != 0 && pair[0].Tag == "!!str"
		mayMerge := key.Str() == "<<" && !literal
		if mayMerge && own == nil {
			own = maps.Collect(m.All())
		}
		if mayMerge && mergeInto(m, v, pair[1].Kind == yaml.SequenceNode) {
			continue
		}
		if name, ok := strings.CutPrefix(key.Str(), ":"); ok && r.symbols && name != "" && pair[0].Style == 0 {
			key = value.String(name)
		}
		if r.tags && pair[0].Kind == yaml.ScalarNode {
			key = value.String(pair[0].Value).At(key.Origin)
		}
		e, err := entry(key, v)
		if err != nil {
			return v, err
		}
		earlier, repeated := m.Lookup(e.Key)
		if own != nil {
			earlier, repeated = own[e.Key]
			own[e.Key] = v
		}
		if repeated {
			r.report.Repeated(e.Key, earlier, v.At(r.pos(pair[0])))
		}
		m.Put(e)
	}
	return m.Value(), nil
}

// mergeInto applies a merge key, and reports whether v was fit for one. As in
// Psych, the first of several maps wins, and they replace keys written earlier.
func mergeInto(m *value.Map, v value.Value, several bool) bool {
	sources := []value.Value{v}
	if several {
		sources = slices.Clone(v.List())
		slices.Reverse(sources)
	}
	merged, ok := mergeAll(sources)
	for _, e := range merged.Entries() {
		m.Put(e)
	}
	return ok
}

// mergeAll joins maps, the last winning. It fails if one is not a map.
func mergeAll(sources []value.Value) (*value.Map, bool) {
	m := &value.Map{}
	for _, source := range sources {
		if source.Kind() != value.MapKind {
			return nil, false
		}
		for _, e := range source.Map().Entries() {
			m.Put(e)
		}
	}
	return m, true
}

func (r *yamlReader) scalar(n *yaml.Node, tag string) (value.Value, error) {
	text := value.String(n.Value)
	switch {
	case tag == "" && n.Style != 0, tag == "!!str", tag == "!!timestamp", tag == "!!merge":
		return text, nil
	case tag == "!!binary", tag == "!binary": // Psych writes the second
		raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(n.Value), ""), "="))
		if err != nil {
			return text, r.badTag(n)
		}
		return value.String(string(raw)), nil
	}
	v, ok := plainScalar(n.Value)
	number := v.Kind() == value.IntKind || v.Kind() == value.FloatKind
	switch {
	case tag == "" && (number || !ok) && r.keep != nil && r.keep(n.Value), tag == "" && r.words && v.Kind() == value.BoolKind:
		return text, nil
	case !ok:
		return v, longNumber(r.pos(n))
	case tag == "" && number:
		r.report.number(r.pos(n), n.Value)
		return v, nil
	case tag == "", tag == "!!null" && v.IsNull(), tag == "!!bool" && v.Kind() == value.BoolKind,
		tag == "!!int" && v.Kind() == value.IntKind:
		return v, nil
	case tag == "!!float":
		if f, ok := asFloat(v); ok {
			return value.Float(f), nil
		}
	}
	return v, r.badTag(n)
}

func isStandardTag(tag string) bool {
	switch tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!binary", "!!timestamp", "!!merge",
		"!!seq", "!!map", "!!set", "!!omap", "!!pairs":
		return true
	}
	return false
}

func (r *yamlReader) badTag(n *yaml.Node) error {
	if isStandardTag(n.Tag) {
		return diag.New(r.pos(n), "invalid YAML", "The value does not fit its tag %s.", n.Tag).
			WithHint("Correct the value, or remove the tag.")
	}
	return diag.New(r.pos(n), "unknown YAML tag", "The tag %s is not one of YAML's standard tags.", n.Tag).
		WithHint(`Remove the tag. Put text that starts with "!" in quotes.`)
}
