package check

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"simmer/internal/diag"
	"simmer/runner/compile"
	"simmer/runner/cookbook"
)

// lintUnported names each call of unported that an import has left, and that no compile has reached.
func (c *checker) lintUnported() (warnings diag.List) {
	const quoted = `"(?:[^"\\]|\\.)*"`
	calls := regexp.MustCompile(`(?s)\bunported\(\s*(?:""".*?"""|` + quoted + `),\s*why ?= ?(` + quoted + `),\s*at ?= ?(` + quoted + `)`)
	reported := map[diag.Pos]bool{}
	for _, f := range c.found {
		if f.Summary == compile.UnportedSummary {
			reported[diag.Pos{File: f.Pos.File, Line: f.Pos.Line}] = true
		}
	}
	for _, file := range c.files(cookbook.Root) {
		if _, folder := cookbook.Split(file); folder != "templates" && path.Ext(file) != ".star" {
			continue
		}
		text := c.text(file)
		if !strings.Contains(text, "unported(") {
			continue
		}
		for _, found := range calls.FindAllStringSubmatchIndex(text, -1) {
			pos := diag.Offset(file, text, found[0])
			why, _ := strconv.Unquote(text[found[2]:found[3]])
			at, _ := strconv.Unquote(text[found[4]:found[5]])
			if !reported[diag.Pos{File: file, Line: pos.Line}] {
				warnings = append(warnings, compile.Unported(pos, why, at).AsWarning())
			}
		}
	}
	warnings.Quote(c.text)
	return warnings
}
