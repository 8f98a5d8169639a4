// Package page holds a text as lines that can be changed one by one, while every
// other line keeps its bytes and its ending.
package page

import (
	"slices"
	"strings"
)

// Blanks are the characters that indent a line and part its words.
const Blanks = " \t"

// A Page is text as lines, each of which keeps its own ending.
type Page struct {
	// Lines have no endings. In a page from New one may be assigned to; only Replace and Remove change their number.
	Lines []string
	// Ending is for new lines. It is the one that most lines have.
	Ending string

	crlf []bool // which lines end in CRLF, and not in LF
	open bool   // the last line, whichever that becomes, has no ending

	shared *string // the text, while the slices are still a Memo's
}

// UsualEnding returns the line ending that most of text has.
func UsualEnding(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

// New splits text into lines.
func New(text string) *Page {
	room := strings.Count(text, "\n") + 1
	p := &Page{Ending: UsualEnding(text), Lines: make([]string, 0, room), crlf: make([]bool, 0, room)}
	for text != "" {
		end := strings.IndexByte(text, '\n')
		if end < 0 {
			p.Lines, p.crlf, p.open = append(p.Lines, text), append(p.crlf, p.Ending == "\r\n"), true
			break
		}
		body, crlf := strings.CutSuffix(text[:end], "\r")
		p.Lines, p.crlf, text = append(p.Lines, body), append(p.crlf, crlf), text[end+1:]
	}
	return p
}

func (p *Page) String() string {
	if p.shared != nil {
		return *p.shared
	}
	size := 0
	for _, line := range p.Lines {
		size += len(line) + len("\r\n")
	}
	var b strings.Builder
	b.Grow(size)
	for i, line := range p.Lines {
		b.WriteString(line)
		// An empty last line exists only by its ending.
		if p.open && i == len(p.Lines)-1 && line != "" {
			break
		}
		if p.crlf[i] {
			b.WriteByte('\r')
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// own gives p slices of its own, with room for more lines, before a change.
func (p *Page) own(more int) {
	if p.shared != nil {
		p.Lines = append(make([]string, 0, len(p.Lines)+more), p.Lines...)
		p.crlf, p.shared = slices.Clone(p.crlf), nil
	}
}

// Set puts line in place of the one at index at.
func (p *Page) Set(at int, line string) {
	if p.Lines[at] != line {
		p.own(0)
		p.Lines[at] = line
	}
}

// Replace puts lines in place of those from index from up to to. The first new
// line takes the ending of the first that it replaces.
func (p *Page) Replace(from, to int, lines ...string) {
	p.own(len(lines))
	crlf := slices.Repeat([]bool{p.Ending == "\r\n"}, len(lines))
	if from < to && len(lines) > 0 {
		crlf[0] = p.crlf[from]
	}
	p.Lines = slices.Replace(p.Lines, from, to, lines...)
	p.crlf = slices.Replace(p.crlf, from, to, crlf...)
}

// Insert puts lines before the one at index at.
func (p *Page) Insert(at int, lines ...string) { p.Replace(at, at, lines...) }

// InsertApart is Insert with an empty line first, unless the line above is empty.
func (p *Page) InsertApart(at int, lines ...string) {
	p.Insert(at, lines...)
	if at > 0 && strings.TrimSpace(p.Lines[at-1]) != "" {
		p.Insert(at, "")
	}
}

// Remove takes out the lines at the indexes, which are in order.
func (p *Page) Remove(indexes []int) {
	if len(indexes) == 0 {
		return
	}
	p.own(0)
	kept := 0
	for i := range p.Lines {
		if _, gone := slices.BinarySearch(indexes, i); !gone {
			p.Lines[kept], p.crlf[kept] = p.Lines[i], p.crlf[i]
			kept++
		}
	}
	p.Lines, p.crlf = p.Lines[:kept], p.crlf[:kept]
}

// Find returns the indexes of the lines for which is holds.
func (p *Page) Find(is func(string) bool) (indexes []int) {
	for i, line := range p.Lines {
		if is(line) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Indent returns the blanks that line starts with.
func Indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, Blanks))] }

// IsMarker reports whether a line is a block's marker. The word is "BEGIN" or "END".
func IsMarker(line, word string) bool {
	if !strings.Contains(line, "simmer:") {
		return false
	}
	words := strings.Fields(line)
	return len(words) > 3 && words[1] == word && words[2] == "simmer:"
}
