package converge

import (
	"context"
	"errors"

	"simmer/runner/plan"
	"simmer/runner/state"
)

func newRun(p *plan.Plan, o Options) *run {
	r := &run{
		opts: o, plan: p, dry: o.State.DryRun, verdicts: map[int]verdict{}, lastChanged: map[string]*plan.Step{},
		result:  &Result{Format: Format, Plan: p.ID, Node: p.Node, DryRun: o.State.DryRun, Steps: make([]*Step, 0, len(p.Steps))},
		masks:   newMasking(p.Masks, o.Secrets),
		index:   &stepIndex{plan: p},
		later:   &laterSteps{stepIndex: &stepIndex{plan: p.Whole()}},
		effects: &effects{cache: map[string]any{}},
	}
	r.masks.tell = o.Sensitive
	r.report = &reporter{result: r.result, masks: r.masks, events: o.Events, total: len(p.Steps)}
	r.control = &control{stop: o.Stop, report: r.report}
	if !r.dry {
		r.control.ask = o.Consent
	}
	return r
}

func (r *run) open(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go r.control.cancelOnStop(ctx, func() { cancel(errInterrupted) }) // a wait for the lock is between steps too
	if r.providers, err = r.opts.Providers(ctx, r.plan); err != nil {
		return errors.New(r.masks.Hide(err.Error()))
	}
	if err := r.masks.decrypt(ctx, r.plan.Secrets); err != nil {
		return err
	}
	if r.opts.TakeBack != nil {
		r.state = r.opts.TakeBack.State
	} else if r.state, err = state.Open(ctx, r.opts.StateDir, r.opts.State); err != nil {
		return err
	}
	r.state.Describe(r.journalHeader)
	r.machine = r.state.Machine
	if err := r.loadRecords(); err != nil {
		return errors.Join(err, r.state.Close())
	}
	r.connect()
	for _, damage := range r.state.Damage {
		r.report.warn(damage)
	}
	return nil
}

// loadRecords reads what the state directory knows of the plan, and brings that up to date.
func (r *run) loadRecords() (err error) {
	if r.owned, err = loadOwnership(r.state, r.plan); err != nil {
		return err
	}
	if err := r.masks.generate(r.state.Generated, r.plan.Secrets); err != nil {
		return err
	}
	r.secretFiles = &secretFiles{plan: r.plan, masks: r.masks, view: r.machine.View, marked: r.state.SecretPaths}
	if err := r.secretFiles.markPlanned(); err != nil {
		return err
	}
	if err := r.oweRestored(); err != nil {
		return err
	}
	r.opts.Provenance.Transient = r.opts.Provenance.Transient || r.opts.TakeBack != nil
	r.origins, err = openOrigins(r.state, r.plan, r.opts.Provenance)
	return err
}

// connect makes the collaborators that need the state directory.
func (r *run) connect() {
	r.notifier = &notifier{
		plan: r.plan, index: r.index, origins: r.origins, providers: r.providers, log: r.state.Notifications,
		report: r.report, masks: r.masks, dry: r.dry, pending: map[state.Notification]*pendingNotification{}, sentOnce: map[int]bool{},
		ordered: orderedQueue{index: r.index},
	}
	r.throttles = &throttles{
		plan: r.plan, index: r.index, fleet: r.opts.Slots, state: r.state, report: r.report, control: r.control,
		dry: r.dry, whole: r.whole(), slots: map[string]*slot{},
		health: &healthChecker{checks: r.plan.HealthChecks, view: r.machine.View, report: r.report, control: r.control, offline: r.opts.Offline},
	}
	r.ahead = &lookahead{
		providers: r.providers, machine: r.machine, journal: r.state, effects: r.effects, secretFiles: r.secretFiles,
	}
	r.claims = &claimIndex{
		plan: r.plan, origins: r.origins, view: r.machine.View, stateDir: r.opts.StateDir,
		effects: r.effects, report: r.report, steps: r,
	}
	r.pruner = &pruner{
		plan: r.plan, index: r.index, origins: r.origins, owned: r.owned, claims: r.claims, state: r.state,
		report: r.report, control: r.control, steps: r, enabled: r.opts.Prune || r.opts.PruneAll, all: r.opts.PruneAll,
	}
	r.verifier = &verifier{
		state: r.state, report: r.report, effects: r.effects, dry: r.dry,
		open: map[string]*changeSet{}, taken: map[string]bool{},
	}
	for s := range r.plan.All() {
		r.covers = r.covers || s.CheckedBy != nil
	}
	r.later.view = r.machine.View
	r.reboot = &rebooter{state: r.state, report: r.report, dry: r.dry, takingBack: r.opts.TakeBack != nil}
}

// whole reports whether the plan is all that the node runs.
func (r *run) whole() bool { return r.opts.Whole || !r.plan.Partial }
