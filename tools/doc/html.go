package doc

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"strings"
)

const htmlSuffix = ".html"

var (
	//go:embed site/style.css
	styleSheet string
	//go:embed site/search.js
	searchScript string
)

// A webPage is a page being written. It is built by hand because linking
// html/template would slow the start of every command.
type webPage struct{ strings.Builder }

func htmlFiles(r *Reference) []File {
	const banner = "/* " + mark + ". */\n"
	index := newWebPage(r, page{title: title, intro: introduction})
	index.WriteString(`<div class="cards">` + "\n")
	var files []File
	for _, p := range r.pages() {
		entries := r.on(p)
		fmt.Fprintf(index, `<a href="%s"><h2>%s <small>%d</small></h2><p>%s</p></a>`+"\n", p.id+htmlSuffix, p.title, len(entries), htmlLine(parseLine(p.intro)))
		w := newWebPage(r, p)
		runs := byKind(entries)
		for _, run := range runs {
			if len(runs) > 1 {
				w.element("h2", html.EscapeString(run[0].Kind.heading()))
			}
			for _, e := range run {
				w.entry(e)
			}
		}
		files = append(files, File{p.id + htmlSuffix, w.end()})
	}
	index.WriteString("</div>\n")
	return append(files, File{"index.html", index.end()}, File{"style.css", banner + styleSheet},
		File{"search.js", banner + "const entries = " + searchIndex(r) + ";\n\n" + searchScript})
}

// searchIndex is part of the script because a page under file:// cannot fetch.
func searchIndex(r *Reference) string {
	var rows []string
	add := func(name string, e *Entry, address string) {
		text := e.Usage + " " + e.Doc
		for _, t := range e.Traits {
			text += " " + t.Text
		}
		row, _ := json.Marshal([]string{name, string(e.Kind), address, e.summary().String(), text}) // strings always encode
		rows = append(rows, string(row))
	}
	for _, e := range r.Entries {
		add(e.Name, e, e.link().address(htmlSuffix))
		for _, m := range e.Members {
			name := e.Name + "." + m.Name
			if m.Kind == Flag {
				name = e.Name + " " + m.Name
			}
			add(name, m, pageOf(e.Kind).id+htmlSuffix+"#"+e.link().member(m).anchor())
		}
	}
	return "[\n" + strings.Join(rows, ",\n") + "\n]"
}

func newWebPage(r *Reference, current page) *webPage {
	w := &webPage{}
	tab := title
	if current.id != "" {
		tab = current.title + " · " + title
	}
	w.WriteString(`<!doctype html>
<!-- ` + mark + `. -->
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'self' file:; script-src 'self' file:; img-src data:">
<title>` + tab + `</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="style.css">
<script src="search.js" defer></script>
</head>
<body>
<header>
<a class="home" href="index.html">simmer <span>reference</span></a>
<div class="search" role="search" hidden>
<input type="search" placeholder="Search (press /)" aria-label="Search the reference" aria-controls="results" autocomplete="off" spellcheck="false">
<div id="results" aria-live="polite" hidden></div>
</div>
</header>
<nav>
`)
	for _, p := range r.pages() {
		state := ""
		if p.id == current.id {
			state = ` aria-current="page"`
		}
		fmt.Fprintf(w, `<a class="page" href="%s"%s>%s</a>`+"\n", p.id+htmlSuffix, state, p.title)
	}
	w.WriteString(`<div class="contents">` + "\n")
	for _, run := range byKind(r.on(current)) {
		w.element("p", html.EscapeString(run[0].Kind.heading()))
		for _, e := range run {
			fmt.Fprintf(w, `<a href="#%s">%s</a>`+"\n", e.link().anchor(), htmlLine(words(e.Name)))
		}
	}
	w.WriteString("</div>\n</nav>\n<main>\n")
	w.element("h1", current.title)
	w.element("p", htmlLine(parseLine(current.intro)))
	return w
}

func (w *webPage) end() string { return w.String() + "</main>\n</body>\n</html>\n" }

// element writes a tag around what is already HTML.
func (w *webPage) element(tag, inside string) { fmt.Fprintf(w, "<%s>%s</%[1]s>\n", tag, inside) }

func (w *webPage) entry(e *Entry) {
	fmt.Fprintf(w, `<section id="%s">`+"\n"+`<h3><a href="#%[1]s">%s</a> <small>%s</small></h3>`+"\n", e.link().anchor(), htmlLine(words(e.Name)), e.Kind)
	if e.Usage != "" && e.Usage != e.Name {
		w.source(e.language(), safeLines(e.Usage))
	}
	w.prose(e.Doc)
	w.details(e.overview())
	for _, run := range byKind(e.Members) {
		w.element("h4", html.EscapeString(run[0].Kind.heading()))
		w.WriteString("<table>\n")
		for _, m := range run {
			fmt.Fprintf(w, `<tr id="%s"><th scope="row"><a href="#%[1]s">%s</a><small>%s</small></th><td>`+"\n",
				e.link().member(m).anchor(), htmlLine(words(m.label())), htmlLine(m.typeLine()))
			w.prose(m.Doc)
			w.details(m.details())
			w.WriteString("</td></tr>\n")
		}
		w.WriteString("</table>\n")
	}
	if e.Example != "" {
		w.element("h4", htmlLine(e.exampleTitle()))
		w.source(e.language(), safeLines(e.Example))
	}
	w.WriteString("</section>\n")
}

func (w *webPage) details(all []detail) {
	var rows string
	for _, d := range all {
		rows += "<div><dt>" + html.EscapeString(d.label) + "</dt><dd>" + htmlLine(d.text) + "</dd></div>"
	}
	if rows != "" {
		w.element("dl", rows)
	}
}

func (w *webPage) prose(doc string) {
	blocks, items := parseProse(doc), ""
	for i, b := range blocks {
		switch {
		case b.verbatim != nil:
			w.source("", b.verbatim)
		case !b.item:
			w.element("p", htmlLine(b.text))
		default:
			items += "<li>" + htmlLine(b.text) + "</li>"
			if i+1 == len(blocks) || !blocks[i+1].item {
				w.element("ul", items)
				items = ""
			}
		}
	}
}

func (w *webPage) source(language string, lines []string) {
	for i, l := range lines {
		lines[i] = highlight(language, l, func(class, text string) string {
			if class == plainToken {
				return html.EscapeString(text)
			}
			return `<span class="` + class + `">` + html.EscapeString(text) + "</span>"
		})
	}
	w.element("pre", strings.Join(lines, "\n"))
}

func htmlLine(l line) string {
	var b strings.Builder
	for _, s := range l {
		text := html.EscapeString(s.text)
		if s.code {
			text = "<code>" + text + "</code>"
		}
		if s.link != nil {
			text = `<a href="` + s.link.address(htmlSuffix) + `">` + text + "</a>"
		}
		b.WriteString(text)
	}
	return b.String()
}
