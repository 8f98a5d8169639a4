package converge

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"simmer/runner/plan"
)

// throttling is what a run knows of its throttles.
type throttling struct {
	stays   map[string]*stay // by throttle
	retired *plan.Plan       // the one that had the orphan which is being pruned
	noted   []string         // the state directory's list of slots
	looked  bool             // for the slots of earlier runs

	// The health checks stand in for the until of a throttle that has none.
	checked  bool
	sickness error

	entries int   // counts the stays in which the run has acted, and so orders events against them
	refusal error // why the last turn stopped its order, if that was for want of a slot
	// draining says that the delayed queue is running, in which whatever waits stays owed.
	draining bool
	limits   []*limit // of the wholes that are running
	progress
}

// A stay is a node's time inside one throttle. It may span runs.
type stay struct {
	inherited bool // it began in an earlier run
	held      bool // the fleet has shown this run the slot
	acquired  bool
	entry     int   // its place among the run's entries, or zero if the run has not acted inside
	refusal   error // why the run got no slot
}

func (r *run) stay(name string) *stay {
	if r.throttling.stays[name] == nil {
		if r.throttling.stays == nil {
			r.throttling.stays = map[string]*stay{}
		}
		r.throttling.stays[name] = &stay{}
	}
	return r.throttling.stays[name]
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

// around returns the throttles of the wholes that s is a part of.
func (r *run) around(s *plan.Step) []string {
	r.step(s.Key) // fills in wholes
	whole := r.wholes[s]
	if whole == nil {
		return nil
	}
	for action, parts := range whole.Parts {
		if slices.Contains(parts, s) {
			return inside(r.around(whole), whole, action)
		}
	}
	return nil
}

// throttled reports whether any step of the run can be inside a throttle.
func (r *run) throttled() bool { return r.plan.Throttles != nil || r.throttling.retired != nil }

// outerThrottles returns those of the wholes that the turn is a part of, running or not.
func (t *turn) outerThrottles() []string {
	switch {
	case !t.throttled():
		return nil
	case t.whole != nil:
		return t.whole.throttles()
	}
	return t.around(t.of)
}

// throttles returns all that the turn is inside, in name order.
func (t *turn) throttles() []string { return inside(t.outerThrottles(), t.of, t.record.Action) }

// mustEnter reports whether the turn is inside a throttle in which the run has yet to act.
func (t *turn) mustEnter() bool {
	return slices.ContainsFunc(t.throttles(), func(name string) bool { return t.stay(name).entry == 0 })
}

// enter takes the slots of all the turn's throttles.
func (t *turn) enter(ctx context.Context) error {
	if !t.mustEnter() {
		return nil
	}
	names := t.throttles()
	for _, name := range names { // one that has refused would make the others wait for nothing
		if err := t.stay(name).refusal; err != nil {
			return err
		}
	}
	for _, name := range names {
		switch s := t.stay(name); {
		case s.entry != 0 || s.acquired:
		case t.dry:
			t.say(fmt.Sprintf("%s would need a slot in throttle %q", t.record.Resource, name))
		case t.Slots != nil:
			if err := t.acquire(ctx, name); err != nil {
				return err
			}
		}
	}
	if err := t.consent(); err != nil { // only now, since a queue can outlast it
		return err
	}
	if t.Slots != nil && !t.dry {
		if err := t.noteSlots(slices.Concat(t.throttling.noted, names)); err != nil {
			return fmt.Errorf("cannot record its slot, so nothing was changed: %w", err)
		}
	}
	for _, name := range names {
		if s := t.stay(name); s.entry == 0 {
			t.throttling.entries++
			s.entry = t.throttling.entries
		}
	}
	return nil
}

func (t *turn) say(text string) {
	text = t.masks.Hide(text)
	t.record.Messages = append(t.record.Messages, text)
	t.emit(Event{Kind: Logged, Step: t.record, Level: slog.LevelInfo, Text: text})
}

func (t *turn) acquire(ctx context.Context, name string) error {
	throttle := t.plan.Throttle(name)
	if retired := t.throttling.retired; throttle == nil && retired != nil {
		throttle = retired.Throttle(name)
	}
	if throttle == nil {
		return fmt.Errorf("cannot find throttle %q; compile the plan again", name)
	}
	t.machine.Unstage()
	defer t.pauseLimits()()
	t.inheritSlots(ctx) // afterwards, an old slot could not be told from a new one

	patience, giveUp := context.WithTimeout(context.WithoutCancel(ctx), seconds(throttle.Wait))
	defer giveUp()
	go t.cancelOnStop(patience, giveUp)
	s, waited := t.stay(name), false
	err := t.Slots.Acquire(ctx, name, throttle.Max, patience.Done(), func(why string) {
		waited = true
		t.say(fmt.Sprintf("%s waits up to %v for a slot in throttle %q: %s", t.record.Resource, seconds(throttle.Wait), name, why))
	})
	if err != nil {
		wait := Wait{Throttle: name, Max: throttle.Max, Reason: t.masks.Hide(err.Error())}
		s.refusal, t.result.Waiting = refused{wait}, append(t.result.Waiting, wait)
		return s.refusal
	}
	s.held, s.acquired = true, true
	if waited {
		t.say(fmt.Sprintf("%s has a slot in throttle %q", t.record.Resource, name))
	}
	return nil
}

// wait concludes a turn that has been refused. A whole keeps what its earlier parts changed.
func (t *turn) wait(ctx context.Context, e refused) {
	t.record.Status, t.record.Reason, t.record.Waits = Skipped, e.Error(), e.Throttle
	if t.record.changed {
		t.record.Status = Changed
	}
	if !t.stopping(ctx) && !t.throttling.draining && t.result.Error == "" {
		t.result.Error = fmt.Sprintf("%s%q: %s", waitsError, e.Throttle, e.Reason)
	}
}

// stoppedBy returns why the turn that has just ended stopped its order: its refusal if
// it had one, and otherwise failure.
func (r *run) stoppedBy(failure string) error {
	if r.throttling.refusal != nil {
		return r.throttling.refusal
	}
	return heldUp{failure}
}

// A limit is the timeout of a whole, which does not run while a part waits for a slot.
type limit struct {
	timer *time.Timer
	end   time.Time
}

// limited returns ctx with the timeout of one try.
func (t *turn) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	length := seconds(t.of.Timeout)
	if t.of.Parts == nil || !t.throttled() {
		return context.WithTimeoutCause(ctx, length, timeout{length})
	}
	ctx, cancel := context.WithCancelCause(ctx)
	l, depth := &limit{time.AfterFunc(length, func() { cancel(timeout{length}) }), time.Now().Add(length)}, len(t.throttling.limits)
	t.throttling.limits = append(t.throttling.limits, l)
	return ctx, func() {
		t.throttling.limits = t.throttling.limits[:depth]
		l.timer.Stop()
		cancel(nil)
	}
}

func (r *run) pauseLimits() (resume func()) {
	began := time.Now()
	for _, l := range r.throttling.limits {
		l.timer.Stop()
	}
	return func() {
		for _, l := range r.throttling.limits {
			l.end = l.end.Add(time.Since(began))
			l.timer.Reset(time.Until(l.end))
		}
	}
}
