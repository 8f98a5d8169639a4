// Package pyre holds the conventions of Python's re module that Go's regexp lacks. Recipes
// and templates both follow them.
package pyre

import (
	"regexp"
	"strconv"
	"strings"

	"simmer/internal/diag"
)

// Escape returns a pattern that matches text. It escapes more than regexp.QuoteMeta:
// enough inside a class, and under re.X.
func Escape(text string) string {
	var escaped []byte
	for _, c := range []byte(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", c) >= 0 {
			escaped = append(escaped, '\\')
		}
		escaped = append(escaped, c)
	}
	return string(escaped)
}

// Group finds a group by its name or digits.
func Group(re *regexp.Regexp, name string) (int, error) {
	n, err := strconv.Atoi(name)
	if err != nil {
		n = re.SubexpIndex(name)
	}
	if n < 0 || n > re.NumSubexp() {
		return 0, diag.New(diag.Pos{}, "unknown group", "The pattern has no group %.80q.", name).
			WithHint(diag.Suggest(name, re.SubexpNames())).WithHint("Groups count from 1, by their opening brackets.")
	}
	return n, nil
}

// A Part of a replacement is text, followed by a group unless that is negative.
type Part struct {
	Text  string
	Group int
}

// Replacement parses a replacement, in which `\1` and `\g<name>` stand for groups and "$" means nothing.
func Replacement(re *regexp.Regexp, template string) ([]Part, error) {
	const escapes, meanings = `\abfnrtv`, "\\\a\b\f\n\r\t\v"
	var parts []Part
	for template != "" {
		text, rest, found := strings.Cut(template, `\`)
		part := Part{Text: text, Group: -1}
		number := rest[:min(2, len(rest)-len(strings.TrimLeft(rest, "0123456789")))]
		var err error
		switch {
		case !found:
		case number != "" && number[0] != '0':
			part.Group, err = Group(re, number)
			rest = rest[len(number):]
		case strings.HasPrefix(rest, "g<") && strings.Contains(rest, ">"):
			var name string
			name, rest, _ = strings.Cut(rest[len("g<"):], ">")
			part.Group, err = Group(re, name)
		case rest != "" && strings.Contains(escapes, rest[:1]):
			part.Text += string(meanings[strings.Index(escapes, rest[:1])])
			rest = rest[1:]
		case rest == "" || strings.ContainsAny(strings.ToLower(rest[:1]), "0abcdefghijklmnopqrstuvwxyz"):
			err = diag.New(diag.Pos{}, "invalid pattern", `The replacement has an unknown escape, \%.1s.`, rest).
				WithHint(`Write \\ for a backslash, and \g<0> for the whole match.`)
		default:
			part.Text += `\`
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		template = rest
	}
	return parts, nil
}
