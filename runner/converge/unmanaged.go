package converge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"simmer/internal/terminal"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// saveMade records what the run has made.
func (p *pruner) saveMade() error {
	if len(p.made) == 0 {
		return nil
	}
	return p.state.AddMade(p.made)
}

// judgeUnmanaged reports or removes what simmer has made, and no plan manages any more. The record of
// what it has made is read only once for each plan, so that a run with nothing to change does not pay for it.
func (p *pruner) judgeUnmanaged(ctx context.Context) error {
	if !p.seesWholePlan() || p.origins.id == "" || p.control.stopping(ctx) {
		return nil
	}
	stored, err := p.state.Parts(state.UnmanagedLog)
	if err != nil {
		return err
	}
	left, sweeps := stored, !p.origins.own.Swept
	var managed []*state.Part
	if sweeps {
		made, err := p.state.Parts(state.MadeLog)
		if err != nil {
			return err
		}
		managed, left = p.sortByManaged(ctx, latest(slices.Concat(stored, made)))
		sweeps = len(stored)+len(made) > 0
	}
	left = p.judgeEach(ctx, left)
	if !slices.Equal(left, stored) {
		if err := p.state.SetParts(state.UnmanagedLog, left); err != nil {
			return err
		}
	}
	if sweeps {
		if err := p.state.SetParts(state.MadeLog, managed); err != nil {
			return err
		}
	}
	p.origins.noteSwept()
	return nil
}

// latest returns the last record of each thing, unless it says that the thing has been removed.
func latest(records []*state.Part) (parts []*state.Part) {
	seen := map[string]bool{}
	for _, part := range slices.Backward(records) {
		thing := thingOf(part.Step)
		if !seen[thing] && part.Made {
			parts = append(parts, part)
		}
		seen[thing] = true
	}
	slices.Reverse(parts)
	return parts
}

// sortByManaged parts what some plan manages or names from what none does. It brings the former's steps up to date.
func (p *pruner) sortByManaged(ctx context.Context, parts []*state.Part) (managed, left []*state.Part) {
	if len(parts) == 0 {
		return nil, nil
	}
	present, steps := subjectsOf(p.plan), map[string]*plan.Step{}
	for s := range p.plan.All() {
		if s.Parts == nil && s.RemovalActions() != nil && !p.plan.Scripted(s) {
			steps[thingOf(s)] = s
		}
	}
	for _, part := range parts {
		s := steps[thingOf(part.Step)]
		if s != nil && s.Owner != "" { // it is its whole's now
			continue
		}
		if s != nil && !s.Builtin().OnlyRemoves(s.Actions) {
			if current := p.removalOf(s, part.Step.Sensitive || s.Sensitive || s.Hides != nil); current != nil {
				if part.Step.Owner != "" {
					current.Owner, current.Source = part.Step.Owner, part.Step.Source
				}
				part = &state.Part{Step: current, Made: true}
			}
		}
		isManaged := func(c claim.Claim) bool { return p.anyPlanHas(ctx, present, c) }
		if s != nil || slices.ContainsFunc(subjects(part.Step), isManaged) {
			managed = append(managed, part)
			continue
		}
		if present.ids[part.Step.ID] && !part.Superseded { // as when a person's key is replaced
			earlier := *part.Step
			earlier.ID += " (earlier)"
			part = &state.Part{Step: &earlier, Made: true, Superseded: true}
		}
		left = append(left, part)
	}
	return managed, left
}

// anyPlanHas reports whether a plan of this machine manages a thing or the file that it is a part of, or names it.
func (p *pruner) anyPlanHas(ctx context.Context, present planSubjects, c claim.Claim) bool {
	whole := c.ID()
	whole.Part = ""
	if present.managed[c.ID()] || present.used[c.ID()] || c.Role == claim.Edits && present.owned[whole] {
		return true
	}
	return slices.ContainsFunc(p.origins.otherPlans(ctx), func(other *otherPlan) bool {
		return other.damage != nil || other.things[state.Stored(c).Claim().ID()]
	})
}

// judgeEach deals with the parts, last first, and returns those that are still there.
func (p *pruner) judgeEach(ctx context.Context, parts []*state.Part) (left []*state.Part) {
	p.judging = true
	defer func() { p.judging = false }()
	var names []string
	for _, part := range slices.Backward(parts) {
		if p.control.stopping(ctx) {
			left = append(left, part)
			continue
		}
		found := p.judgeOne(ctx, part)
		if found == nil {
			continue
		}
		p.report.result.Unmanaged = append(p.report.result.Unmanaged, *found)
		if found.Status == "removed" {
			continue
		}
		left = append(left, part)
		if found.Status == "found" {
			names = append(names, found.Label())
		} else if found.Status == "kept" {
			p.report.emit(Event{Kind: Logged, Level: slog.LevelWarn, Text: found.Label() + " is left alone: " + found.Reason})
		}
	}
	if len(names) > 0 {
		const named = 5
		p.report.emit(Event{Kind: Logged, Level: slog.LevelWarn, Text: fmt.Sprintf(
			`simmer created, and no longer manages: %s; --prune-all removes such things, and "simmer dismiss --unmanaged" forgets them`,
			terminal.List(names, named))})
	}
	slices.Reverse(left)
	return left
}

// judgeOne returns nil for a part that is gone, or is no longer simmer's to speak of.
func (p *pruner) judgeOne(ctx context.Context, part *state.Part) *Orphan {
	s := part.Step
	things := subjects(s)
	if len(things) == 0 || p.inCache(things[0]) {
		return nil
	}
	gone, objection := p.examine(ctx, part)
	subject := things[0]
	replaced := subject.Role == claim.Owns && subject.Thing == claim.File && errors.Is(objection, errNotCreated)
	if gone || replaced {
		return nil
	}
	found := &Orphan{Resource: s.ID, Owner: s.Owner, Source: s.Source, Status: "found"}
	if objection != nil {
		found.Reason = p.steps.explain(s, objection)
	}
	switch {
	case !p.all:
	case p.belongsElsewhere(ctx, s):
		found.Status, found.Reason = "kept", "another plan has come to manage it"
	case objection != nil:
		found.Status = "kept"
	default:
		found.Status, found.Reason = p.remove(ctx, s)
	}
	return found
}

// inCache reports whether a claim is on something in the cookbooks' cache_dir, which is nobody's concern.
func (p *pruner) inCache(c claim.Claim) bool {
	return c.Fixed() && p.plan.CacheDir != "" && host.Within(c.Name, p.plan.CacheDir)
}

// Label names o for people.
func (o Orphan) Label() string {
	if o.Owner == "" {
		return o.Resource
	}
	return o.Resource + " of " + o.Owner
}
