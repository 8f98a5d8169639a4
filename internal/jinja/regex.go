package jinja

import (
	"regexp"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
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
		{"regex_escape", "Escapes text so that a pattern matches it as it is.", "{{ 'example.com' | regex_escape }}", onText(regexEscape)},
	}
}

func regexTests() []declaration {
	matching := func(fromStart bool) func(*call) val {
		return holds(func(c *call) bool {
			re := c.pattern(c.text(c.args[0]), c.flag(1), c.flag(2))
			found := re.FindStringIndex(c.haystack())
			return found != nil && (!fromStart || found[0] == 0)
		})
	}
	return []declaration{
		{"match(pattern, ignorecase=false, multiline=false)", "Holds if an RE2 pattern matches at the start of the text.", "{{ 'web1' is match('web') }}", matching(true)},
		{"search regex(pattern, ignorecase=false, multiline=false)", "Holds if an RE2 pattern matches anywhere in the text.", "{{ 'web1' is search('[0-9]') }}", matching(false)},
	}
}

// pattern compiles source once for each render.
func (r *renderer) pattern(source string, ignoreCase, multiline bool) *regexp.Regexp {
	const stepsPerByte = 50
	flagged := source
	if ignoreCase {
		flagged = "(?i)" + flagged
	}
	if multiline {
		flagged = "(?m)" + flagged
	}
	if re := r.patterns[flagged]; re != nil {
		return re
	}
	r.charge(stepsPerByte * len(flagged))
	if _, after, _ := strings.Cut(source, "{,"); after != "" && isDigit(after[0]) { // RE2 would take it as plain text
		panic(fault("invalid pattern", "%s has a count without a minimum.", brief(source)).WithHint(`Write "{0,n}" for "{,n}".`))
	}
	re, err := regexp.Compile(flagged)
	if err != nil {
		panic(fault("invalid pattern", "%s cannot be used: %s.", brief(source), strings.TrimPrefix(err.Error(), "error parsing regexp: ")).
			WithHint("Patterns are RE2, which has no lookaround and no backreferences."))
	}
	if r.patterns == nil {
		r.patterns = map[string]*regexp.Regexp{}
	}
	r.patterns[flagged] = re
	return re
}

// haystack returns the subject, and pays for searching it.
func (c *call) haystack() string {
	s := c.str(c.subject)
	c.charge(callSteps + 2*len(s))
	return s
}

// matches finds at most the given number, or for 0 all that a list can hold.
func matches(re *regexp.Regexp, s string, most int) [][]int {
	const mostIndices = 10_000_000
	limit := mostIndices / (2 * (re.NumSubexp() + 1))
	if most > 0 && most < limit {
		return re.FindAllStringSubmatchIndex(s, most)
	}
	found := re.FindAllStringSubmatchIndex(s, limit)
	if len(found) == limit {
		panic(eval.Limit("Make the pattern match less often.", "The pattern matches %d times or more.", limit))
	}
	return found
}

func groupText(s string, match []int, group int) string {
	if match[2*group] < 0 {
		return ""
	}
	return s[match[2*group]:match[2*group+1]]
}

// groupReference reads the `\1` or `\g<name>` that s starts with. The group is
// -1 if it starts with neither.
func groupReference(re *regexp.Regexp, s string) (group int, rest string) {
	var name string
	switch {
	case strings.HasPrefix(s, `\g<`):
		name, rest, _ = strings.Cut(s[len(`\g<`):], ">")
	case len(s) > 2 && s[0] == '\\' && s[1] != '0' && isDigit(s[1]) && isDigit(s[2]):
		name, rest = s[1:3], s[3:]
	case len(s) > 1 && s[0] == '\\' && s[1] != '0' && isDigit(s[1]):
		name, rest = s[1:2], s[2:]
	default:
		return -1, s
	}
	group, err := strconv.Atoi(name)
	if err != nil {
		group = re.SubexpIndex(name)
	}
	if group < 0 || group > re.NumSubexp() {
		panic(fault("invalid pattern", "The pattern has no group %s.", brief(name)).WithHint(`Put one in parentheses. Before a digit, write \g<1>.`))
	}
	return group, rest
}

func regexReplace(c *call) val {
	re := c.pattern(c.text(c.args[0]), c.flag(2), c.flag(3))
	s, replacement := c.haystack(), c.text(c.args[1])
	var o output
	done := 0
	for _, match := range matches(re, s, c.count(c.args[4])) {
		c.charge(callSteps + len(replacement))
		o.write(s[done:match[0]])
		expand(&o, replacement, re, s, match)
		done = match[1]
	}
	o.write(s[done:])
	return o.value()
}

// expand writes a replacement by Python's rules, in which "$" means nothing.
func expand(o *output, replacement string, re *regexp.Regexp, s string, match []int) {
	for {
		i := strings.IndexByte(replacement, '\\')
		if i < 0 {
			o.write(replacement)
			return
		}
		o.write(replacement[:i])
		group, rest := groupReference(re, replacement[i:])
		replacement = rest
		if group >= 0 {
			o.write(groupText(s, match, group))
			continue
		}
		if len(rest) == 1 || isWord(rune(rest[1])) && rest[1] < 0x80 && strings.IndexByte("abfnrtv_", rest[1]) < 0 {
			panic(fault("invalid pattern", "The replacement has an unknown escape at %s.", brief(rest)).WithHint(`For a backslash, write '\\\\'.`))
		}
		if short := strings.IndexByte(`abfnrtv\`, rest[1]); short >= 0 {
			o.write("\a\b\f\n\r\t\v\\"[short : short+1])
		} else {
			o.write(rest[:2])
		}
		replacement = rest[2:]
	}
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
	re, s := c.pattern(c.text(c.args[0]), options["ignorecase"], options["multiline"]), c.haystack()
	match := re.FindStringSubmatchIndex(s)
	switch {
	case match == nil:
		return starlark.None
	case len(c.rest) == 0:
		return starlark.String(groupText(s, match, 0))
	}
	groups := make([]val, len(c.rest))
	for i, arg := range c.rest {
		group, rest := groupReference(re, c.text(arg))
		if group < 0 || rest != "" {
			panic(badCall("%s does not name a group.", brief(c.text(arg))).WithHint(`Write '\\1' or '\\g<name>'.`))
		}
		groups[i] = starlark.None
		if match[2*group] >= 0 {
			groups[i] = starlark.String(groupText(s, match, group))
		}
	}
	return starlark.NewList(groups)
}

func regexFindAll(c *call) val {
	re, s := c.pattern(c.text(c.args[0]), c.flag(2), c.flag(1)), c.haystack()
	var found []val
	for _, match := range matches(re, s, 0) {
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

// regexEscape escapes what Python does, which is more than regexp.QuoteMeta.
func regexEscape(s string) string {
	var b []byte
	for _, c := range []byte(s) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", c) >= 0 {
			b = append(b, '\\')
		}
		b = append(b, c)
	}
	return string(b)
}
