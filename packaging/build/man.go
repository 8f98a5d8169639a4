package main

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// An entry is a command or a flag, as "simmer doc --json" has it.
type entry struct {
	Name, Kind, Usage, Doc, Default, Example string
	Members                                  []entry
	Traits                                   []struct {
		Label, Text string
		Links       []struct{ Name, Kind string }
	}
}

func pageName(command string) string {
	if command == "simmer" {
		return command
	}
	return "simmer-" + strings.ReplaceAll(command, " ", "-")
}

func (r release) manPage(e entry) string {
	var b strings.Builder
	name := pageName(e.Name)
	summary, _, _ := strings.Cut(strings.ReplaceAll(e.Doc, "\n", " "), ". ")
	fmt.Fprintf(&b, ".TH %s 1 %s \"simmer %s\"\n.nh\n.ad l\n", roff(strings.ToUpper(name)), r.time.Format(time.DateOnly), r.version)
	fmt.Fprintf(&b, ".SH NAME\n%s \\- %s\n", roff(name), prose(strings.TrimSuffix(summary, ".")))
	fmt.Fprintf(&b, ".SH SYNOPSIS\n\\fB%s\\fR\n.SH DESCRIPTION\n%s\n", roff(e.Usage), prose(e.Doc))
	if len(e.Members) > 0 {
		b.WriteString(".SH OPTIONS\n")
	}
	for _, flag := range e.Members {
		fmt.Fprintf(&b, ".TP\n\\fB%s\\fR\n%s\n", roff(flag.Usage), prose(flag.Doc))
		if flag.Default != "" {
			fmt.Fprintf(&b, "Default: \\fB%s\\fR.\n", roff(flag.Default))
		}
		for _, t := range flag.Traits {
			fmt.Fprintf(&b, "%s: %s.\n", roff(t.Label), prose(t.Text))
		}
	}
	if e.Example != "" {
		fmt.Fprintf(&b, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(e.Example))
	}
	for _, t := range e.Traits {
		var parts []string
		if t.Text != "" {
			parts = append(parts, prose(t.Text))
		}
		for _, link := range t.Links {
			parts = append(parts, `\fB`+roff(pageName(link.Name))+`\fR(1)`)
		}
		fmt.Fprintf(&b, ".SH %s\n%s\n", roff(strings.ToUpper(t.Label)), strings.Join(parts, ",\n"))
	}
	return b.String()
}

// prose is roff for text with paragraphs and `code`.
func prose(text string) string {
	text = regexp.MustCompile("`([^`]+)`").ReplaceAllString(roff(text), `\fB$1\fR`)
	return strings.ReplaceAll(text, "\n\n", "\n.sp\n")
}

// roff escapes text, so that it is no request and can be pasted into a shell.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	text = regexp.MustCompile(`[^\x00-\x7f]`).ReplaceAllStringFunc(text, func(c string) string { return fmt.Sprintf(`\[u%04X]`, []rune(c)[0]) })
	return regexp.MustCompile(`(?m)^\.`).ReplaceAllString(text, `\&.`)
}
