package rubyast

import (
	"errors"
	"regexp"
	"strings"
)

// Pattern returns the RE2 pattern that matches what a Ruby regular expression does, or says why there is none.
// It takes the text between the slashes, and the letters after them. The pattern begins with its own flags, if it needs any.
func Pattern(source, flags string) (pattern string, err error) {
	pattern = RewriteEscapes(RewriteEnd(source))
	if strings.Contains(flags, "x") {
		pattern = dropSpacing(pattern)
	}
	_, err = regexp.Compile(pattern)
	if err != nil || strings.Contains(pattern, "&&") || strings.Contains(pattern, "(?m") {
		return "", errors.New("simmer's patterns are RE2's, which has no look-around or back-references")
	}
	modes := ""
	if HasLineAnchor(pattern) {
		modes += "m"
	}
	if strings.Contains(flags, "i") {
		modes += "i"
	}
	if strings.Contains(flags, "m") {
		modes += "s"
	}
	if modes != "" {
		pattern = "(?" + modes + ")" + pattern
	}
	return pattern, nil
}

// RewriteEnd rewrites a \Z that ends a pattern. The same texts match, but the match takes in a last newline.
func RewriteEnd(source string) string {
	stem, found := strings.CutSuffix(source, "Z")
	if backslashes := len(stem) - len(strings.TrimRight(stem, `\`)); !found || backslashes%2 == 0 {
		return source
	}
	return stem + `n?\z`
}

// HasLineAnchor reports whether a pattern may hold ^ or $, which in Ruby match at every line.
func HasLineAnchor(pattern string) bool {
	return strings.ContainsAny(strings.ReplaceAll(pattern, "[^", ""), "^$")
}

// dropSpacing removes the white space and the comments that the flag x allows.
func dropSpacing(pattern string) string {
	parts := regexp.MustCompile(`(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\s+|#[^\n]*`)
	return parts.ReplaceAllStringFunc(pattern, func(part string) string {
		if part[0] == '\\' || part[0] == '[' {
			return part
		}
		return ""
	})
}

// RewriteEscapes rewrites the escapes of a pattern, or of a part of one, that RE2 lacks.
// \Z stays, and is refused, since it needs look-ahead.
func RewriteEscapes(source string) string {
	var b strings.Builder
	inClass := false
	for i := 0; i < len(source); i++ {
		piece := source[i : i+1]
		if piece == `\` && i+1 < len(source) {
			i++
			piece = source[i-1 : i+1]
		}
		inClass = piece == "[" || inClass && piece != "]"
		switch {
		case piece == `\h` && inClass:
			piece = "0-9a-fA-F"
		case piece == `\h`:
			piece = "[0-9a-fA-F]"
		case piece == `\/`:
			piece = "/"
		case piece == `\e`:
			piece = `\x1b`
		case piece == "{" && strings.HasPrefix(source[i:], "{,"):
			piece = "{0"
		}
		b.WriteString(piece)
	}
	return strings.NewReplacer( // Ruby's know more than ASCII
		"[:alpha:]", `\p{L}`, "[:alnum:]", `\p{L}\p{Nd}`, "[:upper:]", `\p{Lu}`, "[:lower:]", `\p{Ll}`,
	).Replace(b.String())
}
