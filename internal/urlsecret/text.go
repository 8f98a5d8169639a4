package urlsecret

import (
	"regexp"
	"strings"
	"sync"
)

// urlPassword finds the password of a URL, whose slashes may be mistyped. A password that
// starts like a variable or a placeholder is none.
var urlPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:[A-Za-z][A-Za-z0-9+]*://|(?i:https?|ftps?|ssh|git)[:;]?/+)[^\s/:@"'<>]*:)([^\s/@"'<>${%(][^\s/"'<>]*|%[0-9A-Fa-f]{2}[^\s/"'<>]*)@`)
})

func mayHoldURLPassword(text string) bool {
	return strings.IndexByte(text, '@') >= 0 && strings.IndexByte(text, ':') >= 0 && strings.IndexByte(text, '/') >= 0
}

// HidePasswords is Hide for any text at all, such as a file or a command's output. So it takes
// for a URL only what has a scheme, and for a secret only a password.
func HidePasswords(text, mask string) string {
	if !mayHoldURLPassword(text) {
		return text
	}
	return urlPassword().ReplaceAllString(text, "${1}"+mask+"@")
}

// HoldsPassword reports whether a file's text has a URL with a password. It passes over
// comments, which is where examples stand.
func HoldsPassword(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		comment := strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") || strings.HasPrefix(line, "//")
		if !comment && mayHoldURLPassword(line) && urlPassword().MatchString(line) {
			return true
		}
	}
	return false
}
