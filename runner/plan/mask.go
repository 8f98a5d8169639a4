package plan

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"simmer/internal/urlsecret"
	"simmer/internal/value"
)

// Hidden stands in for what is sensitive.
const Hidden = "(sensitive)"

// shortest is the least length of a number, or of one line of a value, that is
// hidden by itself. A lone "}" or 1 would be hidden everywhere, and tell nothing.
const shortest = 4

// distinctive is the least length of a value that is not found in other text by chance.
const distinctive = 8

// A Masker hides sensitive values in text. Even the zero Masker hides the password of a URL.
type Masker struct {
	forms textSet
	plain textSet // the values themselves, and as they are in quotes
}

// NewMasker returns a Masker of the strings and numbers in values: as they are,
// line by line, and as Go or a template's filters would quote them.
func NewMasker(values []value.Value) Masker { return Masker{}.With(values...) }

// With returns a Masker that hides values too. Its cost hardly depends on what m hides already.
func (m Masker) With(values ...value.Value) Masker {
	var texts, plain []string
	for _, text := range sensitiveTexts(values...) {
		plain = append(plain, quotedForms(text)...)
		texts = append(texts, forms(text)...)
	}
	return Masker{forms: m.forms.with(texts), plain: m.plain.with(plain)}
}

func sensitiveTexts(values ...value.Value) (texts []string) {
	for _, v := range values {
		_, _ = v.Rewrite(func(leaf value.Value) (value.Value, error) {
			if kind := leaf.Kind(); kind == value.StringKind || kind == value.IntKind && len(leaf.String()) >= shortest {
				texts = append(texts, leaf.String())
			}
			return leaf, nil
		})
	}
	return texts
}

// Mentioned returns those of values of which a Masker would hide something in text.
func Mentioned(values []value.Value, text string) (mentioned []value.Value) {
	found := map[string]bool{}
	for from, to := range NewMasker(values).forms.matches(text) {
		found[text[from:to]] = true
	}
	isFound := func(secret string) bool {
		return slices.ContainsFunc(forms(secret), func(form string) bool { return found[form] })
	}
	for _, v := range values {
		if slices.ContainsFunc(sensitiveTexts(v), isFound) {
			mentioned = append(mentioned, v)
		}
	}
	return mentioned
}

func quotedForms(text string) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	all := []string{text, inner(strconv.Quote(text)), inner(string(value.AppendQuoted(nil, text)))}
	if quoted := value.ShellQuote(text); quoted != text {
		all = append(all, inner(quoted))
	}
	return all
}

func forms(text string) []string {
	all := quotedForms(text)
	if len(text) >= shortest {
		all = append(all, encodings(text)...)
	}
	if len(text) >= distinctive {
		all = append(all, strings.ToUpper(text), strings.ToLower(text), hex.EncodeToString([]byte(text)))
		all = append(all, base64Cores(text)...)
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortest {
			all = append(all, line)
		}
	}
	return slices.DeleteFunc(all, func(form string) bool { return strings.TrimSpace(form) == "" })
}

// base64Cores returns the Base64 that text becomes inside other text, wherever it starts in a
// group of three bytes. The characters that it shares with its neighbours are left out.
func base64Cores(text string) (cores []string) {
	for offset := range 3 {
		data := append(make([]byte, offset), text...)
		first, end := (offset*8+5)/6, len(data)*8/6
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			cores = append(cores, encoding.EncodeToString(data)[first:end])
		}
	}
	return cores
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
	forHTML := ascii.String()
	for _, mark := range "<>&'" {
		if strings.ContainsRune(forHTML, mark) {
			forHTML = strings.ReplaceAll(forHTML, string(mark), fmt.Sprintf(`\u%04x`, mark))
		}
	}
	return []string{
		base64.StdEncoding.EncodeToString([]byte(text)),
		query, strings.ReplaceAll(strings.ReplaceAll(query, "+", "%20"), "%2F", "/"),
		html.EscapeString(text),
		ascii.String(), forHTML,
	}
}

// Hide returns text with Hidden in place of each sensitive value.
func (m Masker) Hide(text string) string {
	return urlsecret.HidePasswords(m.forms.replace(text, Hidden), Hidden)
}

// Finds reports whether text holds a sensitive value. It is stricter than Hide, which does no
// harm by hiding too much: a short value counts only as a word of its own.
func (m Masker) Finds(text string) bool {
	if urlsecret.HoldsPassword(text) {
		return true
	}
	for from, to := range m.forms.matches(text) {
		if to-from >= distinctive || isWord(text, from, to) {
			return true
		}
	}
	return false
}

// FindsIn is Finds for all the strings in v.
func (m Masker) FindsIn(v value.Value) (found bool) {
	_, _ = v.Rewrite(func(leaf value.Value) (value.Value, error) {
		found = found || m.Finds(leaf.Str())
		return leaf, nil
	})
	return found
}

// ShowsPlainly reports whether text holds a sensitive value as it is, or only in quotes.
func (m Masker) ShowsPlainly(text string) bool {
	for range m.plain.matches(text) {
		return true
	}
	return urlsecret.HoldsPassword(text)
}

// isWord reports whether a part of text has no letter or digit on either side.
func isWord(text string, from, to int) bool {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return !inWord(utf8.DecodeLastRuneInString(text[:from])) && !inWord(utf8.DecodeRuneInString(text[to:]))
}

// Longest returns the length of the longest value that m hides.
func (m Masker) Longest() int { return m.forms.longest }
