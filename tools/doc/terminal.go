package doc

import (
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"simmer/internal/terminal"
)

// A Screen shows the reference as wrapped text.
type Screen struct {
	Width  int // in columns; zero means 80
	Colors terminal.Palette
}

// Index writes every name, by kind.
func (s Screen) Index(w io.Writer, r *Reference) error {
	p := s.printer()
	for _, run := range byKind(r.Entries) {
		var names []line
		for _, e := range run {
			names = append(names, words(e.Name))
		}
		p.heading(0, words(run[0].Kind.heading()))
		p.wrap(2, "", join(names, ", "))
	}
	var topics []string
	for _, page := range r.pages() {
		topics = append(topics, page.id)
	}
	p.gap()
	p.wrap(0, "", parseLine("`simmer doc NAME` explains one of these, and `simmer doc file.mode` one property. These topics give summaries: "+quoted(topics...)+"."))
	return p.flush(w)
}

// Answer writes each entry in full, and a summary of each in the topic.
func (s Screen) Answer(w io.Writer, a *Answer) error {
	p := s.printer()
	for _, e := range a.Entries {
		p.entry(e)
	}
	for _, run := range byKind(a.Topic) {
		p.heading(0, words(run[0].Kind.heading()))
		var rows []detail
		for _, e := range run {
			rows = append(rows, detail{terminal.Safe(e.Name), e.summary()})
		}
		p.columns(2, terminal.Cyan, rows)
	}
	return p.flush(w)
}

type printer struct {
	Screen
	strings.Builder
}

func (s Screen) printer() *printer {
	const usual, widest = 80, 100 // longer lines are hard to read
	s.Width = cmp.Or(s.Width, usual)
	s.Width = min(s.Width, widest)
	return &printer{Screen: s}
}

func (p *printer) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *printer) line(indent int, text string) {
	p.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+text, " ") + "\n")
}

func (p *printer) gap() {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
}

func (p *printer) heading(indent int, title line) {
	p.gap()
	p.line(indent, p.Colors.Paint(terminal.Bold, title.String()))
}

func (p *printer) entry(e *Entry) {
	p.gap()
	p.line(0, p.Colors.Paint(terminal.Bold, terminal.Safe(e.Name))+" "+p.Colors.Paint(terminal.Faint, "("+string(e.Kind)+")"))
	if e.Usage != "" && e.Usage != e.Name {
		p.gap()
		p.source(4, e.language(), safeLines(e.Usage))
	}
	if blocks := parseProse(e.Doc); blocks != nil {
		p.gap()
		p.prose(2, blocks)
	}
	if details := e.overview(); details != nil {
		p.gap()
		p.columns(2, terminal.Faint, details)
	}
	for _, run := range byKind(e.Members) {
		p.heading(2, words(run[0].Kind.heading()))
		p.members(run)
	}
	if e.Example != "" {
		p.heading(2, e.exampleTitle())
		p.source(4, e.language(), safeLines(e.Example))
	}
}

func (p *printer) members(run []*Entry) {
	if kind := run[0].Kind; kind == Action || kind == Refusal {
		var rows []detail
		for _, m := range run {
			rows = append(rows, detail{terminal.Safe(m.Name), parseLine(m.Doc)})
		}
		p.columns(4, terminal.Cyan, rows)
		return
	}
	for _, m := range run {
		title := p.Colors.Paint(terminal.Cyan, terminal.Safe(m.label()))
		p.line(4, title+"  "+p.Colors.Paint(terminal.Faint, m.typeLine().String()))
		p.prose(8, parseProse(m.Doc))
		var details []line
		for _, d := range m.details() {
			details = append(details, append(append(words(d.label+": "), d.text...), span{text: "."}))
		}
		if details != nil {
			p.wrap(8, "", join(details, " "))
		}
	}
}

// columns puts each text beside its label, or under one that is too long.
func (p *printer) columns(indent int, style terminal.Style, rows []detail) {
	width := 0
	for _, row := range rows {
		if n := utf8.RuneCountInString(row.label); n <= p.Width/3 {
			width = max(width, n)
		}
	}
	for _, row := range rows {
		label, spare := p.Colors.Paint(style, row.label), width-utf8.RuneCountInString(row.label)
		if spare < 0 {
			p.line(indent, label)
			label, spare = "", width
		}
		p.wrap(indent+width+2, strings.Repeat(" ", indent)+label+strings.Repeat(" ", spare+2), row.text)
	}
}

func (p *printer) prose(indent int, blocks []block) {
	for i, b := range blocks {
		if i > 0 && !b.item {
			p.gap()
		}
		switch {
		case b.verbatim != nil:
			p.source(indent+2, "", b.verbatim)
		case b.item:
			p.wrap(indent+2, strings.Repeat(" ", indent)+"- ", b.text)
		default:
			p.wrap(indent, "", b.text)
		}
	}
}

// source writes code, which is never wrapped, so that it can be copied.
func (p *printer) source(indent int, language string, lines []string) {
	styles := map[string]terminal.Style{commentToken: terminal.Faint, stringToken: terminal.Green, keywordToken: terminal.Yellow}
	for _, l := range lines {
		p.line(indent, highlight(language, l, func(class, text string) string {
			if class == plainToken {
				return text
			}
			return p.Colors.Paint(styles[class], text)
		}))
	}
}

// wrap fills lines after an indent. lead, if it is set, stands in for the first indent.
func (p *printer) wrap(indent int, lead string, text line) {
	if lead == "" {
		lead = strings.Repeat(" ", indent)
	}
	current, column := lead, indent
	for _, w := range p.split(text) {
		if column > indent && column+1+w.width > p.Width {
			p.line(0, current)
			current, column = strings.Repeat(" ", indent), indent
		}
		if column > indent {
			current, column = current+" ", column+1
		}
		current, column = current+w.painted, column+w.width
	}
	p.line(0, current)
}

type word struct {
	painted string
	width   int
}

// split cuts text at its spaces. Without colour, code keeps its backquotes.
func (p *printer) split(text line) []word {
	all := []word{{}}
	for _, s := range text {
		if s.code && s.link == nil && !bool(p.Colors) {
			s.text = "`" + s.text + "`"
		}
		for i, piece := range strings.Split(s.text, " ") {
			if i > 0 {
				all = append(all, word{})
			}
			last := &all[len(all)-1]
			last.width += utf8.RuneCountInString(piece)
			if s.code {
				piece = p.Colors.Paint(terminal.Cyan, piece)
			}
			last.painted += piece
		}
	}
	return all
}
