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
	// Lines have no endings. One may be assigned to; only Replace and Remove change their number.
	Lines []string
	// Ending is for new lines. It is the one that most lines have.
	Ending string

	endings []string
	open    bool // the last line, whichever that becomes, has no ending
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
	p := &Page{Ending: UsualEnding(text)}
	for line := range strings.Lines(text) {
		body, ended := strings.CutSuffix(line, "\n")
		ending := p.Ending
		if ended {
			body = strings.TrimSuffix(body, "\r")
			ending = line[len(body):]
		}
		p.open = !ended
		p.Lines = append(p.Lines, body)
		p.endings = append(p.endings, ending)
	}
	return p
}

func (p *Page) String() string {
	var b strings.Builder
	for i, line := range p.Lines {
		b.WriteString(line)
		// An empty last line exists only by its ending.
		if !p.open || i < len(p.Lines)-1 || line == "" {
			b.WriteString(p.endings[i])
		}
	}
	return b.String()
}

// Replace puts lines in place of those from index from up to to. The first new
// line takes the ending of the first that it replaces.
func (p *Page) Replace(from, to int, lines ...string) {
	endings := slices.Repeat([]string{p.Ending}, len(lines))
	if from < to && len(lines) > 0 {
		endings[0] = p.endings[from]
	}
	p.Lines = slices.Replace(p.Lines, from, to, lines...)
	p.endings = slices.Replace(p.endings, from, to, endings...)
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
	kept := 0
	for i := range p.Lines {
		if _, gone := slices.BinarySearch(indexes, i); !gone {
			p.Lines[kept], p.endings[kept] = p.Lines[i], p.endings[i]
			kept++
		}
	}
	p.Lines, p.endings = p.Lines[:kept], p.endings[:kept]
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
	words := strings.Fields(line)
	return len(words) > 3 && words[1] == word && words[2] == "simmer:"
}
