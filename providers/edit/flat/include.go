package flat

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"simmer/internal/glob"
	"simmer/providers/edit/page"
)

// A Disk reads the other files that a program reads with the edited one.
type Disk interface {
	ReadFile(path string) ([]byte, error)
	List(folder string) ([]string, error)
}

// A Place is a line of a file.
type Place struct {
	Path string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("line %d of %s", p.Line, p.Path) }

// winner returns the entry that counts, of a key's entries in the order they are read.
func winner(entries []entry, rule repetition) entry {
	if rule != firstWins {
		return entries[len(entries)-1]
	}
	return entries[max(0, slices.IndexFunc(entries, func(e entry) bool { return e.strong }))]
}

// literally returns a pattern that matches just name.
func literally(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
}

// beside resolves a pattern against the folder of file.
func beside(file, pattern string) string {
	if path.IsAbs(pattern) {
		return pattern
	}
	return path.Join(literally(path.Dir(file)), pattern)
}

// A reader follows includes, and collects the entries of the editor's key.
type reader struct {
	editor   *editor
	seen     map[string]bool // each file is read once, which ends any circle
	found    []entry
	patterns []string // all that it has looked for
}

func (e *editor) newReader() *reader { return &reader{editor: e, seen: map[string]bool{}} }

// glob returns the paths that fit an absolute pattern, in byte order. The edited
// file counts even if it is yet to be made.
func (r *reader) glob(pattern string) []string {
	s := r.editor.setting
	paths := []string{"/"}
	for part := range strings.SplitSeq(strings.Trim(path.Clean(pattern), "/"), "/") {
		var next []string
		for _, folder := range paths {
			if !strings.ContainsAny(part, `*?[\`) {
				next = append(next, path.Join(folder, part))
				continue
			}
			names, _ := s.Disk.List(folder) // as for glob(3), what cannot be listed has no matches
			if folder == path.Dir(s.Path) {
				names = append(slices.Clone(names), path.Base(s.Path))
				slices.Sort(names)
			}
			for _, name := range names {
				if fits, _ := glob.Match(part, name); fits && (name[0] != '.' || part[0] == '.') {
					next = append(next, path.Join(folder, name))
				}
			}
		}
		paths = next
	}
	return paths
}

// readAll reads the files that fit patterns. Their keys outside any section belong to section.
func (r *reader) readAll(patterns []string, section string) error {
	r.patterns = append(r.patterns, patterns...)
	for _, pattern := range patterns {
		for _, file := range r.glob(pattern) {
			if err := r.read(file, section); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) read(file, section string) error {
	if r.seen[file] {
		return nil
	}
	r.seen[file] = true
	doc, err := r.parse(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("it includes %s: %w", file, err)
	}
	for _, e := range doc.entries {
		e.file = file
		e.section = cmp.Or(e.section, section)
		if r.editor.isOurs(e) {
			r.found = append(r.found, e)
		} else if r.editor.isCoveredBy(e) {
			e.strong = false // among Match blocks the first wins
			r.found = append(r.found, e)
		}
		if includes := r.editor.dialect.includes; includes != nil {
			if err := r.readAll(includes(e, file), e.section); err != nil {
				return err
			}
		}
	}
	return nil
}

// isCoveredBy reports whether an entry of another section sets the key wherever the setting does.
func (e *editor) isCoveredBy(other entry) bool {
	return other.key == e.key && e.dialect.covers != nil && e.dialect.covers(other, e.section)
}

func (r *reader) parse(file string) (*document, error) {
	e := r.editor
	if file == e.setting.Path {
		return e.doc, nil
	}
	data, err := e.setting.Disk.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if err := e.setting.checkRoom(text); err != nil {
		return nil, err
	}
	return e.dialect.parse(page.New(text).Lines)
}

// rival returns the entry that counts, if it is another file's or section's and has another value.
func (r *reader) rival(rule repetition) (entry, bool) {
	if len(r.found) == 0 {
		return entry{}, false
	}
	e, counts := r.editor, winner(r.found, rule)
	isOwn := counts.file == e.setting.Path && counts.section == e.section
	return counts, !isOwn && !e.holds(counts, e.wanted[0])
}

// includedRival parses the page afresh, and returns the entry of an included file that wins over the key's own.
func (e *editor) includedRival(rule repetition) (rival entry, found bool, err error) {
	if e.doc, err = e.dialect.parse(e.page.Lines); err != nil {
		return entry{}, false, nil // Edit refuses what it cannot read back
	}
	r := e.newReader()
	if err := r.read(e.setting.Path, ""); err != nil {
		return entry{}, false, err
	}
	rival, found = r.rival(rule)
	return rival, found, nil
}

// outrankIncludes moves the key's line to where it counts, if an included file would
// win with another value: above the first include, or below the last.
func (e *editor) outrankIncludes(rule repetition) error {
	isInclude := func(other entry) bool { return e.dialect.includes(other, e.setting.Path) != nil }
	if e.dialect.includes == nil || !slices.ContainsFunc(e.doc.entries, isInclude) {
		return nil
	}
	_, found, err := e.includedRival(rule)
	if err != nil || !found || len(e.ours(e.doc.entries)) == 0 {
		return err
	}
	own := winner(e.ours(e.doc.entries), rule)
	lines := slices.Clone(e.page.Lines[own.from:own.to])
	if rule == lastWins {
		e.moveToEnd(own, lines)
	} else if i := slices.IndexFunc(e.doc.entries, func(other entry) bool {
		return other.section == e.section && other.from < own.from && isInclude(other)
	}); i >= 0 {
		e.page.Replace(own.from, own.to)
		e.page.Insert(e.doc.entries[i].from, lines...)
	}
	rival, found, err := e.includedRival(rule)
	if found && rival.file != e.setting.Path { // OverriddenAt finds one in this file
		return fmt.Errorf("%s takes %q from %s, wherever this file sets it; set or delete it there",
			e.dialect.program, e.setting.Key, Place{rival.file, rival.from + 1})
	}
	return err
}

func (e *editor) moveToEnd(own entry, lines []string) {
	e.page.Replace(own.from, own.to)
	if e.doc.last == e.section {
		e.page.Insert(len(e.page.Lines), lines...)
	} else {
		e.page.InsertApart(len(e.page.Lines), slices.Insert(lines, 0, e.newHeader)...)
	}
}

// OverriddenAt returns the line that keeps the setting from taking effect, in a
// file that the program reads along with text but that text does not include.
// What cannot be read overrides nothing.
func (s Setting) OverriddenAt(text string) (Place, bool) {
	d, err := s.dialect()
	if err != nil || d.readOrder == nil || !s.Present || s.Append {
		return Place{}, false
	}
	e, err := s.newEditor(text)
	if err != nil || len(e.wanted) != 1 || d.repeats(e.key) == accumulates {
		return Place{}, false
	}
	r := e.newReader()
	if err := r.readAll(d.readOrder(s.Path, e.doc), ""); err != nil || !r.seen[s.Path] {
		return Place{}, false
	}
	rival, found := r.rival(d.repeats(e.key))
	return Place{rival.file, rival.from + 1}, found
}

// NotIncludedBy returns the path of sshd_config, if the setting is in one of its drop-ins
// and no Include leads there. What cannot be read gives no answer.
func (s Setting) NotIncludedBy(text string) (string, bool) {
	folder := path.Dir(s.Path)
	if s.Format != "sshd" || path.Base(folder) != "sshd_config.d" {
		return "", false
	}
	e, err := s.newEditor(text)
	if err != nil {
		return "", false
	}
	main, r := strings.TrimSuffix(folder, ".d"), e.newReader()
	if _, err := s.Disk.ReadFile(main); err != nil {
		return "", false
	}
	if err := r.read(main, ""); err != nil || r.seen[s.Path] {
		return "", false
	}
	// The folder may be reached through a link, or lie in another root.
	return main, !slices.ContainsFunc(r.patterns, func(pattern string) bool {
		fits, _ := glob.Match(path.Base(pattern), path.Base(s.Path))
		return fits && path.Base(path.Dir(pattern)) == "sshd_config.d"
	})
}

// mainFile returns the file called name in the folder above, if file lies in a
// folder of drop-ins, and otherwise file itself.
func mainFile(file, name string) string {
	if folder := path.Dir(file); strings.HasSuffix(folder, ".d") {
		return literally(path.Join(path.Dir(folder), name))
	}
	return literally(file)
}
