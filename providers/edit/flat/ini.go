package flat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers/edit/page"
)

// ini is the format of no one program, so it assumes only what INI readers agree
// on. Its keys end at the character in separator, or at a blank if that has none.
func ini(separator string) (*dialect, error) {
	marks := strings.Trim(cmp.Or(separator, "="), blanks)
	if len(marks) > 1 {
		return nil, errors.New(`"separator" must be one character, with any blanks around it`)
	}
	return &dialect{
		program:   "an INI reader",
		separator: " = ",
		parse:     func(lines []string) (*document, error) { return parseINI(lines, marks) },
		repeats:   func(string) repetition { return unknown },
		variant:   marks,
		header:    bracketed,
		yes:       "true",
		no:        "false",
		adjust:    checkINI,
	}, nil
}

func parseINI(lines []string, marks string) (*document, error) {
	doc := newDocument(lines)
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], blanks)
		switch {
		case skipped(line, "#;"):
		case isShellTest(line):
			doc.ends[doc.last] = i + 1
		case line[0] == '[':
			name, rest, closed := strings.Cut(line[1:], "]")
			if !closed {
				return nil, fmt.Errorf(`line %d: the section's name has no "]"`, i+1)
			}
			if strings.HasPrefix(name, "[") && strings.HasPrefix(rest, "]") { // [[name]] is a section of its own
				name += "]"
			}
			doc.open(strings.TrimSpace(name), i)
		default:
			e, err := readINIEntry(lines, i, marks)
			if err != nil {
				return nil, err
			}
			doc.add(e)
			i = e.to - 1
		}
	}
	return doc, nil
}

// isShellTest reports whether a line is like "[ -r file ] && . file".
func isShellTest(line string) bool {
	_, rest, _ := strings.Cut(line, " ]")
	rest = strings.TrimLeft(rest, "]"+blanks)
	return line[0] == '[' && (strings.HasPrefix(rest, "&&") || strings.HasPrefix(rest, "||"))
}

func readINIEntry(lines []string, i int, marks string) (entry, error) {
	e, rest := assignment(lines, i, cmp.Or(marks, blanks))
	e.cutINIValue(rest)
	var raw strings.Builder
	raw.WriteString(e.raw)
	for ; e.to < len(lines) && !e.isFlag(); e.to++ {
		above, next := lines[e.to-1], lines[e.to]
		indented := marks != "" && !skipped(next, "#;[") && len(page.Indent(next)) > len(e.lead)
		switch {
		case continuedByBackslash(above, next, e, marks):
		case indented && strings.ContainsAny(next, marks):
			if e.raw == "" || e.to > e.from+1 {
				e.problem = fmt.Sprintf("line %d may be a key, or a part of this value; use block or a template", e.to+1)
			}
			return e, nil
		case !indented:
			return e, nil
		case rest != "" && !strings.HasSuffix(above, ",") && only(strings.Trim(next, blanks), letters+"-_"):
			e.problem = fmt.Sprintf(`line %d may be a flag, or a part of this value; remove its indent, or set "format"`, e.to+1)
		}
		raw.WriteString("\n" + next)
		e.raw, e.tail, e.note = raw.String(), "", ""
	}
	if strings.HasSuffix(lines[e.to-1], ` \`) {
		return e, fmt.Errorf("line %d: it ends in a backslash, and no line follows", e.to)
	}
	return e, nil
}

// cutINIValue deals with " ; text", which some readers take for a comment and others
// for a part of the value. After a number, a switch or a quoted string it can only be a comment.
func (e *entry) cutINIValue(rest string) {
	end := len(rest)
	if comment := commentIn(rest, "#;"); comment != rest {
		e.note = strings.TrimRight(comment, blanks)
		end -= len(comment)
	}
	e.cutValue(rest, end)
	e.delimited = only(e.raw, digits+".-") || among(strings.ToLower(e.raw), switches) || inQuotes(e.raw)
	if !e.delimited {
		e.cutValue(rest, len(rest))
	}
}

// continuedByBackslash tells a value that goes on from a Windows path that ends in a backslash.
func continuedByBackslash(line, next string, e entry, marks string) bool {
	body, ends := strings.CutSuffix(line, `\`)
	if !ends {
		return false
	}
	if strings.TrimRight(body, blanks+",;"+marks) != body {
		return true
	}
	isKey := strings.ContainsAny(next, cmp.Or(marks, blanks)) && len(page.Indent(next)) <= len(e.lead)
	return !isKey && !skipped(next, "#;[")
}

// checkINI refuses to add a key beside a line that the file's own program may take
// for it. It would then be unclear which of the two counts.
func checkINI(e *editor, found []entry) ([]entry, error) {
	if len(found) > 0 {
		return found, nil
	}
	hasTop := slices.ContainsFunc(e.doc.entries, func(other entry) bool { return other.section == "" })
	for _, other := range e.doc.entries {
		rest, starts := strings.CutPrefix(other.key, e.key)
		switch {
		case other.key == e.key && e.setting.Section == nil && !hasTop:
			return nil, fmt.Errorf(`line %d: the file has the key only in a section; set section = %q, `+
				`or section = "" for the top of the file`, other.from+1, other.section)
		case !strings.EqualFold(other.section, e.section):
		case strings.EqualFold(other.key, e.key):
			return nil, fmt.Errorf("line %d: it has the key as %q, in section %q; spell them the same way",
				other.from+1, other.key, other.section)
		case starts && (rest[0] == ':' || rest[0] == '=' || other.isFlag() && page.Indent(rest) != ""):
			return nil, fmt.Errorf(`line %d: the key is followed by %q; set "separator" to what the file uses`,
				other.from+1, rest[:1])
		}
	}
	return nil, nil
}
