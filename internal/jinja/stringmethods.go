package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// method declares one of Python's methods, which Python's manual documents.
func method(usage string, run func(*call) val) declaration {
	return declaration{usage: usage, run: run}
}

func stringMethods() []declaration {
	every := func(test func(rune) bool) func(*call) val {
		return holds(func(c *call) bool { return truth(c.subject) && all(c.str(c.subject), test) })
	}
	return []declaration{
		method("upper", onText(upper)),
		method("lower", onText(lower)),
		method("casefold", onText(func(s string) string { return mapRunes(upper(s), unicode.ToLower) })),
		method("capitalize", onText(capitalize)),
		method("title", onText(titleCase)),
		method("swapcase", onText(swapCase)),
		method("strip(chars=none)", stripping(strings.TrimFunc)),
		method("lstrip(chars=none)", stripping(strings.TrimLeftFunc)),
		method("rstrip(chars=none)", stripping(strings.TrimRightFunc)),
		method("removeprefix(prefix)", func(c *call) val { return starlark.String(strings.TrimPrefix(c.str(c.subject), c.text(c.args[0]))) }),
		method("removesuffix(suffix)", func(c *call) val { return starlark.String(strings.TrimSuffix(c.str(c.subject), c.text(c.args[0]))) }),
		method("startswith(prefix, start=none, end=none)", matchingEnd(strings.HasPrefix)),
		method("endswith(suffix, start=none, end=none)", matchingEnd(strings.HasSuffix)),
		method("find(sub, start=none, end=none)", finding(strings.Index, false)),
		method("rfind(sub, start=none, end=none)", finding(strings.LastIndex, false)),
		method("index(sub, start=none, end=none)", finding(strings.Index, true)),
		method("rindex(sub, start=none, end=none)", finding(strings.LastIndex, true)),
		method("count(sub, start=none, end=none)", countText),
		method("replace(old, new, count=-1)", func(c *call) val {
			return replace(c.str(c.subject), c.text(c.args[0]), c.text(c.args[1]), c.count(c.args[2]))
		}),
		method("split(sep=none, maxsplit=-1)", splitText),
		method("rsplit(sep=none, maxsplit=-1)", splitFromRight),
		method("splitlines(keepends=false)", func(c *call) val { return starlark.NewList(stringValues(lines(c.str(c.subject), c.flag(0)))) }),
		method("partition(sep)", partitioning(strings.Index, 0)),
		method("rpartition(sep)", partitioning(strings.LastIndex, 2)),
		method("join(items)", joinTexts),
		method("format(*args, **kwargs)", func(c *call) val { return starlark.String((&braces{call: c}).expand(c.str(c.subject))) }),
		method("ljust(width, fillchar=' ')", justifying('<')),
		method("rjust(width, fillchar=' ')", justifying('>')),
		method("center(width, fillchar=' ')", justifying('^')),
		method("zfill(width)", zeroFill),
		method("expandtabs(tabsize=8)", expandTabs),
		method("isdigit isdecimal", every(unicode.IsDigit)),
		method("isnumeric", every(unicode.IsNumber)),
		method("isalpha", every(unicode.IsLetter)),
		method("isalnum", every(func(r rune) bool { return r != '_' && isWord(r) })),
		method("isspace", every(isSpace)),
		method("isascii", holds(func(c *call) bool { return all(c.str(c.subject), func(r rune) bool { return r < utf8.RuneSelf }) })),
		method("isprintable", holds(func(c *call) bool { return all(c.str(c.subject), unicode.IsPrint) })),
		method("isidentifier", holds(func(c *call) bool { s := c.str(c.subject); return s != "" && !isDigit(s[0]) && all(s, isWord) })),
		method("islower", holds(func(c *call) bool { return isLower(c.str(c.subject)) })),
		method("isupper", holds(func(c *call) bool { return isUpper(c.str(c.subject)) })),
		method("istitle", holds(func(c *call) bool {
			s := c.str(c.subject)
			return strings.ContainsFunc(s, isCased) && s == titleCase(s)
		})),
	}
}

func all(s string, test func(rune) bool) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !test(r) })
}

// mapRunes is strings.Map, but keeps bytes that are not UTF-8.
func mapRunes(s string, change func(rune) rune) string {
	b := make([]byte, 0, len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if changed := change(r); changed == r {
			b = append(b, s[:size]...)
		} else {
			b = utf8.AppendRune(b, changed)
		}
		s = s[size:]
	}
	return string(b)
}

func upper(s string) string { return mapRunes(strings.ReplaceAll(s, "ß", "SS"), unicode.ToUpper) }
func lower(s string) string { return mapRunes(s, unicode.ToLower) }

func isCased(r rune) bool   { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }
func isLower(s string) bool { return strings.ContainsFunc(s, isCased) && s == lower(s) }
func isUpper(s string) bool { return strings.ContainsFunc(s, isCased) && s == upper(s) }

// capitalizeAfter starts a word at the start and after each character for which
// breaks holds.
func capitalizeAfter(s string, breaks func(rune) bool) string {
	starts := true
	return mapRunes(s, func(r rune) rune {
		change := unicode.ToLower
		if starts {
			change = unicode.ToTitle
		}
		starts = breaks(r)
		return change(r)
	})
}

func capitalize(s string) string { return capitalizeAfter(s, func(rune) bool { return false }) }
func titleCase(s string) string  { return capitalizeAfter(s, func(r rune) bool { return !isCased(r) }) }

func swapCase(s string) string {
	return mapRunes(s, func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	})
}

func stripping(trim func(string, func(rune) bool) string) func(*call) val {
	return func(c *call) val {
		unwanted := isSpace
		if c.given(0) {
			chars := c.text(c.args[0])
			unwanted = func(r rune) bool {
				c.charge(len(chars) / 64)
				return strings.ContainsRune(chars, r)
			}
		}
		return starlark.String(trim(c.str(c.subject), unwanted))
	}
}

// window returns the part of the subject that the arguments start and end
// select, and the characters before it. ok is false if start is past end.
func (c *call) window() (part string, before int, ok bool) {
	s := c.str(c.subject)
	if !c.given(1) && !c.given(2) {
		return s, 0, true
	}
	from, to := c.span(utf8.RuneCountInString(s), c.args[1], c.args[2], 1)
	if from > to || c.given(1) && c.count(c.args[1]) > from {
		return "", 0, false
	}
	return firstRunes(s, to)[len(firstRunes(s, from)):], from, true
}

func matchingEnd(matches func(s, end string) bool) func(*call) val {
	return holds(func(c *call) bool {
		s, _, ok := c.window()
		ends := c.args[:1]
		if isList(ends[0]) {
			ends = c.items(ends[0])
		}
		return slices.ContainsFunc(ends, func(end val) bool { return matches(s, c.text(end)) && ok })
	})
}

func finding(index func(s, sub string) int, required bool) func(*call) val {
	return func(c *call) val {
		s, before, ok := c.window()
		if i := index(s, c.text(c.args[0])); ok && i >= 0 {
			return integer(before + utf8.RuneCountInString(s[:i]))
		}
		if required {
			panic(badValue("The string does not contain %s.", brief(c.text(c.args[0]))).WithHint("Use find, which then gives -1."))
		}
		return integer(-1)
	}
}

func countText(c *call) val {
	if s, _, ok := c.window(); ok {
		return integer(strings.Count(s, c.text(c.args[0])))
	}
	return integer(0)
}

func replace(s, old, replacement string, most int) val {
	count := strings.Count(s, old)
	if most >= 0 {
		count = min(count, most)
	}
	textFits(float64(len(s)) + float64(count)*float64(len(replacement)-len(old)))
	return starlark.String(strings.Replace(s, old, replacement, count))
}

func (c *call) separator() string {
	sep := c.text(c.args[0])
	if sep == "" {
		panic(badValue("The separator is empty.").WithHint("To get a string's characters, use | list."))
	}
	return sep
}

// split cuts parts off the subject, as often as the argument maxsplit allows.
// Without a separator, trim drops the white space before each part.
func (c *call) split(cut func(s string) (part, rest string, found bool), trim func(string, func(rune) bool) string) []val {
	var parts []val
	s, more := c.str(c.subject), true
	for left := c.count(c.args[1]); more; left-- {
		if !c.given(0) {
			if s = trim(s, isSpace); s == "" {
				break
			}
		}
		part := s
		if more = left != 0; more {
			part, s, more = cut(s)
		}
		parts = append(parts, starlark.String(part))
		c.charge(turnSteps)
		listFits(float64(len(parts)))
	}
	return parts
}

func splitText(c *call) val {
	cut := func(s string) (string, string, bool) {
		rest := strings.TrimLeftFunc(s, func(r rune) bool { return !isSpace(r) })
		return s[:len(s)-len(rest)], rest, true
	}
	if c.given(0) {
		sep := c.separator()
		cut = func(s string) (string, string, bool) { return strings.Cut(s, sep) }
	}
	return starlark.NewList(c.split(cut, strings.TrimLeftFunc))
}

func splitFromRight(c *call) val {
	cut := func(s string) (string, string, bool) {
		rest := strings.TrimRightFunc(s, func(r rune) bool { return !isSpace(r) })
		return s[len(rest):], rest, true
	}
	if c.given(0) {
		sep := c.separator()
		cut = func(s string) (string, string, bool) {
			if i := strings.LastIndex(s, sep); i >= 0 {
				return s[i+len(sep):], s[:i], true
			}
			return s, "", false
		}
	}
	parts := c.split(cut, strings.TrimRightFunc)
	slices.Reverse(parts)
	return starlark.NewList(parts)
}

// lines is Python's splitlines.
func lines(s string, keepEnds bool) (all []string) {
	for s != "" {
		listFits(float64(len(all)))
		i := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if i < 0 {
			return append(all, s)
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		if strings.HasPrefix(s[i:], "\r\n") {
			size = 2
		}
		line := s[:i]
		if keepEnds {
			line = s[:i+size]
		}
		all, s = append(all, line), s[i+size:]
	}
	return all
}

// partitioning puts a string that lacks the separator at position whole.
func partitioning(index func(s, sep string) int, whole int) func(*call) val {
	return func(c *call) val {
		s, sep := c.str(c.subject), c.separator()
		var parts [3]string
		if i := index(s, sep); i >= 0 {
			parts = [3]string{s[:i], sep, s[i+len(sep):]}
		} else {
			parts[whole] = s
		}
		return starlark.Tuple(stringValues(parts[:]))
	}
}

func joinTexts(c *call) val {
	items := c.items(c.args[0])
	for i, item := range items {
		if !isText(defined(item)) {
			panic(wrongType("join takes strings, but item %d is %s.", i+1, aType(item)).WithHint("Use the filter: items | join(...)."))
		}
	}
	return c.join(c.subject, items)
}

func justifying(align byte) func(*call) val {
	return func(c *call) val {
		if c.length(c.args[1]) != 1 {
			panic(badValue("The fill must be one character."))
		}
		return justify(c.str(c.subject), layout{align: align, width: c.count(c.args[0]), fill: c.text(c.args[1])})
	}
}

func justify(s string, l layout) val {
	if l.align == '^' && l.width%2 == 1 && utf8.RuneCountInString(s) < l.width && utf8.RuneCountInString(s)%2 == 0 {
		s = l.fill + s // unlike format, center puts an odd width's spare place on the left
	}
	return starlark.String(l.pad("", s, 0))
}

func zeroFill(c *call) val {
	s := c.str(c.subject)
	digits := cursor(s)
	digits.take("+-")
	return starlark.String(layout{fill: "0", width: c.count(c.args[0])}.pad(s[:len(s)-len(digits)], string(digits), '='))
}

func expandTabs(c *call) val {
	var o output
	size, column := c.count(c.args[0]), 0
	for part := range strings.SplitAfterSeq(c.str(c.subject), "\t") {
		part, tabbed := strings.CutSuffix(part, "\t")
		o.write(part)
		if i := strings.LastIndexAny(part, "\r\n"); i >= 0 {
			part, column = part[i+1:], 0
		}
		column += utf8.RuneCountInString(part)
		if tabbed && size > 0 {
			o.write(repeat(" ", size-column%size))
			column = 0
		}
	}
	return o.value()
}
