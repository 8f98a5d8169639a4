package flat

import (
	"errors"
	"strings"

	"simmer/providers/edit/page"
)

const (
	blanks       = page.Blanks
	digits       = "0123456789"
	capitals     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters      = capitals + "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = letters + digits
	switches     = "on off yes no true false"
)

// ErrOtherFormat is wrapped by the error for a file that is plainly not in the format asked for.
var ErrOtherFormat = errors.New(`set "format" to what the file is`)

// A repetition is what a program makes of a key that comes more than once.
type repetition int

const (
	unknown     repetition = iota // it depends on the program, or on the key
	firstWins                     // later lines are ignored
	lastWins                      // earlier lines are ignored
	accumulates                   // each line adds to a list
)

// A dialect is how one program reads its file. The first four fields are required.
// Functions that take a key get it in its canonical spelling.
type dialect struct {
	program   string // its name in messages
	separator string // for a new key that has no neighbour to follow
	parse     func(lines []string) (*document, error)
	repeats   func(key string) repetition

	// variant holds all of the setting, but its format, on which parse depends.
	variant string

	// key and section return the spelling that all equal names share.
	key, section func(name string) string
	// spell returns a key as a new line has it.
	spell func(name string) string
	// header returns the line that opens a section. It is nil if the format has none.
	header       func(section string) string
	needsSection bool

	// quote returns what to write so that the program reads text.
	quote func(key, text string) string
	// written narrows which values KeepQuoted and KeepWritten take to be in the file's syntax already.
	written func(text string) bool
	yes, no string // True and False; an empty yes is a key with no value
	// anyBool says that the program takes 1, yes, true and on alike, and so their opposites.
	anyBool bool

	// same reports whether two values of a key that differ as text still mean the same.
	same func(key, have, want string) bool
	// covers reports whether an entry of another section holds wherever section does.
	covers func(other entry, section string) bool
	// variables is the key whose items are assignments, each a key of its own.
	variables string
	// negated names the keys that only "skip-" turns off, since any value turns them on.
	negated string

	// wordLists names the keys that can list several items on a line.
	wordLists string
	// adjust applies the format's special cases. It gets the entries of the key, and
	// returns those that the setting is about.
	adjust func(e *editor, found []entry) ([]entry, error)

	// includes returns patterns for the files that an entry of the file at path brings in.
	includes func(e entry, path string) []string
	// readOrder returns patterns for the files that the program starts from, in its
	// order, if the file at path is among them or is included by one.
	readOrder func(path string, doc *document) []string
}

// An entry is one assignment. Its lines read lead + name + separator + value + tail.
type entry struct {
	from, to     int    // the indexes of its first line, and of the one after its last
	section, key string // in their canonical spelling

	lead, name, separator, tail string
	raw                         string // the value as it is written
	value                       string // the value as the program reads it, if literal
	literal                     bool   // the value holds nothing that the program computes

	problem string // why it cannot be changed, and the remedy
	shared  bool   // its lines hold other statements too
	strong  bool   // it wins over entries that are not, wherever it stands
	negated bool   // it is the key with "skip-" before it
	oldName bool   // it has a former name of the key
	// note is the end of an INI line that may be a comment. A rewrite moves it to a line of
	// its own, where it is a comment to every reader, unless both values are delimited.
	note      string
	delimited bool
	file      string // set when entries of several files are put in one list
}

// A document is what the lines of a file mean.
type document struct {
	entries []entry
	ends    map[string]int // for each section that the file has, where its next key goes
	last    string         // the section that is open at the end of the file
}

// newDocument returns an empty document, with room for what lines may hold.
func newDocument(lines []string) *document {
	likely := 0 // a long file may be many entries or one, and entries are large
	for _, line := range lines {
		if line != "" && !strings.HasSuffix(line, `\`) {
			likely++
		}
	}
	return &document{entries: make([]entry, 0, likely), ends: map[string]int{}}
}

// open starts a section whose header is the line at index i.
func (d *document) open(section string, i int) {
	if _, begun := d.ends[""]; !begun {
		d.ends[""] = 0
	}
	d.last = section
	d.ends[section] = i + 1
}

// add appends an entry to the open section.
func (d *document) add(e entry) {
	e.section = d.last
	d.entries = append(d.entries, e)
	d.ends[d.last] = e.to
}

// assignment splits the line at index i at the first of marks. It returns an entry
// without its value, and the rest of the line.
func assignment(lines []string, i int, marks string) (e entry, rest string) {
	e = entry{from: i, to: i + 1, lead: page.Indent(lines[i])}
	body := lines[i][len(e.lead):]
	end := strings.IndexAny(body, marks)
	if end < 0 {
		e.name = strings.TrimRight(body, blanks)
		e.key = e.name
		return e, ""
	}
	e.name = strings.TrimRight(body[:end], blanks)
	e.key = e.name
	rest = strings.TrimLeft(body[end:], blanks)
	if rest != "" && strings.IndexByte(marks, rest[0]) >= 0 {
		rest = strings.TrimLeft(rest[1:], blanks)
	}
	e.separator = body[len(e.name) : len(body)-len(rest)]
	return e, rest
}

// cutValue sets the value to rest up to end, and the tail to the blanks and comment after it.
func (e *entry) cutValue(rest string, end int) {
	e.raw = strings.TrimRight(rest[:end], blanks)
	e.tail = rest[len(e.raw):]
}

// skipped reports whether a line is empty, or a comment that starts with one of marks.
func skipped(line, marks string) bool {
	body := strings.TrimLeft(line, blanks)
	return body == "" || strings.IndexByte(marks, body[0]) >= 0
}

// only reports whether text has some characters, and all are among allowed.
func only(text, allowed string) bool { return text != "" && strings.Trim(text, allowed) == "" }

// among reports whether word is one of a list that blanks part.
func among(word, list string) bool {
	for other := range strings.FieldsSeq(list) {
		if other == word {
			return true
		}
	}
	return false
}

// inQuotes reports whether text starts and ends with the same quote.
func inQuotes(text string) bool {
	return len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[0] == text[len(text)-1]
}

// endsEscaped reports whether a line ends in a backslash that is not itself escaped.
func endsEscaped(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

// splitWords parts text at blanks that are neither quoted nor escaped, and leaves
// each word as it is written. closed is false if a quote is left open.
func splitWords(text string) (words []string, closed bool) {
	var quote byte
	start := -1
	for i := 0; i < len(text); i++ {
		c := text[i]
		if quote == 0 && (c == ' ' || c == '\t') {
			if start >= 0 {
				words = append(words, text[start:i])
			}
			start = -1
			continue
		}
		if start < 0 {
			start = i
		}
		switch {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	if start >= 0 {
		words = append(words, text[start:])
	}
	return words, quote == 0
}

// doubleQuoted puts text in double quotes, with a backslash before each of special.
func doubleQuoted(text, special string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return `"` + b.String() + `"`
}

// unescape drops each backslash that stands before one of special.
func unescape(text, special string) string {
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

func bracketed(section string) string { return "[" + section + "]" }

// commentIn returns the end of text from the first word that starts with one of marks.
func commentIn(text, marks string) string {
	words, _ := splitWords(text)
	for _, word := range words {
		text = strings.TrimLeft(text, blanks)
		if strings.IndexByte(marks, word[0]) >= 0 {
			return text
		}
		text = text[len(word):]
	}
	return ""
}
