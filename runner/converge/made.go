package converge

import (
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// This file records what a run makes that no whole owns, so that a later run can tell when no plan manages it.

// recordsMaking reports whether the turn's step is one whose making is recorded. Packages are left out, since
// they are installed together, and so are cookbooks' providers, which may be gone when the step is.
func (t *turn) recordsMaking() bool {
	s := t.of
	if t.run.dry || t.run.origins.id == "" || s.Parts != nil || s.RemovalActions() == nil || t.run.plan.Scripted(s) || t.prunes() {
		return false
	}
	for u := t; u != nil; u = u.whole {
		if u.of.Owner != "" {
			return false
		}
	}
	return t.subject().Thing != claim.Package && t.subject().Decides()
}

// noteMade records that a finished turn has made its thing, or removed it.
func (t *turn) noteMade() {
	if !t.record.changed || !t.probed || t.of.Owner != "" {
		return
	}
	removed := slices.Contains(t.of.Builtin().Removes, t.record.Action)
	if !removed && !t.wasAbsent {
		return
	}
	top := t
	for top.whole != nil {
		top = top.whole
	}
	if s := t.run.pruner.removalOf(t.of, t.sensitive); s != nil {
		if top != t {
			s.Owner, s.Source = top.record.Resource, top.record.Source
		}
		t.run.pruner.made = append(t.run.pruner.made, &state.Part{Step: s, Made: !removed})
	}
}

// removalOf returns what it takes to remove the thing that s manages, with no secret in it, or nil if that needs one.
func (p *pruner) removalOf(s *plan.Step, sensitive bool) *plan.Step {
	hide := p.report.masks.Hide
	if hide(s.ID) != s.ID {
		return nil
	}
	props := &value.Map{}
	for name, v := range p.owned.forRemoval(s, s.RemovalActions()).Props.Map().All() {
		prop := s.Builtin().Props.Find(name)
		switch {
		case prop == nil || slices.Contains(s.Hides, name) || v.HasDeferred() || v.Holds(value.BlobKind) || masked(v, hide):
		case name == "manage_home" && s.Builtin().Name == "user": // the files in a home are its user's
		case (s.Private || sensitive && s.Hides == nil) && !prop.Shown() && !prop.FromName && v.Kind() != value.BoolKind:
		default:
			props.Set(name, v)
		}
	}
	kept := &plan.Step{
		ID: s.ID, Key: s.Key, Type: s.Builtin().Name, Name: s.Name, Provider: s.Provider, Source: s.Source, Props: props.Value(),
		Actions: s.Actions, Removal: s.RemovalActions(), Timeout: s.Timeout, Sensitive: sensitive,
	}
	if subjects := subjects(kept); len(subjects) == 0 || !subjects[0].Known() || thingOf(kept) != thingOf(s) {
		return nil
	}
	return kept
}

// masked reports whether hide would change some text in v.
func masked(v value.Value, hide func(string) string) (found bool) {
	switch v.Kind() {
	case value.ListKind:
		return slices.ContainsFunc(v.List(), func(item value.Value) bool { return masked(item, hide) })
	case value.MapKind:
		for key, item := range v.Map().All() {
			found = found || hide(key) != key || masked(item, hide)
		}
		return found
	}
	return hide(v.String()) != v.String()
}

// thingOf returns text that is equal for two steps about the same thing.
func thingOf(s *plan.Step) string {
	var ids []string
	for _, c := range subjects(s) {
		ids = append(ids, fmt.Sprintf("%q", c.ID()))
	}
	return strings.Join(ids, " ")
}
