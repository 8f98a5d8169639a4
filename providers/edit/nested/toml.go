package nested

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"simmer/internal/value"
	"simmer/providers/edit/page"
)

func readTOML(text string) (value.Value, error) {
	if err := checkTOMLLimits(text); err != nil {
		return value.Value{}, err
	}
	var document map[string]any
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		line := 1
		if fault, ok := errors.AsType[*toml.DecodeError](err); ok { // its text may quote the file
			line, _ = fault.Position()
		}
		return value.Value{}, fmt.Errorf("line %d: invalid TOML. "+
			"Check the quotes and brackets, and that no key or table is repeated", line)
	}
	return fromTOML(document), nil
}

func fromTOML(x any) value.Value {
	switch x := x.(type) {
	case map[string]any:
		m := value.NewMap(len(x))
		for _, key := range slices.Sorted(maps.Keys(x)) {
			m.Set(key, fromTOML(x[key]))
		}
		return m.Value()
	case []any:
		items := make([]value.Value, len(x))
		for i, item := range x {
			items[i] = fromTOML(item)
		}
		return value.List(items...)
	case string:
		return value.String(x)
	case bool:
		return value.Bool(x)
	case int64:
		return value.Int(x)
	case float64:
		return value.Float(x)
	case time.Time:
		return value.Opaque(x)
	}
	moment, _ := x.(fmt.Stringer) // a local date or time
	return value.Opaque(moment)
}

func tomlKey(path []string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	keys := slices.Clone(path)
	for i, key := range keys {
		if key == "" || strings.Trim(key, bare) != "" {
			keys[i] = tomlValue(value.String(key))
		}
	}
	return strings.Join(keys, ".")
}

// tomlValue writes v on one line.
func tomlValue(v value.Value) string {
	var items []string
	switch v.Kind() {
	case value.ListKind:
		for _, item := range v.List() {
			items = append(items, tomlValue(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case value.MapKind:
		for key, item := range v.Map().All() {
			items = append(items, " "+tomlKey([]string{key})+" = "+tomlValue(item))
		}
		return "{" + strings.Join(items, ",") + " }"
	}
	return strings.ReplaceAll(jsonScalar(v), "\x7f", `\u007f`) // JSON's other escapes are TOML's too
}

// A tomlItem is a table's header, or a key with its value.
type tomlItem struct {
	path                []string // from the top of the document
	table               []string // of the header above it, or of the inline table around it
	start, valueAt, end int      // valueAt is 0 for a header
	inline              bool     // it stands in braces
}

func (item tomlItem) isHeader() bool { return item.valueAt == 0 }

func startsWith(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// scanTOML lists the items of a document that is known to be valid.
func scanTOML(text string) (items []tomlItem) {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			items = appendKeyValue(items, text, node, table, false)
			continue
		}
		var start, end int
		table, start, end = keyOf(node)
		items = append(items, tomlItem{path: table, table: table, start: start, end: end})
	}
	return items
}

// keyOf returns the parts of a node's key, and where it lies.
func keyOf(node *unstable.Node) (path []string, start, end int) {
	for keys := node.Key(); keys.Next(); {
		key := keys.Node()
		if path == nil {
			start = int(key.Raw.Offset)
		}
		path, end = append(path, string(key.Data)), int(key.Raw.Offset+key.Raw.Length)
	}
	return path, start, end
}

func appendKeyValue(items []tomlItem, text string, node *unstable.Node, table []string, inline bool) []tomlItem {
	key, start, keyEnd := keyOf(node)
	item := tomlItem{
		path: slices.Concat(table, key), table: table, inline: inline,
		start: start, end: int(node.Raw.Offset + node.Raw.Length),
	}
	_, rest, _ := strings.Cut(text[keyEnd:], "=")
	item.valueAt = len(text) - len(strings.TrimLeft(rest, blanks))
	items = append(items, item)
	if node.Value().Kind == unstable.InlineTable {
		for members := node.Value().Children(); members.Next(); {
			items = appendKeyValue(items, text, members.Node(), item.path, true)
		}
	}
	return items
}

func (s change) spliceTOML(text string) (string, error) {
	if s.present && s.value.Holds(value.NullKind) {
		return "", errors.New(`TOML has no null; take None out of "value"`)
	}
	items := scanTOML(text)
	i := slices.IndexFunc(items, func(item tomlItem) bool { return !item.isHeader() && slices.Equal(item.path, s.path) })
	if s.items != nil && i < 0 {
		return s.spliceTables(text, items)
	}
	if s.items != nil {
		return s.items.spliceBrackets(text, items[i].valueAt, tomlToken, tomlValue)
	}
	if i >= 0 && s.present {
		return text[:items[i].valueAt] + tomlValue(s.value) + text[items[i].end:], nil
	}
	// The key goes, or is a table whose keys all give way to the new value.
	for _, item := range slices.Backward(items) {
		if startsWith(item.path, s.path) && (!item.inline || len(item.table) < len(s.path)) {
			text = item.removeFrom(text)
		}
	}
	if !s.present {
		return text, nil
	}
	return s.addTOML(text, scanTOML(text)), nil
}

// spliceTables changes a list that has a [[header]] for each item.
func (s change) spliceTables(text string, items []tomlItem) (string, error) {
	var gone []tomlItem
	index, end := -1, 0
	for _, item := range items {
		if !startsWith(item.path, s.path) || item.inline {
			continue
		}
		if item.isHeader() && len(item.path) == len(s.path) {
			index++
		}
		if slices.Contains(s.items.gone, index) {
			gone = append(gone, item)
		}
		end = item.end
	}
	var lines []string
	for _, table := range s.items.added {
		if table.Kind() != value.MapKind {
			return "", fmt.Errorf(`line %d: the list holds tables; give a dict as "value"`, lineOf(text, end)+1)
		}
		lines = append(lines, "", "[["+tomlKey(s.path)+"]]")
		for key, v := range table.Map().All() {
			lines = append(lines, tomlKey([]string{key})+" = "+tomlValue(v))
		}
	}
	p := page.New(text)
	p.Insert(lineOf(text, end)+1, lines...)
	text = p.String()
	for _, item := range slices.Backward(gone) {
		text = item.removeFrom(text)
	}
	if len(s.items.gone) == s.items.count {
		return s.addTOML(text, scanTOML(text)), nil
	}
	return text, nil
}

// removeFrom takes the item out of text, with its line or with one comma.
func (item tomlItem) removeFrom(text string) string {
	if item.inline {
		before, after := text[:item.start], strings.TrimLeft(text[item.end:], blanks)
		if rest, comma := strings.CutPrefix(after, ","); comma {
			return before + strings.TrimLeft(rest, blanks)
		}
		return strings.TrimSuffix(strings.TrimRight(before, blanks), ",") + text[item.end:]
	}
	from := strings.LastIndexByte(text[:item.start], '\n') + 1
	_, after, ended := strings.Cut(text[item.end:], "\n")
	if !ended { // the file still has no last newline
		return strings.TrimSuffix(strings.TrimSuffix(text[:from], "\n"), "\r")
	}
	return text[:from] + after
}

func lineOf(text string, offset int) int { return strings.Count(text[:offset], "\n") }

// addTOML adds the key to the table that holds its closest kin, or under a new header.
func (s change) addTOML(text string, items []tomlItem) string {
	parent := s.path[:len(s.path)-1]
	var table []string // the deepest on the way to the key that has a header, or braces
	braces := -1
	for i, item := range items {
		opens := item.isHeader() || text[item.valueAt] == '{'
		if opens && startsWith(parent, item.path) && len(item.path) > len(table) {
			table, braces = item.path, i
		}
	}
	assignment := tomlKey(s.path[len(table):]) + " = " + tomlValue(s.value)
	var last *tomlItem
	fits := len(table) == len(parent)
	for i, item := range items {
		if slices.Equal(item.table, table) {
			last = &items[i]
			fits = fits || !item.isHeader() && startsWith(item.path, s.path[:len(table)+1])
		}
	}
	p := page.New(text)
	switch {
	case last != nil && last.inline:
		return text[:last.end] + ", " + assignment + text[last.end:]
	case braces >= 0 && !items[braces].isHeader():
		at := items[braces].valueAt + 1
		return text[:at] + " " + assignment + " " + strings.TrimLeft(text[at:], blanks)
	case !fits:
		p.InsertApart(len(p.Lines), "["+tomlKey(parent)+"]", tomlKey(s.path[len(parent):])+" = "+tomlValue(s.value))
	case last != nil:
		p.Insert(lineOf(text, last.end)+1, page.Indent(p.Lines[lineOf(text, last.start)])+assignment)
	case len(items) > 0: // only tables
		p.Insert(0, assignment)
	default:
		p.Insert(len(p.Lines), assignment)
	}
	return p.String()
}
