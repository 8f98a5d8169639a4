package flat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"simmer/providers/edit/page"
)

// The methods in this file move the lines below the one that they change, so a
// caller that changes several works from the bottom up.

// model returns the entry whose layout a new one follows: the last of its section
// that has a value, or else the last of the file.
func (e *editor) model() entry {
	model, inSection := entry{separator: e.dialect.separator}, false
	for _, other := range e.doc.entries {
		if other.raw == "" || other.isFlag() || other.shared || inSection && other.section != e.section {
			continue
		}
		model, inSection = other, other.section == e.section
	}
	if !inSection && (e.section == "" || model.section == "") {
		model.lead = "" // the top of a file and its sections are seldom indented alike
	}
	if strings.Contains(model.separator, "  ") { // padding that lines up one key's value
		model.separator = e.dialect.separator
	}
	model.separator = cmp.Or(e.setting.Separator, model.separator)
	return model
}

// lines returns the lines of new entries.
func (e *editor) lines(wanted []entry) (lines []string) {
	model := e.model()
	for _, want := range wanted {
		line := model.lead + e.name()
		switch {
		case want.negated:
			line = model.lead + "skip-" + e.key
		case want.isFlag():
		case want.raw == "":
			line += strings.TrimRight(model.separator, blanks)
		default:
			line += model.separator + want.raw
		}
		lines = append(lines, strings.Split(line, "\n")...)
	}
	return lines
}

// insert adds entries after those in found, or else at the end of the section.
func (e *editor) insert(found, wanted []entry) {
	if len(wanted) == 0 {
		return
	}
	lines := e.lines(wanted)
	end, known := e.doc.ends[e.section]
	switch {
	case len(found) > 0:
		e.page.Insert(e.pastBlock(found[len(found)-1].to), lines...)
	case known:
		e.page.Insert(e.pastBlock(end), lines...)
	case e.newHeader == "":
		e.page.Insert(len(e.page.Lines), lines...)
	default:
		e.page.InsertApart(e.newSectionAt, slices.Insert(lines, 0, e.newHeader)...)
	}
}

// pastBlock returns the index after the end marker of a block, if only comments lie
// between at and that marker, and otherwise at.
func (e *editor) pastBlock(at int) int {
	for i, line := range e.page.Lines[at:] {
		if page.IsMarker(line, "END") {
			return at + i + 1
		}
		if !skipped(line, "#;") || page.IsMarker(line, "BEGIN") {
			break
		}
	}
	return at
}

// replaceWords gives each word of an entry the text at its index in words, where "" takes
// it out. The entry keeps its layout, unless a word spans its lines or is all of its last.
func (e *editor) replaceWords(have entry, words []string) {
	old, _ := splitWords(have.raw)
	left := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" })
	if slices.Equal(old, words) {
		return
	}
	if len(left) == 0 {
		e.page.Replace(have.from, have.to)
		return
	}
	var lines []string
	next := 0
	for i, rest := range e.page.Lines[have.from:have.to] {
		line := ""
		if i == 0 {
			line = have.lead + have.name + have.separator
			rest = rest[len(line):]
		}
		isComment := i > 0 && skipped(rest, "#;")
		for !isComment && next < len(old) && strings.HasPrefix(strings.TrimLeft(rest, blanks), old[next]) {
			gap := page.Indent(rest)
			rest = rest[len(gap)+len(old[next]):]
			switch {
			case words[next] != "":
				line += gap + words[next]
			case strings.Trim(line, blanks) == "" || line == have.lead+have.name+have.separator:
				rest = gap + strings.TrimLeft(rest, blanks)
			}
			next++
		}
		lines = append(lines, line+rest)
	}
	if next < len(old) || strings.Trim(lines[len(lines)-1], blanks) == "" {
		e.rewrite(have, entry{separator: have.separator, raw: strings.Join(left, " ")})
		return
	}
	for i, line := range lines {
		e.page.Set(have.from+i, line)
	}
}

// rewrite gives have the value of want, and keeps the rest of its line.
func (e *editor) rewrite(have, want entry) {
	if want.negated {
		have.name = "skip-" + e.key
	} else if have.negated || have.oldName {
		have.name = e.name()
	}
	separator, tail := have.separator, have.tail
	switch {
	case want.isFlag():
		separator = ""
	case have.isFlag():
		separator = e.model().separator
	case have.raw == "" && page.Indent(separator) != "" && strings.TrimRight(separator, blanks) == separator:
		separator += " " // "key =" becomes "key = value"
	}
	if have.raw == "" && strings.IndexAny(tail, "#;") == 0 && !have.shared {
		tail = " " + tail // or the comment would join the value
	}
	moveNote := have.note != "" && (!have.delimited || !want.delimited)
	if moveNote {
		tail = ""
	}
	lines := strings.Split(have.lead+have.name+separator+want.raw+tail, "\n")
	e.page.Replace(have.from, have.to, lines...)
	if moveNote && want.note != have.note {
		e.page.Insert(have.from, have.lead+have.note)
	}
}

// remove takes out the lines of entries.
func (e *editor) remove(entries []entry) error {
	var indexes []int
	for _, gone := range entries {
		if gone.shared {
			return fmt.Errorf("line %d: it holds more than %q; put that on a line of its own", gone.from+1, e.setting.Key)
		}
		for i := gone.from; i < gone.to; i++ {
			indexes = append(indexes, i)
		}
	}
	e.page.Remove(indexes)
	return nil
}
