// Package diag describes mistakes in people's files as data: where the mistake
// is, what is wrong, and how to mend it.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/urlsecret"
)

// Pos is a place in a file. Line and Col count from 1, and Col counts runes;
// zero means unknown. Files of a repo are named relative to its root.
type Pos struct {
	File      string
	Line, Col int32
}

// At returns the position of a line and column in file.
func At(file string, line, col int) Pos {
	return Pos{File: file, Line: int32(line), Col: int32(col)}
}

// String returns "file:line", or as much of it as is known.
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(int(p.Line))
}

// A Diagnostic is one mistake, or one warning.
type Diagnostic struct {
	Warning bool
	Pos     Pos
	Summary string // fixed lower-case text, so that people can search for it
	Detail  string // the specifics, in sentences
	Hint    string // the remedy, in sentences
	Notes   []Note // other lines involved
	Excerpt string // the source line at Pos; see List.Quote
}

// A Note points at another line that has a part in a diagnostic.
type Note struct {
	Pos  Pos
	Text string
}

// New returns an error diagnostic whose detail is formatted as by fmt.Sprintf.
func New(pos Pos, summary, format string, args ...any) *Diagnostic {
	return &Diagnostic{Pos: pos, Summary: summary, Detail: fmt.Sprintf(format, args...)}
}

// WithHint sets the remedy unless there already is one, and returns d. So a
// chain of calls lists remedies from the most specific, which may be empty.
func (d *Diagnostic) WithHint(hint string) *Diagnostic {
	d.Hint = cmp.Or(d.Hint, hint)
	return d
}

// WithNote adds a related line, and returns d.
func (d *Diagnostic) WithNote(pos Pos, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, Note{Pos: pos, Text: fmt.Sprintf(format, args...)})
	return d
}

// AsWarning lowers d to a warning, and returns it.
func (d *Diagnostic) AsWarning() *Diagnostic {
	d.Warning = true
	return d
}

// Error returns the diagnostic as Render prints it without colour.
func (d *Diagnostic) Error() string {
	return strings.TrimSuffix(d.Render(false), "\n")
}

// A List holds diagnostics in the order they were found.
type List []*Diagnostic

// From returns the diagnostics in err. Any other error becomes one without a
// position.
func From(err error) List {
	if err == nil {
		return nil
	}
	list, isList := errors.AsType[List](err)
	d, isOne := errors.AsType[*Diagnostic](err)
	joined, isJoined := err.(interface{ Unwrap() []error })
	switch {
	case !isList && !isOne:
		return List{{Summary: err.Error()}}
	case isJoined:
		var all List
		for _, part := range joined.Unwrap() {
			all = append(all, From(part)...)
		}
		return all
	case isList:
		return list
	}
	return List{d}
}

// maxListed bounds a List, since a mistake in a loop can repeat without end.
const maxListed = 100

// Add appends the diagnostics in err, if any, leaving out repeats. A full list
// takes only its first error.
func (l *List) Add(err error) {
	for _, d := range From(err) {
		if l.Full() || d.Warning && len(*l) >= maxListed {
			continue
		}
		same := func(o *Diagnostic) bool {
			return o.Pos == d.Pos && o.Summary == d.Summary && o.Detail == d.Detail && o.Warning == d.Warning
		}
		if !slices.ContainsFunc(*l, same) {
			*l = append(*l, d)
		}
	}
}

// Full reports whether l takes no more, so that finding more is wasted work.
func (l List) Full() bool { return len(l) >= maxListed && l.HasErrors() }

// HasErrors reports whether l holds anything but warnings.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d *Diagnostic) bool { return !d.Warning })
}

// Err returns l if it has errors, and otherwise nil.
func (l List) Err() error {
	if l.HasErrors() {
		return l
	}
	return nil
}

func (l List) Error() string {
	texts := make([]string, len(l))
	for i, d := range l {
		texts[i] = d.Error()
	}
	return strings.Join(texts, "\n")
}

// Sort groups l by file, in order of first appearance, and by line within one.
func (l List) Sort() {
	rank := map[string]int{}
	for i, d := range slices.Backward(l) {
		rank[d.Pos.File] = i
	}
	slices.SortStableFunc(l, func(a, b *Diagnostic) int {
		if a.Pos.File != b.Pos.File {
			return rank[a.Pos.File] - rank[b.Pos.File]
		}
		return int(a.Pos.Line - b.Pos.Line)
	})
}

// Quote fills in each diagnostic's excerpt. source returns a file's text, or
// "" if it has none to show.
func (l List) Quote(source func(file string) string) {
	for _, d := range l {
		if d.Excerpt == "" && d.Pos.Line > 0 {
			d.Excerpt = Line(source(d.Pos.File), int(d.Pos.Line))
		}
	}
	l.HideCredentials()
}

// HideCredentials masks the passwords and tokens of the URLs that the diagnostics quote.
func (l List) HideCredentials() {
	for _, d := range l {
		for _, text := range []*string{&d.Pos.File, &d.Summary, &d.Detail, &d.Hint, &d.Excerpt} {
			*text = urlsecret.Hide(*text, "(sensitive)")
		}
	}
}
