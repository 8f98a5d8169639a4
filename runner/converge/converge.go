// Package converge carries out a plan: one step at a time, in the plan's order.
// It is the only code that acts on what providers propose, and so the only code
// that knows of dry runs. It knows nothing of cookbooks.
package converge

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// Options say how a plan is carried out.
type Options struct {
	// Providers returns the providers that a plan's steps name.
	Providers  func(context.Context, *plan.Plan) (*providers.Registry, error)
	State      state.Options // its DryRun makes the whole run a dry one
	Secrets    Secrets       // may be nil for a plan that names none
	Slots      Slots         // nil without a fleet, when a throttle lets the node act at once
	StateDir   string
	Provenance Provenance

	// Whole says that the plan is all that the node ever runs, even if a run list has made it
	// partial. The run then ends with health checks, and may free the slots of earlier runs.
	Whole     bool
	KeepGoing bool // after a failure, skip only what depends on it
	Prune     bool // remove the orphans that simmer created
	PruneAll  bool // and all else that it created and no plan manages
	// Offline says that the files are those of an image or a trial. What would touch the kernel or a running service is only listed.
	Offline bool
	// VerifyIdempotent follows a successful run with another, in which any change is a failure.
	VerifyIdempotent bool
	InTurn           bool      // read, stage and install nothing ahead of its turn
	AllDiffs         bool      // make diffs of new files too, as a dry run does
	TakeBack         *TakeBack // nil unless the run is an undo or a restore

	// Stop, once closed, ends the run before its next step. Cancelling the context
	// instead also kills the command that is running.
	Stop <-chan struct{}
	// Consent, which may be nil, is asked once in a real run: before its first change that is
	// more than groundwork, or when it has got through its steps without one. An error stops it.
	Consent func() error
	// Confirm, which may be nil, is asked when a real run has taken its steps, while it still has
	// the lock. An error fails the run, and so holds back its reboot.
	Confirm func() error
	// Sensitive, which may be nil, is told of each value that the run comes to mask, beyond the plan's Masks.
	Sensitive func(...value.Value)
	// Events, which may be nil, is told what happens. Calls never overlap.
	Events func(Event)
}

// A run is one converge. It decides whose turn it is, and leaves every other concern to
// one of its collaborators. Those that need a step taken ask for it through an interface.
type run struct {
	opts      Options
	plan      *plan.Plan
	state     *state.Dir
	machine   *host.Machine
	dry       bool
	covers    bool // some step checks the files of others
	providers *providers.Registry
	result    *Result

	verdicts    map[int]verdict       // by plan.Guard.Once
	carried     map[*plan.Step]string // the steps whose work an earlier one has tried to do, and its id
	foresight   foresight
	postponed   []postponed
	forced      *plan.Step            // the postponed step that is being taken as declared
	lastChanged map[string]*plan.Step // by sortOf
	blocked     *blockedSteps         // nil until the first failure
	spareTurn   *turn                 // for newTurn to use again, or nil

	masks       *masking
	report      *reporter
	control     *control
	index       *stepIndex
	later       *laterSteps
	effects     *effects
	origins     *origins
	owned       *ownership
	secretFiles *secretFiles
	recipeTexts recipeTexts
	notifier    *notifier
	throttles   *throttles
	ahead       *lookahead
	claims      *claimIndex
	pruner      *pruner
	reboot      *rebooter
	verifier    *verifier
}

// effects is what a run has done to the machine so far.
type effects struct {
	history []host.Op
	cache   map[string]any // answers that hold until a command runs
}

// Run converges the machine. Its error says that the run could not begin; once it
// has, the Result tells how it went.
func Run(ctx context.Context, p *plan.Plan, o Options) (*Result, error) {
	if o.VerifyIdempotent && o.State.DryRun {
		return nil, errors.New("cannot verify that a dry run is idempotent, since it changes nothing; leave out one of the two flags")
	}
	result, err := once(ctx, p, o)
	if err != nil || !o.VerifyIdempotent || !result.OK() || result.Reboot != "" || result.Waiting != nil {
		return result, err
	}
	if o.Events != nil {
		o.Events(Event{Kind: Logged, Level: slog.LevelInfo, Text: "converging again, which should change nothing"})
	}
	again, err := once(ctx, p, o)
	if err != nil {
		return nil, err
	}
	result.repeat(again)
	return result, nil
}

func once(ctx context.Context, p *plan.Plan, o Options) (*Result, error) {
	began := time.Now()
	r := newRun(p, o)
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	r.notifier.inherit(ctx)
	r.reboot.inherit()
	if !o.InTurn {
		r.ahead.lineUp(p.Steps)
	}
	r.mainOrder(ctx)
	r.machine.Unstage()
	r.postponed = nil
	r.checkUndone(ctx)
	if r.covers {
		r.endChecks(ctx)
	}
	r.drain(ctx)
	if r.result.OK() && r.result.Waiting == nil {
		_ = r.control.consent() // the result has it
	}
	if !r.reboot.now {
		r.pruner.judgeOrphans(ctx)
		r.report.fail(r.pruner.judgeUnmanaged(ctx))
	}
	r.report.fail(r.pruner.saveMade())
	if o.Confirm != nil && !r.dry {
		if err := o.Confirm(); err != nil {
			r.report.failToo(err)
		}
	}
	r.report.fail(r.owned.save())
	if r.control.denial == nil { // otherwise the node stays on its earlier plan
		r.report.fail(r.origins.save())
	}
	if !r.dry {
		r.throttles.leave(ctx, r.reboot.request != nil)
	}
	r.reboot.schedule()

	if !r.dry {
		for _, owed := range r.state.Notifications.Owed() {
			owed.Target, owed.Origin = r.masks.Hide(owed.Target), ""
			r.result.Owed = append(r.result.Owed, owed)
		}
	}
	r.endJournal()
	r.report.fail(r.state.Close())
	r.reboot.start(ctx)
	r.result.Seconds = time.Since(began).Seconds()
	r.result.Status = "failed"
	if r.result.OK() {
		r.result.Status = "ok"
	}
	return r.result, nil
}

func (r *run) mainOrder(ctx context.Context) {
	halted := false
	for i, s := range r.plan.Steps {
		switch blame := r.blocked.holdsUp(s); {
		case halted || r.reboot.now || r.control.stopping(ctx):
			if !idle(s) {
				r.result.NotRun++
			}
			r.notifier.ordered.noteUnreached(s)
			continue
		case blame != "":
			r.notifier.ordered.noteUnreached(s)
			r.skip(s, blame)
		case !r.declared(ctx, r.plan.Steps[i:], nil):
			r.notifier.ordered.noteUnreached(s)
			switch {
			case !r.opts.KeepGoing:
				halted = true
			case r.throttles.refusal != nil:
				r.block(s, s.ID+" waits for a slot")
			default:
				r.block(s, s.ID+" failed")
			}
		}
		r.report.done++
	}
	r.throttles.endMainOrder()
}

func idle(s *plan.Step) bool { return len(s.Actions) == 1 && s.Actions[0] == resources.Nothing }

// declared takes the actions that the first of steps was declared with, and then those that wait
// for its place. It reports whether their order may go on.
func (r *run) declared(ctx context.Context, steps []*plan.Step, whole *turn) bool {
	for _, action := range steps[0].Actions {
		if action == resources.Nothing {
			continue
		}
		t := r.newTurn(steps[0], action, whole)
		t.following = steps[1:]
		if r.control.stopping(ctx) || !r.take(ctx, t) {
			return false
		}
		if t.settled { // it has done nothing, so nothing refers to it
			r.spareTurn = t
		}
	}
	return r.answerInOrder(ctx, steps[0], whole)
}
