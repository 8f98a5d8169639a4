package code

import "strings"

// WriteJinja returns statements as a template with Ruby's meanings.
func WriteJinja(statements []*Statement) string {
	var w jinjaWriter
	w.block(statements)
	w.endTag("", false)
	header := "{# meanings: ruby #}\n"
	if w.tagged {
		header = "#jinja2: trim_blocks: True\n" + header
	}
	return header + w.String()
}

// A jinjaWriter gives a tag that starts a line that line to itself. trim_blocks drops its newline again.
type jinjaWriter struct {
	strings.Builder
	tagged   bool
	open     string // the end of the last tag, which waits to see what follows
	ownsLine bool   // that tag began its line
}

// endTag closes the last tag, before next.
func (w *jinjaWriter) endTag(next string, midLine bool) {
	switch {
	case w.open == "":
	case w.ownsLine && !midLine:
		w.WriteString(w.open + "\n")
	case strings.HasPrefix(next, "\n") || strings.HasPrefix(next, "\r"):
		w.WriteString("+" + w.open)
	default:
		w.WriteString(w.open)
	}
	w.open = ""
}

func (w *jinjaWriter) start(text, end string) {
	w.endTag("", false)
	w.ownsLine = w.Len() == 0 || strings.HasSuffix(w.String(), "\n")
	w.WriteString(text)
	w.open, w.tagged = end, true
}

func (w *jinjaWriter) tag(text string) { w.start("{% "+text+" ", "%}") }

func (w *jinjaWriter) block(statements []*Statement) {
	for _, s := range statements {
		w.statement(s)
	}
}

func (w *jinjaWriter) statement(s *Statement) {
	switch s.Form {
	case Text:
		w.endTag(s.Text, s.MidLine)
		w.WriteString(escapeText(s.Text))
	case Print:
		w.endTag("", s.MidLine)
		w.WriteString("{{ " + s.Value.Text + " }}")
	case Comment:
		w.start("{# "+strings.ReplaceAll(strings.TrimSpace(s.Text), "#}", "# }")+" ", "#}")
	case Assign:
		w.tag("set " + s.Target + " = " + s.Value.Text)
	case Break:
		w.tag("break")
	case Continue:
		w.tag("continue")
	case If:
		w.tag("if " + s.Value.At(Or))
		w.block(s.Body)
		for s.elseIf() != nil {
			s = s.elseIf()
			w.tag("elif " + s.Value.At(Or))
			w.block(s.Body)
		}
		if len(s.Else) > 0 {
			w.tag("else")
			w.block(s.Else)
		}
		w.tag("endif")
	case For:
		w.tag("for " + s.Target + " in " + s.Value.At(Or))
		w.block(s.Body)
		w.tag("endfor")
	case Def:
		w.tag("macro " + s.Target)
		w.block(s.Body)
		w.tag("endmacro")
	case Return:
		w.tag(strings.TrimSpace("return " + s.Value.Text))
	case Include:
		w.include(s)
	case Blank:
	default:
		w.tag("do " + s.Value.Text)
	}
}

func (w *jinjaWriter) include(s *Statement) {
	if s.Target != "" {
		w.tag("with " + s.Target)
		defer w.tag("endwith")
	}
	w.tag("include " + s.Value.Text)
}

// escapeText keeps a brace from opening a tag, with what follows it in text or after it.
func escapeText(text string) string {
	var b strings.Builder
	for i := range len(text) {
		if text[i] == '{' && (i+1 == len(text) || strings.IndexByte("{%#", text[i+1]) >= 0) {
			b.WriteString(`{{ "{" }}`)
		} else {
			b.WriteByte(text[i])
		}
	}
	return b.String()
}
