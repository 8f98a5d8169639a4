package chef

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources"
)

// sameType gives the type as which another is compared.
var sameType = map[string]string{
	"template": "file", "cookbook_file": "file", "bash": "script",
	"apt_package": "package", "dnf_package": "package", "yum_package": "package", "zypper_package": "package",
	"pacman_package": "package", "apk_package": "package", "portage_package": "package",
	"linux_user": "user",
}

// subjects gives the property that says what a type acts on. Two resources that agree
// in it are the same one, whatever they are called.
var subjects = map[string]string{
	"file": "path", "directory": "path", "remote_file": "path", "remote_directory": "path", "link": "target_file",
	"package": "package_name", "service": "service_name", "systemd_unit": "unit_name",
	"user": "username", "group": "group_name", "git": "destination", "mount": "mount_point",
}

// indirect lists the properties that only say where a type's content comes from. The content is compared instead.
var indirect = map[string][]string{
	"file":             {"source", "cookbook", "variables", "local"},
	"remote_directory": {"source", "cookbook", "executables"},
}

// An item is a step without its parts, in the form in which it is compared.
type item struct {
	Step
	key string // the same for two items that are to be compared with each other
	// within holds the keys of the custom resources around it.
	within []string
	// sequence is the key of the notified step that it is, or is a part of. It is empty
	// in the main order. Only the items of one sequence have an order among them.
	sequence string
}

func (it *item) label() string {
	return it.id() + " " + it.Action
}

func typeOf(s *Step) string {
	if s.Parts != nil {
		return s.Type
	}
	return cmp.Or(sameType[s.Type], s.Type)
}

// subjectOf returns "type[subject]".
func subjectOf(s *Step) string {
	typ, subject := typeOf(s), s.Name
	given := s.Props.Map().Get(subjects[typ])
	if s.Parts == nil && !empty(given) && given.Items()[0].Kind() == value.StringKind {
		subject = strings.Join(given.Strings(), ", ")
	}
	if typ == "service" {
		subject = strings.TrimSuffix(subject, ".service")
	}
	return resources.ID(typ, subject)
}

func keyOf(s *Step) string { return subjectOf(s) + " " + s.Action }

// A flattener turns one side's steps into items.
type flattener struct {
	// opaque holds the keys of the custom resources that either side cannot show in full.
	opaque   map[string]bool
	subjects map[string]string // by id
	items    []*item
}

// flatten puts each custom resource's parts in its place. They take on its guards and
// notifications, so a custom resource compares equal to a function that declares the same.
func flatten(steps []Step, opaque map[string]bool) []*item {
	f := &flattener{opaque: opaque, subjects: map[string]string{}}
	walk(steps, func(s *Step) {
		normalizeProps(s)
		f.subjects[s.id()] = subjectOf(s)
	})
	f.add(steps, &item{})
	return f.items
}

func (f *flattener) add(steps []Step, whole *item) {
	for _, s := range steps {
		it := &item{Step: s, key: keyOf(&s), within: whole.within, sequence: whole.sequence}
		if s.Notified {
			it.sequence = it.key
		}
		it.Notified = s.Notified || whole.Notified
		it.Guards = slices.Concat(whole.Guards, s.Guards)
		it.Notifies = slices.Concat(f.targets(s.Notifies), whole.Notifies)
		it.Props = inherit(s.Props, whole.Props)
		if s.Parts == nil {
			f.items = append(f.items, splitPackages(it)...)
			continue
		}
		if f.opaque[it.key] {
			f.items = append(f.items, it)
		}
		around := *it
		around.within = append(slices.Clone(it.within), it.key)
		f.add(s.Parts, &around)
	}
}

func (f *flattener) targets(notifies []Notification) []Notification {
	notifies = slices.Clone(notifies)
	for i, n := range notifies {
		notifies[i].Target = cmp.Or(f.subjects[n.Target], n.Target)
	}
	return notifies
}

// inherit gives a part what the resource around it says about failures.
func inherit(props, whole value.Value) value.Value {
	m := props.Map().Clone()
	if whole.Map().Get("ignore_failure").Bool() {
		m.Set("ignore_failure", value.Bool(true))
	}
	if retries := whole.Map().Get("retries").Int(); retries > 0 {
		m.Set("retries", value.Int(retries+m.Get("retries").Int()))
	}
	return m.Value()
}

// splitPackages makes an item of each package that one resource names.
func splitPackages(it *item) (items []*item) {
	names := it.Props.Map().Get("package_name").Items()
	if typeOf(&it.Step) != "package" || len(names) < 2 {
		return []*item{it}
	}
	for i, name := range names {
		one, props := *it, it.Props.Map().Clone()
		props.Set("package_name", name)
		if versions := props.Get("version").List(); len(versions) == len(names) {
			props.Set("version", versions[i])
		}
		one.Name, one.Props = name.String(), props.Value()
		one.key = keyOf(&one.Step)
		items = append(items, &one)
	}
	return items
}

func normalizeProps(s *Step) {
	for _, props := range []*value.Value{&s.Props, &s.Defaults} {
		m := value.NewMap(0)
		for name, v := range props.Map().All() {
			if !slices.Contains(indirect[typeOf(s)], name) {
				m.Set(name, normalize(s.Type, name, v))
			}
		}
		*props = m.Value()
	}
}

// normalize returns the one way in which the comparison writes a property's value.
func normalize(typ, name string, v value.Value) value.Value {
	isText := v.Kind() == value.StringKind
	switch {
	case name == "mode" || name == "files_mode" || name == "umask":
		if v.Kind() == value.IntKind {
			return value.String(fmt.Sprintf("%04o", v.Int()))
		}
		if bits, ok := resources.ModeBits(v); ok {
			return value.String(fmt.Sprintf("%04o", bits))
		}
	case name == "ignore_failure" && isText: // "quiet"
		return value.Bool(true)
	case name == "options" && strings.HasSuffix(typ, "package") && isText:
		return value.Strings(strings.Fields(v.Str())...)
	case name == "files" && typ == "remote_directory":
		return withoutNulls(v) // which stand for folders
	}
	t := resources.Find(typ)
	if t == nil || t.Props.Find(name) == nil {
		return v
	}
	if accepted, err := t.Props.Find(name).Accept(v); err == nil && !isDigest(v) {
		return accepted
	}
	return v
}

func withoutNulls(v value.Value) value.Value {
	m := value.NewMap(0)
	for key, item := range v.Map().All() {
		if !item.IsNull() {
			m.Set(key, item)
		}
	}
	return m.Value()
}
