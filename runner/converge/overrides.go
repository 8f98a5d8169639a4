package converge

import (
	"context"
	"errors"
	"slices"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// A postponed is an action that was left to a later step, and that a step in between may yet need.
type postponed struct {
	step     *plan.Step
	action   string
	whole    *turn
	override plan.Override
}

// A yielder leaves to later steps the part of a turn's work that they would undo.
type yielder struct {
	run  *run
	turn *turn

	reduced value.Value // the step's properties less what it leaves to later steps, unless null
}

// givesWay reports whether the turn leaves to later steps what they set.
func (y *yielder) givesWay() bool {
	t := y.turn
	return !t.record.Pruned && y.run.forced != t.of && (t.record.NotifiedBy == "" || slices.Contains(t.of.Actions, t.record.Action))
}

// applyOverrides takes out of the turn what the plan says that it leaves to later steps. It
// reports whether that is all of its action.
func (y *yielder) applyOverrides(ctx context.Context) (all bool) {
	t := y.turn
	y.reduced = value.Value{}
	if len(t.of.Overrides) == 0 || !y.givesWay() {
		return false
	}
	props := t.of.Props.Map().Clone()
	var items []*plan.Item
	for _, o := range t.of.Overrides {
		later := y.run.later.find(o.By)
		opposed, replaced := slices.Contains(o.Opposed, t.record.Action), slices.Contains(o.Replaced, t.record.Action)
		if later == nil || !opposed && !replaced && o.Item == nil && o.Props == nil || !y.run.willAct(ctx, later) {
			continue
		}
		switch {
		case opposed || o.Item != nil:
			if !y.run.isSettled(ctx, later) {
				continue
			}
		case (o.Used || !replaced) && y.isAbsent(ctx):
			continue
		}
		y.leaveTo(later)
		if opposed || replaced {
			return true
		}
		for _, name := range o.Props {
			props.Delete(name)
		}
		if o.Item != nil {
			items = append(items, o.Item)
		}
		y.reduced = props.Value()
	}
	applyItems(props, items)
	names := props.Get(t.subject().From)
	return items != nil && names.Kind() == value.ListKind && len(names.List()) == 0
}

// applyItems takes items out of the lists in props, or adds them.
func applyItems(props *value.Map, items []*plan.Item) {
	declared := props.Clone()
	for name, list := range declared.All() {
		var kept, added []value.Value
		dropped := map[int]bool{}
		for _, item := range items {
			switch {
			case !slices.Contains(item.Of, name) || len(list.List()) != len(declared.Get(item.Of[0]).List()):
			case item.Added != "":
				added = append(added, value.String(item.Added))
			default:
				dropped[item.Index] = true
			}
		}
		for i, entry := range list.List() {
			if !dropped[i] {
				kept = append(kept, entry)
			}
		}
		if len(dropped)+len(added) > 0 {
			props.Set(name, value.List(slices.Concat(kept, added)...))
		}
	}
}

// leaveTo notes that the turn has left something to a later step.
func (y *yielder) leaveTo(later *plan.Step) {
	t := y.turn
	if t.provider.readingBack || t.silent {
		return
	}
	if name := y.run.masks.Hide(later.ID) + " at " + later.Source; !slices.Contains(t.record.LeftTo, name) {
		t.record.LeftTo = append(t.record.LeftTo, name)
	}
	for _, o := range t.of.Overrides {
		if o.By == later.Key {
			y.postpone(later, o)
		}
	}
}

func (y *yielder) postpone(later *plan.Step, o plan.Override) {
	t := y.turn
	known := slices.ContainsFunc(y.run.postponed, func(p postponed) bool {
		return p.step == t.of && p.action == t.record.Action && p.override.By == o.By && p.override.Temporary == o.Temporary
	})
	if !known && !t.provider.readingBack && t.record.NotifiedBy == "" && !later.AsksOfItself() {
		y.run.postponed = append(y.run.postponed, postponed{step: t.of, action: t.record.Action, whole: t.whole, override: o})
	}
}

// willAct reports whether the guards of a step, and of the wholes around it, let it act now.
func (r *run) willAct(ctx context.Context, s *plan.Step) bool {
	for ; s != nil; s = r.later.wholeOf(s) {
		probe := r.silentTurn(s, "")
		probe.record.NotifiedBy = s.ID // so that no answer is kept for the step's own turn
		if reason, err := probe.guarded(ctx); reason != "" || err != nil {
			return false
		}
	}
	return true
}

// isSettled reports whether a step has nothing to do now, but for what it leaves to others in turn.
func (r *run) isSettled(ctx context.Context, s *plan.Step) bool {
	for _, action := range s.Actions {
		probe, reduced := r.silentTurn(s, action), *s
		if probe.yielder.applyOverrides(ctx) {
			continue
		}
		if !probe.yielder.reduced.IsNull() {
			reduced.Props = probe.yielder.reduced
		}
		isNeeded := func(c providers.Change) bool { // the removal of what a later step only makes again is not
			_, removes := c.Op.(host.Remove)
			return !removes || probe.yielder.needed(ctx, c).Op != nil
		}
		if changes, _, err := r.foresee(ctx, &reduced, []string{action}); err != nil || slices.ContainsFunc(changes, isNeeded) {
			return false
		}
	}
	return true
}

// isAbsent reports whether the thing that the turn manages is not there yet.
func (y *yielder) isAbsent(ctx context.Context) bool {
	t := y.turn
	if subject := t.subject(); subject.Fixed() {
		have, err := y.run.machine.Stat(subject.Name)
		return err == nil && !have.Exists()
	}
	changes, judged, err := y.run.foresee(ctx, t.of, t.of.RemovalActions())
	return judged && err == nil && len(changes) == 0
}

// needs reports whether the turn, which is about to run a command, may depend on a postponed
// action. A command that runs every time does so only within its own recipe, or that
// action would be taken, and undone, in every run.
func (y *yielder) needs(p postponed) bool {
	t := y.turn
	if !p.override.Temporary || t.isWithin(p.override.By) || t.isWithin(p.step.Key) {
		return false
	}
	return t.of.Recipe == p.step.Recipe || t.record.NotifiedBy == "" && (!t.of.Unguarded() || !t.alwaysActs())
}

func (t *turn) isWithin(key string) bool {
	return t != nil && (t.of.Key == key || t.whole.isWithin(key))
}

// needsPostponed reports whether postponed actions must come before proposals, or may be
// what an inspection has failed for want of.
func (y *yielder) needsPostponed(proposals []providers.Proposal, err error) bool {
	if len(y.run.postponed) == 0 {
		return false
	}
	runsCommand := slices.ContainsFunc(proposals, func(p providers.Proposal) bool { return p.Counts() && !onlyFiles(p.Change.Op) })
	return (runsCommand || errors.As(err, new(*host.MissingError))) && slices.ContainsFunc(y.run.postponed, y.needs)
}

// takePostponed takes, as declared, the postponed actions that fit. cause is the resource that needs them.
func (r *run) takePostponed(ctx context.Context, cause string, fits func(postponed) bool) bool {
	for {
		i := slices.IndexFunc(r.postponed, fits)
		if i < 0 {
			return true
		}
		p := r.postponed[i]
		same := func(other postponed) bool { return other.step == p.step && other.action == p.action }
		// What was postponed after p may need p, so p must not ask for it in turn.
		after := slices.DeleteFunc(slices.Clone(r.postponed[i:]), same)
		outer := r.forced
		r.forced, r.postponed = p.step, slices.DeleteFunc(r.postponed[:i], same)
		ok := r.answer(ctx, p.whole, p.step.Key, p.action, cause, nil)
		r.forced, r.postponed = outer, append(r.postponed, after...)
		if !ok {
			return false
		}
	}
}

// endOverride ends what was postponed for the turn's step. If a guard has skipped that step
// after all, the earlier one has the last word.
func (y *yielder) endOverride(ctx context.Context) bool {
	t := y.turn
	if len(y.run.postponed) == 0 || t.record.NotifiedBy != "" {
		return true
	}
	isOwn := func(p postponed) bool { return p.override.By == t.of.Key }
	if t.record.Status == Skipped && !t.record.HeldUp {
		return y.run.takePostponed(ctx, t.record.Resource, isOwn)
	}
	y.run.postponed = slices.DeleteFunc(y.run.postponed, isOwn)
	return true
}

func onlyFiles(op host.Op) bool {
	if op == nil {
		return true
	}
	_, everything := op.Touches()
	return !everything
}
