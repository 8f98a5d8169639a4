package diag

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// excerptWidth is how much of a long source line is shown, in runes.
const excerptWidth = 160

// Render returns d as people read it, ending in a newline:
//
//	cookbooks/web/recipes/default.star:4:19: error: unknown property
//	  4 | hostname("web-1", prety = "Shop front")
//	    |                   ^
//	  hostname[web-1] has no property "prety". Did you mean "pretty"?
func (d *Diagnostic) Render(colour bool) string {
	paint := func(code, text string) string {
		text = printable(text)
		if !colour {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	tone := "1;31"
	if d.Warning {
		tone = "1;33"
	}

	var b strings.Builder
	if where := d.Pos.String(); where != "" {
		if d.Pos.Line > 0 && d.Pos.Col > 0 {
			where += ":" + strconv.Itoa(int(d.Pos.Col))
		}
		b.WriteString(paint("1", where+":") + " ")
	}
	fmt.Fprintf(&b, "%s %s\n", paint(tone, d.severity()+":"), printable(d.Summary))
	if d.Excerpt != "" {
		number := strconv.Itoa(int(d.Pos.Line))
		line, indent := window(d.Excerpt, int(d.Pos.Col))
		fmt.Fprintf(&b, "  %s %s\n", paint("2", number+" |"), line)
		if d.Pos.Col > 0 {
			gutter := strings.Repeat(" ", len(number)) + " |"
			fmt.Fprintf(&b, "  %s %s%s\n", paint("2", gutter), indent, paint(tone, "^"))
		}
	}
	gap := " "
	if len(d.Detail)+len(d.Hint) > 100 || strings.Contains(d.Detail, "\n") {
		gap = "\n"
	}
	if text := printable(strings.TrimSpace(d.Detail + gap + d.Hint)); text != "" {
		b.WriteString("  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n")
	}
	for _, n := range d.Notes {
		if where := n.Pos.String(); where != "" {
			fmt.Fprintf(&b, "  %s %s\n", paint("1", where+":"), printable(n.Text))
		} else {
			fmt.Fprintf(&b, "  %s\n", printable(n.Text))
		}
	}
	return b.String()
}

// printable keeps what a file or a program said from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func (d *Diagnostic) severity() string {
	if d.Warning {
		return "warning"
	}
	return "error"
}

// window returns the printable part of line around col, and the white space
// that puts a caret under col.
func window(line string, col int) (shown, indent string) {
	runes := []rune(line)
	at := min(max(col-1, 0), len(runes))
	if at > excerptWidth*3/4 {
		runes = append([]rune("..."), runes[at-excerptWidth/2:]...)
		at = excerptWidth/2 + len("...")
	}
	if len(runes) > excerptWidth {
		runes = append(runes[:excerptWidth], []rune("...")...)
	}
	pad := []rune(strings.Repeat(" ", at))
	for i, r := range runes[:at] {
		if r == '\t' {
			pad[i] = r
		}
	}
	return printable(string(runes)), string(pad)
}

type jsonPlace struct {
	File   string `json:"file,omitempty"`
	Line   int32  `json:"line,omitempty"`
	Column int32  `json:"column,omitempty"`
	Source string `json:"source,omitempty"`
}

func placeOf(p Pos) jsonPlace { return jsonPlace{p.File, p.Line, p.Col, p.String()} }

// MarshalJSON gives the form that --json prints.
func (d *Diagnostic) MarshalJSON() ([]byte, error) {
	type note struct {
		jsonPlace
		Text string `json:"text"`
	}
	out := struct {
		Severity string `json:"severity"`
		Summary  string `json:"summary"`
		jsonPlace
		Detail  string `json:"detail,omitempty"`
		Hint    string `json:"hint,omitempty"`
		Excerpt string `json:"excerpt,omitempty"`
		Notes   []note `json:"notes,omitempty"`
	}{Severity: d.severity(), Summary: d.Summary, jsonPlace: placeOf(d.Pos), Detail: d.Detail, Hint: d.Hint}
	out.Excerpt, _ = window(d.Excerpt, int(d.Pos.Col))
	for _, n := range d.Notes {
		out.Notes = append(out.Notes, note{placeOf(n.Pos), n.Text})
	}
	return json.Marshal(out)
}
