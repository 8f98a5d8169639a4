package flat

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"simmer/providers/edit/page"
)

// properties is what java.util.Properties loads.
func properties() *dialect {
	return &dialect{
		program:   "Java",
		separator: "=",
		parse:     parseProperties,
		repeats:   func(string) repetition { return lastWins },
		spell:     func(name string) string { return escapeProperty(name, " =:#!", " =:#!") },
		quote:     func(_, text string) string { return escapeProperty(text, " =:", "") },
		yes:       "true",
		no:        "false",
	}
}

// escapeProperty writes only ASCII, since Java reads a file as Latin-1 or as UTF-8,
// depending on how it is opened. first and others are the characters that need a
// backslash at the start of text, and after it.
func escapeProperty(text, first, others string) string {
	var b strings.Builder
	special := first
	for _, r := range text {
		switch at := strings.IndexRune("\t\n\r\f", r); {
		case at >= 0:
			b.WriteString(`\` + "tnrf"[at:at+1])
		case r < ' ' || r > '~':
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04X`, unit)
			}
		case r == '\\' || strings.ContainsRune(special, r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
		special = others
	}
	return b.String()
}

func unescapeProperty(raw string) (string, bool) {
	if !strings.Contains(raw, `\`) {
		return raw, true
	}
	var units []uint16
	runes := []rune(raw)
	for i := 0; i < len(runes); i++ {
		r := runes[i]
		if r == '\\' && i+1 < len(runes) {
			i++
			r = runes[i]
			if at := strings.IndexRune("tnrf", r); at >= 0 {
				r = rune("\t\n\r\f"[at])
			} else if r == 'u' {
				code, err := strconv.ParseUint(string(runes[i+1:min(i+5, len(runes))]), 16, 16)
				if err != nil || i+5 > len(runes) {
					return raw, false
				}
				units = append(units, uint16(code))
				i += 4
				continue
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), true
}

func parseProperties(lines []string) (*document, error) {
	doc := newDocument(lines)
	for i := 0; i < len(lines); i++ {
		if skipped(lines[i], "#!") {
			continue
		}
		e := entry{from: i, lead: page.Indent(lines[i])}
		var joined strings.Builder
		for ; endsEscaped(lines[i]) && i+1 < len(lines); i++ {
			joined.WriteString(strings.TrimLeft(lines[i][:len(lines[i])-1], blanks))
		}
		joined.WriteString(strings.TrimLeft(lines[i], blanks))
		e.to = i + 1
		e.splitProperty(joined.String())
		doc.add(e)
	}
	return doc, nil
}

// splitProperty ends the key at the first "=", ":" or blank that is not escaped.
// Blanks at the end of the line belong to the value.
func (e *entry) splitProperty(line string) {
	end := 0
	for end < len(line) && strings.IndexByte(blanks+"=:", line[end]) < 0 {
		if line[end] == '\\' && end+1 < len(line) {
			end++
		}
		end++
	}
	e.name, e.raw = line[:end], strings.TrimLeft(line[end:], blanks)
	if strings.IndexAny(e.raw, "=:") == 0 {
		e.raw = strings.TrimLeft(e.raw[1:], blanks)
	}
	e.separator = line[end : len(line)-len(e.raw)]
	e.key, _ = unescapeProperty(e.name) // a key that Java cannot read equals no other
	e.value, e.literal = unescapeProperty(e.raw)
	if endsEscaped(line) {
		e.problem = "it ends in a backslash, and no line follows; remove the backslash"
	}
}
