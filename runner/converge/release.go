package converge

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"simmer/resources"
	"simmer/runner/plan"
)

// progress tells which actions of a plan with throttles got through.
type progress struct {
	outcomes map[stepAction]outcome // of the last turn at each
	extra    []stepAction           // those that were taken outside their order
	mainEnd  int                    // the run's entries when the main order ended
}

// A stepAction is one action of one step.
type stepAction struct {
	step   *plan.Step
	action string
}

type outcome struct {
	through bool
	entries int      // the run's, when the turn ended
	outer   []string // the throttles around it
}

// noteOutcome records how a turn has ended. An ignored failure counts as getting through.
func (t *throttles) noteOutcome(s *plan.Step, record *Step, outer []string) {
	if !t.active() {
		return
	}
	p, a := &t.progress, stepAction{s, record.Action}
	if p.outcomes == nil {
		p.outcomes = map[stepAction]outcome{}
	}
	through := !record.HeldUp && record.Waits == "" && (record.Status != Failed || record.Ignored)
	p.outcomes[a] = outcome{through, t.entries, outer}
	if record.NotifiedBy != "" || record.Pruned {
		p.extra = append(p.extra, a)
	}
}

func (t *throttles) endMainOrder() { t.progress.mainEnd = t.entries }

// eachAction calls visit for every action that steps are declared with.
func eachAction(steps []*plan.Step, visit func(stepAction)) {
	for _, s := range steps {
		for _, action := range s.Actions {
			if action != resources.Nothing {
				visit(stepAction{s, action})
			}
		}
	}
}

// unfinished returns, for each throttle, some work inside it that rules out freeing its slot.
func (t *throttles) unfinished() map[string]string {
	p, why := &t.progress, map[string]string{}
	var blame func(a stepAction, outer []string, entries int, how string, owed bool)
	blame = func(a stepAction, outer []string, entries int, how string, owed bool) {
		if o, taken := p.outcomes[a]; taken && !owed {
			entries = o.entries
			if o.through {
				return
			}
		}
		names := inside(outer, a.step, a.action)
		for _, name := range names {
			// What went wrong before the node acted is no reason to keep others out.
			if s := t.slot(name); why[name] == "" && (s.inherited || entries >= s.entry) {
				why[name] = fmt.Sprintf("%s of %s %s", a.action, a.step.ID, how)
			}
		}
		eachAction(a.step.Parts[a.action], func(part stepAction) { blame(part, names, entries, how, owed) })
	}
	const stuck = "did not get through"
	for _, a := range p.extra {
		blame(a, p.outcomes[a].outer, 0, stuck, false)
	}
	eachAction(t.plan.Steps, func(a stepAction) { blame(a, nil, p.mainEnd, stuck, false) })
	for _, owed := range t.state.Notifications.Owed() {
		if s := t.index.find(owed.Target); s != nil {
			blame(stepAction{s, owed.Action}, t.index.around(s), math.MaxInt, "is still owed", true)
			continue
		}
		if t.whole { // it is kept for another plan, or until it is dismissed
			continue
		}
		for name := range t.slots { // the part of the plan that it is in may be inside any
			if why[name] == "" {
				why[name] = fmt.Sprintf("%s of %s is still owed", owed.Action, owed.Target)
			}
		}
	}
	return why
}

// inheritSlots finds the slots of earlier runs, once. The state directory's list serves
// a run that cannot ask the fleet, or may not since it covers only part of a plan.
func (t *throttles) inheritSlots(ctx context.Context) {
	if t.looked || t.fleet == nil {
		return
	}
	t.looked = true
	names, err := t.state.Slots()
	t.noted = names
	if err != nil {
		t.report.warn(err.Error())
	}
	shown := false
	if t.whole && !t.report.result.Interrupted {
		if held, err := t.fleet.Held(ctx); err != nil {
			t.report.warn("cannot tell which throttles the node holds a slot in: " + err.Error())
		} else {
			names, shown = held, true
		}
	}
	for _, name := range names {
		s := t.slot(name)
		s.inherited, s.held = true, shown
	}
}

// noteSlots brings the state directory's list up to date.
func (t *throttles) noteSlots(names []string) error {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if slices.Equal(names, t.noted) {
		return nil
	}
	err := t.state.SetSlots(names)
	if err == nil {
		t.noted = names
	}
	return err
}

// leave ends a real run that has taken its steps: it frees the slots that it may, and
// waits for the health checks.
func (t *throttles) leave(ctx context.Context, rebootOwed bool) {
	t.inheritSlots(ctx)
	complete := t.whole && t.report.result.OK() && t.report.result.Waiting == nil && !rebootOwed
	var unnamed []string
	if len(t.slots) > 0 {
		unfinished := t.unfinished()
		for _, name := range slices.Sorted(maps.Keys(t.slots)) {
			switch s, throttle := t.slot(name), t.plan.Throttle(name); {
			case !s.inherited && !s.held && s.entry == 0:
			case !s.inherited && s.entry == 0 && (t.control.denial != nil || !t.control.stopping(ctx)): // the turn that took it could not go on
				t.free(ctx, name)
			case throttle == nil:
				unnamed = append(unnamed, name)
			default:
				t.leaveThrottle(ctx, *throttle, unfinished[name], complete, rebootOwed)
			}
		}
	}
	if complete && t.report.result.OK() && !t.health.checked {
		if err := t.health.checkAll(ctx); err != nil && !t.report.result.Interrupted {
			t.report.failToo(err)
		}
	}
	for _, name := range unnamed {
		if complete && t.report.result.OK() && t.slot(name).held {
			t.free(ctx, name)
		} else {
			t.keep(name, "the plan no longer has it, and only a whole run that succeeds frees it")
		}
	}
	slices.Sort(t.report.result.Holding)
	if t.fleet != nil {
		t.report.fail(t.noteSlots(t.report.result.Holding))
	}
}

func (t *throttles) leaveThrottle(ctx context.Context, throttle plan.Throttle, why string, complete, rebootOwed bool) {
	switch s := t.slot(throttle.Name); {
	case t.control.stopping(ctx):
		why = errInterrupted.Error()
	case why != "":
	case rebootOwed:
		why = "the node has yet to reboot"
	case s.inherited && !t.whole:
		why = "an earlier run took it, and this one covers only part of the plan"
	case t.fleet != nil && !s.held:
		why = "the fleet cannot be reached"
	}
	if why != "" {
		t.keep(throttle.Name, why)
		return
	}
	var err error
	if len(throttle.Until) > 0 {
		err = t.health.await(ctx, until(throttle))
	}
	if err == nil && (complete || len(throttle.Until) == 0) {
		err = t.health.checkAll(ctx)
	}
	switch {
	case err == nil:
		t.free(ctx, throttle.Name)
	case t.report.result.Interrupted:
		t.keep(throttle.Name, errInterrupted.Error())
	case t.fleet == nil:
		t.report.failToo(err)
	default:
		t.report.result.Holding = append(t.report.result.Holding, throttle.Name)
		t.report.failToo(fmt.Errorf("%w;\nthe node keeps its slot until a later run passes, or until \"simmer fleet throttle free %s %s\"", err, throttle.Name, t.plan.Node))
	}
}

func (t *throttles) keep(throttle, why string) {
	if t.fleet != nil {
		t.report.result.Holding = append(t.report.result.Holding, throttle)
		t.report.info(fmt.Sprintf("keeping the slot in throttle %q: %s", throttle, why))
	}
}

func (t *throttles) free(ctx context.Context, throttle string) {
	if t.fleet == nil {
		return
	}
	if err := t.fleet.Release(ctx, throttle); err != nil {
		t.report.result.Holding = append(t.report.result.Holding, throttle)
		t.report.warn(fmt.Sprintf("cannot free the slot in throttle %q, which is left to the next run: %v", throttle, err))
	}
}
