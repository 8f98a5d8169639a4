package ruby

import (
	"fmt"
	"strings"

	"simmer/tools/importer"
	"simmer/tools/importer/code"
	"simmer/tools/importer/rubyast"
)

// A Refusal is what the translator panics with, to leave the smallest expression around it unported.
type Refusal string

// Refuse returns the refusal to panic with.
func Refuse(format string, args ...any) Refusal { return Refusal(fmt.Sprintf(format, args...)) }

// Attempt runs translate, and returns why it was refused, or "". Nothing of a refused attempt is kept.
func (t *Translator) Attempt(translate func()) (why Refusal) {
	emitted, unported, review := len(*t.out), len(t.file.Unported), len(t.file.Review)
	out, reading, restore := t.out, t.Reading, t.Mark()
	defer func() {
		failure := recover()
		if failure == nil {
			return
		}
		var refused bool
		if why, refused = failure.(Refusal); !refused {
			panic(failure)
		}
		restore()
		t.out, t.Reading = out, reading
		*t.out, t.file.Unported, t.file.Review = (*t.out)[:emitted], t.file.Unported[:unported], t.file.Review[:review]
	}()
	translate()
	return ""
}

// Unported returns the call that stands for n.
func (t *Translator) Unported(n *rubyast.Node, why Refusal) code.Expr {
	for line := n.Line; line <= n.EndLine && n.EndLine > n.Line; line++ {
		t.said[commentKey{t.Reading, line}] = true // the text has them
	}
	return t.UnportedAt(n.Line, sourceOf(t, n), why)
}

// UnportedAt returns the call that stands for some Ruby on a line.
func (t *Translator) UnportedAt(line int, ruby string, why Refusal) code.Expr {
	line += t.Reading.LinesAbove
	t.file.Unported = append(t.file.Unported, importer.Place{File: t.Reading.Name, Line: line, Source: ruby, Why: string(why)})
	return t.Call(t.Global("unported"), []code.Item{
		{Value: t.String(ruby)},
		t.Named("why", t.String(string(why))),
		t.Named("at", t.String(fmt.Sprintf("%s:%d", t.Reading.Name, line))),
	}, true)
}

// Review asks the user to look at a translation that cannot mean quite the same.
func (t *Translator) Review(n *rubyast.Node, why string) {
	t.file.Review = append(t.file.Review, importer.Place{File: t.Reading.Name, Line: n.Line + t.Reading.LinesAbove, Source: sourceOf(t, n), Why: why})
}

func sourceOf(t *Translator, n *rubyast.Node) string {
	source := t.Reading.Tree.Source(n)
	if t.Language == code.Jinja && strings.Contains(source, rubyast.TextCall) {
		return t.Reading.line(n.Line)
	}
	return source
}

// Quietly runs translate, and drops the statements that it emits and the places that it leaves unported.
func (t *Translator) Quietly(translate func()) {
	before := len(t.file.Unported)
	t.Capture(translate)
	t.file.Unported = t.file.Unported[:before]
}
