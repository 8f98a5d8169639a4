package doc

import (
	"slices"
	"strings"

	"simmer/internal/eval"
)

// The classes of token, which the site's style sheet knows too.
const (
	plainToken   = ""
	commentToken = "comment"
	stringToken  = "string"
	keywordToken = "keyword"
)

// highlight rebuilds a line of source from its tokens. It looks at no other
// line, since a wrong guess costs only a colour.
func highlight(language, source string, paint func(class, text string) string) string {
	var b strings.Builder
	for source != "" {
		class, size := nextToken(language, source)
		b.WriteString(paint(class, source[:size]))
		source = source[size:]
	}
	return b.String()
}

func nextToken(language, source string) (class string, size int) {
	switch c := source[0]; {
	case c == '#' && language != "jinja":
		return commentToken, len(source)
	case c == '"' || c == '\'':
		for size = 1; size < len(source); size++ {
			switch source[size] {
			case '\\':
				size++
			case c:
				return stringToken, size + 1
			}
		}
		return plainToken, 1
	case language == "jinja" && len(source) > 1 && slices.Contains([]string{"{{", "}}", "{%", "%}"}, source[:2]):
		return keywordToken, 2
	}
	for size < len(source) && (isWordByte(source[size]) || source[size] == '_' || source[size] >= 0x80) {
		size++
	}
	if language == "starlark" && eval.IsKeyword(source[:size]) {
		return keywordToken, size
	}
	return plainToken, max(size, 1)
}
