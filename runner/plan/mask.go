package plan

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"simmer/internal/value"
)

// Hidden stands in for what is sensitive.
const Hidden = "(sensitive)"

// shortest is the least length of a number, or of one line of a value, that is
// hidden by itself. A lone "}" or 1 would be hidden everywhere, and tell nothing.
const shortest = 4

// A Masker hides sensitive values in text. The zero Masker hides nothing.
type Masker struct {
	replacer *strings.Replacer
	longest  int
}

// NewMasker returns a Masker of the strings and numbers in values: as they are,
// line by line, and as Go or a template's filters would quote them.
func NewMasker(values []value.Value) Masker {
	var texts []string
	for _, v := range values {
		_, _ = v.Rewrite(func(leaf value.Value) (value.Value, error) {
			if kind := leaf.Kind(); kind == value.StringKind || kind == value.IntKind && len(leaf.String()) >= shortest {
				texts = append(texts, forms(leaf.String())...)
			}
			return leaf, nil
		})
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" })
	if len(texts) == 0 {
		return Masker{}
	}
	// The longest goes first, so that one value inside another leaves no rest.
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, text := range slices.Compact(texts) {
		pairs = append(pairs, text, Hidden)
	}
	return Masker{strings.NewReplacer(pairs...), len(texts[0])}
}

func forms(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	all := []string{text, inner(strconv.Quote(text)), inner(string(value.AppendQuoted(nil, text)))}
	if len(text) >= shortest {
		all = append(all, encodings(text)...)
	}
	if quoted := value.ShellQuote(text); quoted != text {
		all = append(all, inner(quoted))
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortest {
			all = append(all, line)
		}
	}
	return all
}

// encodings returns text as the filters b64encode, urlencode, escape, to_json and tojson give it.
func encodings(text string) []string {
	query := url.QueryEscape(text)
	var ascii strings.Builder
	quoted := string(value.AppendQuoted(nil, text))
	for _, unit := range utf16.Encode([]rune(quoted[1 : len(quoted)-1])) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return []string{
		base64.StdEncoding.EncodeToString([]byte(text)),
		query, strings.NewReplacer("+", "%20", "%2F", "/").Replace(query),
		html.EscapeString(text),
		ascii.String(), strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(ascii.String()),
	}
}

// Hide returns text with Hidden in place of each sensitive value.
func (m Masker) Hide(text string) string {
	if m.replacer == nil {
		return text
	}
	return m.replacer.Replace(text)
}

// Longest returns the length of the longest text that m hides.
func (m Masker) Longest() int { return m.longest }
