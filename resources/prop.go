// Package resources says what can be declared: the schema of a property, and
// the built-in resource types with their docs. How a type is carried out is the
// business of package providers.
package resources

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources/claim"
)

// A Prop is the one schema for properties, recipe parameters, definitions and
// provider extras. It gives a name its checks, default, redaction and docs.
type Prop struct {
	Name string
	Kind Kind
	Of   Kind // the kind of a list's items or a dict's values; zero means any

	Default     value.Value
	DefaultFunc func(*Draft) (value.Value, error) // runs after the plain defaults are in
	DefaultDoc  string                            // says what DefaultFunc gives
	FromName    bool                              // the default is the resource's name

	Required    bool
	RequiredFor []string // actions that need it, where not all do

	OneOf  []value.Value
	Coerce func(value.Value) (value.Value, error) // runs before the kind is checked
	Check  func(value.Value) error                // runs last, and never on deferred text

	Symbolic  bool // a Mode may also be such as "go-w". See ApplyMode
	Sensitive bool
	// Public says that the value tells only where a resource acts, or for whom. See Shown.
	Public bool
	// Names is the sort of account that the value names, if it names any. Its resource uses those.
	Names claim.Thing
	Doc   string
	Pos   diag.Pos // where a cookbook declared it
}

// Shown reports whether p's value may be shown even if its resource is sensitive.
func (p *Prop) Shown() bool { return !p.Sensitive && (p.Public || p.Kind == Path || p.Kind == Mode) }

// Accept checks v against p, and returns it in its canonical form. The error
// completes the sentence "The property ...", unless it is a diagnostic of its
// own from Coerce or Check.
func (p *Prop) Accept(v value.Value) (value.Value, error) {
	origin := v.Origin
	var err error
	if p.Coerce != nil {
		if v, err = p.Coerce(v); err != nil {
			return v, err
		}
	}
	if p.Symbolic && IsSymbolicMode(v.Str()) {
		return v, nil
	}
	if p.Symbolic && strings.ContainsAny(v.Str(), operators) {
		return v, &Mismatch{Problem: "must be an octal or a symbolic mode, not " + v.Brief(), Hint: `Write it like "0644" or "u=rwX,go-w".`}
	}
	if v, err = p.Kind.accept(v, p.Sensitive); err != nil {
		return v, err
	}
	if p.Of != 0 {
		if v, err = p.acceptElements(v); err != nil {
			return v, err
		}
	}
	if v.HasDeferred() {
		if p.OneOf != nil {
			return v, &Mismatch{Problem: "is checked against a list of choices, so it cannot be deferred"}
		}
		return v.At(origin), nil
	}
	if p.OneOf != nil {
		if err := p.checkChoice(v); err != nil {
			return v, err
		}
	}
	if p.Check != nil {
		err = p.Check(v)
	}
	return v.At(origin), err
}

func (p *Prop) acceptElements(v value.Value) (value.Value, error) {
	element := func(where string, item value.Value) (value.Value, error) {
		accepted, err := p.Of.accept(item, p.Sensitive)
		if m, ok := errors.AsType[*Mismatch](err); ok {
			m.Problem = where + " that " + m.Problem
		}
		return accepted.At(item.Origin), err
	}
	var err error
	switch v.Kind() {
	case value.ListKind:
		items := slices.Clone(v.List())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = element(fmt.Sprintf("has an item (number %d)", i+1), items[i])
		}
		return value.List(items...), err
	case value.MapKind:
		m := value.NewMap(v.Map().Len())
		for _, e := range v.Map().Entries() {
			if !e.Value.IsNull() {
				if e.Value, err = element(fmt.Sprintf("has a value (under %q)", e.Key), e.Value); err != nil {
					break
				}
			}
			m.Put(e)
		}
		return m.Value(), err
	}
	return v, nil
}

func (p *Prop) checkChoice(v value.Value) error {
	if slices.ContainsFunc(p.OneOf, v.Equal) {
		return nil
	}
	for _, item := range v.Items() {
		if !slices.ContainsFunc(p.OneOf, item.Equal) {
			choices := value.List(p.OneOf...).Strings()
			return &Mismatch{
				Problem: fmt.Sprintf("must be one of %s, not %s", strings.Join(choices, ", "), shown(item, p.Sensitive)),
				Hint:    diag.Suggest(item.String(), choices),
			}
		}
	}
	return nil
}

// A Mismatch says why a value does not fit a Prop.
type Mismatch struct {
	Problem string // completes "The property ...", without a full stop
	Hint    string
}

func (m *Mismatch) Error() string { return m.Problem }

func shown(v value.Value, sensitive bool) string {
	if sensitive {
		return "(sensitive)"
	}
	return v.Brief()
}

// choices makes a OneOf list.
func choices(names ...string) []value.Value { return value.Strings(names...).List() }
