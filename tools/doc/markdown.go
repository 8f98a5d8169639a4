package doc

import (
	"fmt"
	"strings"
)

const markdownSuffix = ".md"

// A markdown is a page being written. Only its own markup is markup: what comes
// from an entry is escaped.
type markdown struct{ strings.Builder }

func markdownFiles(r *Reference) []File {
	index := newMarkdown(title, introduction)
	index.paragraph("| Page | Holds |\n|---|---|")
	var files []File
	for _, p := range r.pages() {
		fmt.Fprintf(index, "| [%s](%s) | %s |\n", p.title, p.id+markdownSuffix, markdownLine(parseLine(p.intro)))
		files = append(files, File{p.id + markdownSuffix, markdownPage(p, r.on(p))})
	}
	return append(files, File{"README.md", index.String()})
}

func newMarkdown(title, intro string) *markdown {
	m := &markdown{}
	m.WriteString("<!-- " + mark + ". Edit the declarations, not this file. -->\n")
	m.paragraph("# " + title)
	m.paragraph(markdownLine(parseLine(intro)))
	return m
}

func markdownPage(p page, entries []*Entry) string {
	m := newMarkdown(p.title, p.intro)
	runs := byKind(entries)
	for _, run := range runs {
		var names []string
		for _, e := range run {
			names = append(names, "["+markdownLine(code(e.Name))+"](#"+e.link().anchor()+")")
		}
		m.paragraph("**" + run[0].Kind.heading() + ":**\n" + strings.Join(names, ",\n"))
	}
	level := "##"
	for _, run := range runs {
		if len(runs) > 1 {
			m.paragraph("## " + run[0].Kind.heading())
			level = "###"
		}
		for _, e := range run {
			m.entry(level, e)
		}
	}
	return m.String()
}

func (m *markdown) paragraph(text string) { m.WriteString("\n" + text + "\n") }

func (m *markdown) entry(level string, e *Entry) {
	m.paragraph(level + ` <a id="` + e.link().anchor() + `"></a>` + markdownLine(words(e.Name)))
	if e.Usage != "" && e.Usage != e.Name {
		m.source(e.language(), safeLines(e.Usage))
	}
	for _, b := range parseProse(e.Doc) {
		switch {
		case b.verbatim != nil:
			m.source("", b.verbatim)
		case b.item:
			m.paragraph("- " + markdownLine(b.text))
		default:
			m.paragraph(markdownLine(b.text))
		}
	}
	var details []string
	for _, d := range e.overview() {
		details = append(details, "- **"+d.label+":** "+markdownLine(d.text))
	}
	if details != nil {
		m.paragraph(strings.Join(details, "\n"))
	}
	for _, run := range byKind(e.Members) {
		m.table(run)
	}
	if e.Example != "" {
		m.paragraph(markdownLine(e.exampleTitle()) + ":")
		m.source(e.language(), safeLines(e.Example))
	}
}

func (m *markdown) table(members []*Entry) {
	typed, heading := hasTypes(members), members[0].Kind.heading()
	if typed {
		m.paragraph("| " + heading + " | Type | Description |\n|---|---|---|")
	} else {
		m.paragraph("| " + heading + " | Description |\n|---|---|")
	}
	for _, member := range members {
		cells := []string{markdownLine(code(member.label()))}
		if typed {
			cells = append(cells, markdownLine(member.typeLine()))
		}
		var parts []string
		for _, b := range parseProse(member.Doc) {
			if b.item {
				b.text = append(words("• "), b.text...)
			}
			if b.verbatim == nil {
				parts = append(parts, markdownLine(b.text))
			}
			for _, l := range b.verbatim {
				parts = append(parts, markdownLine(code(l)))
			}
		}
		for _, d := range member.details() {
			parts = append(parts, "*"+d.label+":* "+markdownLine(d.text))
		}
		m.WriteString("| " + strings.Join(append(cells, strings.Join(parts, "<br>")), " | ") + " |\n")
	}
}

func (m *markdown) source(language string, lines []string) {
	text, fence := strings.Join(lines, "\n"), "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	m.paragraph(fence + language + "\n" + text + "\n" + fence)
}

// markdownLine returns text that is safe at the start of a paragraph, and in a table.
func markdownLine(l line) string {
	var b strings.Builder
	for _, s := range l {
		text := escapeMarkdown(s.text, b.Len() == 0)
		switch {
		case !s.code:
		// Renderers differ on a bar in a table's code, and neighbouring backquotes would merge.
		case strings.ContainsAny(s.text, "`|") || strings.HasSuffix(b.String(), "`"):
			text = "<code>" + text + "</code>"
		default:
			text = "`" + s.text + "`"
		}
		if s.link != nil {
			text = "[" + text + "](" + s.link.address(markdownSuffix) + ")"
		}
		b.WriteString(text)
	}
	return b.String()
}

func escapeMarkdown(text string, startsLine bool) string {
	var b strings.Builder
	afterNumber := len(text) - len(strings.TrimLeft(text, "0123456789"))
	for i, c := range []byte(text) {
		inWord := i > 0 && i+1 < len(text) && isWordByte(text[i-1]) && isWordByte(text[i+1])
		switch {
		case strings.IndexByte("<>&|`", c) >= 0:
			fmt.Fprintf(&b, "&#%d;", c)
			continue
		case strings.IndexByte(`\*[]#~$`, c) >= 0, c == '_' && !inWord,
			startsLine && i == 0 && (c == '-' || c == '+' || c == '='),
			startsLine && i > 0 && i == afterNumber && (c == '.' || c == ')') && !inWord:
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}
