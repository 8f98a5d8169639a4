package pure

import (
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/eval"
	"simmer/internal/pyre"
	"simmer/internal/value"
)

func reModule() member {
	return member{
		usage: "re",
		doc: "Regular expressions, called as in Python and run by RE2, which never backtracks. Write patterns in code as raw strings: `r\"\\d+\"`.\n\n" +
			"Unlike Python's, they have no look-around and no back-references; `\\d`, `\\w`, `\\s` and `\\b` know only ASCII; " +
			"`$` does not match before a final newline without `re.M`; an empty match right after another match is skipped; and positions count bytes, as string indexes do.",
		example: `re.search(r"(\d+)$", "web12").group(1)`, gives: `"12"`,
		members: func() []member { return slices.Concat(patternFunctions(), reHelpers(), reFlags()) },
	}
}

// patternFunctions are those that take a pattern first, and are also methods of
// a compiled one.
func patternFunctions() []member {
	return []member{{
		usage: "re.search(pattern, text, flags = 0)",
		doc: "The first match in text, or `None`. A match `m` has `m[group]`, `m.group(*groups)`, `m.groups(default)`, `m.groupdict(default)`, " +
			"`m.start(group)`, `m.end(group)` and `m.span(group)`, where a group is a number or a name. Positions count the bytes of `m.string`, which is the text.",
		example: `re.search(r"(?P<rack>r\d+)-(\d+)", "db.r4-17").groups()`, gives: `("r4", "17")`,
		run: firstMatch(anywhere),
	}, {
		usage: "re.match(pattern, text, flags = 0)", doc: "Like `re.search`, but the match must be at the start of text.",
		example: `re.match("db", "web-db")`, gives: "None",
		run: firstMatch(atStart),
	}, {
		usage: "re.fullmatch(pattern, text, flags = 0)", doc: "Like `re.search`, but the match must be all of text.",
		example: `bool(re.fullmatch("[a-z]+", "web1"))`, gives: "False",
		run: firstMatch(wholeText),
	}, {
		usage: "re.findall(pattern, text, flags = 0)", doc: "The text of every match. If the pattern has a group it gives that instead, and if several, a tuple of them.",
		example: `re.findall(r"(\w+)=(\d+)", "a=1 b=2")`, gives: `[("a", "1"), ("b", "2")]`,
		run: everyMatch(func(m *match) starlark.Value {
			switch groups := m.groups(starlark.String("")); len(groups) {
			case 0:
				return m.group(0, nil)
			case 1:
				return groups[0]
			default:
				return groups
			}
		}),
	}, {
		usage: "re.finditer(pattern, text, flags = 0)", doc: "A list of every match.",
		example: `[m.start() for m in re.finditer("a", "banana")]`, gives: "[1, 3, 5]",
		run: everyMatch(func(m *match) starlark.Value { return m }),
	}, {
		usage: "re.split(pattern, text, maxsplit = 0, flags = 0)", doc: "The parts of text between the matches, and the groups of each match between them. A `maxsplit` of 0 sets no limit.",
		example: `re.split(r"[,\s]+", "a, b  c")`, gives: `["a", "b", "c"]`,
		run: split,
	}, {
		usage: "re.sub(pattern, replacement, text, count = 0, flags = 0)",
		doc: "Text with each match replaced, or the first `count` of them. The replacement is a function of the match, " +
			"or a string in which `\\1` and `\\g<name>` stand for groups.",
		example: `re.sub(r"(\w+)@(\w+)", r"\2/\1", "ann@db")`, gives: `"db/ann"`,
		run: substitute,
	}}
}

func reHelpers() []member {
	return []member{{
		usage: "re.compile(pattern, flags = 0)", doc: "Checks a pattern, and gives a value that has `pattern`, and the functions of `re` that take one as its methods.",
		example: `re.compile("^web", re.I).sub("app", "WEB1")`, gives: `"app1"`,
		run: compilePattern,
	}, {
		usage: "re.escape(text)", doc: "A pattern that matches text as it is.",
		example: `re.escape("10.0.0.1")`, gives: `"10\\.0\\.0\\.1"`,
		run: onText("text", func(_ *call, text string) (starlark.Value, error) {
			escaped := pyre.Escape(text)
			return starlark.String(escaped), eval.TextFits(float64(len(escaped)))
		}),
	}}
}

func reFlags() (members []member) {
	add := func(short, long string, bit int, doc, args, gives string) {
		for _, name := range []string{"re." + short, "re." + long} {
			members = append(members, member{
				usage: name, doc: doc + " Flags join with `|`.", example: "re.findall(" + args + ", " + name + ")", gives: gives,
				run: func(*call) (starlark.Value, error) { return starlark.MakeInt(bit), nil },
			})
		}
	}
	add("I", "IGNORECASE", flagIgnoreCase, "The flag that ignores case.", `"a", "aA"`, `["a", "A"]`)
	add("M", "MULTILINE", flagMultiline, "The flag that lets `^` and `$` match at every line.", `"^.", "ab\ncd"`, `["a", "c"]`)
	add("S", "DOTALL", flagDotAll, "The flag that lets `.` match a newline.", `"a.b", "a\nb"`, `["a\nb"]`)
	add("X", "VERBOSE", flagVerbose, "The flag that allows white space and `#` comments in a pattern.", `"a b  # a pair", "ab"`, `["ab"]`)
	return members
}

func compilePattern(c *call) (starlark.Value, error) {
	var p pattern
	if err := c.unpack("pattern", &p.source, "flags?", &p.flags); err != nil {
		return nil, err
	}
	if _, err := c.patterns.get(p); err != nil {
		return nil, err
	}
	methods := patternFunctions()
	record := &eval.Record{Kind: "pattern"}
	for _, m := range methods {
		record.Names = append(record.Names, strings.TrimPrefix(m.name(), "re."))
	}
	record.Names = append(record.Names, "pattern")
	record.Lookup = func(name string) (starlark.Value, error) {
		if name == "pattern" {
			return starlark.String(p.source), nil
		}
		return c.function(name, func(c *call) (starlark.Value, error) {
			c.args = append(starlark.Tuple{compiled{record, p}}, c.args...)
			return methods[slices.Index(record.Names, name)].run(c)
		}), nil
	}
	return compiled{record, p}, nil
}

// compiled is the result of re.compile.
type compiled struct {
	*eval.Record
	pattern pattern
}

// regexp reads the arguments of a function that takes a pattern, those in
// middle, and flags.
func (c *call) regexp(where anchor, middle ...any) (*regexp.Regexp, error) {
	var source starlark.Value
	p := pattern{anchor: where}
	if err := c.unpack(slices.Concat([]any{"pattern", &source}, middle, []any{"flags?", &p.flags})...); err != nil {
		return nil, err
	}
	switch source := source.(type) {
	case starlark.String:
		p.source = string(source)
	case compiled:
		p.source, p.flags = source.pattern.source, p.flags|source.pattern.flags
	default:
		return nil, c.invalid("The pattern comes first.", "got %s, want a pattern", source.Type())
	}
	return c.patterns.get(p)
}

// matches returns the first count matches, or all of them if count is 0.
func (c *call) matches(re *regexp.Regexp, text string, count int) ([]*match, error) {
	if count < 0 {
		return nil, c.invalid("Use 0 for no limit.", "the limit cannot be %d", count)
	}
	most := value.MaxItems / (re.NumSubexp() + 1)
	if count == 0 || count > most {
		count = most + 1
	}
	spans := re.FindAllStringSubmatchIndex(text, count)
	if len(spans) > most {
		return nil, eval.Limit("Use a narrower pattern, or less text.", "The pattern matches more than %d times.", most)
	}
	matches := make([]*match, len(spans))
	for i := range spans {
		matches[i] = &match{re, text, spans[i]}
	}
	return matches, eval.Of(c.thread).Charge(len(matches))
}

func firstMatch(where anchor) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		var text string
		re, err := c.regexp(where, "text", &text)
		if err != nil {
			return nil, err
		}
		if spans := re.FindStringSubmatchIndex(text); spans != nil {
			return &match{re, text, spans}, nil
		}
		return starlark.None, nil
	}
}

func everyMatch(item func(*match) starlark.Value) func(*call) (starlark.Value, error) {
	return func(c *call) (starlark.Value, error) {
		var text string
		re, err := c.regexp(anywhere, "text", &text)
		if err != nil {
			return nil, err
		}
		matches, err := c.matches(re, text, 0)
		items := make([]starlark.Value, len(matches))
		for i, m := range matches {
			items[i] = item(m)
		}
		return starlark.NewList(items), err
	}
}

func split(c *call) (starlark.Value, error) {
	var text string
	var count, done int
	re, err := c.regexp(anywhere, "text", &text, "maxsplit?", &count)
	if err != nil {
		return nil, err
	}
	matches, err := c.matches(re, text, count)
	var parts []starlark.Value
	for _, m := range matches {
		parts = append(append(parts, starlark.String(text[done:m.spans[0]])), m.groups(starlark.None)...)
		done = m.spans[1]
	}
	return starlark.NewList(append(parts, starlark.String(text[done:]))), err
}

func substitute(c *call) (starlark.Value, error) {
	var replacement starlark.Value
	var text string
	var count, done int
	re, err := c.regexp(anywhere, "replacement", &replacement, "text", &text, "count?", &count)
	if err != nil {
		return nil, err
	}
	var out output
	replace, err := replacer(c, re, replacement, &out)
	if err != nil {
		return nil, err
	}
	matches, err := c.matches(re, text, count)
	out.fail(err)
	for i := 0; i < len(matches) && out.err == nil; i++ {
		out.write(text[done:matches[i].spans[0]])
		replace(matches[i])
		done = matches[i].spans[1]
	}
	out.write(text[done:])
	return out.result(c)
}

// replacer returns a function that writes what takes the place of a match.
func replacer(c *call, re *regexp.Regexp, replacement starlark.Value, out *output) (func(*match), error) {
	switch replacement := replacement.(type) {
	case starlark.String:
		parts, err := pyre.Replacement(re, string(replacement))
		return func(m *match) {
			for _, part := range parts {
				out.write(part.Text)
				if part.Group >= 0 {
					out.write(string(m.group(part.Group, starlark.String("")).(starlark.String)))
				}
			}
			out.fail(eval.Of(c.thread).Charge(len(parts)))
		}, err
	case starlark.Callable:
		return func(m *match) {
			result, err := starlark.Call(c.thread, replacement, starlark.Tuple{m}, nil)
			if err == nil {
				result, err = c.known(result)
			}
			text, ok := result.(starlark.String)
			out.fail(err)
			if err == nil && !ok {
				out.fail(c.invalid("Convert it with str(...).", "the function returned %s, want a string", result.Type()))
			}
			out.write(string(text))
		}, nil
	}
	return nil, c.invalid("Convert it with str(...).", "the replacement is %s, want a string or a function", replacement.Type())
}
