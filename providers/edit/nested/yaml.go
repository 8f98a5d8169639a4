package nested

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"simmer/internal/datafile"
	"simmer/internal/emit"
	"simmer/internal/value"
	"simmer/providers/edit/page"
)

func readYAML(text string) (value.Value, error) { return datafile.YAMLKeepingTags("", []byte(text)) }

// yamlScalar leaves a string bare only if every version of YAML reads it as one.
func yamlScalar(v value.Value) string {
	text := v.Str()
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_/"
	if len(text) > 0 && strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789.-") == "" && !strings.EqualFold(text, "y") && !strings.EqualFold(text, "n") {
		if read, err := readYAML(text); err == nil && read.Equal(v) {
			return text
		}
	}
	if v.Kind() == value.FloatKind {
		return emit.YAMLFloat(v.Float())
	}
	return jsonScalar(v)
}

// yamlLines writes the entries of a map in block style.
func yamlLines(m *value.Map, indent, step int) []string {
	var out strings.Builder
	writer(&out, yamlScalar).Block(m.Value(), emit.Block{Indent: step}, indent)
	return strings.Split(strings.Repeat(" ", indent)+out.String(), "\n")
}

// A yamlEntry is a key of a block mapping, with its value.
type yamlEntry struct {
	key, value *yaml.Node
	next       int // the index of the line by which it has surely ended
}

func (e yamlEntry) indent() int { return e.key.Column - 1 }

// end returns the index of the line after the entry's last. The comments that
// follow a value are not its own, unless they lie inside a block scalar.
func (e yamlEntry) end(p *page.Page) int {
	last := e.value
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	end := e.key.Line
	for i := end; i < e.next; i++ {
		line := p.Lines[i]
		body := strings.TrimLeft(line, blanks)
		switch {
		case (strings.HasPrefix(line, "...") || strings.HasPrefix(line, "---")) && strings.TrimLeft(line[3:min(4, len(line))], blanks) == "":
			return end
		case body == "":
		case body[0] != '#', last.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && strings.Contains(last.Value, body) && len(line)-len(body) > e.indent():
			end = i + 1
		}
	}
	return end
}

func (s change) spliceYAML(text string) (string, error) {
	var document yaml.Node
	// The parser must count lines as a page does.
	if strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\u0085\u2028\u2029") || yaml.Unmarshal([]byte(text), &document) != nil {
		return "", errUnsafe
	}
	p, step := page.New(text), 2
	if len(document.Content) == 0 || len(document.Content[0].Content) == 0 {
		if len(document.Content) > 0 && (document.Content[0].Kind == yaml.MappingNode || document.Content[0].Value != "") {
			at := document.Content[0].Line - 1 // a lone {} or null
			if word := strings.TrimSpace(p.Lines[at]); word == "{}" || word == document.Content[0].Value {
				p.Replace(at, at+1)
			}
		}
		p.Replace(len(p.Lines), len(p.Lines), yamlLines(s.nested(0).Map(), 0, step)...)
		return p.String(), nil
	}
	e := yamlEntry{value: document.Content[0], next: len(p.Lines)}
	for depth, key := range s.path {
		mapping, parent := e.value, e
		switch {
		case mapping.Kind == yaml.AliasNode:
			return "", errUnsafe
		case repeatedAt(mapping, key) > 0:
			return "", repeatedKey(key, repeatedAt(mapping, key))
		case len(mapping.Content) == 0: // null or {}
			return parent.set(p, s.nested(depth), step), nil
		case mapping.Style&yaml.FlowStyle != 0:
			return "", fmt.Errorf("line %d: the map is written in braces; set the whole of it, or write it a key a line", mapping.Line)
		case parent.key != nil:
			step = max(1, mapping.Content[0].Column-parent.key.Column)
		}
		found := false
		for i := 0; i < len(mapping.Content) && !found; i += 2 {
			e = (yamlEntry{mapping.Content[i], mapping.Content[i+1], parent.next})
			if i+2 < len(mapping.Content) {
				e.next = mapping.Content[i+2].Line - 1
			}
			found = e.key.Value == key
		}
		switch {
		case e.key.Line > e.next, !found && !s.present, !found && s.items != nil:
			return "", errUnsafe
		case !found:
			p.Replace(e.end(p), e.end(p), yamlLines(s.nested(depth).Map(), e.indent(), step)...)
			return p.String(), nil
		case !s.present && depth == len(s.path)-1:
			p.Replace(e.key.Line-1, e.end(p))
			if len(mapping.Content) == 2 && parent.key != nil {
				head, _, comment := parent.split(p)
				p.Lines[parent.key.Line-1] = head + " {}" + comment // or it would read as null
			}
			return p.String(), nil
		}
	}
	if s.items != nil {
		return s.items.spliceYAML(p, e)
	}
	return e.set(p, s.value, step), nil
}

// repeatedAt returns the line at which a mapping has key for the second time, or 0.
func repeatedAt(mapping *yaml.Node, key string) int {
	seen := false
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value != key {
			continue
		}
		if seen {
			return mapping.Content[i].Line
		}
		seen = true
	}
	return 0
}

// split parts the entry's first line: up to its colon, the blanks after that, and
// the blanks and comment that end it. It has the parser say what is a comment, by
// leaving it out.
func (e yamlEntry) split(p *page.Page) (head, gap, comment string) {
	at := e.key.Line - 1
	line := p.Lines[at]
	colon := min(len(line), e.indent()+len(e.key.Value))
	for colon < len(line) && (line[colon] != ':' || colon+1 < len(line) && strings.IndexByte(blanks, line[colon+1]) < 0) {
		colon++
	}
	head = line[:min(colon+1, len(line))]
	whole, _ := readYAML(p.String())
	defer func() { p.Lines[at] = line }()
	for i := len(head) + 1; i < len(line) && comment == ""; i++ {
		if line[i] == '#' && strings.IndexByte(blanks, line[i-1]) >= 0 {
			p.Lines[at] = strings.TrimRight(line[:i], blanks)
			if cut, err := readYAML(p.String()); err == nil && cut.Equal(whole) {
				comment = line[len(p.Lines[at]):]
			}
		}
	}
	if comment == "" {
		comment = line[max(len(head), len(strings.TrimRight(line, blanks))):]
	}
	old := line[len(head) : len(line)-len(comment)]
	if body := strings.TrimLeft(old, blanks); body != "" && body != old {
		return head, old[:len(old)-len(body)], comment
	}
	return head, " ", comment
}

// set returns the page's text with v as the entry's value.
func (e yamlEntry) set(p *page.Page, v value.Value, step int) string {
	head, gap, comment := e.split(p)
	end := e.end(p)
	if v.Map().Len() > 0 {
		p.Lines[e.key.Line-1] = head + comment
		p.Replace(e.key.Line, end, yamlLines(v.Map(), e.indent()+step, step)...)
	} else {
		p.Lines[e.key.Line-1] = head + gap + flow(v, yamlScalar) + comment
		p.Replace(e.key.Line, end)
	}
	return p.String()
}
