package diag

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a file. A byte order mark names its encoding, and is
// left out. Without one the bytes stay as they are. Line endings are kept.
func Decode(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // no decoder here fails
	return text
}

// Encode returns text as it would be saved in the place of old: with old's byte order mark,
// and in the encoding that the mark names.
func Encode(text string, old []byte) ([]byte, error) {
	for mark, named := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(old, []byte(mark)) {
			return named.NewEncoder().Bytes([]byte(text))
		}
	}
	return []byte(text), nil
}

// Text is Decode for a source file. It refuses a zero byte, which no text holds.
func Text(file string, data []byte) (string, error) {
	text := Decode(data)
	if offset := strings.IndexByte(text, 0); offset >= 0 {
		return "", New(Offset(file, text, offset), "wrong text encoding", "The file holds a zero byte, as binary files and UTF-16 do.").
			WithHint("Save it as UTF-8.")
	}
	return text, nil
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
