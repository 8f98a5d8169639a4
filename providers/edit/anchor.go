package edit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers/edit/page"
)

// A test says whether a line is of some kind.
type test func(line string) bool

func never(string) bool { return false }

// pattern returns a test for the named property, which is never true if that is unset.
func pattern(props *value.Map, name string) (test, error) {
	if props.Get(name).IsNull() {
		return never, nil
	}
	re, err := regexp.Compile(props.Get(name).Str())
	if err != nil {
		return nil, fmt.Errorf("%q is not a regular expression: %w", name, err)
	}
	prefix, _ := re.LiteralPrefix() // looking for it costs much less than a match that fails
	return func(line string) bool { return strings.Contains(line, prefix) && re.MatchString(line) }, nil
}

// A span is the lines from one index up to another.
type span struct{ from, to int }

func (s span) find(lines []string, is test) (indexes []int) {
	for i := s.from; i < s.to; i++ {
		if is(lines[i]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// A place is the part of a file that the properties "after" and "before" mark out.
type place struct {
	within  span  // the only lines that the edit may change
	section span  // within, and the lines beyond the anchor that are in the same section
	at      int   // where new lines go
	missing error // set if an anchor matches no line, so that at is unknown
}

// opensSection reports whether a line is a header such as "[mysqld]", or OpenSSH's
// "Match" or "Host". Its section lasts until the next one.
func opensSection(line string) bool {
	body := strings.Trim(line, page.Blanks)
	if name, rest, closed := strings.Cut(body, "]"); closed && body[0] == '[' {
		rest = strings.TrimLeft(rest, "]"+page.Blanks)
		return len(name) > 1 && (rest == "" || rest[0] == '#' || rest[0] == ';')
	}
	if !strings.Contains(body, "Match") && !strings.Contains(body, "Host") {
		return false
	}
	words := strings.Fields(body)
	return len(words) > 1 && words[1] != "=" && (words[0] == "Match" || words[0] == "Host")
}

// blockEnd returns the index of the line that closes the "name {" or "<Name>" at
// index i, or -1 if that line opens no block.
func blockEnd(lines []string, i int) int {
	body := strings.Trim(lines[i], page.Blanks)
	closer := "}"
	if tag, isTag := strings.CutPrefix(body, "<"); isTag && strings.HasSuffix(tag, ">") && !strings.Contains(tag, "</") {
		closer = "</" + tag[:strings.IndexAny(tag, page.Blanks+">")] + ">"
	} else if !strings.HasSuffix(body, "{") {
		return -1
	}
	for j := i + 1; j < len(lines); j++ {
		indent := page.Indent(lines[j])
		if len(indent) <= len(page.Indent(lines[i])) && strings.HasPrefix(lines[j][len(indent):], closer) {
			return j
		}
	}
	return -1
}

// sectionAround returns the lines between the headers on either side of the gap before index at.
func sectionAround(lines []string, at int, isHeader test) span {
	s := span{at, at}
	for s.from > 0 && !isHeader(lines[s.from-1]) {
		s.from--
	}
	for s.to < len(lines) && !isHeader(lines[s.to]) {
		s.to++
	}
	return s
}

// locate finds the place that props mark out. isHeader tells which lines end a section.
func locate(lines []string, props *value.Map, isHeader test) (place, error) {
	after, err := pattern(props, "after")
	if err != nil {
		return place{}, err
	}
	before, err := pattern(props, "before")
	if err != nil {
		return place{}, err
	}
	whole := span{0, len(lines)}
	hasAfter, hasBefore := !props.Get("after").IsNull(), !props.Get("before").IsNull()
	if !hasAfter && !hasBefore || len(lines) == 0 {
		return place{within: whole, section: whole, at: whole.to}, nil
	}
	afters := whole.find(lines, after)
	if hasAfter && len(afters) == 0 {
		return unanchored(lines, props, "after", isHeader), nil
	}
	if hasAfter {
		whole.from = afters[len(afters)-1] + 1
	}
	befores := whole.find(lines, before)
	switch {
	case hasAfter && hasBefore && len(befores) == 0 && props.Get("or_end").Bool():
		return place{within: whole, section: whole, at: whole.to}, nil
	case hasAfter && hasBefore && len(befores) == 0:
		return place{missing: noAnchor(props, "before")}, nil
	case hasAfter && hasBefore:
		whole.to = befores[0]
		return place{within: whole, section: whole, at: whole.to}, nil
	case hasAfter:
		return below(lines, afters, isHeader), nil
	case len(befores) == 0:
		return unanchored(lines, props, "before", isHeader), nil
	}
	return above(lines, befores, isHeader), nil
}

// below returns the place after the last of anchors. It starts at the first of them
// in that section, since other edits may have added lines that the anchor matches.
func below(lines []string, anchors []int, isHeader test) place {
	last := anchors[len(anchors)-1]
	p := place{at: last + 1}
	if end := blockEnd(lines, last); end >= 0 {
		p.within = span{p.at, end}
		p.section = p.within
		return p
	}
	p.section = sectionAround(lines, p.at, isHeader)
	p.within = p.section
	if first, _ := slices.BinarySearch(anchors, p.section.from); first < len(anchors) {
		p.within.from = anchors[first]
	}
	return p
}

// above is below for the place before the first of anchors.
func above(lines []string, anchors []int, isHeader test) place {
	p := place{at: anchors[0]}
	p.section = sectionAround(lines, p.at, isHeader)
	p.within = p.section
	if beyond, _ := slices.BinarySearch(anchors, p.section.to); beyond > 0 {
		p.within.to = anchors[beyond-1] + 1
	}
	return p
}

// unanchored returns the place of an anchor that matches no line: the last section
// if "or_end" is set. Otherwise nothing can be added, and only lines that are in no
// section can be changed, as when an edit has replaced its own anchor.
func unanchored(lines []string, props *value.Map, anchor string, isHeader test) place {
	if props.Get("or_end").Bool() {
		last := sectionAround(lines, len(lines), isHeader)
		return place{within: last, section: last, at: last.to}
	}
	top := sectionAround(lines, 0, isHeader)
	return place{within: top, section: top, missing: noAnchor(props, anchor)}
}

func noAnchor(props *value.Map, anchor string) error {
	return fmt.Errorf("no line matches %s = %s; correct it, or set or_end = True to add at the end of the file",
		anchor, props.Get(anchor).Brief())
}
