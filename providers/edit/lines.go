package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers/edit/page"
)

// oneLine checks text that the compiler could not, because it was deferred.
func oneLine(props *value.Map, names ...string) error {
	for _, name := range names {
		if strings.ContainsAny(props.Get(name).Str(), "\r\n\x00") {
			return fmt.Errorf("%q holds a line break", name)
		}
	}
	return nil
}

func editLine(r request, text string) (string, error) {
	if err := oneLine(r.props, "line"); err != nil {
		return "", err
	}
	matches, err := pattern(r.props, "match")
	if err != nil {
		return "", err
	}
	p, want := r.memo.Page(text), r.props.Get("line")
	isLine := func(line string) bool { return !want.IsNull() && line == want.Str() }
	isMeant := func(line string) bool { return isLine(line) || matches(line) }
	isHeader := func(line string) bool { return opensSection(line) && !isMeant(line) }
	if opensSection(want.Str()) {
		isHeader = never // a header is in no section
	}
	where, err := locate(p.Lines, r.props, isHeader)
	if err != nil {
		return "", err
	}
	found := where.within.find(p.Lines, isMeant)
	switch occurrence := r.props.Get("occurrence").Str(); {
	case !r.present:
		p.Remove(found)
	case len(found) == 0 && where.missing != nil && slices.ContainsFunc(p.Lines, isLine):
	case len(found) == 0:
		err = addLine(p, where, want.Str(), matches)
	case r.props.Get("match").IsNull():
	case occurrence == "first":
		p.Set(found[0], want.Str())
	case occurrence == "last":
		p.Set(found[len(found)-1], want.Str())
	default:
		if r.props.Get("after").IsNull() && r.props.Get("before").IsNull() {
			found, err = inOneSection(p.Lines, found, isHeader)
		}
		p.Set(found[0], want.Str())
		p.Remove(found[1:])
	}
	return p.String(), err
}

// inOneSection narrows the matches of a line without anchors. If the first is above all
// sections, those inside one are exceptions to it, and stay. Otherwise it is not known
// which section is meant, if several have a match that is no comment.
func inOneSection(lines []string, found []int, isHeader test) ([]int, error) {
	if len(found) == 1 {
		return found, nil
	}
	section := sectionAround(lines, found[0], isHeader)
	inside, _ := slices.BinarySearch(found, section.to)
	if section.from == 0 {
		return found[:inside], nil
	}
	for _, i := range found[inside:] {
		if strings.IndexAny(strings.TrimLeft(lines[i], page.Blanks), "#;") != 0 {
			return found, fmt.Errorf(`line %d: "match" finds it, and line %d in another section; `+
				`set "after" to the header of the section that is meant`, i+1, found[0]+1)
		}
	}
	return found, nil
}

// addLine adds a line at its place, unless one that it should replace stands on the
// wrong side of the anchor. Both would then be in one section, and either might count.
func addLine(p *page.Page, where place, line string, matches test) error {
	if where.missing != nil {
		return where.missing
	}
	isRival := func(other string) bool {
		body := strings.TrimLeft(other, page.Blanks)
		return other != line && strings.IndexAny(body, "#;") != 0 && matches(other)
	}
	if rivals := where.section.find(p.Lines, isRival); len(rivals) > 0 {
		return fmt.Errorf(`line %d: "match" finds it on the other side of the anchor; drop the anchor to replace it, `+
			`or give both "after" and "before" to leave it alone`, rivals[0]+1)
	}
	p.Insert(where.at, line)
	return nil
}

func editBlock(r request, text string) (string, error) {
	if err := oneLine(r.props, "marker", "comment", "comment_end"); err != nil {
		return "", err
	}
	marker := func(word string) (string, test) {
		text := strings.TrimSpace(fmt.Sprintf("%s %s simmer: %s %s",
			r.props.Get("comment").Str(), word, r.props.Get("marker").Str(), r.props.Get("comment_end").Str()))
		return text, func(line string) bool { return len(line) >= len(text) && strings.TrimSpace(line) == text }
	}
	begin, isBegin := marker("BEGIN")
	end, isEnd := marker("END")
	p, content := r.memo.Page(text), page.New(r.props.Get("content").Str()).Lines
	for i, line := range content {
		content[i] = strings.TrimRight(line, "\r") // in the file it would be read as a part of the line's ending
	}
	if slices.ContainsFunc(content, isBegin) || slices.ContainsFunc(content, isEnd) {
		return "", errors.New(`"content" holds the block's own marker`)
	}
	switch begins, ends := p.Find(isBegin), p.Find(isEnd); {
	case len(begins)+len(ends) == 0 && !r.present:
	case len(begins)+len(ends) == 0:
		where, err := locate(p.Lines, r.props, never)
		if err != nil {
			return "", err
		}
		if where.missing != nil {
			return "", where.missing
		}
		p.Insert(where.at, slices.Concat([]string{begin}, content, []string{end})...)
	case len(begins) != 1 || len(ends) != 1 || ends[0] < begins[0]:
		return "", fmt.Errorf("line %d: it needs one %q and then one %q; mend or remove the markers",
			slices.Max(append(begins, ends...))+1, begin, end)
	case !r.present:
		p.Replace(begins[0], ends[0]+1)
	case !slices.Equal(p.Lines[begins[0]+1:ends[0]], content):
		p.Replace(begins[0]+1, ends[0], content...)
	}
	return p.String(), nil
}
