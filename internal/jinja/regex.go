package jinja

import (
	"regexp"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/eval"

	"simmer/internal/pyre"
)

func regexFilters() []declaration {
	return []declaration{
		{"regex_replace(pattern, replacement='', ignorecase=false, multiline=false, count=0)",
			"Replaces each match of an RE2 pattern, or the first `count`. In `replacement`, `\\1` and `\\g<name>` stand for groups.",
			`{{ 'web1' | regex_replace('(\\d+)', '-\\1') }}`, regexReplace},
		{"regex_search(pattern, *args, **kwargs)",
			"Gives the first match of an RE2 pattern, or none. Given groups such as `'\\\\1'`, it gives a list of those. It also takes `ignorecase` and `multiline`.",
			"{{ 'web12' | regex_search('[0-9]+') }}", regexSearch},
		{"regex_findall(pattern, multiline=false, ignorecase=false)", "Lists the matches of an RE2 pattern, or their groups if it has any.",
			"{{ 'a1 b2' | regex_findall('[0-9]') }}", regexFindAll},
		{"regex_escape", "Escapes text so that a pattern matches it as it is.", "{{ 'example.com' | regex_escape }}", onText(pyre.Escape)},
	}
}

func regexTests() []declaration {
	matching := func(fromStart bool) func(*call) val {
		return holds(func(c *call) bool {
			_, found := newSearch(c, c.flag(1), c.flag(2)).find(1)
			return len(found) > 0 && (!fromStart || found[0][0] == 0)
		})
	}
	return []declaration{
		{"match(pattern, ignorecase=false, multiline=false)", "Holds if an RE2 pattern matches at the start of the text.", "{{ 'web1' is match('web') }}", matching(true)},
		{"search regex(pattern, ignorecase=false, multiline=false)", "Holds if an RE2 pattern matches anywhere in the text.", "{{ 'web1' is search('[0-9]') }}", matching(false)},
	}
}

// A patternCache holds the regular expressions of one render.
type patternCache struct {
	m        *eval.Machine // it pays for compiling them
	compiled map[string]*regexp.Regexp
}

// compile compiles source, unless it has done so before.
func (c *patternCache) compile(source string, ignoreCase, multiline bool) *regexp.Regexp {
	const stepsPerByte = 50
	flagged := source
	if ignoreCase {
		flagged = "(?i)" + flagged
	}
	if multiline {
		flagged = "(?m)" + flagged
	}
	if re := c.compiled[flagged]; re != nil {
		return re
	}
	check(c.m.Charge(stepsPerByte * len(flagged)))
	if _, after, _ := strings.Cut(source, "{,"); after != "" && isDigit(after[0]) { // RE2 would take it as plain text
		panic(fault("invalid pattern", "%s has a count without a minimum.", brief(source)).WithHint(`Write "{0,n}" for "{,n}".`))
	}
	re, err := regexp.Compile(flagged)
	if err != nil {
		panic(fault("invalid pattern", "%s cannot be used: %s.", brief(source), strings.TrimPrefix(err.Error(), "error parsing regexp: ")).
			WithHint("Patterns are RE2, which has no lookaround and no backreferences."))
	}
	if c.compiled == nil {
		c.compiled = map[string]*regexp.Regexp{}
	}
	c.compiled[flagged] = re
	return re
}

// haystack returns the subject, and pays for searching it.
func (c *call) haystack() string {
	s := c.str(c.subject)
	c.charge(callSteps + 2*len(s))
	return s
}

func groupText(s string, match []int, group int) string {
	if match[2*group] < 0 {
		return ""
	}
	return s[match[2*group]:match[2*group+1]]
}

func regexReplace(c *call) val {
	search := newSearch(c, c.flag(2), c.flag(3))
	s, replacement := search.text, c.text(c.args[1])
	re, found := search.find(c.count(c.args[4]))
	if len(found) == 0 {
		return starlark.String(s)
	}
	parts := must(pyre.Replacement(re, replacement))
	var o output
	done := 0
	for _, match := range found {
		c.charge(callSteps + len(replacement))
		o.write(s[done:match[0]])
		for _, part := range parts {
			o.write(part.Text)
			if part.Group >= 0 {
				o.write(groupText(s, match, part.Group))
			}
		}
		done = match[1]
	}
	o.write(s[done:])
	return o.value()
}

func regexSearch(c *call) val {
	options := map[string]bool{}
	for _, pair := range c.named {
		name := c.text(pair[0])
		options[name] = truth(pair[1])
		if name != "ignorecase" && name != "multiline" {
			panic(misnamed("regex_search", []binding{{name: "ignorecase"}, {name: "multiline"}}, name))
		}
	}
	search := newSearch(c, options["ignorecase"], options["multiline"])
	re, found := search.find(1)
	if len(found) == 0 {
		return starlark.None
	}
	s, match := search.text, found[0]
	if len(c.rest) == 0 {
		return starlark.String(groupText(s, match, 0))
	}
	groups := make([]val, len(c.rest))
	for i, arg := range c.rest {
		parts := must(pyre.Replacement(re, c.text(arg)))
		if len(parts) != 1 || parts[0].Text != "" {
			panic(badCall("%s does not name a group.", brief(c.text(arg))).WithHint(`Write '\\1' or '\\g<name>'.`))
		}
		group := parts[0].Group
		groups[i] = starlark.None
		if match[2*group] >= 0 {
			groups[i] = starlark.String(groupText(s, match, group))
		}
	}
	return starlark.NewList(groups)
}

func regexFindAll(c *call) val {
	search := newSearch(c, c.flag(2), c.flag(1))
	re, matches := search.find(0)
	s := search.text
	var found []val
	for _, match := range matches {
		c.charge(callSteps + len(match))
		if re.NumSubexp() <= 1 {
			found = append(found, starlark.String(groupText(s, match, re.NumSubexp())))
			continue
		}
		groups := make(starlark.Tuple, re.NumSubexp())
		for i := range groups {
			groups[i] = starlark.String(groupText(s, match, i+1))
		}
		found = append(found, groups)
	}
	return starlark.NewList(found)
}
