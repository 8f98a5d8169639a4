package jinja

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"simmer/internal/emit"
)

func (w *yamlWriter) scalar(v val, at yamlPlace) {
	switch v := v.(type) {
	case starlark.NoneType:
		w.word("null")
	case starlark.Bool, starlark.Int:
		w.word(strings.ToLower(w.str(v)))
	case starlark.Float:
		w.word(emit.YAMLFloat(float64(v)))
	case starlark.String:
		w.string(string(v), at)
	default:
		if !isDeferred(v) {
			panic(notData(v))
		}
		w.word("")
		w.print(&w.o, w.quoted(v, "yaml"))
	}
}

const (
	yamlBreaks = "\n\r\u0085\u2028\u2029"

	// yaml11Typed matches the bare words that Ansible reads as something other than a string.
	yaml11Typed = `^(?:~|=|<<|null|Null|NULL|true|True|TRUE|false|False|FALSE` +
		`|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF` +
		`|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)` +
		`|[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*)` +
		`|(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*` +
		`|\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?(?:[Tt]| +)\d\d?:\d\d:\d\d(?:\.\d*)?(?: *(?:Z|[-+]\d\d?(?::\d\d)?))?)$`

	// yaml12Number matches what YAML 1.2 reads as a number.
	yaml12Number = `^(?:0o[0-7]+|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)$`
)

func (w *yamlWriter) string(s string, at yamlPlace) {
	if !utf8.ValidString(s) {
		panic(notUTF8())
	}
	w.charge(callSteps + len(s))
	f := yamlFolder{w: w, text: []rune(s), indent: max(at.indent, 0) + w.step, width: w.width}
	if at.simpleKey {
		f.width = math.MaxInt
	}
	switch {
	case f.needsEscapes():
		f.doubleQuoted()
	case w.canBeBare(s, at.inFlow):
		f.unescaped("")
	default:
		f.unescaped("'")
	}
}

func (w *yamlWriter) canBeBare(s string, inFlow bool) bool {
	spaced := s + " "
	switch {
	case s == "", s != strings.Trim(s, " "), strings.ContainsAny(s, yamlBreaks),
		strings.IndexByte("#,[]{}&*!|>'\"%@`", s[0]) >= 0,
		strings.HasPrefix(spaced, "- "), strings.HasPrefix(spaced, "? "),
		strings.HasPrefix(s, "---"), strings.HasPrefix(s, "..."),
		strings.Contains(spaced, ": "), strings.Contains(s, " #"),
		inFlow && strings.ContainsAny(s, ",?[]{}:"),
		w.patterns.compile(yaml11Typed, false, false).MatchString(s):
		return false
	case w.meanings == ansibleMeanings || !w.patterns.compile(yaml12Number, false, false).MatchString(s):
		return true
	case w.at.t.Dialect.forAnsible:
		panic(departure("Ansible writes the string %s without quotes, and YAML 1.2 reads that as a number.", brief(s)))
	}
	return false
}

// A yamlFolder writes one string, and goes to a new line at each space past the width.
type yamlFolder struct {
	w             *yamlWriter
	text          []rune
	indent, width int
}

func isYAMLBreak(c rune) bool { return strings.ContainsRune(yamlBreaks, c) }

func isYAMLPrintable(c rune) bool {
	return c == '\n' || ' ' <= c && c <= '~' || 0xa0 <= c && c <= 0xfffd && c != 0xfeff
}

func (f yamlFolder) isSpace(i int) bool { return 0 <= i && i < len(f.text) && f.text[i] == ' ' }

func (f yamlFolder) needsEscapes() bool {
	for i, c := range f.text {
		if !isYAMLPrintable(c) || isYAMLBreak(c) && (f.isSpace(i-1) || f.isSpace(i+1)) {
			return true
		}
	}
	return false
}

func (f yamlFolder) foldsAt(i int) bool {
	return f.isSpace(i) && !f.isSpace(i-1) && f.w.column > f.width && 0 < i && i < len(f.text)-1
}

// unescaped writes the string bare, or between single quotes.
func (f yamlFolder) unescaped(quote string) {
	w := f.w
	w.word(quote)
	afterBreak := false
	for i, c := range f.text {
		if afterBreak && !isYAMLBreak(c) {
			w.newLine(f.indent)
		}
		switch {
		case f.foldsAt(i) && !f.isSpace(i+1):
			w.newLine(f.indent)
		case isYAMLBreak(c):
			if c == '\n' && !afterBreak { // a single one would be read as a space
				w.put("\n")
			}
			w.put(string(c))
			w.column, w.onlyMarkers = 0, true
		case c == '\'':
			w.put("'" + quote)
		default:
			w.put(string(c))
		}
		afterBreak = isYAMLBreak(c)
	}
	if afterBreak {
		w.newLine(f.indent)
	}
	w.put(quote)
}

func (f yamlFolder) doubleQuoted() {
	w := f.w
	w.word(`"`)
	for i, c := range f.text {
		if !f.foldsAt(i) {
			w.put(yamlEscape(c))
			continue
		}
		w.newLine(f.indent)
		if f.isSpace(i + 1) {
			w.put(`\`)
		}
	}
	w.put(`"`)
}

func yamlEscape(c rune) string {
	const letters = `0abtnvfre"\NLP`
	for i, escaped := range []rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u2028\u2029") {
		if c == escaped {
			return `\` + letters[i:i+1]
		}
	}
	switch {
	case isYAMLPrintable(c):
		return string(c)
	case c <= 0xff:
		return fmt.Sprintf(`\x%02X`, c)
	case c <= 0xffff:
		return fmt.Sprintf(`\u%04X`, c)
	}
	return fmt.Sprintf(`\U%08X`, c)
}
