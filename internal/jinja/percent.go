package jinja

import (
	"strings"

	"go.starlark.net/starlark"
)

// percent is Python's format % values.
func (r *renderer) percent(format string, values val) val {
	args, isTuple := values.(starlark.Tuple)
	if s, ok := values.(*sequence); ok && s.kind == groupKind {
		args = s.items
	} else if !isTuple {
		args = starlark.Tuple{values}
	}
	f := percentFormatter{r: r, values: values, args: args}
	return f.format(format)
}

// A percentFormatter fills in the fields of one format.
type percentFormatter struct {
	r      *renderer
	values val            // all that stands after the "%"
	args   starlark.Tuple // those that no field has taken yet
}

func (f *percentFormatter) next() val {
	if len(f.args) == 0 {
		panic(badValue("The format has more fields than there are values.").WithHint(`Give several as ("a", "b"), and write "%%" for a percent sign.`))
	}
	v := f.args[0]
	f.args = f.args[1:]
	return v
}

func (f *percentFormatter) format(format string) val {
	var o output
	for {
		before, after, found := strings.Cut(format, "%")
		o.write(before)
		if !found {
			break
		}
		c := cursor(after)
		if c.take("(") != 0 {
			name, rest, _ := strings.Cut(string(c), ")")
			if !isA[starlark.Mapping](defined(f.values)) {
				panic(wrongType("A format with named fields needs a dict, not %s.", aType(f.values)))
			}
			c, f.args = cursor(rest), starlark.Tuple{f.r.entry(f.values, starlark.String(name))}
		} else if c.take("%") != 0 {
			o.write("%")
			format = string(c)
			continue
		}
		l := f.layout(&c)
		o.write(f.field(l, f.next()))
		format = string(c)
	}
	if len(f.args) > 0 && !isA[starlark.Mapping](f.values) && !isA[*starlark.List](f.values) {
		panic(badValue("The format has fewer fields than there are values.").WithHint(`Add a "%s" for each.`))
	}
	f.r.charge(o.size / bytesPerStep)
	return o.value()
}

func (f *percentFormatter) layout(c *cursor) layout {
	l := layout{fill: " ", precision: -1}
	for flag := c.take("-+ #0"); flag != 0; flag = c.take("-+ #0") {
		switch {
		case flag == '-':
			l.align = '<'
		case flag == '0' && l.align == 0:
			l.align = '='
		case flag == '#':
			l.alternate = true
		case flag == '+' || flag == ' ' && l.sign == "":
			l.sign = string(flag)
		}
	}
	amount := func() int {
		if c.take("*") == 0 {
			return c.number()
		}
		n := f.r.count(f.next())
		textFits(float64(n))
		return n
	}
	if l.width = amount(); l.width < 0 {
		l.width, l.align = -l.width, '<'
	}
	if c.take(".") != 0 {
		l.precision = max(amount(), 0)
	}
	c.take("hlL")
	if l.verb = c.take("srcdiuoxXeEfFgG"); l.verb == 0 {
		panic(badValue(`A "%%" in the format is not followed by a known letter.`).WithHint(`Write "%%" for a percent sign.`))
	}
	return l
}

func (f *percentFormatter) field(l layout, v val) string {
	f.r.charge(callSteps)
	if l.align == '=' && strings.IndexByte("src", l.verb) < 0 {
		l.fill = "0"
	}
	if !isBlank(v) {
		v = f.r.plain(v, "be formatted")
	}
	switch l.verb {
	case 's':
		return l.pad("", firstRunes(f.r.str(v), l.precision), '>')
	case 'r':
		return l.pad("", firstRunes(f.r.repr(v), l.precision), '>')
	case 'c':
		if isText(v) && f.r.length(v) == 1 {
			return l.pad("", f.r.text(v), '>')
		}
		return l.pad("", f.r.character(v), '>')
	case 'd', 'i', 'u':
		return l.int(truncate(f.r.number(v)))
	case 'o', 'x', 'X':
		return l.int(f.r.whole(v))
	}
	return l.float(f.r.float(v))
}
