package edit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"simmer/internal/value"
)

// A page is text as lines, each of which keeps its own ending.
type page struct {
	lines   []string
	endings []string
	ending  string // for new lines: the one that most have
	open    bool   // the last line, whichever that becomes, has no ending
}

func usualEnding(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

func newPage(text string) *page {
	p := &page{ending: usualEnding(text)}
	for line := range strings.Lines(text) {
		body, ended := strings.CutSuffix(line, "\n")
		ending := p.ending
		if p.open = !ended; ended {
			body = strings.TrimSuffix(body, "\r")
			ending = line[len(body):]
		}
		p.lines, p.endings = append(p.lines, body), append(p.endings, ending)
	}
	return p
}

func (p *page) String() string {
	var b strings.Builder
	for i, line := range p.lines {
		// An empty last line exists only by its ending.
		if b.WriteString(line); !p.open || i < len(p.lines)-1 || line == "" {
			b.WriteString(p.endings[i])
		}
	}
	return b.String()
}

// replace puts lines in place of those from index from up to to.
func (p *page) replace(from, to int, lines ...string) {
	p.lines = slices.Replace(p.lines, from, to, lines...)
	p.endings = slices.Replace(p.endings, from, to, slices.Repeat([]string{p.ending}, len(lines))...)
}

// remove takes out the lines at the indexes, which are in order.
func (p *page) remove(indexes []int) {
	kept := 0
	for i := range p.lines {
		if _, gone := slices.BinarySearch(indexes, i); !gone {
			p.lines[kept], p.endings[kept] = p.lines[i], p.endings[i]
			kept++
		}
	}
	p.lines, p.endings = p.lines[:kept], p.endings[:kept]
}

func (p *page) find(is func(string) bool) (indexes []int) {
	for i, line := range p.lines {
		if is(line) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// pattern returns a test for the named property, which is never true if that is unset.
func pattern(props *value.Map, name string) (func(string) bool, error) {
	if props.Get(name).IsNull() {
		return func(string) bool { return false }, nil
	}
	re, err := regexp.Compile(props.Get(name).Str())
	if err != nil {
		return nil, fmt.Errorf("%q is not a regular expression: %w", name, err)
	}
	return re.MatchString, nil
}

// add puts lines where the properties "after" and "before" say.
func (p *page) add(props *value.Map, lines ...string) error {
	at := len(p.lines)
	for _, name := range []string{"after", "before"} {
		if props.Get(name).IsNull() || len(p.lines) == 0 {
			continue
		}
		matches, err := pattern(props, name)
		if err != nil {
			return err
		}
		found := p.find(matches)
		if len(found) == 0 {
			return fmt.Errorf("no line matches %s = %s", name, props.Get(name).Brief())
		}
		if at = found[0]; name == "after" {
			at = found[len(found)-1] + 1
		}
	}
	p.replace(at, at, lines...)
	return nil
}

// oneLine checks text that the compiler could not, because it was deferred.
func oneLine(props *value.Map, names ...string) error {
	for _, name := range names {
		if strings.ContainsAny(props.Get(name).Str(), "\r\n\x00") {
			return fmt.Errorf("%q holds a line break", name)
		}
	}
	return nil
}

func editLine(text string, props *value.Map, present bool) (string, error) {
	if err := oneLine(props, "line"); err != nil {
		return "", err
	}
	matches, err := pattern(props, "match")
	if err != nil {
		return "", err
	}
	p, want := newPage(text), props.Get("line")
	found := p.find(func(line string) bool { return !want.IsNull() && line == want.Str() || matches(line) })
	switch occurrence := props.Get("occurrence").Str(); {
	case !present:
		p.remove(found)
	case len(found) == 0:
		err = p.add(props, want.Str())
	case props.Get("match").IsNull():
	case occurrence == "first":
		p.lines[found[0]] = want.Str()
	case occurrence == "last":
		p.lines[found[len(found)-1]] = want.Str()
	default:
		kept := max(0, slices.IndexFunc(found, func(i int) bool { return p.lines[i] == want.Str() }))
		p.lines[found[kept]] = want.Str()
		p.remove(slices.Delete(found, kept, kept+1))
	}
	return p.String(), err
}

func editBlock(text string, props *value.Map, present bool) (string, error) {
	if err := oneLine(props, "marker", "comment", "comment_end"); err != nil {
		return "", err
	}
	marker := func(word string) (string, func(string) bool) {
		text := strings.TrimSpace(fmt.Sprintf("%s %s simmer: %s %s", props.Get("comment").Str(), word, props.Get("marker").Str(), props.Get("comment_end").Str()))
		return text, func(line string) bool { return strings.TrimSpace(line) == text }
	}
	begin, isBegin := marker("BEGIN")
	end, isEnd := marker("END")
	p, content := newPage(text), newPage(props.Get("content").Str()).lines
	if slices.ContainsFunc(content, isBegin) || slices.ContainsFunc(content, isEnd) {
		return "", errors.New(`"content" holds the block's own marker`)
	}
	var err error
	switch begins, ends := p.find(isBegin), p.find(isEnd); {
	case len(begins)+len(ends) == 0:
		if present {
			err = p.add(props, slices.Concat([]string{begin}, content, []string{end})...)
		}
	case len(begins) != 1 || len(ends) != 1 || ends[0] < begins[0]:
		err = fmt.Errorf("line %d: it needs one %q and then one %q; mend or remove the markers", slices.Max(append(begins, ends...))+1, begin, end)
	case !present:
		p.replace(begins[0], ends[0]+1)
	case !slices.Equal(p.lines[begins[0]+1:ends[0]], content):
		p.replace(begins[0]+1, ends[0], content...)
	}
	return p.String(), err
}
