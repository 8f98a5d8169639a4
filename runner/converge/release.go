package converge

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"

	"simmer/resources"
	"simmer/runner/plan"
)

// progress tells which actions of a plan with throttles got through.
type progress struct {
	outcomes map[deed]outcome // of the last turn at each
	extra    []deed           // those that were taken outside their order
	mainEnd  int              // the run's entries when the main order ended
}

// A deed is one action of one step.
type deed struct {
	step   *plan.Step
	action string
}

type outcome struct {
	through bool
	entries int      // the run's, when the turn ended
	outer   []string // the throttles around it
}

// noteOutcome records how a turn has ended. An ignored failure counts as getting through.
func (t *turn) noteOutcome() {
	if !t.throttled() {
		return
	}
	p, d, record := &t.throttling.progress, deed{t.of, t.record.Action}, t.record
	if p.outcomes == nil {
		p.outcomes = map[deed]outcome{}
	}
	through := !record.HeldUp && record.Waits == "" && (record.Status != Failed || record.Ignored)
	p.outcomes[d] = (outcome{through, t.throttling.entries, t.outerThrottles()})
	if record.NotifiedBy != "" || record.Pruned {
		p.extra = append(p.extra, d)
	}
}

// eachDeed calls visit for every action that steps are declared with.
func eachDeed(steps []*plan.Step, visit func(deed)) {
	for _, s := range steps {
		for _, action := range s.Actions {
			if action != resources.Nothing {
				visit(deed{s, action})
			}
		}
	}
}

// unfinished returns, for each throttle, some work inside it that rules out freeing its slot.
func (r *run) unfinished() map[string]string {
	p, why := &r.throttling.progress, map[string]string{}
	var blame func(d deed, outer []string, entries int, how string, owed bool)
	blame = func(d deed, outer []string, entries int, how string, owed bool) {
		if o, taken := p.outcomes[d]; taken && !owed {
			entries = o.entries
			if o.through {
				return
			}
		}
		names := inside(outer, d.step, d.action)
		for _, name := range names {
			// What went wrong before the node acted is no reason to keep others out.
			if s := r.stay(name); why[name] == "" && (s.inherited || entries >= s.entry) {
				why[name] = fmt.Sprintf("%s of %s %s", d.action, d.step.ID, how)
			}
		}
		eachDeed(d.step.Parts[d.action], func(part deed) { blame(part, names, entries, how, owed) })
	}
	const stuck = "did not get through"
	for _, d := range p.extra {
		blame(d, p.outcomes[d].outer, 0, stuck, false)
	}
	eachDeed(r.plan.Steps, func(d deed) { blame(d, nil, p.mainEnd, stuck, false) })
	for _, debt := range r.state.Owed() {
		if s := r.step(debt.Target); s != nil {
			blame(deed{s, debt.Action}, r.around(s), math.MaxInt, "is still owed", true)
			continue
		}
		if r.whole() { // it is kept for another plan, or until it is dismissed
			continue
		}
		for name := range r.throttling.stays { // the part of the plan that it is in may be inside any
			if why[name] == "" {
				why[name] = fmt.Sprintf("%s of %s is still owed", debt.Action, debt.Target)
			}
		}
	}
	return why
}

func (r *run) whole() bool { return r.Whole || !r.plan.Partial }

// inheritSlots finds the slots of earlier runs, once. The state directory's list serves
// a run that cannot ask the fleet, or may not since it covers only part of a plan.
func (r *run) inheritSlots(ctx context.Context) {
	if r.throttling.looked || r.Slots == nil {
		return
	}
	r.throttling.looked = true
	names, err := r.state.Slots()
	r.throttling.noted = names
	if err != nil {
		r.warn(err.Error())
	}
	shown := false
	if r.whole() && !r.result.Interrupted {
		if held, err := r.Slots.Held(ctx); err != nil {
			r.warn("cannot tell which throttles the node holds a slot in: " + err.Error())
		} else {
			names, shown = held, true
		}
	}
	for _, name := range names {
		s := r.stay(name)
		s.inherited, s.held = true, shown
	}
}

// noteSlots brings the state directory's list up to date.
func (r *run) noteSlots(names []string) error {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if slices.Equal(names, r.throttling.noted) {
		return nil
	}
	err := r.state.SetSlots(names)
	if err == nil {
		r.throttling.noted = names
	}
	return err
}

// leave ends a run that has taken its steps: it frees the slots that it may, and
// waits for the health checks.
func (r *run) leave(ctx context.Context) {
	if r.dry {
		return
	}
	r.inheritSlots(ctx)
	complete := r.whole() && r.result.OK() && r.result.Waiting == nil && r.reboot.request == nil
	var unnamed []string
	if len(r.throttling.stays) > 0 {
		unfinished := r.unfinished()
		for _, name := range slices.Sorted(maps.Keys(r.throttling.stays)) {
			switch s, throttle := r.stay(name), r.plan.Throttle(name); {
			case !s.inherited && !s.held && s.entry == 0:
			case !s.inherited && s.entry == 0 && (r.denial != nil || !r.stopping(ctx)): // the turn that took it could not go on
				r.free(ctx, name)
			case throttle == nil:
				unnamed = append(unnamed, name)
			default:
				r.leaveThrottle(ctx, *throttle, unfinished[name], complete)
			}
		}
	}
	if complete && r.result.OK() && !r.throttling.checked {
		if err := r.health(ctx); err != nil && !r.result.Interrupted {
			r.failToo(err)
		}
	}
	for _, name := range unnamed {
		if complete && r.result.OK() && r.stay(name).held {
			r.free(ctx, name)
		} else {
			r.keep(name, "the plan no longer has it, and only a whole run that succeeds frees it")
		}
	}
	slices.Sort(r.result.Holding)
	if r.Slots != nil {
		r.fail(r.noteSlots(r.result.Holding))
	}
}

func (r *run) leaveThrottle(ctx context.Context, throttle plan.Throttle, why string, complete bool) {
	switch s := r.stay(throttle.Name); {
	case r.stopping(ctx):
		why = errInterrupted.Error()
	case why != "":
	case r.reboot.request != nil:
		why = "the node has yet to reboot"
	case s.inherited && !r.whole():
		why = "an earlier run took it, and this one covers only part of the plan"
	case r.Slots != nil && !s.held:
		why = "the fleet cannot be reached"
	}
	if why != "" {
		r.keep(throttle.Name, why)
		return
	}
	var err error
	if len(throttle.Until) > 0 {
		err = r.await(ctx, until(throttle))
	}
	if err == nil && (complete || len(throttle.Until) == 0) {
		err = r.health(ctx)
	}
	switch {
	case err == nil:
		r.free(ctx, throttle.Name)
	case r.result.Interrupted:
		r.keep(throttle.Name, errInterrupted.Error())
	case r.Slots == nil:
		r.failToo(err)
	default:
		r.result.Holding = append(r.result.Holding, throttle.Name)
		r.failToo(fmt.Errorf("%w;\nthe node keeps its slot until a later run passes, or until \"simmer fleet throttle free %s %s\"", err, throttle.Name, r.plan.Node))
	}
}

func (r *run) keep(throttle, why string) {
	if r.Slots != nil {
		r.result.Holding = append(r.result.Holding, throttle)
		r.emit(Event{Kind: Logged, Level: slog.LevelInfo, Text: r.masks.Hide(fmt.Sprintf("keeping the slot in throttle %q: %s", throttle, why))})
	}
}

func (r *run) free(ctx context.Context, throttle string) {
	if r.Slots == nil {
		return
	}
	if err := r.Slots.Release(ctx, throttle); err != nil {
		r.result.Holding = append(r.result.Holding, throttle)
		r.warn(fmt.Sprintf("cannot free the slot in throttle %q, which is left to the next run: %v", throttle, err))
	}
}
