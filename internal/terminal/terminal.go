// Package terminal prints for people: colour where it is wanted, and other
// people's text in a form that cannot steer the terminal.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Width returns the columns of w if it is a terminal that can redraw a line, and
// otherwise zero.
func Width(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil {
		return 0
	}
	if width == 0 {
		return 80
	}
	return width
}

// Height returns the rows of w, which must have a Width.
func Height(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if _, height, _ := term.GetSize(int(f.Fd())); height > 0 {
			return height
		}
	}
	return 24
}

// A Palette colours text if it is true.
type Palette bool

// PaletteFor returns the Palette for w under a --color of "always", "never" or "auto".
func PaletteFor(w io.Writer, when string) Palette {
	return Palette(when == "always" || when != "never" && os.Getenv("NO_COLOR") == "" && Width(w) > 0)
}

// A Style is a way to show text.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Paint returns text in a style.
func (p Palette) Paint(s Style, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// Safe returns text on one line, with its control characters and stray bytes
// spelled out. Tabs stay.
func Safe(text string) string {
	unsafe := func(r rune) bool { return r != '\t' && unicode.IsControl(r) || r == utf8.RuneError }
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case unsafe(r) && size < 3:
			for _, c := range []byte(text[:size]) {
				fmt.Fprintf(&b, `\x%02x`, c)
			}
		default:
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// Count returns a number with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// List names at most so many of names, and counts the rest, as in "a, b and 3 more".
func List(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Bytes returns a size as people read it, such as "1.5 MiB".
func Bytes(n int64) string {
	size, unit := float64(n)/1024, "KiB"
	for _, larger := range []string{"MiB", "GiB", "TiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return fmt.Sprintf("%.1f %s", size, unit)
}
