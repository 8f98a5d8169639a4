// Package glob matches names against a shell's patterns.
package glob

import (
	"path"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// Match is path.Match, but it reads brackets as a shell does, with [!a], [a-] and [[:digit:]].
func Match(glob, name string) (bool, error) {
	if !strings.Contains(glob, "[") {
		return path.Match(glob, name)
	}
	expression, err := pattern.Regexp(glob, pattern.Filenames|pattern.EntireString|pattern.NoGlobStar|pattern.GlobLeadingDot)
	if err != nil {
		return false, err
	}
	return regexp.MatchString(expression, name)
}
