package compare

import "strings"

// WithoutName returns text in a form that is the same for any two nodes whose texts differ only in their own names.
func WithoutName(text, node string) string {
	short, _, _ := strings.Cut(node, ".")
	return withoutWord(withoutWord(text, node), short)
}

// withoutWord blanks a word wherever it is not part of a longer one.
func withoutWord(text, word string) string {
	inWord := func(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }
	var b strings.Builder
	for word != "" {
		before, after, found := strings.Cut(text, word)
		if !found {
			break
		}
		b.WriteString(before)
		if before != "" && inWord(before[len(before)-1]) || after != "" && inWord(after[0]) {
			b.WriteString(word)
		} else {
			b.WriteByte(0)
		}
		text = after
	}
	return b.String() + text
}
