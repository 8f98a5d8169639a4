package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"simmer/internal/terminal"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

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
	left := stored
	var made, managed []*state.Part
	if !p.origins.own.Swept {
		if made, err = p.state.Parts(state.MadeLog); err != nil {
			return err
		}
		if managed, left, err = p.sweep(ctx, slices.Concat(stored, made)); err != nil {
			return err
		}
	}
	left = p.judgeEach(ctx, left)
	if !slices.Equal(left, stored) {
		if err := p.state.SetParts(state.UnmanagedLog, left); err != nil {
			return err
		}
	}
	if !slices.Equal(managed, made) {
		if err := p.state.SetParts(state.MadeLog, managed); err != nil {
			return err
		}
	}
	p.origins.noteSwept()
	return nil
}

// sweep parts the records of what some plan manages or names from those of what none does.
func (p *pruner) sweep(ctx context.Context, records []*state.Part) (managed, left []*state.Part, err error) {
	fresh := make(map[*plan.Step]bool, len(p.made)) // saveMade is about to record these
	for _, s := range p.made {
		fresh[s.step] = true
	}
	var except map[*plan.Step]bool
	if len(records) == 0 {
		except = fresh
	}
	steps, order := p.removableSteps(except)
	things, last := make([]string, len(records)), make(map[string]int, len(records))
	for i, part := range records {
		things[i] = thingOf(part.Step)
		last[things[i]] = i
	}
	present := sync.OnceValue(func() planSubjects { return subjectsOf(p.plan) })
	isManaged := func(c claim.Claim) bool { return p.anyPlanHas(ctx, present(), c) }
	for i, part := range records {
		switch s, planned := steps[things[i]]; {
		case last[things[i]] != i || !part.Made:
		case planned && s.owned: // it is its whole's now
		case planned:
			managed = append(managed, p.updated(part, s))
		case slices.ContainsFunc(subjects(part.Step), isManaged):
			managed = append(managed, part)
		case present().ids[part.Step.ID] && !part.Superseded: // as when a person's key is replaced
			earlier := *part.Step
			earlier.ID += " (earlier)"
			left = append(left, &state.Part{Step: &earlier, Made: true, Superseded: true})
		default:
			left = append(left, part)
		}
	}

	// A killed run, or an earlier release, has left no record here of the files that it created.
	created := sync.OnceValues(p.state.Created)
	for _, thing := range order {
		s := steps[thing]
		if _, known := last[thing]; known || fresh[s.step] || s.owned || s.path == "" || s.removes() {
			continue
		}
		paths, err := created()
		if err != nil {
			return nil, nil, err
		}
		if _, ours := paths[s.path]; !ours {
			continue
		}
		if part := p.recordOf(s); part != nil {
			managed = append(managed, part)
		}
	}
	return managed, left, nil
}

// updated returns the record of a thing as the plan now declares it, by which a change by hand is told.
// For a file, the record of its content tells that.
func (p *pruner) updated(part *state.Part, s placedStep) *state.Part {
	if s.removes() || s.path != "" && s.step.ID == part.Step.ID && s.step.Provider == "file" {
		return part
	}
	return cmp.Or(p.recordOf(s), part)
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
		switch found.Status {
		case "found":
			names = append(names, found.Label())
		case "kept":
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
