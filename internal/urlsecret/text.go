package urlsecret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// login finds SCHEME://USER:PASSWORD@ with the password as its group. The user may be a mail
// address, and the slashes of a well-known scheme may be mistyped.
var login = sync.OnceValue(func() *regexp.Regexp {
	const (
		scheme   = `(?:[A-Za-z][A-Za-z0-9+]*://|(?i:https?|ftps?|ssh|git)[:;]?/+)`
		user     = `[^\s/:"'<>,\[]*`
		password = `(?:[^\s"<>/@']|'[^\s"<>@,)\]]|/[^\s"<>@/])+(?:@[^\s"'<>/@,]+)*`
	)
	return regexp.MustCompile(scheme + user + `:(` + password + `)@`)
})

// noPassword matches what stands where a password would and is none: a port and what
// follows it, or a variable.
var noPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\d+[/?#,;|]|\$[{(]|\$[A-Z_][A-Z0-9_]*$|\{|%[sdv({])`)
})

// passwords returns where the passwords of the URLs in text start and end.
func passwords(text string) (spans [][2]int) {
	if !strings.Contains(text, "@") {
		return nil
	}
	offset := 0
	for line := range strings.Lines(text) {
		if strings.Contains(line, "@") && strings.Contains(line, "/") {
			for _, match := range login().FindAllStringSubmatchIndex(line, -1) {
				start, end := match[2], match[3]
				if !noPassword().MatchString(line[start:end]) && !strings.HasPrefix(line[end:], "@sha256:") {
					spans = append(spans, [2]int{offset + start, offset + end})
				}
			}
		}
		offset += len(line)
	}
	return spans
}

// HidePasswords is Hide for any text at all, such as a file or a command's output. So it takes
// for a URL only what has a scheme, and for a secret only a password.
func HidePasswords(text, mask string) string {
	spans := passwords(text)
	if spans == nil {
		return text
	}
	var hidden strings.Builder
	from := 0
	for _, span := range spans {
		hidden.WriteString(text[from:span[0]] + mask)
		from = span[1]
	}
	return hidden.String() + text[from:]
}

// HoldsPassword reports whether a file's text has a URL with a password. It passes over
// examples: those in comments, and those whose password is a word such as "password".
func HoldsPassword(text string) bool {
	return slices.ContainsFunc(passwords(text), func(span [2]int) bool {
		line := strings.TrimSpace(text[strings.LastIndexByte(text[:span[0]], '\n')+1 : span[0]])
		comment := strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") || strings.HasPrefix(line, "//")
		word := strings.Trim(strings.ToLower(text[span[0]:span[1]]), "*x.")
		return !comment && !slices.Contains([]string{"", "pass", "passwd", "password", "pwd"}, word)
	})
}
