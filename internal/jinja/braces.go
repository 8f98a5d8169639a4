package jinja

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// braces is the state of one call of Python's str.format.
type braces struct {
	*call
	next   int // the argument that "{}" stands for
	manual bool
}

func (b *braces) expand(format string) string {
	b.descend()
	var o output
	for {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			break
		}
		o.write(format[:i])
		if format = format[i:]; len(format) > 1 && format[1] == format[0] {
			o.write(format[:1])
			format = format[2:]
			continue
		}
		end := closingBrace(format)
		o.write(b.replacement(format[1:end]))
		format = format[end+1:]
	}
	o.write(format)
	b.depth--
	return o.run.String()
}

func closingBrace(field string) int {
	for i, open := 0, 0; i < len(field) && field[0] == '{'; i++ {
		switch field[i] {
		case '{':
			open++
		case '}':
			open--
			if open == 0 {
				return i
			}
		}
	}
	panic(badValue("A brace in the format has no partner.").WithHint("For a brace itself, write two."))
}

func (b *braces) replacement(field string) string {
	b.charge(callSteps + len(field))
	name, spec, _ := strings.Cut(field, ":")
	name, conversion, converted := strings.Cut(name, "!")
	v := b.plain(b.argument(name), "be formatted")
	switch {
	case conversion == "r":
		v = starlark.String(b.repr(v))
	case conversion == "s":
		v = starlark.String(b.str(v))
	case converted:
		panic(badValue("The format has no conversion %s.", brief(conversion)).WithHint(`Use "!r" or "!s".`))
	}
	if spec = b.expand(spec); spec == "" {
		return b.str(v)
	}
	return b.formatted(v, spec)
}

// argument returns the value that a field such as "0.host" or "ports[1]" names.
func (b *braces) argument(field string) (v val) {
	parts := strings.Split(strings.NewReplacer("[", ".", "]", "").Replace(field), ".")
	index, err := strconv.Atoi(parts[0])
	b.manual = b.manual || err == nil
	if parts[0] == "" {
		index, err = b.next, nil
		b.next++
	}
	if b.manual && b.next > 0 {
		panic(badValue(`The format mixes "{}" with numbered fields.`).WithHint("Number all of them."))
	}
	if err == nil && 0 <= index && index < len(b.rest) {
		v = b.rest[index]
	}
	for _, pair := range b.named {
		if pair[0] == starlark.String(parts[0]) {
			v = pair[1]
		}
	}
	if v == nil {
		panic(badValue("No argument fills the format's field {%s}.", parts[0]).WithHint("Add one. For a brace itself, write two."))
	}
	for _, part := range parts[1:] {
		v = b.dig(v, starlark.String(part))
	}
	return v
}

func (b *braces) formatted(v val, spec string) string {
	l, ok := parseLayout(spec, isText(v))
	verbIn := func(verbs string) bool { return l.verb == 0 || strings.IndexByte(verbs, l.verb) >= 0 }
	n, isInt := numeric(v).(starlark.Int)
	switch {
	case !ok:
	case isText(v) && verbIn("s") && l.sign == "" && l.grouping == "" && l.align != '=' && !l.alternate:
		return l.pad("", firstRunes(b.text(v), l.precision), '<')
	case isInt && l.verb == 'c':
		return l.pad("", b.character(n), '>')
	case isInt && verbIn("bdnoxX"):
		if l.precision < 0 {
			return l.int(n)
		}
	case numeric(v) != nil && verbIn("eEfFgGn%"):
		return l.float(b.float(v))
	}
	panic(badValue("The format %s does not suit %s.", brief(spec), aType(v)).WithHint("Convert the value with | int, | float or | string."))
}

func parseLayout(spec string, forText bool) (l layout, ok bool) {
	l.precision = -1
	c := cursor(spec)
	if _, size := utf8.DecodeRuneInString(spec); len(spec) > size && strings.IndexByte("<>^=", spec[size]) >= 0 {
		l.fill, c = spec[:size], c[size:]
	}
	l.align = c.take("<>^=")
	if sign := c.take("+- "); sign == '+' || sign == ' ' {
		l.sign = string(sign)
	}
	l.alternate = c.take("#") != 0
	if l.fill == "" && c.take("0") != 0 {
		l.fill = "0"
		if l.align == 0 && !forText {
			l.align = '='
		}
	} else if l.fill == "" {
		l.fill = " "
	}
	l.width = c.number()
	if mark := c.take(",_"); mark != 0 {
		l.grouping = string(mark)
	}
	if c.take(".") != 0 {
		l.precision = c.number()
	}
	l.verb = c.take("bcdeEfFgGnosxX%")
	return l, c == ""
}
