package edit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"simmer/internal/value"
)

const blanks = " \t"

// An iniEntry is a key's line, in parts, and the lines that continue it.
type iniEntry struct {
	from, to                     int
	section                      string
	indent, key, separator, rest string
}

// An iniFile is what the lines of a page mean.
type iniFile struct {
	entries []iniEntry
	ends    map[string]int // for each section, where its next key goes
}

// readINI reads keys that end at one of marks, or with none of those at a blank.
func readINI(lines []string, marks string) (iniFile, error) {
	f, section := iniFile{ends: map[string]int{}}, ""
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], blanks)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
			continue
		case line[0] == '[':
			name, _, closed := strings.Cut(line[1:], "]")
			if !closed {
				return f, fmt.Errorf(`line %d: the section's name has no "]"`, i+1)
			}
			if _, begun := f.ends[""]; !begun {
				f.ends[""] = 0
			}
			section = strings.TrimSpace(name)
		default:
			e := iniEntry{from: i, section: section, indent: lines[i][:len(lines[i])-len(line)]}
			end := strings.IndexAny(line, cmp.Or(marks, blanks))
			if e.key = strings.TrimRight(line, blanks); end >= 0 {
				e.key, e.rest = strings.TrimRight(line[:end], blanks), strings.TrimLeft(line[end+1:], blanks)
				e.separator = line[len(e.key) : len(line)-len(e.rest)]
			}
			for i+1 < len(lines) && continues(lines[i], lines[i+1], e, marks) {
				i++
			}
			if e.to = i + 1; strings.HasSuffix(lines[i], ` \`) {
				return f, fmt.Errorf("line %d: it ends in a backslash, and no line follows", i+1)
			}
			f.entries = append(f.entries, e)
		}
		f.ends[section] = i + 1
	}
	return f, nil
}

// continues reports whether next goes on with a value: after a blank and a backslash,
// as in systemd, or by being indented and no key, as in Python. A Windows path that
// ends in a backslash does not.
func continues(line, next string, e iniEntry, marks string) bool {
	body := strings.TrimLeft(next, blanks)
	if strings.HasSuffix(line, ` \`) {
		return true
	}
	return marks != "" && e.separator != "" && body != "" && len(next)-len(body) > len(e.indent) &&
		!strings.ContainsAny(body[:1], "#;[") && !strings.ContainsAny(body, marks)
}

// splitComment parts a value from the blanks and comment that follow it.
func splitComment(rest string) (text, comment string) {
	var quote byte
	end := len(rest)
	for i := 0; i < end; i++ {
		switch c := rest[i]; {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\'') && strings.IndexByte(rest[i+1:], c) >= 0:
			quote = c
		case quote == 0 && (c == '#' || c == ';') && i > 0 && strings.IndexByte(blanks, rest[i-1]) >= 0:
			end = i
		}
	}
	text = strings.TrimRight(rest[:end], blanks)
	return text, rest[len(text):]
}

func editINI(text string, props *value.Map, present bool) (string, error) {
	if err := oneLine(props, "key", "value", "section", "separator"); err != nil {
		return "", err
	}
	key, section, want := props.Get("key").Str(), strings.TrimSpace(props.Get("section").Str()), strings.Trim(props.Get("value").String(), blanks)
	separator := props.Get("separator").Str()
	marks := strings.Trim(cmp.Or(separator, "="), blanks)
	switch {
	case len(marks) > 1:
		return "", errors.New(`"separator" must be one character, with any blanks around it`)
	case key == "" || key != strings.Trim(key, blanks) || strings.ContainsAny(key[:1], "#;[") || strings.ContainsAny(key, cmp.Or(marks, blanks)):
		return "", fmt.Errorf("%q would not be read back as a key", key)
	case strings.Contains(section, "]") || strings.HasSuffix(" "+want, ` \`):
		return "", errors.New(`a section cannot hold "]", nor a value end in a lone backslash`)
	}
	p := newPage(text)
	f, err := readINI(p.lines, marks)
	if err != nil {
		return "", err
	}
	model := iniEntry{separator: " = "}
	var found []iniEntry
	for i, e := range f.entries {
		if e.section == section && e.key == key {
			if next := f.entries[min(i+1, len(f.entries)-1)]; next.from == e.to && len(next.indent) > len(e.indent) && (e.rest == "" || e.to > e.from+1) {
				return "", fmt.Errorf("line %d: it may be a key, or a part of the value above; use block or a template for this file", next.from+1)
			}
			found = append(found, e)
		}
		if e.rest != "" && (e.section == section || model.section != section || model.key == "") {
			model = e
		}
	}
	if len(found) == 0 {
		if err := f.nearMiss(section, key); err != nil {
			return "", err
		}
	}
	separator = cmp.Or(separator, model.separator)
	// Programs differ in which of two equal keys wins, so one is left.
	for i := len(found) - 1; i >= 0; i-- {
		if e := found[i]; i > 0 || !present {
			p.replace(e.from, e.to)
		} else {
			p.lines[e.from] = e.with(want, separator, p.lines[e.from])
			p.replace(e.from+1, e.to)
		}
	}
	if len(found) > 0 || !present {
		return p.String(), nil
	}
	line := strings.TrimRight(model.indent+key+separator+want, blanks)
	switch at, known := f.ends[section]; {
	case known:
		p.replace(at, at, line)
	case section == "":
		p.replace(len(p.lines), len(p.lines), line)
	case len(p.lines) > 0 && strings.TrimSpace(p.lines[len(p.lines)-1]) != "":
		p.replace(len(p.lines), len(p.lines), "", "["+section+"]", line)
	default:
		p.replace(len(p.lines), len(p.lines), "["+section+"]", line)
	}
	return p.String(), nil
}

// nearMiss reports a line that the file's own program may take for the key, though
// simmer does not. A second line would then leave it unclear which one counts.
func (f iniFile) nearMiss(section, key string) error {
	for _, e := range f.entries {
		rest, starts := strings.CutPrefix(e.key, key)
		switch {
		case !strings.EqualFold(e.section, section):
		case strings.EqualFold(e.key, key):
			return fmt.Errorf("line %d: it has the key as %q, in section %q; spell them the same way", e.from+1, e.key, e.section)
		case starts && e.separator == "" && strings.ContainsAny(rest[:1], ":="+blanks):
			return fmt.Errorf(`line %d: the key is followed by %q; set "separator" to what the file uses`, e.from+1, rest[:1])
		}
	}
	return nil
}

// with returns e's line, which is old, with the value want.
func (e iniEntry) with(want, separator, old string) string {
	have, comment := splitComment(e.rest)
	if e.to == e.from+1 && (have == want || strings.TrimRight(e.rest, blanks) == want) {
		return old
	}
	if _, own := splitComment(want); own != "" || want == "" || e.to > e.from+1 {
		comment = "" // it would read as a part of the value
	}
	if e.rest != "" {
		separator = e.separator
	}
	return e.indent + e.key + separator + want + comment
}
