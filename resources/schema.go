package resources

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
)

// A Schema is a set of Props, in the order they are shown and stored.
type Schema []Prop

// Find returns the Prop with the given name, or nil.
func (s Schema) Find(name string) *Prop {
	for i := range s {
		if s[i].Name == name {
			return &s[i]
		}
	}
	return nil
}

// Names returns the names of the Props.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i := range s {
		names[i] = s[i].Name
	}
	return names
}

// With returns s and then more. A Prop of more replaces its namesake in place.
func (s Schema) With(more ...Prop) Schema {
	s = slices.Clone(s)
	for _, p := range more {
		s.Put(p)
	}
	return s
}

// Put is With for a Schema that nothing else shares, which it need not copy.
func (s *Schema) Put(p Prop) {
	if old := s.Find(p.Name); old != nil {
		*old = p
	} else {
		*s = append(*s, p)
	}
}

// Without returns s less the named Props.
func (s Schema) Without(names ...string) Schema {
	return slices.DeleteFunc(slices.Clone(s), func(p Prop) bool { return slices.Contains(names, p.Name) })
}

// A Draft is something being declared against a Schema: a resource, a recipe's
// parameters, a definition's arguments or a provider's extras.
type Draft struct {
	Label   string // names it in messages, such as "file[/etc/motd]"
	Noun    string // what its values are called: "property" or "parameter"
	Name    string
	Actions []string
	Props   *value.Map
	Pos     diag.Pos
	// Report takes each mistake, with the name of the value at fault if there is one.
	Report func(prop string, d *diag.Diagnostic)

	schema    Schema   // while Complete runs
	computing []string // the defaults whose functions are running
}

// Fail reports a mistake in the named value.
func (d *Draft) Fail(prop, hint, format string, args ...any) {
	d.Report(prop, diag.New(d.Pos, "invalid "+d.Noun, format, args...).WithHint(hint))
}

// Set checks v against p and stores it. None leaves p unset.
func (d *Draft) Set(p *Prop, v value.Value) {
	if v.IsNull() {
		return
	}
	accepted, err := p.Accept(v)
	if err != nil {
		d.reject(p, v, err)
		accepted = value.Value{} // present, so that it is not reported as missing too
	}
	d.Props.Set(p.Name, accepted)
}

func (d *Draft) reject(p *Prop, v value.Value, err error) {
	if errors.Is(err, eval.ErrReported) {
		return
	}
	if own, ok := errors.AsType[*diag.Diagnostic](err); ok {
		d.Report("", own.WithNote(d.Pos, "while checking %q of %s", p.Name, d.Label))
		return
	}
	fault := diag.New(d.Pos, "invalid "+d.Noun, "%q of %s %s.", p.Name, d.Label, err)
	if m, ok := errors.AsType[*Mismatch](err); ok {
		fault.Hint = m.Hint
	}
	if v.Origin.File != "" && (v.Origin.File != d.Pos.File || v.Origin.Line != d.Pos.Line) {
		fault.WithNote(v.Origin, "the value was written here")
	}
	d.Report(p.Name, fault)
}

// Unknown reports a name that is not among known.
func (d *Draft) Unknown(name string, known []string) {
	d.Report(name, diag.New(d.Pos, "unknown "+d.Noun, "%s has no %s %q.", d.Label, d.Noun, name).
		WithHint(diag.Choices(name, known)).WithHint("It takes none."))
}

// SetAll is Set for each entry of given, which s must know.
func (d *Draft) SetAll(s Schema, given *value.Map) {
	for name, v := range given.All() {
		if p := s.Find(name); p != nil {
			d.Set(p, v)
		} else {
			d.Unknown(name, s.Names())
		}
	}
}

// completedSize returns how many values Complete is likely to give. A large plan is mostly these maps.
func (s Schema) completedSize(given *value.Map) int {
	size := given.Len()
	for i := range s {
		p := &s[i]
		if (p.FromName || p.DefaultFunc != nil || !p.Default.IsNull()) && given.Get(p.Name).IsNull() {
			size++
		}
	}
	return size
}

// Complete fills in the defaults of s, reports what is required and missing,
// and puts the values in the order of s.
func (d *Draft) Complete(s Schema) {
	given := d.Props
	d.Props = value.NewMap(s.completedSize(given))
	computed := false
	for i := range s {
		p := &s[i]
		v, ok := given.Lookup(p.Name)
		switch {
		case ok:
			d.Props.Set(p.Name, v)
		case p.FromName:
			d.Set(p, value.String(d.Name).At(d.Pos))
		case p.DefaultFunc != nil:
			computed = true
		case !p.Default.IsNull():
			d.Props.Set(p.Name, p.Default)
		default:
			d.Require(p)
		}
	}
	d.schema = s
	for i := 0; computed && i < len(s); i++ {
		_, _ = d.Get(s[i].Name) // a circle is reported by the function that meets it
	}
	d.schema = nil
}

// Get returns a value for a DefaultFunc, computing its default first if need be,
// so that defaults may read each other in any order.
func (d *Draft) Get(name string) (value.Value, error) {
	v, set := d.Props.Lookup(name)
	p := d.schema.Find(name)
	if set || p == nil || p.DefaultFunc == nil {
		return v, nil
	}
	if i := slices.Index(d.computing, name); i >= 0 {
		return v, diag.New(diag.Pos{}, "circular defaults", "%s -> %s.", strings.Join(d.computing[i:], " -> "), name).
			WithHint("Give one of them a plain default.")
	}
	d.computing = append(d.computing, name)
	v, err := p.DefaultFunc(d)
	d.computing = d.computing[:len(d.computing)-1]
	if err != nil {
		d.reject(p, v, err)
		d.Props.Set(name, value.Value{}) // so that it fails only once
		return value.Value{}, nil
	}
	d.Set(p, v)
	d.Require(p)
	return d.Props.Get(name), nil
}

// Names returns the names that Get knows.
func (d *Draft) Names() []string { return d.schema.Names() }

// Require reports p if it is unset and one of d's actions needs it.
func (d *Draft) Require(p *Prop) {
	reason := ""
	if !p.Required {
		i := slices.IndexFunc(d.Actions, func(a string) bool { return slices.Contains(p.RequiredFor, a) })
		if i < 0 {
			return
		}
		reason = fmt.Sprintf(" for action %q", d.Actions[i])
	}
	if _, ok := d.Props.Lookup(p.Name); !ok {
		d.Report("", diag.New(d.Pos, "missing "+d.Noun, "%s needs %q%s.", d.Label, p.Name, reason).
			WithHint(fmt.Sprintf("Add %s = ...", p.Name)))
	}
}
