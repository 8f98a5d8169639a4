package jinja

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"simmer/internal/diag"
	"simmer/internal/eval"
)

// A search runs one of Python's patterns over one text. Where RE2 has another meaning
// for the same pattern, it makes up for that or refuses.
type search struct {
	r                     *renderer
	text                  string
	source                string
	ignoreCase, multiline bool
}

// newSearch looks in the subject for the pattern that is the first argument.
func newSearch(c *call, ignoreCase, multiline bool) search {
	return search{c.renderer, c.haystack(), c.text(c.args[0]), ignoreCase, multiline}
}

// find returns the pattern and at most so many matches, or for 0 all that a list can hold.
func (s search) find(most int) (*regexp.Regexp, [][]int) {
	strict := s.translate("$")
	re, found := s.matches(strict, most)
	loose := s.translate("(?m:$)")
	if loose == strict || s.multiline || !strings.HasSuffix(s.text, "\n") {
		return re, found
	}
	// Python's "$" also matches before a final newline. RE2 has that only for every newline.
	_, atAnyLine := s.matches(loose, most)
	inner := slices.ContainsFunc(atAnyLine, func(match []int) bool { // whether one touches an earlier newline
		last := len(s.text) - 1
		return strings.Contains(s.text[min(match[0], last):min(match[1]+1, last)], "\n")
	})
	if inner && !slices.EqualFunc(found, atAnyLine, slices.Equal) {
		panic(s.refusal(`has a "$", and the text has several lines and a final newline`).
			WithHint(`Pass multiline=true for the end of each line, or write \\Z for the end of the text.`))
	}
	return re, atAnyLine
}

func (s search) refusal(why string) *diag.Diagnostic {
	return fault("invalid pattern", "%s %s. RE2 cannot give Python's answer for that.", brief(s.source), why)
}

// translate returns the pattern for RE2, with dollar in place of each "$".
func (s search) translate(dollar string) string {
	var b strings.Builder
	unicodeText := strings.Contains(s.source, `\`) &&
		strings.ContainsFunc(s.text, func(c rune) bool { return c >= utf8.RuneSelf && (isWord(c) || isSpace(c)) })
	class := -1 // where the members of the open [...] start
	for i := 0; i < len(s.source); i++ {
		part := s.source[i : i+1]
		switch {
		case part == `\` && i+1 < len(s.source):
			i++
			part = s.source[i-1 : i+1]
			if part == `\Z` {
				part = `\z`
			} else if unicodeText {
				part = s.unicodeClass(part, class >= 0)
			}
		case class >= 0 && strings.HasPrefix(s.source[i:], "[:") && s.r.meanings == ansibleMeanings:
			part = `\[` // Python has no [:alpha:]
		case class >= 0 && strings.HasPrefix(s.source[i:], "[:") && strings.Contains(s.source[i:], ":]"):
			part = s.source[i : i+strings.Index(s.source[i:], ":]")+2]
			i += len(part) - 1
		case class >= 0:
			if part == "]" && i > class {
				class = -1
			}
		case part == "[":
			class = len(s.source) - len(strings.TrimPrefix(s.source[i+1:], "^"))
		case part == "$":
			part = dollar
		}
		b.WriteString(part)
	}
	return b.String()
}

// unicodeClass widens an escape such as \w, which in RE2 knows only ASCII.
func (s search) unicodeClass(escape string, inClass bool) string {
	if s.r.meanings == rubyMeanings || !strings.ContainsAny(escape, "wWdDsSbB") {
		return escape
	}
	members := map[string]string{`\w`: `\pL\pN_`, `\d`: `\p{Nd}`, `\s`: `\s\v\x{85}\pZ`}[strings.ToLower(escape)]
	negated := escape != strings.ToLower(escape)
	switch {
	case members == "" || negated && inClass:
		panic(s.refusal("has " + escape + ", and the text is not ASCII").WithHint("Spell the characters out in a [class]."))
	case inClass:
		return members
	case negated:
		return "[^" + members + "]"
	}
	return "[" + members + "]"
}

func (s search) matches(source string, most int) (*regexp.Regexp, [][]int) {
	const mostIndices = 10_000_000
	re := s.r.patterns.compile(source, s.ignoreCase, s.multiline)
	limit := mostIndices / (2 * (re.NumSubexp() + 1))
	if most <= 0 || most > limit {
		most = limit
	}
	var found [][]int
	all := re.FindAllStringSubmatchIndex(s.text, most)
	if len(all) == limit {
		panic(eval.Limit("Make the pattern match less often.", "The pattern matches %d times or more.", limit))
	}
	for i, match := range all {
		found = append(found, match)
		if match[0] == match[1] || most == 1 || i+1 < len(all) && all[i+1][0] == match[1] {
			continue
		}
		if empty := s.emptyMatch(source, match[1]); empty != nil {
			found = append(found, empty)
		}
	}
	return re, found[:min(most, len(found))]
}

// emptyMatch returns the empty match at the end of another, which Python counts and RE2 skips.
func (s search) emptyMatch(source string, at int) []int {
	s.r.charge(callSteps)
	_, size := utf8.DecodeLastRuneInString(s.text[:at]) // "^" and "\b" look at the character before
	from := at - size
	match := s.r.patterns.compile(`\A(?s:.)(?:`+source+`)`, s.ignoreCase, s.multiline).FindStringSubmatchIndex(s.text[from:])
	if match == nil || match[1] != size {
		return nil
	}
	for i, offset := range match {
		if offset >= 0 {
			match[i] = at
		}
	}
	return match
}
