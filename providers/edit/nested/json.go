package nested

import (
	"cmp"
	"slices"
	"strings"

	"simmer/internal/emit"
	"simmer/internal/value"
	"simmer/providers/edit/page"
)

const jsonSpace = " \t\r\n"

func readJSON(text string) (value.Value, error) {
	if strings.Trim(text, jsonSpace) == "" {
		return value.Value{}, nil
	}
	return value.ParseJSON("", []byte(text))
}

// jsonText is a document that is known to be valid, so scanning it needs no checks.
type jsonText string

// A member is where one key and its value lie.
type member struct {
	key               string
	start, keyEnd     int
	valueAt, valueEnd int
	comma             int // the one after it, or -1
}

// skip passes over blanks and comments.
func (t jsonText) skip(at int) int {
	for at < len(t) {
		switch rest := string(t[at:]); {
		case strings.IndexByte(jsonSpace, rest[0]) >= 0:
			at++
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			at += len(comment)
		case strings.HasPrefix(rest, "/*"):
			at += strings.Index(rest[2:], "*/") + 4
		default:
			return at
		}
	}
	return at
}

// end returns where the value that starts at at ends.
func (t jsonText) end(at int) int {
	for depth := 0; ; at = t.skip(at) {
		switch t[at] {
		case '"':
			for at++; t[at] != '"'; at++ {
				if t[at] == '\\' {
					at++
				}
			}
			at++
		case '{', '[':
			at, depth = at+1, depth+1
		case '}', ']':
			at, depth = at+1, depth-1
		case ',', ':':
			at++
		default:
			for at < len(t) && strings.IndexByte(jsonSpace+",]}/", t[at]) < 0 {
				at++
			}
		}
		if depth == 0 {
			return at
		}
	}
}

// members returns those of the object that opens at at, and where it closes.
func (t jsonText) members(at int) (all []member, closing int) {
	for at = t.skip(at + 1); t[at] != '}'; {
		m := member{start: at, keyEnd: t.end(at), comma: -1}
		key, _ := readJSON(string(t[at:m.keyEnd]))
		m.key, m.valueAt = key.Str(), t.skip(t.skip(m.keyEnd)+1)
		m.valueEnd = t.end(m.valueAt)
		if at = t.skip(m.valueEnd); t[at] == ',' {
			m.comma, at = at, t.skip(at+1)
		}
		all = append(all, m)
	}
	return all, at
}

// indent returns the blanks that open the line of at, and whether only they come before it.
func (t jsonText) indent(at int) (string, bool) {
	before := string(t[strings.LastIndexByte(string(t[:at]), '\n')+1 : at])
	body := strings.TrimLeft(before, blanks)
	return before[:len(before)-len(body)], body == ""
}

// A jsonStyle lays out new values. Without a step, they go on one line.
type jsonStyle struct{ step, ending string }

func jsonScalar(v value.Value) string { return string(v.AppendJSON(nil)) }

func (s jsonStyle) write(v value.Value, indent string) string {
	if s.step == "" {
		return flow(v, jsonScalar)
	}
	var out strings.Builder
	writer(&out, jsonScalar).Flow(v, emit.Flow{Comma: ",", Colon: ": ", Newline: s.ending + indent, Step: s.step})
	return out.String()
}

func (s change) spliceJSON(text string) (string, error) {
	if strings.Trim(text, jsonSpace) == "" {
		text = "{}" + cmp.Or(text, "\n")
	}
	t, style := jsonText(text), jsonStyle{step: "  ", ending: page.UsualEnding(text)}
	at := t.skip(0)
	for depth, key := range s.path {
		if t[at] != '{' { // null
			indent, _ := t.indent(at)
			return text[:at] + style.write(s.nested(depth), indent) + text[t.end(at):], nil
		}
		members, closing := t.members(at)
		if len(members) > 0 {
			outer, _ := t.indent(at)
			inner, alone := t.indent(members[0].start)
			style.step = ""
			if alone {
				style.step = cmp.Or(strings.TrimPrefix(inner, outer), "  ")
			}
		}
		is := func(m member) bool { return m.key == key }
		i := slices.IndexFunc(members, is)
		switch {
		case i >= 0 && slices.ContainsFunc(members[i+1:], is):
			again := members[i+1+slices.IndexFunc(members[i+1:], is)]
			return "", repeatedKey(key, strings.Count(text[:again.start], "\n")+1)
		case i < 0:
			return t.add(at, closing, members, s.nested(depth), style), nil
		case !s.present && depth == len(s.path)-1:
			return t.remove(members, i), nil
		}
		at = members[i].valueAt
	}
	if s.items != nil {
		return s.items.spliceBrackets(text, at, jsonToken, func(v value.Value) string { return flow(v, jsonScalar) })
	}
	indent, _ := t.indent(at)
	return text[:at] + style.write(s.value, indent) + text[t.end(at):], nil
}

// add puts the one member of addition at the end of an object.
func (t jsonText) add(opening, closing int, members []member, addition value.Value, style jsonStyle) string {
	text := string(t)
	// It goes after any comment that ends the object.
	at := len(strings.TrimRight(text[:closing], jsonSpace))
	key := addition.Map().Keys()[0]
	name, v := jsonScalar(value.String(key)), addition.Map().Get(key)
	if len(members) == 0 {
		indent, _ := t.indent(opening)
		if style.step == "" {
			return text[:opening+1] + name + ": " + style.write(v, "") + text[opening+1:]
		}
		return text[:at] + style.ending + indent + style.step + name + ": " + style.write(v, indent+style.step) + style.ending + indent + text[closing:]
	}
	last := members[len(members)-1]
	colon := text[last.keyEnd:last.valueAt]
	if colon != ":" {
		colon = ": "
	}
	indent, alone := t.indent(last.start)
	if !alone {
		return text[:last.valueEnd] + "," + colon[1:] + name + colon + flow(v, jsonScalar) + text[last.valueEnd:]
	}
	at += len(text[at:closing]) - len(strings.TrimLeft(text[at:closing], blanks))
	return text[:last.valueEnd] + "," + text[last.valueEnd:at] + style.ending + indent + name + colon + style.write(v, indent) + text[at:]
}

// remove takes out a member and one comma, and its line if that is left empty.
func (t jsonText) remove(members []member, i int) string {
	m := members[i]
	before, after := string(t[:m.start]), string(t[m.valueEnd:])
	if m.comma >= 0 {
		after = string(t[m.valueEnd:m.comma]) + strings.TrimLeft(string(t[m.comma+1:]), blanks)
	}
	indent, alone := t.indent(m.start)
	if rest, next, _ := strings.Cut(after, "\n"); alone && strings.Trim(rest, jsonSpace) == "" {
		before, after = strings.TrimSuffix(before, indent), next
	} else if !alone && m.comma < 0 {
		before = strings.TrimRight(before, blanks)
	}
	if m.comma < 0 && i > 0 {
		comma := members[i-1].comma
		before = before[:comma] + before[comma+1:]
	}
	return before + after
}
