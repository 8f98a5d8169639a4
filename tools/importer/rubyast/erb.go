package rubyast

import (
	"fmt"
	"regexp"
	"strings"
)

// The calls that stand for the parts of a template in the Ruby that it means.
const (
	TextCall    = "__text"    // takes the index of a Piece
	CommentCall = "__comment" // takes the index of a Piece
	PrintCall   = "__print"   // takes what <%= %> prints
	EscapeCall  = "__escape"  // takes what <%== %> escapes and prints
)

// A Piece is text of a template, or a comment in it.
type Piece struct {
	Text    string
	MidLine bool // something else stands before it on its line
}

// An erbWriter builds the Ruby of a template, and keeps each tag on its line.
type erbWriter struct {
	ruby   strings.Builder
	line   int // of ruby, from 0
	pieces []Piece
}

func (w *erbWriter) code(line int, code string) {
	w.ruby.WriteString(strings.Repeat("\n", max(line-w.line, 0)))
	w.ruby.WriteString(code)
	w.line = max(line, w.line) + strings.Count(code, "\n")
}

func (w *erbWriter) piece(call, text string, midLine bool) {
	if text != "" {
		w.code(w.line, fmt.Sprintf("%s(%d);", call, len(w.pieces)))
		w.pieces = append(w.pieces, Piece{text, midLine})
	}
}

// Erubis returns Ruby that means what a template does under Erubis, which Chef uses: a tag of
// code that is alone on its line takes the line with it, and -%> after a value drops the line's end.
func Erubis(template string) (ruby string, pieces []Piece) {
	tags := regexp.MustCompile(`(?s)<%(=+|-|#|%)?(.*?)([-=])?%>([ \t]*\r?\n)?`)
	var w erbWriter
	from, line := 0, 0
	for _, m := range tags.FindAllStringSubmatchIndex(template, -1) {
		group := func(i int) string { return template[max(m[2*i], 0):max(m[2*i+1], 0)] }
		mark, code, last, after := group(1), group(2), group(3), group(4)
		text := template[from:m[0]]
		line += strings.Count(text, "\n")
		indent := template[strings.LastIndexByte(template[:m[0]], '\n')+1 : m[0]]
		alone := strings.Trim(indent, " \t") == "" && after != ""
		prints := strings.HasPrefix(mark, "=")
		switch {
		case mark == "%":
			text += "<%" + code + last + "%>"
		case prints && last != "":
			after = ""
		case !prints && alone:
			text, after = strings.TrimSuffix(text, indent), ""
		}
		w.piece(TextCall, text, from > 0 && template[from-1] != '\n')
		end := ";"
		if strings.Contains(code[strings.LastIndexByte(code, '\n')+1:], " # ") || strings.HasPrefix(strings.TrimSpace(code), "#") {
			end = "\n" // it may be a comment
		}
		switch mark {
		case "%":
		case "#":
			w.piece(CommentCall, code, !alone)
		case "", "-":
			w.code(line, code+end)
		case "=":
			w.code(line, PrintCall+"(("+code+end+"));")
		default:
			w.code(line, EscapeCall+"(("+code+end+"));")
		}
		w.piece(TextCall, after, true)
		line += strings.Count(group(0), "\n")
		from = m[1]
	}
	w.piece(TextCall, template[from:], from > 0 && template[from-1] != '\n')
	return w.ruby.String(), w.pieces
}

// ERB returns Ruby that means what a template does under Ruby's own ERB with the trim mode "-", which
// Puppet uses: <%- drops the blanks that begin its line, and -%> the newline right after it.
//
// As in ERB, tags and text stay on their lines, so a comment in a tag hides what follows it on its line.
func ERB(template string) (ruby string, pieces []Piece) {
	opening, closing := regexp.MustCompile(`(?m)^[ \t]*<%-|<%[-%=#]?`), regexp.MustCompile(`-%>(\r?\n)?|%%>|%>`)
	openCase := regexp.MustCompile(`\bcase\b[^;]*;\s*\z`)
	var w erbWriter
	at, line := 0, 0
	// until returns the text up to the next mark that is no escape, and passes that mark.
	until := func(marks *regexp.Regexp, escape, meaning string) (text, mark string) {
		for {
			span := marks.FindStringIndex(template[at:])
			if span == nil {
				text, at = text+template[at:], len(template)
				return text, ""
			}
			text, mark = text+template[at:at+span[0]], template[at+span[0]:at+span[1]]
			at += span[1]
			if mark != escape {
				return text, mark
			}
			text += meaning
		}
	}
	for at < len(template) {
		midLine := at > 0 && template[at-1] != '\n'
		text, start := until(opening, "<%%", "<%")
		w.piece(TextCall, text, midLine)
		line += strings.Count(text, "\n")
		w.code(line, "")
		code, end := until(closing, "%%>", "%>")
		code = strings.ReplaceAll(code, "\r\n", "\n")
		switch {
		case end == "": // ERB prints what follows a tag that is not closed
			w.piece(TextCall, code, true)
		case start == "<%#" && text == "" && openCase.MatchString(w.ruby.String()): // nothing may stand before the first when
		case start == "<%#":
			w.piece(CommentCall, code, text != "" && !strings.HasSuffix(text, "\n"))
		case start == "<%=":
			w.code(line, PrintCall+"(("+code+"));")
		default:
			w.code(line, code+";")
		}
		line += strings.Count(code+end, "\n")
		w.code(line, "")
	}
	return w.ruby.String(), w.pieces
}
