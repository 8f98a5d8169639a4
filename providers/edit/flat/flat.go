// Package flat sets a key in a file of one assignment a line, as the file's own
// program reads it. A dialect describes each format, and one editor serves them all.
//
// Errors name lines, keys and sections, and never a value, since the file may hold secrets.
package flat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers/edit/page"
)

// Quoting says how a value gets into the file's syntax.
type Quoting int

// The kinds of Quoting.
const (
	// Usual quotes text as the program needs, and leaves what the format defines as
	// syntax, such as a unit's specifiers.
	Usual Quoting = iota
	// Literal quotes that too.
	Literal
	// KeepQuoted is Usual, but for a value that is plainly in the file's syntax, as one in quotes is.
	KeepQuoted
	// KeepWritten is Usual, but for any value that the program can read as it is.
	KeepWritten
	// Raw writes the value as it is.
	Raw
)

// A Setting is a key, and what should become of it.
type Setting struct {
	Format    string
	Key       string
	Section   *string     // nil if it was not given
	Separator string      // empty to follow the file
	Value     value.Value // a scalar, or a list with an item for each line
	Present   bool
	Append    bool // Value is added to what the key has, or taken from it
	Quoting   Quoting

	Path string // the file, by which its includes are found
	Disk Disk
	Memo *page.Memo // of the file; it may be nil
}

func (s Setting) dialect() (*dialect, error) {
	switch s.Format {
	case "ini":
		return ini(s.Separator)
	case "sshd":
		return sshd(), nil
	case "systemd":
		return systemd(s.Quoting == Literal), nil
	case "shell":
		return shell(), nil
	case "php":
		return php(s.Quoting == Literal), nil
	case "php-fpm":
		return phpFPM(s.Quoting == Literal), nil
	case "mysql":
		return mysql(s), nil
	case "postgresql":
		return postgresql(), nil
	case "properties":
		return properties(), nil
	}
	return nil, fmt.Errorf("there is no format %q", s.Format)
}

// Edit returns text as s wants it. It reads the result back, so a misjudged syntax
// is a refusal and never a damaged file.
func (s Setting) Edit(text string) (string, error) {
	before, err := s.newEditor(text)
	if err != nil {
		return "", err
	}
	had := before.doc.entries
	if err := before.apply(); err != nil {
		return "", err
	}
	edited := before.page.String()
	if edited == text {
		return text, nil
	}
	after, err := s.newEditor(edited)
	if err == nil && after.keepsOthers(had) {
		if err := after.apply(); err == nil && after.page.String() == edited {
			return edited, nil
		}
	}
	return "", fmt.Errorf("line %d: %q cannot be changed here without changing what else the file says; "+
		"mend that line, or use a template",
		firstDifference(text, edited), s.Key)
}

// firstDifference returns the number of the first line in which two texts differ.
func firstDifference(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return strings.Count(a[:same], "\n") + 1
}

// An editor applies one setting to one text.
type editor struct {
	setting      Setting
	dialect      *dialect
	key, section string // in their canonical spelling
	page         *page.Page
	doc          *document // of the page as it was last parsed
	wanted       []entry   // the setting's values, each as it would be read
	whole        bool      // wanted is every line that the key is to have
	// newSectionAt is where a section that the file lacks goes, and newHeader the line that opens it.
	newSectionAt int
	newHeader    string
}

func (s Setting) newEditor(text string) (*editor, error) {
	d, err := s.dialect()
	if err != nil {
		return nil, err
	}
	if err := s.checkRoom(text); err != nil {
		return nil, err
	}
	e := &editor{setting: s, dialect: d, key: s.Key, page: s.Memo.Page(text), whole: s.Value.Kind() == value.ListKind}
	if e.doc, err = e.parse(text); err != nil {
		return nil, err
	}
	if d.key != nil {
		e.key = d.key(s.Key)
	}
	if e.section, err = e.sectionName(); err != nil {
		return nil, err
	}
	switch {
	case e.section == "" && d.needsSection && e.doc.last == "":
		return nil, fmt.Errorf(`%s reads no key outside a section; set "section", or %w`, d.program, ErrOtherFormat)
	case e.section == "" && d.needsSection:
		return nil, fmt.Errorf(`%s reads no key outside a section; set "section"`, d.program)
	case e.section != "" && d.header == nil:
		return nil, fmt.Errorf(`%s has no sections; remove "section", or %w`, d.program, ErrOtherFormat)
	case e.section != "":
		e.newSectionAt, e.newHeader = len(e.page.Lines), d.header(e.section)
	}
	if d.section != nil {
		e.section = d.section(e.section)
	}
	if _, ok := e.probe("x"); !ok {
		return nil, fmt.Errorf("%s would not read back the key %q; check it, its section and separator, or %w",
			d.program, s.Key, ErrOtherFormat)
	}
	for _, item := range s.Value.Items() {
		want, err := e.encode(item)
		if err != nil {
			return nil, err
		}
		e.wanted = append(e.wanted, want)
	}
	return e, nil
}

// parse returns the document of the page, which has text. Its entries may be shared, and so not changed.
func (e *editor) parse(text string) (*document, error) {
	shared, err := page.Parse(e.setting.Memo, e.setting.Format+" "+e.dialect.variant, text, func(string) (*document, error) {
		return e.dialect.parse(e.page.Lines)
	})
	if err != nil {
		return nil, err
	}
	own := *shared
	own.ends = maps.Clone(own.ends)
	return &own, nil
}

// sectionName returns the section that the setting means, which it may give with its brackets.
func (e *editor) sectionName() (string, error) {
	if e.setting.Section == nil && e.setting.Format == "php-fpm" {
		return onlyPool(e.doc)
	}
	if e.setting.Section == nil {
		return "", nil
	}
	name := strings.TrimSpace(*e.setting.Section)
	_, isDouble := e.doc.ends[name] // the file has [[name]]
	if !isDouble && strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]") {
		return strings.TrimSpace(name[1 : len(name)-1]), nil
	}
	return name, nil
}

// IsOnFirstLine reports whether the key is the first thing in text.
func (s Setting) IsOnFirstLine(text string) bool {
	e, err := s.newEditor(text)
	return err == nil && slices.ContainsFunc(e.ours(e.doc.entries), func(own entry) bool { return own.from == 0 })
}

func (e *editor) isOurs(other entry) bool { return other.key == e.key && other.section == e.section }

// keepsOthers reports whether the file, apart from the key, says what the entries in had do.
func (e *editor) keepsOthers(had []entry) bool {
	has := e.doc.entries
	for {
		switch {
		case len(had) > 0 && e.isOurs(had[0]):
			had = had[1:]
		case len(has) > 0 && e.isOurs(has[0]):
			has = has[1:]
		case len(had) == 0 || len(has) == 0:
			return len(had) == len(has)
		case had[0].section != has[0].section || had[0].key != has[0].key || had[0].raw != has[0].raw:
			return false
		default:
			had, has = had[1:], has[1:]
		}
	}
}

func (e *editor) ours(entries []entry) (found []entry) {
	for i := range entries {
		if entries[i].key == e.key && e.isOurs(entries[i]) { // the first test spares copying each entry
			found = append(found, entries[i])
		}
	}
	return found
}

func (e *editor) apply() (err error) {
	found := e.ours(e.doc.entries)
	rule := e.dialect.repeats(e.key)
	single := rule == firstWins || rule == lastWins
	if !e.setting.Present && !e.setting.Append && !e.setting.Value.IsNull() {
		if err := e.checkWholeValue(found); err != nil {
			return err
		}
		e.setting.Append = !single // only that value goes
	}
	if e.dialect.adjust != nil {
		if found, err = e.dialect.adjust(e, found); err != nil {
			return err
		}
	}
	if single && (e.setting.Append || e.setting.Present && len(e.wanted) > 1) {
		return fmt.Errorf("%s reads only one line of %q; give its whole value as one string, without append",
			e.dialect.program, e.setting.Key)
	}
	if single && e.setting.Present && !e.whole && len(found) > 1 {
		if slices.ContainsFunc(found, func(other entry) bool { return other.strong }) {
			return e.repeated(found)
		}
		found = []entry{winner(found, rule)}
	}
	for _, other := range found {
		if other.problem != "" {
			return fmt.Errorf("line %d: %s", other.from+1, other.problem)
		}
	}
	hasVariables := among(e.key, e.dialect.variables)
	switch {
	case hasVariables && (e.setting.Append || e.setting.Present && !e.whole && !isReset(e.wanted[0])):
		return e.editVariables(found)
	case e.setting.Append && e.setting.Present:
		e.addItems(found)
		return nil
	case e.setting.Append:
		e.takeItems(found)
		return nil
	case !e.setting.Present:
		return e.delete(found, rule)
	case !e.whole && len(found) > 1:
		return e.repeated(found)
	}
	if err := e.set(found); err != nil || !single || len(e.wanted) == 0 {
		return err
	}
	return e.outrankIncludes(rule)
}

// repeated refuses a key that has several lines, unless each has the wanted value.
func (e *editor) repeated(found []entry) error {
	if !slices.ContainsFunc(found, func(other entry) bool { return !e.holds(other, e.wanted[0]) }) {
		return nil
	}
	remedy := "set append = True to add the value to them, or give a list as the value to replace them all"
	if e.dialect.repeats(e.key) == firstWins {
		remedy = "give a list of one value to leave only that line"
	}
	return fmt.Errorf("line %d: %q is repeated, after line %d; %s", found[1].from+1, e.setting.Key, found[0].from+1, remedy)
}

// delete removes the key, unless the setting names a value and the key has another.
func (e *editor) delete(found []entry, rule repetition) error {
	isHeld := func(want entry) bool { return e.holds(winner(found, rule), want) }
	if len(found) == 0 || !e.setting.Value.IsNull() && !slices.ContainsFunc(e.wanted, isHeld) {
		return nil
	}
	return e.remove(found)
}

// checkWholeValue refuses to delete a value that is one of several on a line whose syntax
// is not known. To do nothing would report it gone.
func (e *editor) checkWholeValue(found []entry) error {
	if among(e.key, e.dialect.wordLists) || e.key == "subsystem" {
		return nil
	}
	for _, have := range found {
		parts := strings.FieldsFunc(have.raw, func(r rune) bool { return strings.ContainsRune(blanks+`,"'`, r) })
		for _, want := range e.wanted {
			if len(parts) > 1 && slices.Contains(parts, want.raw) {
				return fmt.Errorf(`line %d: "value" is only a part of what %q has; set the key to what should stay, `+
					`or remove "value" to delete it`, have.from+1, e.setting.Key)
			}
		}
	}
	return nil
}

// set gives the lines in found the wanted values, in order.
func (e *editor) set(found []entry) error {
	paired := min(len(found), len(e.wanted))
	if err := e.remove(found[paired:]); err != nil {
		return err
	}
	e.insert(found, e.wanted[paired:])
	for i := paired - 1; i >= 0; i-- {
		if !e.holds(found[i], e.wanted[i]) {
			e.rewrite(found[i], e.wanted[i])
		}
	}
	return nil
}
