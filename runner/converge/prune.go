package converge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// An Orphan is an owned part that has left the plan, or in Result.Unmanaged, anything else that simmer made and has.
type Orphan struct {
	Resource string `json:"resource"`
	Owner    string `json:"owner"`
	Source   string `json:"source"`
	// Status is "found" if the run was not asked to prune, and otherwise "removed",
	// "kept" or "failed".
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"` // why it is kept, or why pruning would keep it
}

// A pruner finds the orphans, and removes those that are still as simmer made them.
type pruner struct {
	plan    *plan.Plan
	index   *stepIndex
	origins *origins
	owned   *ownership
	claims  *claimIndex
	state   *state.Dir
	report  *reporter
	control *control
	steps   stepRunner
	enabled bool // without it, orphans are only reported
	all     bool // it removes what no whole owned, too
	judging bool // the turns that are taken now are those of steps that have left the plan

	made []madeStep // by this run; see made.go

	created map[string]state.Creation // read for the first orphan
}

// A stepRunner takes the steps of orphans, which are in no order of the plan.
type stepRunner interface {
	// usePlan brings in the providers, secrets and throttles of the earlier plan that s is from.
	usePlan(ctx context.Context, earlier *plan.Plan, s *plan.Step) (restore func(), err error)
	foresee(ctx context.Context, s *plan.Step, actions []string) (changes []providers.Change, judged bool, err error)
	// remove takes one of the removal actions of s, and reports whether it succeeded.
	remove(ctx context.Context, s *plan.Step, action string) (record *Step, ok bool)
	// explain returns an error about s as people may see it.
	explain(s *plan.Step, err error) string
}

// judgeOrphans reports or prunes the parts that have left the plan, last first.
func (p *pruner) judgeOrphans(ctx context.Context) {
	if !p.seesWholePlan() {
		return
	}
	p.judging = true
	defer func() { p.judging = false }()
	var missing []*state.Part
	for _, part := range p.owned.stored.Parts {
		if s := p.index.find(part.Step.Key); s == nil {
			missing = append(missing, part)
		} else if s.Owner == "" {
			delete(p.owned.byKey, s.Key)
		}
	}
	if len(missing) == 0 {
		return
	}
	present := subjectsOf(p.plan)
	for _, part := range slices.Backward(missing) {
		s := part.Step
		renamed := present.manages(part)
		if p.control.stopping(ctx) || p.report.result.Waiting != nil || !renamed && present.uses(part) || p.belongsElsewhere(ctx, s) {
			continue
		}
		if renamed || p.judge(ctx, part) {
			delete(p.owned.byKey, s.Key)
		}
	}
}

// seesWholePlan reports whether the run can tell that something has left the plan: it has
// taken the whole run list, and succeeded.
func (p *pruner) seesWholePlan() bool {
	return !p.plan.Partial && !p.origins.empty() && p.report.result.OK() && p.report.result.Waiting == nil
}

// belongsElsewhere reports whether a part that this plan lacks is another plan's, and so no orphan.
func (p *pruner) belongsElsewhere(ctx context.Context, s *plan.Step) bool {
	for _, other := range p.origins.otherPlans(ctx) {
		if !other.manages(s) {
			continue
		}
		if p.enabled {
			p.claims.spare(s.ID, other)
		}
		return true
	}
	return false
}

// judge deals with one orphan, and reports whether it can be forgotten.
func (p *pruner) judge(ctx context.Context, part *state.Part) (forget bool) {
	s := part.Step
	if earlier := p.owned.stored.Plans[part.Plan]; earlier != nil {
		restore, err := p.steps.usePlan(ctx, earlier, s)
		if err != nil {
			p.report.warn(fmt.Sprintf("%s is an orphan, and cannot be judged: %v", s.ID, err))
			return false
		}
		defer restore()
	}
	gone, objection := p.examine(ctx, part)
	if gone {
		return true
	}
	orphan := Orphan{Resource: p.report.masks.Hide(s.ID), Owner: p.report.masks.Hide(s.Owner), Source: s.Source, Status: "found"}
	text := fmt.Sprintf("%s, a part of %s, is an orphan", orphan.Resource, orphan.Owner)
	switch {
	case objection != nil:
		orphan.Reason = p.steps.explain(s, objection)
		text += ", and is left alone: " + orphan.Reason
		if p.enabled {
			// What was never simmer's will not become so, and need not be mentioned again.
			orphan.Status, forget = "kept", errors.Is(objection, errNotCreated)
		}
	case !p.enabled:
		text += "; --prune removes it"
	default:
		orphan.Status, orphan.Reason = p.remove(ctx, s)
		forget, text = orphan.Status == "removed", ""
	}
	p.report.result.Orphans = append(p.report.result.Orphans, orphan)
	if text != "" {
		p.report.emit(Event{Kind: Logged, Level: slog.LevelWarn, Text: text})
	}
	return forget
}

// remove takes the removal actions of s, and returns an Orphan's Status and Reason.
func (p *pruner) remove(ctx context.Context, s *plan.Step) (status, reason string) {
	for _, action := range s.Removal {
		record, ok := p.steps.remove(ctx, s, action)
		switch {
		case ok:
		case record.Waits != "":
			return "kept", record.Reason
		default:
			return "failed", ""
		}
	}
	return "removed", ""
}

var (
	errNotCreated = errors.New("simmer did not create it")
	errChanged    = errors.New("it has been changed by hand")
	errManaged    = errors.New("the plan still manages it")
)

// examine says whether an orphan is gone already, and otherwise what speaks against
// removing it.
func (p *pruner) examine(ctx context.Context, part *state.Part) (gone bool, objection error) {
	s := part.Step
	changes, judged, err := p.steps.foresee(ctx, s, s.Removal)
	// An error of one part may only mean that an earlier one has not been removed yet.
	if err != nil && len(changes) == 0 {
		return false, err
	}
	commands := !judged
	for _, change := range changes {
		removes, only := removals(change.Op)
		commands = commands || !only
		for _, remove := range removes {
			if objection := p.mayRemove(ctx, remove.Path, remove.Recursive); objection != nil {
				return errors.Is(objection, errManaged) && len(s.Parts) == 0, objection
			}
		}
	}
	switch {
	case !commands:
		return len(changes) == 0, nil
	case !part.Made:
		return false, errNotCreated
	case len(s.Parts) == 0:
		if drift, _, err := p.steps.foresee(ctx, s, s.Actions); err == nil && len(drift) > 0 {
			return false, errChanged
		}
	}
	return false, nil
}

// mayRemove returns an error unless simmer created what is at path, and it is as
// simmer left it.
func (p *pruner) mayRemove(ctx context.Context, path string, recursive bool) (err error) {
	if p.created == nil {
		if p.created, err = p.state.Created(); err != nil {
			return err
		}
	}
	have, err := p.state.Machine.Stat(path)
	if err != nil || !have.Exists() {
		return err
	}
	made, ours := p.created[path]
	hash, err := p.state.Machine.DigestOf(path, have)
	switch {
	case p.claims.manages(ctx, path):
		err = errManaged
	case !ours:
		err = errNotCreated
	case err == nil && (made.Kind != have.Kind || made.Hash != hash):
		err = errChanged
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if have.Kind != host.Folder || !recursive {
		return nil
	}
	names, err := p.state.Machine.List(path)
	for i := 0; i < len(names) && err == nil; i++ {
		// Something new inside is a change to the folder, and may go again.
		if err = p.mayRemove(ctx, host.Join(path, names[i]), true); errors.Is(err, errNotCreated) {
			err = errors.New(err.Error())
		}
	}
	return err
}

// allow stops a removal that was not foreseen when its orphan was examined.
func (p *pruner) allow(ctx context.Context, op host.Op) error {
	removes, _ := removals(op)
	for _, remove := range removes {
		if err := p.mayRemove(ctx, remove.Path, remove.Recursive); err != nil {
			return fmt.Errorf("cannot prune %w", err)
		}
	}
	return nil
}

// removals returns the removals in op, and whether it holds nothing else.
func removals(op host.Op) (removes []host.Remove, only bool) {
	switch op := op.(type) {
	case host.Remove:
		return []host.Remove{op}, true
	case host.Batch:
		only = true
		for _, inner := range op.Ops {
			more, onlyThose := removals(inner)
			removes, only = append(removes, more...), only && onlyThose
		}
	}
	return removes, only
}
