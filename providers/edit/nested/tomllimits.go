package nested

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"simmer/internal/value"
)

// maxTOMLKeys bounds the keys that the decoder holds at once, since it compares each with all
// before it. It is listed in docs/reference/limits.md.
const maxTOMLKeys = 20_000

// checkTOMLLimits refuses what would take the decoder too long. It leaves mistakes of syntax to that.
func checkTOMLLimits(text string) error {
	if len(text) < value.MaxDepth {
		return nil
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var lasting, inItem, tableDepth int // the decoder forgets the keys of an [[array]]'s item at the next
	keys, arrays := &lasting, map[string]bool{}
	for parser.NextExpression() {
		node := parser.Expression()
		path, start, _ := keyOf(node)
		depth := len(path)
		switch node.Kind {
		case unstable.ArrayTable:
			name := strings.Join(path, "\x00")
			if !arrays[name] {
				lasting += len(path)
			}
			arrays[name], keys, inItem, tableDepth = true, &inItem, 0, len(path)
		case unstable.Table:
			keys, tableDepth = &lasting, len(path)
			lasting++
		default:
			inner, below := measureTOML(node.Value())
			*keys += len(path) + inner
			depth += tableDepth + below
		}
		switch {
		case depth > value.MaxDepth:
			return fmt.Errorf("line %d: tables and arrays are nested more than %d deep; manage the whole file",
				1+strings.Count(text[:start], "\n"), value.MaxDepth)
		case lasting+inItem > maxTOMLKeys:
			return fmt.Errorf("line %d: there are more than %d keys; manage the whole file", 1+strings.Count(text[:start], "\n"), maxTOMLKeys)
		}
	}
	return nil
}

// measureTOML returns how many keys of a value the decoder holds at once, and how deep the value is.
func measureTOML(node *unstable.Node) (keys, depth int) {
	if node.Kind != unstable.Array && node.Kind != unstable.InlineTable {
		return 0, 0
	}
	depth = 1
	for children := node.Children(); children.Next(); {
		child := children.Node()
		if child.Kind == unstable.KeyValue {
			path, _, _ := keyOf(child)
			inner, below := measureTOML(child.Value())
			keys, depth = keys+len(path)+inner, max(depth, len(path)+below)
			continue
		}
		inner, below := measureTOML(child)
		keys, depth = max(keys, inner), max(depth, 1+below)
	}
	return keys, depth
}
