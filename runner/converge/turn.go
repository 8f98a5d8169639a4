package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// A turn is one action of one step, while it runs.
type turn struct {
	run       *run
	of        *plan.Step
	record    *Step
	whole     *turn // the expanded resource that it is a part of
	sensitive bool
	excused   bool // its failure does not count
	rounds    int  // how many are open inside each other
	conflicts int  // see tryUndisturbed
	began     time.Time
	linedUp   bool                 // it is among the steps that the run works ahead on
	settled   bool                 // reading ahead has found that it has nothing to do
	following []*plan.Step         // the steps after it in its order
	joined    bool                 // it has tried to do their work too
	answers   *pendingNotification // the notification that it acts on, if any

	entry   *entry    // set if it is taken only for one part
	delayed []*queued // the notifications for its parts

	gains int // how many of its changes, and of its parts', have taken effect

	ownSets []*changeSet // those that its own checks are about to judge
	sets    []*changeSet // all that hold some change of its own or of a part
	ended   bool

	attempt    attempt
	firstClaim *claim.Claim // see subject

	probed, wasAbsent bool // see noteAbsence
	silent            bool // it only looks ahead, and says nothing

	provider providerProxy
	yielder  yielder
	outbox   outbox
}

func (r *run) newTurn(s *plan.Step, action string, whole *turn) *turn {
	t := r.spareTurn
	r.spareTurn = nil
	if t == nil {
		t = new(turn)
	}
	*t = turn{run: r, of: s, whole: whole, excused: s.IgnoreFailure}
	t.sensitive = s.Sensitive || s.Hides != nil || whole != nil && whole.sensitive
	t.record = &Step{Resource: r.masks.Hide(s.ID), Action: action, Key: r.masks.Hide(s.Key), Source: s.Source}
	t.provider = providerProxy{run: r, turn: t}
	t.yielder = yielder{run: r, turn: t}
	t.outbox = outbox{run: r, turn: t}
	if whole != nil {
		t.record.Parent = whole.record
		t.outbox.outer = &whole.outbox
	}
	return t
}

// silentTurn returns a turn that only looks, ahead of its time.
func (r *run) silentTurn(s *plan.Step, action string) *turn {
	t := r.newTurn(s, action, nil)
	t.silent = true
	return t
}

// take runs a turn and then its notifications, and reports whether the order that
// it is in may go on.
func (r *run) take(ctx context.Context, t *turn) bool {
	t.began = time.Now()
	t.linedUp = t.answers == nil && t.record.NotifiedBy == "" && r.ahead.arrive(t.of)
	if !t.linedUp && (t.of.Parts == nil || t.of.Super != nil || len(t.of.OnlyIf)+len(t.of.NotIf) > 0) {
		r.machine.Unstage()
	}
	r.report.emit(Event{Kind: Started, Step: t.record})
	since := r.notifier.clock
	var err error
	t.settled = t.linedUp && r.ahead.isSettled(ctx, &t.provider, t.began)
	if !t.settled {
		outer := r.state.SetCause(t.cause)
		err = t.endCovered(t.tryAll(ctx))
		t.recordCommands()
		r.state.SetCause(outer)
		if took := time.Since(t.began); took >= time.Millisecond || t.record.changed {
			t.record.Seconds = max(took.Round(time.Millisecond), time.Millisecond).Seconds()
		}
	}
	t.conclude(ctx, err)
	if r.dry && t.record.Status == Changed {
		t.notePending()
	}
	t.noteChanged()
	parked := t.awaitsCheck()
	if parked {
		r.verifier.parked = append(r.verifier.parked, t)
	} else {
		r.notifier.endChange(t.outbox.raised, t.gains > 0)
	}
	if t.entry == nil {
		r.notifier.noteStart(t)
	}
	if t.of.Owner != "" && !r.dry {
		r.owned.note(t.of, t.wasAbsent && t.record.changed, t.outerThrottles())
	}
	t.noteMade()
	if t.answers != nil && err == nil && (t.entry == nil || t.record.Status == Skipped) {
		r.notifier.answered(t.answers, since)
	}
	r.finish(t)

	goesOn := !r.covers || r.releaseChecked(ctx) && (t.whole != nil || r.checkLate(ctx))
	goesOn = goesOn && t.yielder.endOverride(ctx)
	r.throttles.refusal = nil
	switch {
	case t.record.Waits != "":
		r.throttles.refusal = err
	case t.record.Status == Failed:
		return t.record.Ignored && goesOn
	case t.record.Status == Changed && !parked:
		return goesOn && t.outbox.notify(ctx)
	case t.record.Status == Unchanged && t.isRetried():
		return goesOn && t.outbox.notifyAgain(ctx)
	}
	return goesOn && err == nil
}

func (r *run) finish(t *turn) {
	t.ended = true
	r.throttles.noteOutcome(t.of, t.record, t.outerThrottles())
	if t.whole != nil {
		t.whole.record.Parts = append(t.whole.record.Parts, t.record)
	} else {
		r.result.add(t.record)
	}
	r.report.emit(Event{Kind: Finished, Step: t.record, Touched: r.origins.own.Touched[t.record.Key]})
}

// heldUp is the error of a turn that could not begin, because of a failure that
// has its own record.
type heldUp struct{ reason string }

func (e heldUp) Error() string { return e.reason }

// conclude gives the record its status.
func (t *turn) conclude(ctx context.Context, err error) {
	record := t.record
	held, isHeld := errors.AsType[heldUp](err)
	refusal, isRefused := errors.AsType[refused](err)
	switch {
	case isRefused:
		t.wait(ctx, refusal)
	case isHeld && !record.changed:
		record.Status, record.Reason, record.HeldUp = Skipped, held.reason, true
	case err != nil:
		record.Status, record.Ignored = Failed, t.excused && !isHeld && !t.run.control.stopping(ctx)
		record.Error, record.Output = newDescriber(t).explain(err)
	case record.changed && t.run.opts.Offline && record.Status == Skipped:
		record.Status, record.Reason = Changed, ""
	case record.changed:
		record.Status = Changed
	case record.Status == "":
		record.Status = Unchanged
	}
}

// A timeout is the cause of a try's end when it has taken too long.
type timeout struct{ limit time.Duration }

func (e timeout) Error() string { return fmt.Sprintf("it timed out after %v", e.limit) }

func seconds(s float64) time.Duration {
	const longest = 100 * 365 * 24 * time.Hour // a Duration cannot hold every float
	return time.Duration(min(s, longest.Seconds()) * float64(time.Second))
}

// errPrepareFirst ends a try that is about to make a change, so that it can wait for its
// slots and send its before notifications outside its time limit. The turn is then
// inspected again.
var errPrepareFirst = errors.New("it has something to do first")

// errPostponedFirst is errPrepareFirst for the postponed actions that a turn may need.
var errPostponedFirst = errors.New("an earlier step must come first")

func (t *turn) mustPrepare() bool {
	return t.outbox.mustNotifyBefore() || t.run.throttles.mustEnter(t.throttles())
}

func (t *turn) prepare(ctx context.Context) error {
	if err := t.run.throttles.enter(ctx, t.throttles(), t.record); err != nil {
		return err
	}
	return t.outbox.notifyBefore(ctx)
}

func (t *turn) tryAll(ctx context.Context) error {
	for try := 1; ; try++ {
		if try > 1 {
			t.record.Tries = try
		}
		err := t.tryUndisturbed(ctx)
		// A dry run changes nothing, so that waiting would bring the same failure.
		if err == nil || try > t.of.Retries || t.run.dry || ctx.Err() != nil || errors.As(err, new(heldUp)) || errors.As(err, new(refused)) {
			return err
		}
		delay := seconds(t.of.RetryDelay)
		why, _ := newDescriber(t).explain(err)
		t.emit(Event{Kind: Retrying, Text: fmt.Sprintf("%s; try %d of %d in %v", why, try+1, t.of.Retries+1, delay)})
		select {
		case <-time.After(delay):
		case <-t.run.control.stop:
			return err
		case <-ctx.Done():
			return err
		}
	}
}

// maxConflicts bounds how often a turn starts again because another program has
// changed its file. It is listed in docs/reference/limits.md.
const maxConflicts = 8

// tryUndisturbed is one try, which is made again if a file changes between the
// provider's reading it and the write.
func (t *turn) tryUndisturbed(ctx context.Context) error {
	for t.conflicts = 0; ; t.conflicts++ {
		err := t.try(ctx)
		if errors.Is(err, errPostponedFirst) || err != nil && t.yielder.needsPostponed(nil, err) {
			if !t.run.takePostponed(ctx, t.record.Resource, t.yielder.needs) {
				return t.run.throttles.stoppedBy("an earlier step that it may need did not succeed")
			}
			err = t.try(ctx)
		}
		if errors.Is(err, errPrepareFirst) {
			if err = t.prepare(ctx); err == nil {
				err = t.try(ctx)
			}
		}
		if !errors.Is(err, host.ErrChanged) {
			return err
		}
		if t.conflicts == maxConflicts {
			return fmt.Errorf("%w, %d times in a row; stop that program, or manage the whole file", err, maxConflicts+1)
		}
		why, _ := newDescriber(t).explain(err)
		t.emit(Event{Kind: Retrying, Text: why + "; looking again"})
		select {
		case <-time.After(time.Millisecond << t.conflicts):
		case <-ctx.Done():
			return err
		}
	}
}

func (t *turn) try(ctx context.Context) error {
	if t.of.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = t.run.throttles.limited(ctx, t.of)
		defer cancel()
	}
	reason, err := t.guarded(ctx)
	switch parts, expanded := t.of.Parts[t.record.Action]; {
	case err != nil:
	case reason != "":
		t.record.Status, t.record.Reason = Skipped, reason
	case t.entry != nil:
		return t.runParts(ctx, nil)
	case t.run.notifier.startedSince(t):
		t.record.Status, t.record.Reason = Skipped, "it was started after the change"
	case expanded && !slices.Contains(t.of.Super, t.record.Action):
		return t.runParts(ctx, parts)
	default:
		err = t.provide(ctx)
	}
	if err != nil && t.onlyEarly(err) {
		why, _ := newDescriber(t).explain(err)
		t.run.result.Unchecked++
		return t.assume(ctx, "an earlier change should see to this: "+why)
	}
	return err
}

// provide has the provider inspect the machine, and carries out what it proposes.
func (t *turn) provide(ctx context.Context) error {
	defer t.run.state.Scratch.Scope()()
	if t.of.GatheredBy != "" || t.yielder.applyOverrides(ctx) || t.isPending() {
		return nil
	}
	defer t.run.machine.Watch(t.conflicts == maxConflicts)()
	proposals, err := t.provider.inspect(ctx)
	if err != nil {
		return err
	}
	if len(proposals) == 0 {
		t.creditCarried()
		return nil
	}
	joined := t.joined
	if done, err := t.together(ctx); done {
		return err
	}
	if t.joined != joined { // the attempt may have done some of the work
		return t.provide(ctx)
	}
	t.attempt = attempt{gains: t.gains}
	err = t.carryOut(ctx, proposals)
	return t.readBack(ctx, t.attempt, err)
}

func (t *turn) markChanged() {
	for ; t != nil; t = t.whole {
		t.record.changed = true
		t.gains++
	}
}

func (t *turn) addGains(count int) {
	for ; t != nil; t = t.whole {
		t.gains += count
	}
}

// emit sends an event about the turn.
func (t *turn) emit(e Event) {
	e.Step = t.record
	t.run.report.emit(e)
}
