package operate

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/runner/facts"
)

// holds reports whether a node's facts, as etcd has them, include one that is given as
// "name=value". A list has each of its items. It parses only what the name could lead
// into, since to parse all would be most of a survey's time.
func holds(stored []byte, fact string) bool {
	name, want, _ := strings.Cut(fact, "=")
	needed := &value.Map{}
	for part, all := range members(stored) {
		for key, text := range members(all) {
			if part == "value" && strings.HasPrefix(strings.TrimLeft(name, `"'`), key) {
				v, _ := value.ParseJSON("", text) // what is damaged matches nothing
				needed.Set(key, v)
			}
		}
	}
	found, _ := facts.Follow(needed.Value(), name)
	return slices.ContainsFunc(found.Items(), func(item value.Value) bool {
		return item.IsText() && item.Str() == want || !item.IsText() && string(item.AppendJSON(nil)) == want
	})
}

// members yields the keys of a JSON object with the text of their values, which it does not check.
func members(object []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var key string
		depth, start := 0, 0
		for i := 0; i < len(object); i++ {
			c := object[i]
			if depth == 1 && (c == ',' || c == '}') && !yield(key, object[start:i]) {
				return
			}
			switch c {
			case '"':
				for i++; i < len(object) && object[i] != '"'; i++ {
					if object[i] == '\\' {
						i++
					}
				}
			case '{', '[':
				depth++
				if depth == 1 {
					start = i + 1
				}
			case '}', ']':
				depth--
			case ':', ',':
				if depth != 1 {
					continue
				}
				if c == ':' && json.Unmarshal(object[start:i], &key) != nil {
					return
				}
				start = i + 1
			}
		}
	}
}
