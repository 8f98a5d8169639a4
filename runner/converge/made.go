package converge

import (
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// This file records what a run makes that no whole owns, so that a later run can tell when no plan manages it.

// recordsMaking reports whether the turn's step is one whose making is recorded. Packages are left out, since
// they are installed together.
func (t *turn) recordsMaking() bool {
	if t.run.dry || t.run.origins.id == "" || !t.run.pruner.canRemove(t.of) || t.prunes() {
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
	t.run.pruner.made = append(t.run.pruner.made, madeStep{placedStep{step: t.of, top: top.of, sensitive: t.sensitive}, removed})
}

// A madeStep is one that has made its thing in this run, or removed it.
type madeStep struct {
	placedStep
	removed bool
}

// saveMade records what the run has made.
func (p *pruner) saveMade() error {
	return p.state.AddMade(func(yield func(*state.Part) bool) {
		for _, s := range p.made {
			part := p.recordOf(s.placedStep)
			if part == nil {
				continue
			}
			part.Made = !s.removed
			if !yield(part) {
				return
			}
		}
	})
}

// A placedStep is a step, with what the wholes around it add.
type placedStep struct {
	step, top        *plan.Step // top is the one of the main order
	sensitive, owned bool
	path             string // of the file, link or folder that it stands for, if it does
}

func (s placedStep) removes() bool { return s.step.Builtin().OnlyRemoves(s.step.Actions) }

// removableSteps returns the last step of the plan for each thing that canRemove, and those things in order.
// It passes over the steps that are among those given.
func (p *pruner) removableSteps(except map[*plan.Step]bool) (steps map[string]placedStep, order []string) {
	steps = map[string]placedStep{}
	var add func(s placedStep)
	add = func(s placedStep) {
		s.sensitive = s.sensitive || s.step.Sensitive || s.step.Hides != nil
		s.owned = s.owned || s.step.Owner != ""
		for _, action := range s.step.Actions {
			for _, part := range s.step.Parts[action] {
				add(placedStep{step: part, top: s.top, sensitive: s.sensitive, owned: s.owned})
			}
		}
		if except[s.step] || !p.canRemove(s.step) {
			return
		}
		claims := subjects(s.step)
		if len(claims) > 0 && claims[0].Role == claim.Owns && claims[0].Fixed() {
			s.path = claims[0].Name
		}
		thing := joinIDs(claims)
		if _, known := steps[thing]; !known {
			order = append(order, thing)
		}
		steps[thing] = s
	}
	for _, s := range p.plan.Steps {
		add(placedStep{step: s, top: s})
	}
	return steps, order
}

// canRemove reports whether a built-in provider can take away what s manages. A
// cookbook's provider may be gone when the step is.
func (p *pruner) canRemove(s *plan.Step) bool {
	return s.Parts == nil && s.RemovalActions() != nil && !p.plan.Scripted(s)
}

// recordOf returns the record that a step has made its thing, or nil. See removalOf.
func (p *pruner) recordOf(s placedStep) *state.Part {
	removal := p.removalOf(s.step, s.sensitive)
	if removal == nil {
		return nil
	}
	if s.top != s.step {
		removal.Owner, removal.Source = p.report.masks.Hide(s.top.ID), s.top.Source
	}
	return &state.Part{Step: removal, Made: true}
}

// removalOf returns what it takes to remove the thing that s manages, with no secret in it, or nil if that needs one.
func (p *pruner) removalOf(s *plan.Step, sensitive bool) *plan.Step {
	hide := p.report.masks.Hide
	if hide(s.ID) != s.ID {
		return nil
	}
	props, needless := value.NewMap(s.Props.Map().Len()), p.owned.needlessProps(s, s.RemovalActions())
	for name, v := range s.Props.Map().All() {
		prop := s.Builtin().Props.Find(name)
		switch {
		case slices.Contains(needless, name):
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
	claims := subjects(kept)
	if len(claims) == 0 || !claims[0].Known() || joinIDs(claims) != thingOf(s) {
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
func thingOf(s *plan.Step) string { return joinIDs(subjects(s)) }

func joinIDs(claims []claim.Claim) string {
	var fields []string
	for _, c := range claims {
		id := c.ID()
		fields = append(fields, string(id.Thing), id.Name, id.Part, id.Home)
	}
	return strings.Join(fields, "\x01")
}
