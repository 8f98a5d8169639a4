package nested

import (
	"regexp"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers/edit/page"
)

// Each of these matches the next token of a list in brackets. Its group is a blank or a comment.
const (
	inDoubleQuotes = `"(?:\\.|[^"\\])*"`

	jsonToken = `(\s+|//[^\n]*|/\*.*?\*/)|` + inDoubleQuotes + `|.`
	tomlToken = `(\s+|#[^\n]*)|"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|` + inDoubleQuotes + `|'[^']*'|.`
	yamlToken = `(\s+|#[^\n]*)|` + inDoubleQuotes + `|'[^']*'|[^\s,:\[\]{}]+|.`
)

// A bracketList is where the parts of a list in brackets lie. Its items have no keys.
type bracketList struct {
	text             string
	opening, closing int
	items            []member
}

// scanBrackets reads the list that opens at the offset opening.
func scanBrackets(text string, opening int, token *regexp.Regexp) (list bracketList, closed bool) {
	list = bracketList{text: text, opening: opening}
	depth, inItem := 0, false
	for end := opening + 1; end < len(text); {
		at := end
		match := token.FindStringSubmatchIndex(text[at:])
		end = at + match[1]
		word := text[at:end]
		switch {
		case match[2] >= 0:
			continue
		case depth == 0 && word == "]":
			list.closing = at
			return list, true
		case depth == 0 && word == "," && inItem:
			list.items[len(list.items)-1].comma = at
			inItem = false
			continue
		case word == "[" || word == "{":
			depth++
		case word == "]" || word == "}":
			depth--
		}
		if !inItem {
			list.items = append(list.items, member{start: at, comma: -1})
			inItem = true
		}
		list.items[len(list.items)-1].valueEnd = end
	}
	return list, false
}

// spliceBrackets changes the list that opens at the offset opening.
func (c *itemChange) spliceBrackets(text string, opening int, token string, write func(value.Value) string) (string, error) {
	pattern := regexp.MustCompile(`\A(?s:` + token + `)`)
	list, closed := scanBrackets(text, opening, pattern)
	if !closed || len(list.items) != c.count {
		return "", errUnsafe
	}
	for _, i := range slices.Backward(c.gone) {
		list, closed = scanBrackets(list.without(i), opening, pattern)
		if !closed || len(list.items) < i {
			return "", errUnsafe
		}
	}
	var added []string
	for _, item := range c.added {
		added = append(added, write(item))
	}
	if added == nil {
		return list.text, nil
	}
	return list.with(added), nil
}

// without returns the text less one item and one comma.
func (l bracketList) without(i int) string { return jsonText(l.text).remove(l.items, i) }

// with returns the text with more items, laid out as the last one is.
func (l bracketList) with(items []string) string {
	ending, inOneLine := page.UsualEnding(l.text), strings.Join(items, ", ")
	if len(l.items) == 0 {
		indent, alone := jsonText(l.text).indent(l.closing)
		if !alone {
			return l.text[:l.opening+1] + inOneLine + l.text[l.opening+1:]
		}
		return l.text[:l.closing] + "  " + strings.Join(items, ","+ending+indent+"  ") + ending + indent + l.text[l.closing:]
	}
	last := l.items[len(l.items)-1]
	indent, alone := jsonText(l.text).indent(last.start)
	end := max(last.valueEnd, last.comma+1)
	rest, _, endsLine := strings.Cut(l.text[end:l.closing], "\n")
	if !alone || !endsLine || strings.Contains(rest, "/*") && !strings.Contains(rest, "*/") {
		return l.text[:last.valueEnd] + ", " + inOneLine + l.text[last.valueEnd:]
	}
	at := end + len(rest) + 1 // below the comment on the last item's line
	lines := indent + strings.Join(items, ","+ending+indent)
	if last.comma >= 0 {
		return l.text[:at] + lines + "," + ending + l.text[at:]
	}
	return l.text[:end] + "," + l.text[end:at] + lines + ending + l.text[at:]
}
