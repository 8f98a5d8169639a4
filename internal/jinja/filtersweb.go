package jinja

import (
	"fmt"
	"html"
	"strings"

	"go.starlark.net/starlark"
)

func webFilters() []declaration {
	return []declaration{
		{"escape e", "Replaces the characters that HTML and XML reserve, unless that was done before.", "{{ 'a < b' | escape }}",
			func(c *call) val { return c.escape(c.subject) }},
		{"forceescape", "Escapes text even if it was escaped before.", "{{ '<' | escape | forceescape }}",
			func(c *call) val { return c.escape(exportedText(c.subject)) }},
		{"safe", "Marks text that `escape` is to leave alone.", "{{ '<b>' | safe | escape }}", func(c *call) val {
			if isDeferred(c.subject) {
				return c.subject
			}
			return markup{starlark.String(c.str(c.subject))}
		}},
		{"striptags", "Drops HTML tags and comments, reads entities, and makes one space of each run of white space.", "{{ '<b>a</b>  b' | striptags }}", onText(stripTags)},
		{"urlencode", "Percent-encodes a string, or makes a query string of a dict or a list of pairs.", "{{ {'q': 'a b'} | urlencode }}", urlEncode},
		{"urlize(trim_url_limit=none, nofollow=false, target=none, rel=none, extra_schemes=none)", "Escapes text, and makes HTML links of the web and mail addresses in it.",
			"{{ 'see example.org' | urlize }}", linkAddresses},
		{"xmlattr(autospace=true)", "Writes a dict as XML attributes, without those that are none or undefined.", "<port{{ {'number': 80} | xmlattr }}/>", xmlAttributes},
	}
}

func (r *renderer) escape(v val) markup {
	if m, ok := v.(markup); ok {
		return m
	}
	escaped := html.EscapeString(r.str(v))
	textFits(float64(len(escaped)))
	return markup{starlark.String(escaped)}
}

func stripTags(s string) string {
	drop := func(s, opener, closer string) string {
		var kept strings.Builder
		for {
			before, inside, opened := strings.Cut(s, opener)
			_, after, closed := strings.Cut(inside, closer)
			if !opened || !closed {
				return kept.String() + s
			}
			kept.WriteString(before)
			s = after
		}
	}
	var words strings.Builder
	for word := range strings.FieldsFuncSeq(drop(drop(s, "<!--", "-->"), "<", ">"), isSpace) {
		words.WriteString(" " + word)
	}
	return html.UnescapeString(strings.TrimPrefix(words.String(), " "))
}

func percentEncode(s string, inQuery bool) string {
	var b []byte
	for _, c := range []byte(s) {
		switch {
		case c < 0x80 && isWord(rune(c)) || c == '.' || c == '-' || c == '~' || c == '/' && !inQuery:
			b = append(b, c)
		case c == ' ' && inQuery:
			b = append(b, '+')
		default:
			b = fmt.Appendf(b, "%%%02X", c)
		}
	}
	return string(b)
}

func urlEncode(c *call) val {
	v := c.plain(c.subject, "be percent-encoded")
	if isDict(v) {
		v = starlark.Tuple(pairValues(c.pairs(v)))
	} else if !isList(v) {
		return starlark.String(percentEncode(c.str(v), false))
	}
	var o output
	for i, item := range c.items(v) {
		pair := c.items(item)
		if len(pair) != 2 {
			panic(badValue("A query is made of pairs, but item %d has length %d.", i+1, len(pair)))
		}
		if i > 0 {
			o.write("&")
		}
		o.write(percentEncode(c.str(pair[0]), true) + "=" + percentEncode(c.str(pair[1]), true))
	}
	return o.value()
}

func xmlAttributes(c *call) val {
	var o output
	for _, pair := range c.pairs(c.subject) {
		if pair[1] == starlark.None || isUndefined(pair[1]) {
			continue
		}
		if name := c.str(pair[0]); strings.ContainsAny(name, " \t\n\r\f\v/>=") {
			panic(badValue("%s cannot be the name of an XML attribute.", brief(name)))
		}
		if o.size > 0 || c.flag(0) {
			o.write(" ")
		}
		o.write(string(c.escape(pair[0]).text + `="` + c.escape(pair[1]).text + `"`))
	}
	return o.value()
}
