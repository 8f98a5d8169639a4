package jinja

import (
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
)

// comment is Ansible's filter. From the top, its text has a beginning, prefix lines,
// the decorated lines, postfix lines and an end.
func comment(c *call) val {
	styles := map[string][3]string{
		"plain": {"", "# ", ""}, "c": {"", "// ", ""}, "erlang": {"", "% ", ""},
		"cblock": {"/*", " * ", " */"}, "xml": {"<!--", " - ", "-->"},
	}
	name := c.text(c.args[0])
	style, known := styles[name]
	if !known {
		panic(badValue("comment has no style %s.", brief(name)).WithHint(diag.Choices(name, slices.Sorted(maps.Keys(styles)))))
	}
	option := func(i int, usual string) string {
		if c.given(i) {
			return c.text(c.args[i])
		}
		return usual
	}
	decoration, newline := option(1, style[1]), c.text(c.args[8])
	bare := strings.TrimRightFunc(decoration, isSpace)
	beginning, end, prefix, postfix := option(2, style[0]), option(3, style[2]), option(4, bare), option(5, bare)

	var o output
	if beginning != "" {
		o.write(beginning + newline)
	}
	if prefix != "" && prefix != newline {
		prefix += newline
	}
	o.write(repeat(prefix, c.count(c.args[6])))
	text := decoration + c.text(replace(c.text(c.subject), newline, newline+decoration, -1))
	o.write(strings.ReplaceAll(text, decoration+newline, bare+newline))
	o.write(repeat(newline+postfix, c.count(c.args[7])))
	if end != "" {
		o.write(newline + end)
	}
	return starlark.String(o.run.String())
}
