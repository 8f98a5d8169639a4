package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"simmer/internal/settings"
	"simmer/runner/compile"
	"simmer/runner/converge"
	"simmer/runner/fetch"
	"simmer/runner/history"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// A Request says what one run is for.
type Request struct {
	Cause, Reason string    // as in history.Record
	Began         time.Time // the default is now
	// DryRun only looks. The node keeps its last good revision, and the fleet is told nothing.
	DryRun bool
	// Revision is for this run alone, which does not fall back from it.
	Revision string
	// Pin is the revision that the node is held to, unless it has a fleet to say so.
	Pin string
	// Only narrows this run to some labels, within what the settings select. Such a run moves no node in a rollout.
	Only []string
	// Admit, which may be nil, is asked once a real run has the lock. An error keeps it from beginning.
	Admit func() error
	// Timed marks a timer's run. Nobody sees how it goes, so it is always recorded.
	Timed bool
}

func (r Runner) begin(req Request) *Run {
	if req.Began.IsZero() {
		req.Began = time.Now()
	}
	record := &history.Record{Cause: req.Cause, Reason: req.Reason, Began: req.Began}
	return &Run{Record: record, runner: r, request: req, readAt: state.MarkNow(r.Settings().Job.StateDir)}
}

// Prepare asks the fleet, and then fetches, verifies, compiles and selects the node's plan.
// If that fails, the Run's Err says why. The caller must close the Run.
func (r Runner) Prepare(ctx context.Context, req Request) *Run {
	run, s := r.begin(req), r.Settings()
	src, err := r.OpenSource()
	if err != nil {
		return run.fail(err)
	}
	governed := src
	if fetch.Plain(s.Job.Repo) && !r.Unattended { // a folder has no revisions for a fleet to choose from
		governed = nil
	}
	briefing, use, err := r.brief(ctx, governed)
	if err != nil {
		return run.fail(err)
	}
	if briefing == nil {
		use.Pin = req.Pin
	}
	run.briefing, run.moves = briefing, briefing != nil && governed != nil
	if len(req.Only) > 0 && use.FleetPin != "" {
		run.moves, use.Pin = false, cmp.Or(use.Current, use.Pin)
	}
	use.Pin = cmp.Or(s.Revision, req.Revision, use.Pin)
	use.Persist = r.Unattended && req.Revision == ""
	run.accept(r.Load(ctx, src, use))
	if run.Err != nil {
		return run
	}
	run.Record.Revision, run.Record.Caption = run.Policy.Revision.ID, run.Policy.Revision.Caption
	if run.Policy.Stale != nil {
		run.Record.Stale = run.Policy.Stale.Error()
	}
	s = run.Settings()
	typedRunList := !r.Unattended && r.values.Source("run-list") == settings.Typed
	run.whole = !typedRunList && len(s.Only)+len(s.Skip)+len(req.Only) == 0
	return run
}

// PrepareApplied readies the plan of req's revision for repairs alone, and is never converged itself.
// If that revision cannot be had, it takes the last good one. The caller must close the Run.
func (r Runner) PrepareApplied(ctx context.Context, req Request) *Run {
	run := r.begin(req)
	src, err := r.OpenSource()
	if err != nil {
		return run.fail(err)
	}
	run.loadFrom(ctx, src, Use{Pin: req.Revision, Persist: true})
	run.Policy.keepOnlyPlan()
	return run
}

// PrepareEdited is Prepare for a folder that an author is working in. It reads the folder's
// settings again, checks no signature, and keeps neither the compile nor its inputs.
func (r Runner) PrepareEdited(ctx context.Context, req Request) *Run {
	dir := r.Settings().Job.Repo
	r, err := r.WithRepo(dir)
	run := r.begin(req)
	if err != nil {
		return run.fail(err)
	}
	run.edited = true
	return run.load(ctx, dir, "", Use{noCache: true})
}

// PrepareSaved is Prepare for a saved plan: a file, or the address of a release. With signers,
// a file must be what the release beside it signs.
func (r Runner) PrepareSaved(ctx context.Context, req Request, name string) *Run {
	run, s := r.begin(req), r.Settings()
	use := Use{Pin: s.Revision}
	switch {
	case !fetch.Plain(name):
		return run.load(ctx, name, s.Signers, use)
	case s.Signers == "":
		p := &Policy{Revision: &fetch.Revision{Plan: name}, Runner: r, Job: r.job("")}
		return run.accept(p, p.openPlan(ctx))
	}
	release := strings.TrimSuffix(name, ".plan") + fetch.ReleaseSuffix
	if _, err := os.Stat(release); err != nil {
		const remedy = `write both with "simmer publish --plans"`
		return run.fail(fmt.Errorf("refusing %s: it is not signed, since %s is not beside it; %s", name, release, remedy))
	}
	run.load(ctx, release, s.Signers, use)
	if run.Err == nil && !run.Policy.Revision.SameAs(name) {
		return run.fail(fmt.Errorf("refusing %s: it is not the plan that %s signs", name, release))
	}
	return run
}

// A Sent is a plan that another process has just compiled for this machine, with what it takes to converge it.
type Sent struct {
	Plan    *plan.Plan
	Secrets converge.Secrets
	Origin  Origin
	// Whole and Offline are as in converge.Options.
	Whole, Offline bool
	// ReadAt is from when the compile first asked this machine for a fact, or "" if it never did.
	ReadAt state.Mark
}

// PrepareSent is Prepare for such a plan.
func (r Runner) PrepareSent(req Request, sent Sent) *Run {
	run := r.begin(req)
	p := &Policy{Revision: &fetch.Revision{}, Runner: r, Job: r.job(""), Compiled: &compile.Result{Plan: sent.Plan}}
	p.Job.Node, p.Job.Secrets, p.Job.Origin = sent.Plan.Node, sent.Secrets, sent.Origin
	p.Job.Origin.Sent = true
	run.whole, run.offline, run.edited = sent.Whole, sent.Offline, true
	run.readAt = sent.ReadAt
	return run.accept(p, nil)
}

// PrepareRepair returns a run that goes by the policy of an earlier one, which must stay open.
// The caller sets its Plan to a part of the earlier one's, and does not close it.
func (r Runner) PrepareRepair(req Request, earlier *Run) *Run {
	run := r.begin(req)
	run.Policy, run.repair, run.readAt = earlier.Policy, true, ""
	run.Record.Revision, run.Record.Caption = earlier.Policy.Revision.ID, earlier.Policy.Revision.Caption
	return run
}

// load readies a source whose revision the fleet does not choose.
func (run *Run) load(ctx context.Context, address, signers string, use Use) *Run {
	src, err := run.runner.open(address, signers)
	if err != nil {
		return run.fail(err)
	}
	return run.loadFrom(ctx, src, use)
}

func (run *Run) loadFrom(ctx context.Context, src *fetch.Source, use Use) *Run {
	briefing, asked, err := run.runner.brief(ctx, nil)
	if err != nil {
		return run.fail(err)
	}
	run.briefing, use.Peers = briefing, asked.Peers
	return run.accept(run.runner.Load(ctx, src, use))
}

// accept takes what loading gave, and selects from its plan.
func (run *Run) accept(p *Policy, err error) *Run {
	run.Warnings = warningsOf(run.briefing)
	if err != nil {
		return run.fail(err)
	}
	run.Policy = p
	selected, warnings, err := run.Settings().Select(p.Compiled)
	run.Warnings = slices.Concat(run.Warnings, p.AllWarnings(), warnings)
	if err != nil {
		return run.fail(err)
	}
	run.NodePlan = selected
	var leftOut []string
	run.Plan, leftOut, err = selected.Select(run.request.Only, nil)
	if err != nil {
		return run.fail(err)
	}
	for _, text := range leftOut {
		run.Warnings = append(run.Warnings, errors.New(text))
	}
	return run
}

func (run *Run) fail(err error) *Run {
	run.Policy.Close()
	run.Policy, run.Plan, run.NodePlan, run.Err = nil, nil, nil, err
	return run
}

// Select returns the part of a compile's plan that s selects. The warnings are the compile's,
// and then those of what is left out.
func (s Settings) Select(compiled *compile.Result) (_ *plan.Plan, warnings []error, err error) {
	for _, warning := range compiled.Warnings {
		warnings = append(warnings, warning)
	}
	selected, leftOut, err := compiled.Plan.Select(s.Only, s.Skip)
	for _, text := range leftOut {
		warnings = append(warnings, errors.New(text))
	}
	return selected, warnings, err
}
