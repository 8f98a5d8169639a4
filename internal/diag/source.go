package diag

import (
	"strings"
	"unicode/utf8"
)

// Text returns a source file's text without its byte order mark. It refuses
// UTF-16, which would otherwise read as nonsense, and which without a mark shows
// by a zero in its first character. Line endings are kept.
func Text(file string, data []byte) (string, error) {
	text := string(data)
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || len(text) >= 2 && (text[0] == 0) != (text[1] == 0) {
		return "", New(At(file, 1, 0), "wrong text encoding", "The file is UTF-16.").WithHint("Save it as UTF-8.")
	}
	return strings.TrimPrefix(text, "\ufeff"), nil
}

// UTF8Text is Text for files whose language is defined on Unicode: it also
// refuses bytes that are not UTF-8, which a parser would quietly replace.
func UTF8Text(file string, data []byte) (string, error) {
	text, err := Text(file, data)
	if err != nil || utf8.ValidString(text) {
		return text, err
	}
	offset := 0
	for {
		r, size := utf8.DecodeRuneInString(text[offset:])
		if r == utf8.RuneError && size == 1 {
			return "", New(Offset(file, text, offset), "wrong text encoding", "Byte 0x%02x is not UTF-8.", text[offset]).
				WithHint("Save the file as UTF-8.")
		}
		offset += size
	}
}

// Offset returns the position of a byte offset in a file's text.
func Offset(file, text string, offset int) Pos {
	before := text[:min(offset, len(text))]
	start := strings.LastIndexByte(before, '\n') + 1
	return At(file, strings.Count(before, "\n")+1, utf8.RuneCountInString(before[start:])+1)
}

// Line returns line n of text without its ending, or "" if there is none.
func Line(text string, n int) string {
	for line := range strings.Lines(text) {
		n--
		if n == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}
