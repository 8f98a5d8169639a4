// Package converge carries out a plan: one step at a time, in the plan's order.
// It is the only code that acts on what providers propose, and so the only code
// that knows of dry runs. It knows nothing of cookbooks.
package converge

import (
	"context"
	"errors"
	"log/slog"
	"slices"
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
	KeepGoing bool // after a failure, skip only what hangs on it
	Prune     bool // remove the orphans that simmer created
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
	// Events, which may be nil, is told what happens. Calls never overlap.
	Events func(Event)
}

// A run is one converge.
type run struct {
	Options
	plan      *plan.Plan
	state     *state.Dir
	machine   *host.Machine
	dry       bool
	providers *providers.Registry
	secrets   map[string]string // by name
	hidden    []value.Value     // what masks hides
	masks     plan.Masker
	planMasks plan.Masker // those of masks that were known while compiling
	result    *Result

	denial   error // Consent's
	done     int
	steps    map[string]*plan.Step     // by key; see step
	wholes   map[*plan.Step]*plan.Step // of each part; filled in with steps
	verdicts map[int]verdict           // by plan.Guard.Once
	ahead    ahead
	queue    queue
	fallout  *fallout // what failures have held up; nil until the first

	origins        *origins
	claimed        *claimedPaths // nil until something is to be removed
	askedProviders bool          // see askProviders

	owned   ownership
	created map[string]state.Creation // read for the first orphan

	reboot     pendingReboot
	throttling throttling

	carried map[*plan.Step]string // the steps whose work an earlier one has tried to do, and its id
	history []host.Op
	cache   map[string]any
	// unknown is set once a dry run has held back something whose effects it
	// cannot see, after which anything that is missing may only be early.
	unknown bool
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
	r := &run{
		Options: o, plan: p, dry: o.State.DryRun, hidden: slices.Clip(p.Masks), masks: plan.NewMasker(p.Masks), cache: map[string]any{}, secrets: map[string]string{},
		verdicts: map[int]verdict{},
		result:   &Result{Format: Format, Plan: p.ID, Node: p.Node, DryRun: o.State.DryRun, Steps: make([]*Step, 0, len(p.Steps))},
	}
	r.planMasks = r.masks
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	r.inherit(ctx)
	r.inheritReboot()
	if !o.InTurn {
		r.lineUp(p.Steps)
	}
	r.mainOrder(ctx)
	r.machine.Unstage()
	r.drain(ctx)
	if r.result.OK() && r.result.Waiting == nil {
		_ = r.consent() // the result has it
	}
	r.judgeOrphans(ctx)
	r.fail(r.saveOwned())
	if r.denial == nil { // otherwise the node stays on its earlier plan
		r.fail(r.origins.save())
	}
	r.leave(ctx)
	r.scheduleReboot()

	if !r.dry {
		for _, debt := range r.state.Owed() {
			debt.Target, debt.Origin = r.masks.Hide(debt.Target), ""
			r.result.Owed = append(r.result.Owed, debt)
		}
	}
	r.endJournal()
	r.fail(r.state.Close())
	r.startReboot(ctx)
	r.result.Seconds = time.Since(began).Seconds()
	r.result.Status = "failed"
	if r.result.OK() {
		r.result.Status = "ok"
	}
	return r.result, nil
}

func (r *run) open(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go r.cancelOnStop(ctx, func() { cancel(errInterrupted) }) // a wait for the lock is between steps too
	if r.providers, err = r.Providers(ctx, r.plan); err != nil {
		return errors.New(r.masks.Hide(err.Error()))
	}
	if err := r.decrypt(ctx, r.plan.Secrets); err != nil {
		return err
	}
	if r.TakeBack != nil {
		r.state = r.TakeBack.State
	} else if r.state, err = state.Open(ctx, r.StateDir, r.State); err != nil {
		return err
	}
	r.state.Describe(r.journalHeader)
	r.machine = r.state.Machine
	if err := r.loadRecords(); err != nil {
		return errors.Join(err, r.state.Close())
	}
	for _, damage := range r.state.Damage {
		r.warn(damage)
	}
	return nil
}

// loadRecords reads what the state directory knows of the plan, and brings that up to date.
func (r *run) loadRecords() (err error) {
	if err := r.loadOwned(); err != nil {
		return err
	}
	if err := r.generate(r.plan.Secrets); err != nil {
		return err
	}
	if err := r.markSecretFiles(); err != nil {
		return err
	}
	if err := r.oweRestored(); err != nil {
		return err
	}
	r.Provenance.transient = r.TakeBack != nil
	r.origins, err = openOrigins(r.state, r.plan, r.Provenance)
	return err
}

// fail records the first error that is no step's. It outranks a wait for a slot.
func (r *run) fail(err error) {
	if err != nil && !r.result.hasError() {
		r.result.Error = r.masks.Hide(err.Error())
	}
}

// failToo is fail for an error that no earlier one explains.
func (r *run) failToo(err error) {
	if r.result.hasError() {
		r.result.Error += "\n" + r.masks.Hide(err.Error())
	}
	r.fail(err)
}

var errInterrupted = errors.New("the run was interrupted")

// consent returns an error if the run may change nothing. Once it may, r.Consent is nil.
func (r *run) consent() error {
	if r.Consent == nil || r.dry || r.denial != nil {
		return r.denial
	}
	if err := r.Consent(); err != nil {
		r.fail(err)
		r.denial, r.result.Interrupted = heldUp{err.Error()}, true
	} else {
		r.Consent = nil
	}
	return r.denial
}

// cancelOnStop calls cancel if the run is asked to stop before ctx ends.
func (r *run) cancelOnStop(ctx context.Context, cancel func()) {
	select {
	case <-r.Stop:
		cancel()
	case <-ctx.Done():
	}
}

// stopping reports whether the run has been asked to end.
func (r *run) stopping(ctx context.Context) bool {
	select {
	case <-r.Stop:
	default:
		if r.denial == nil && (ctx.Err() == nil || errors.As(context.Cause(ctx), new(timeout))) {
			return false
		}
	}
	r.result.Interrupted = true
	return true
}

func (r *run) mainOrder(ctx context.Context) {
	halted := false
	for i, s := range r.plan.Steps {
		switch blame := r.fallout.holdsUp(s); {
		case halted || r.reboot.now || r.stopping(ctx):
			if !idle(s) {
				r.result.NotRun++
			}
			continue
		case blame != "":
			r.skip(s, blame)
		case !r.declared(ctx, r.plan.Steps[i:], nil):
			if halted = !r.KeepGoing; !halted && r.throttling.refusal != nil {
				r.spread(s, s.ID+" waits for a slot")
			} else if !halted {
				r.spread(s, s.ID+" failed")
			}
		}
		r.done++
	}
	r.throttling.mainEnd = r.throttling.entries
}

func idle(s *plan.Step) bool { return len(s.Actions) == 1 && s.Actions[0] == resources.Nothing }

// declared takes the actions that the first of steps was declared with, and reports
// whether their order may go on.
func (r *run) declared(ctx context.Context, steps []*plan.Step, whole *turn) bool {
	for _, action := range steps[0].Actions {
		if action == resources.Nothing {
			continue
		}
		t := r.newTurn(steps[0], action, whole)
		t.following = steps[1:]
		if r.stopping(ctx) || !r.take(ctx, t) {
			return false
		}
	}
	return true
}

// step returns the step with a key, or nil.
func (r *run) step(key string) *plan.Step {
	if r.steps == nil {
		r.steps, r.wholes = make(map[string]*plan.Step, len(r.plan.Steps)), map[*plan.Step]*plan.Step{}
		for s := range r.plan.All() {
			r.steps[s.Key] = s
			for _, parts := range s.Parts {
				for _, part := range parts {
					r.wholes[part] = s
				}
			}
		}
	}
	return r.steps[key]
}
