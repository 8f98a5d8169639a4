package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"simmer/providers/host"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// An Orphan is an owned part that has left the plan.
type Orphan struct {
	Resource string `json:"resource"`
	Owner    string `json:"owner"`
	Source   string `json:"source"`
	// Status is "found" if the run was not asked to prune, and otherwise "removed",
	// "kept" or "failed".
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"` // why it is kept, or why pruning would keep it
}

// judgeOrphans reports or prunes the parts that have left the plan, last first. Only
// a successful run of the whole run list can tell that one has.
func (r *run) judgeOrphans(ctx context.Context) {
	if r.plan.Partial || r.origins.empty() || r.reboot.now || !r.result.OK() || r.result.Waiting != nil {
		return
	}
	var missing []*state.Part
	for _, part := range r.owned.Parts {
		if s := r.step(part.Step.Key); s == nil {
			missing = append(missing, part)
		} else if s.Owner == "" {
			delete(r.owned.byKey, s.Key)
		}
	}
	if len(missing) == 0 {
		return
	}
	present := subjectsOf(r.plan)
	for _, part := range slices.Backward(missing) {
		s := part.Step
		renamed := present.manages(part)
		if r.stopping(ctx) || r.result.Waiting != nil || !renamed && present.uses(part) || r.belongsElsewhere(ctx, s) {
			continue
		}
		if renamed || r.judge(ctx, part) {
			delete(r.owned.byKey, s.Key)
		}
	}
}

// belongsElsewhere reports whether a part that this plan lacks is another plan's, and so no orphan.
func (r *run) belongsElsewhere(ctx context.Context, s *plan.Step) bool {
	for _, other := range r.origins.otherPlans(ctx) {
		if !other.manages(s) {
			continue
		}
		if r.Prune {
			r.spare(s.ID, other)
		}
		return true
	}
	return false
}

// judge deals with one orphan, and reports whether it can be forgotten.
func (r *run) judge(ctx context.Context, part *state.Part) (forget bool) {
	s := part.Step
	if earlier := r.owned.Plans[part.Plan]; earlier != nil {
		registry, err := r.Providers(ctx, earlier)
		if err == nil {
			err = cmp.Or(r.decrypt(ctx, needed(earlier.Secrets, s)), r.generate(needed(earlier.Secrets, s)))
		}
		if err != nil {
			r.warn(fmt.Sprintf("%s is an orphan, and cannot be judged: %v", s.ID, err))
			return false
		}
		current := r.providers
		defer func() { r.providers = current }()
		r.providers = registry
		r.hide(earlier.Masks...)
		if earlier.Throttles != nil {
			r.throttling.retired = earlier
		}
	}
	gone, objection := r.examine(ctx, part)
	if gone {
		return true
	}
	orphan := Orphan{Resource: r.masks.Hide(s.ID), Owner: r.masks.Hide(s.Owner), Source: s.Source, Status: "found"}
	text := fmt.Sprintf("%s, a part of %s, is an orphan", orphan.Resource, orphan.Owner)
	switch {
	case objection != nil:
		orphan.Reason, _ = r.newTurn(s, "", nil).explain(objection)
		text += ", and is left alone: " + orphan.Reason
		if r.Prune {
			// What was never simmer's will not become so, and need not be mentioned again.
			orphan.Status, forget = "kept", errors.Is(objection, errNotCreated)
		}
	case !r.Prune:
		text += "; --prune removes it"
	default:
		orphan.Status, forget, text = "removed", true, ""
		for _, action := range s.Removal {
			removal := *s
			removal.Owner, removal.IgnoreFailure = "", false
			t := r.newTurn(&removal, action, nil)
			t.record.Pruned = true
			if !r.take(ctx, t) {
				orphan.Status, forget = "failed", false
				if t.record.Waits != "" {
					orphan.Status, orphan.Reason = "kept", t.record.Reason
				}
				break
			}
		}
	}
	r.result.Orphans = append(r.result.Orphans, orphan)
	if text != "" {
		r.emit(Event{Kind: Logged, Level: slog.LevelWarn, Text: text})
	}
	return forget
}

var (
	errNotCreated = errors.New("simmer did not create it")
	errChanged    = errors.New("it has been changed by hand")
	errManaged    = errors.New("the plan still manages it")
)

// examine says whether an orphan is gone already, and otherwise what speaks against
// removing it.
func (r *run) examine(ctx context.Context, part *state.Part) (gone bool, objection error) {
	s := part.Step
	changes, judged, err := r.foresee(ctx, s, s.Removal)
	// An error of one part may only mean that an earlier one has not been removed yet.
	if err != nil && len(changes) == 0 {
		return false, err
	}
	commands := !judged
	for _, change := range changes {
		removes, only := removals(change.Op)
		commands = commands || !only
		for _, remove := range removes {
			if objection := r.mayRemove(ctx, remove.Path, remove.Recursive); objection != nil {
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
		if drift, _, err := r.foresee(ctx, s, s.Actions); err == nil && len(drift) > 0 {
			return false, errChanged
		}
	}
	return false, nil
}

// mayRemove returns an error unless simmer created what is at path, and it is as
// simmer left it.
func (r *run) mayRemove(ctx context.Context, path string, recursive bool) (err error) {
	if r.created == nil {
		if r.created, err = r.state.Created(); err != nil {
			return err
		}
	}
	have, err := r.machine.Stat(path)
	if err != nil || !have.Exists() {
		return err
	}
	made, ours := r.created[path]
	hash, err := r.hash(path, have)
	switch {
	case r.Manages(ctx, path):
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
	names, err := r.machine.List(path)
	for i := 0; i < len(names) && err == nil; i++ {
		// Something new inside is a change to the folder, and may go again.
		if err = r.mayRemove(ctx, host.Join(path, names[i]), true); errors.Is(err, errNotCreated) {
			err = errors.New(err.Error())
		}
	}
	return err
}

func (r *run) hash(path string, have host.Info) (string, error) {
	switch have.Kind {
	case host.Regular:
		return r.machine.Digest(r.machine.Content(path, have.Size))
	case host.Symlink:
		target, err := r.machine.Readlink(path)
		if err != nil {
			return "", err
		}
		return r.machine.Digest(host.Content{Text: target})
	}
	return "", nil
}

// checkPruning stops a removal that was not foreseen when its orphan was examined.
func (t *turn) checkPruning(ctx context.Context, op host.Op) error {
	top := t
	for top.whole != nil {
		top = top.whole
	}
	if !top.record.Pruned {
		return nil
	}
	removes, _ := removals(op)
	for _, remove := range removes {
		if err := t.mayRemove(ctx, remove.Path, remove.Recursive); err != nil {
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
