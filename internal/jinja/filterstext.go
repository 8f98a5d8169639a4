package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

func textFilters() []declaration {
	return []declaration{
		{"upper", "Converts to upper case.", "{{ 'info' | upper }}", onText(upper)},
		{"lower", "Converts to lower case.", "{{ true | lower }}", onText(lower)},
		{"capitalize", "Puts the first character in upper case, and the rest in lower case.", "{{ 'web server' | capitalize }}", onText(capitalize)},
		{"title", "Capitalizes each word.", "{{ 'web server' | title }}", onText(func(s string) string {
			return capitalizeAfter(s, func(r rune) bool { return isSpace(r) || strings.ContainsRune("-({[<", r) })
		})},
		{"trim(chars=none)", "Drops white space, or the given characters, from both ends.", "{{ ' a ' | trim }}", stripping(strings.TrimFunc)},
		{"center(width=80)", "Pads with spaces on both sides.", "{{ 'a' | center(5) }}", func(c *call) val {
			return justify(c.str(c.subject), layout{align: '^', fill: " ", width: c.count(c.args[0])})
		}},
		{"replace(old, new, count=none)", "Replaces `old` with `new`, everywhere or the first `count` times.", "{{ 'a.b' | replace('.', '_') }}", func(c *call) val {
			most := -1
			if c.given(2) {
				most = c.count(c.args[2])
			}
			return replace(c.str(c.subject), c.str(c.args[0]), c.str(c.args[1]), most)
		}},
		{"format(*args, **kwargs)", "Fills the fields of a format, as `%` does.", "{{ '%s:%05d' | format('id', 7) }}", func(c *call) val {
			switch {
			case c.named == nil:
				return c.percent(c.str(c.subject), c.rest)
			case len(c.rest) > 0:
				panic(badCall("format takes arguments with names or without, but not both."))
			}
			return c.percent(c.str(c.subject), c.dictOf(c.named))
		}},
		{"indent(width=4, first=false, blank=false)", "Indents each line but the first and empty ones, by `width` spaces or by a string.", "{{ 'a\\nb' | indent(2) }}", indent},
		{"truncate(length=255, killwords=false, end='...', leeway=5)", "Shortens text that is more than `leeway` over `length`, at the end of a word unless `killwords` is true.",
			"{{ 'one two three four' | truncate(10) }}", shorten},
		{"wordcount", "Counts words.", "{{ 'one two' | wordcount }}", func(c *call) val {
			n := 0
			for range strings.FieldsFuncSeq(c.str(c.subject), func(r rune) bool { return !isWord(r) }) {
				n++
			}
			return integer(n)
		}},
		{"wordwrap(width=79, break_long_words=true, wrapstring=none, break_on_hyphens=true)", "Breaks lines that are longer than `width`.",
			"{{ 'one two three' | wordwrap(8) }}", wordWrap},
	}
}

// indent keeps each line's CRLF, where Jinja2 would leave a file with mixed ends.
func indent(c *call) val {
	var margin string
	if isText(c.args[0]) {
		margin = c.text(c.args[0])
	} else {
		margin = repeat(" ", c.count(c.args[0]))
	}
	var o output
	text := c.text(c.plain(c.subject, "be indented")) + "\n"
	ended := lines(text, true)
	for i, line := range lines(text, false) {
		if i > 0 && c.meanings != ansibleMeanings && strings.HasSuffix(ended[i-1], "\r\n") {
			o.write("\r\n")
		} else if i > 0 {
			o.write("\n")
		}
		if i == 0 && c.flag(1) || i > 0 && (line != "" || c.flag(2)) {
			o.write(margin)
		}
		o.write(line)
	}
	return o.value()
}

func shorten(c *call) val {
	s, length, end, leeway := c.text(c.subject), c.count(c.args[0]), c.text(c.args[2]), 5
	if c.given(3) {
		leeway = c.count(c.args[3])
	}
	room := length - utf8.RuneCountInString(end)
	if room < 0 || leeway < 0 {
		panic(badValue("truncate needs a length that has room for its end, and a leeway of 0 or more."))
	}
	if utf8.RuneCountInString(s) <= length+leeway {
		return c.subject
	}
	s = firstRunes(s, room)
	if i := strings.LastIndexByte(s, ' '); i >= 0 && !c.flag(1) {
		s = s[:i]
	}
	return starlark.String(s + end)
}

func wordWrap(c *call) val {
	w := wrapper{width: c.count(c.args[0]), breakWords: c.flag(1), breakHyphens: c.flag(3)}
	if w.width < 1 {
		panic(badValue("wordwrap needs a width of 1 or more."))
	}
	newline := "\n"
	if c.given(2) {
		newline = c.text(c.args[2])
	}
	var wrapped []string
	for _, paragraph := range lines(c.text(c.subject), false) {
		listFits(float64(len(wrapped) + len(paragraph)))
		c.charge(len(paragraph))
		wrapped = append(wrapped, w.wrap([]rune(paragraph))...)
	}
	return c.join(starlark.String(newline), stringValues(wrapped))
}

// A wrapper breaks lines where Python's textwrap does.
type wrapper struct {
	width                    int
	breakWords, breakHyphens bool
}

// wrap returns at least one line.
func (w wrapper) wrap(text []rune) (wrapped []string) {
	blank := func(chunk []rune) bool { return all(string(chunk[:min(len(chunk), w.width+1)]), isSpace) }
	for chunks := w.chunks(text); len(chunks) > 0; {
		if wrapped != nil && blank(chunks[0]) {
			chunks = chunks[1:]
		}
		var line, last []rune
		for len(chunks) > 0 && len(line)+len(chunks[0]) <= w.width {
			line, last, chunks = append(line, chunks[0]...), chunks[0], chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if w.breakWords {
				n := w.cut(chunks[0], w.width-len(line))
				line, last, chunks[0] = append(line, chunks[0][:n]...), chunks[0][:n], chunks[0][n:]
			} else if line == nil {
				line, last, chunks = chunks[0], chunks[0], chunks[1:]
			}
		}
		if blank(last) {
			line = line[:len(line)-len(last)]
		}
		if len(line) > 0 {
			wrapped = append(wrapped, string(line))
		}
	}
	if wrapped == nil {
		return []string{""}
	}
	return wrapped
}

// cut returns how much of a word that is too long goes into the room left.
func (w wrapper) cut(word []rune, room int) int {
	for i := room - 1; i > 0 && w.breakHyphens; i-- {
		if word[i] == '-' {
			if strings.Trim(string(word[:i]), "-") == "" {
				break
			}
			return i + 1
		}
	}
	return room
}

// chunks splits text at each place where a line may break.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	at := func(i int) rune {
		if i < 0 || i >= len(text) {
			return 0
		}
		return text[i]
	}
	space := func(i int) bool { return at(i) == ' ' || at(i) == '\t' }
	letter := func(i int) bool { return isWord(at(i)) && !unicode.IsDigit(at(i)) }
	hyphenates := func(i int) bool { // whether the hyphen at i joins two words
		return at(i) == '-' && letter(i-1) && (letter(i-2) || at(i-2) == '-' && letter(i-3)) &&
			letter(i+1) && (letter(i+2) || at(i+2) == '-' && letter(i+3))
	}
	dashLength := func(i int) (n int) { // of a dash such as "--" between words
		if !isWord(at(i-1)) && !strings.ContainsRune(`!"'&.,?`, at(i-1)) {
			return 0
		}
		for at(i+n) == '-' {
			n++
		}
		if n < 2 || !isWord(at(i+n)) {
			return 0
		}
		return n
	}
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || space(i) != space(i-1) ||
			w.breakHyphens && (hyphenates(i-1) || dashLength(i) > 0 || at(i) != '-' && at(i-1) == '-' && dashLength(start) == i-start) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}
