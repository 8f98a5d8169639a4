package converge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"simmer/runner/plan"
	"simmer/runner/state"
)

// throttles takes the slots that a run's steps need, and frees them when the node is well.
type throttles struct {
	plan    *plan.Plan
	index   *stepIndex
	fleet   Slots // nil without a fleet
	state   *state.Dir
	report  *reporter
	control *control
	health  *healthChecker // stands in for the until of a throttle that has none
	dry     bool
	whole   bool // the plan is all that the node runs

	slots   map[string]*slot // by throttle
	retired *plan.Plan       // the one that had the orphan which is being pruned
	noted   []string         // the state directory's list of slots
	looked  bool             // for the slots of earlier runs

	entries  int      // counts the throttles in which the run has acted, and so orders events against them
	refusal  error    // why the last turn stopped its order, if that was for want of a slot
	limits   []*limit // of the wholes that are running
	progress progress
}

// A slot is the node's place in one throttle. It may be held across runs.
type slot struct {
	inherited bool // an earlier run took it
	held      bool // the fleet has shown this run the slot
	acquired  bool
	entry     int   // its place among the run's entries, or zero if the run has not acted inside
	refusal   error // why the run got no slot
}

func (t *throttles) slot(name string) *slot {
	if t.slots[name] == nil {
		t.slots[name] = &slot{}
	}
	return t.slots[name]
}

// refused is the error of a turn that got no slot, or that had to follow one which got none.
type refused struct{ Wait }

func (e refused) Error() string {
	return fmt.Sprintf("it waits for a slot in throttle %q: %s", e.Throttle, e.Reason)
}

// waitsError starts the Error of a run that has only stopped for a slot.
const waitsError = "the run waits for a slot in throttle "

// inside returns outer with the throttles that cover an action of s itself, in name order.
func inside(outer []string, s *plan.Step, action string) []string {
	for _, in := range s.Throttles {
		if i, has := slices.BinarySearch(outer, in.Throttle); !has && in.Covers(action) {
			outer = slices.Insert(slices.Clip(outer), i, in.Throttle)
		}
	}
	return outer
}

// active reports whether any step of the run can be inside a throttle.
func (t *throttles) active() bool { return t.plan.Throttles != nil || t.retired != nil }

// outerThrottles returns those of the wholes that the turn is a part of, running or not.
func (t *turn) outerThrottles() []string {
	switch {
	case !t.run.throttles.active():
		return nil
	case t.whole != nil:
		return t.whole.throttles()
	}
	return t.run.index.around(t.of)
}

// throttles returns all that the turn is inside, in name order.
func (t *turn) throttles() []string { return inside(t.outerThrottles(), t.of, t.record.Action) }

// mustEnter reports whether the run has yet to act in one of the named throttles.
func (t *throttles) mustEnter(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return t.slot(name).entry == 0 })
}

// enter takes the slots of the named throttles, for the step that has the record.
func (t *throttles) enter(ctx context.Context, names []string, record *Step) error {
	if !t.mustEnter(names) {
		return nil
	}
	for _, name := range names { // one that has refused would make the others wait for nothing
		if err := t.slot(name).refusal; err != nil {
			return err
		}
	}
	for _, name := range names {
		switch s := t.slot(name); {
		case s.entry != 0 || s.acquired:
		case t.dry:
			t.report.say(record, fmt.Sprintf("%s would need a slot in throttle %q", record.Resource, name))
		case t.fleet != nil:
			if err := t.acquire(ctx, name, record); err != nil {
				return err
			}
		}
	}
	if err := t.control.consent(); err != nil { // only now, since a queue can outlast it
		return err
	}
	if t.fleet != nil && !t.dry {
		if err := t.noteSlots(slices.Concat(t.noted, names)); err != nil {
			return fmt.Errorf("cannot record its slot, so nothing was changed: %w", err)
		}
	}
	for _, name := range names {
		if s := t.slot(name); s.entry == 0 {
			t.entries++
			s.entry = t.entries
		}
	}
	return nil
}

func (t *throttles) acquire(ctx context.Context, name string, record *Step) error {
	throttle := t.plan.Throttle(name)
	if throttle == nil && t.retired != nil {
		throttle = t.retired.Throttle(name)
	}
	if throttle == nil {
		return fmt.Errorf("cannot find throttle %q; compile the plan again", name)
	}
	t.state.Machine.Unstage()
	defer t.pauseLimits()()
	t.inheritSlots(ctx) // afterwards, an old slot could not be told from a new one

	patience, giveUp := context.WithTimeout(context.WithoutCancel(ctx), seconds(throttle.Wait))
	defer giveUp()
	go t.control.cancelOnStop(patience, giveUp)
	s, waited := t.slot(name), false
	err := t.fleet.Acquire(ctx, name, throttle.Max, patience.Done(), func(why string) {
		waited = true
		t.report.say(record, fmt.Sprintf("%s waits up to %v for a slot in throttle %q: %s", record.Resource, seconds(throttle.Wait), name, why))
	})
	if err != nil {
		wait := Wait{Throttle: name, Max: throttle.Max, Reason: t.report.masks.Hide(err.Error())}
		s.refusal, t.report.result.Waiting = refused{wait}, append(t.report.result.Waiting, wait)
		return s.refusal
	}
	s.held, s.acquired = true, true
	if waited {
		t.report.say(record, fmt.Sprintf("%s has a slot in throttle %q", record.Resource, name))
	}
	return nil
}

// wait concludes a turn that has been refused. A whole keeps what its earlier parts changed.
func (t *turn) wait(ctx context.Context, e refused) {
	t.record.Status, t.record.Reason, t.record.Waits = Skipped, e.Error(), e.Throttle
	if t.record.changed {
		t.record.Status = Changed
	}
	if !t.run.control.stopping(ctx) && !t.run.notifier.draining && t.run.result.Error == "" {
		t.run.result.Error = fmt.Sprintf("%s%q: %s", waitsError, e.Throttle, e.Reason)
	}
}

// stoppedBy returns why the turn that has just ended stopped its order: its refusal if
// it had one, and otherwise failure.
func (t *throttles) stoppedBy(failure string) error {
	if t.refusal != nil {
		return t.refusal
	}
	return heldUp{failure}
}

// A limit is the timeout of a whole, which does not run while a part waits for a slot.
type limit struct {
	timer *time.Timer
	end   time.Time
}

// limited returns ctx with the timeout of one try.
func (t *throttles) limited(ctx context.Context, s *plan.Step) (context.Context, context.CancelFunc) {
	length := seconds(s.Timeout)
	if s.Parts == nil || !t.active() {
		return context.WithTimeoutCause(ctx, length, timeout{length})
	}
	ctx, cancel := context.WithCancelCause(ctx)
	l := &limit{time.AfterFunc(length, func() { cancel(timeout{length}) }), time.Now().Add(length)}
	depth := len(t.limits)
	t.limits = append(t.limits, l)
	return ctx, func() {
		t.limits = t.limits[:depth]
		l.timer.Stop()
		cancel(nil)
	}
}

func (t *throttles) pauseLimits() (resume func()) {
	began := time.Now()
	for _, l := range t.limits {
		l.timer.Stop()
	}
	return func() {
		for _, l := range t.limits {
			l.end = l.end.Add(time.Since(began))
			l.timer.Reset(time.Until(l.end))
		}
	}
}
