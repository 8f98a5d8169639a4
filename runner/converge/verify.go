package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/state"
)

// A changeSet is changes to files that are in place and wait for a check.
type changeSet struct {
	files *state.Provisional // nil in a dry run
	gains map[*turn]int      // how many of each turn's gains go if the set does
	done  bool               // it has been committed or rolled back
	notes map[string][]byte  // what providers have to remember of its changes
}

// A verifier holds the change sets that config_check steps cover, and the turns whose
// notifications wait for those checks.
type verifier struct {
	state   *state.Dir
	report  *reporter
	effects *effects
	dry     bool

	open   map[string]*changeSet // by the key of the step that checks it
	order  []string              // those keys, as each set began
	taken  map[string]bool       // the checks whose turn has come
	parked []*turn
}

func (v *verifier) begin() *changeSet {
	set := &changeSet{gains: map[*turn]int{}, notes: map[string][]byte{}}
	if !v.dry {
		set.files = v.state.BeginProvisional()
	}
	return set
}

// coveredBy returns the set of the step with a key, and begins it if need be.
func (v *verifier) coveredBy(key string) *changeSet {
	if v.open[key] == nil {
		v.open[key], v.order = v.begin(), append(v.order, key)
	}
	return v.open[key]
}

// close takes the set of the step with a key out of the open ones. It is nil if nothing has changed.
func (v *verifier) close(key string) *changeSet {
	set := v.open[key]
	delete(v.open, key)
	v.order = slices.DeleteFunc(v.order, func(other string) bool { return other == key })
	return set
}

func (v *verifier) commit(s *changeSet) error {
	s.done = true
	if s.files == nil {
		return nil
	}
	err := s.files.Commit()
	for key, note := range s.notes {
		err = errors.Join(err, v.state.SetNote(key, note))
	}
	return err
}

// rollBack puts the set's files back, and returns a sentence that says how that went.
func (v *verifier) rollBack(s *changeSet) (string, error) {
	s.done = true
	if s.files == nil {
		return "", nil
	}
	done, err := s.files.RollBack()
	for _, path := range done.Restored {
		v.effects.history = append(v.effects.history, host.Batch{Root: path})
	}
	var said []string
	if len(done.Restored) > 0 {
		slices.Reverse(done.Restored)
		said = append(said, "put back as before: "+strings.Join(done.Restored, ", "))
	}
	if len(done.Left) > 0 {
		said = append(said, "left, since another program has changed them: "+strings.Join(done.Left, ", "))
	}
	if err == nil {
		for t, count := range s.gains {
			t.gains -= count
			t.record.changed = t.record.changed && t.gains > 0
		}
	}
	return strings.Join(said, "; "), err
}

// changeSets returns the sets that a change to a file by the turn belongs to.
func (t *turn) changeSets(op host.Op) (sets []*changeSet) {
	if op == nil {
		return nil
	}
	if _, everything := op.Touches(); everything {
		return nil
	}
	for u := t; u != nil; u = u.whole {
		sets = append(sets, u.ownSets...)
	}
	for s := t.of; s != nil && t.run.covers; s = t.run.index.wholeOf(s) {
		for _, key := range s.CheckedBy {
			if t.run.index.find(key) != nil {
				sets = append(sets, t.run.verifier.coveredBy(key))
			}
		}
	}
	return sets
}

// performIn is perform for a change that belongs to sets.
func (t *turn) performIn(ctx context.Context, sets []*changeSet, op host.Op) (host.Outcome, error) {
	record := func(on bool) {
		for _, set := range sets {
			if set.files != nil {
				set.files.Recording = on
			}
		}
	}
	record(true)
	defer record(false)
	return t.perform(ctx, op)
}

// noteGain counts a change that has taken effect toward the sets that may take it back.
func (t *turn) noteGain(sets []*changeSet) {
	for _, set := range sets {
		for u := t; u != nil; u = u.whole {
			set.gains[u]++
			if set.gains[u] == 1 {
				u.sets = append(u.sets, set)
			}
		}
	}
}

// withChecks follows proposals with a check for each verify command that reads a file in place.
func withChecks(proposals []providers.Proposal) []providers.Proposal {
	var commands []string
	for _, p := range proposals {
		if write, ok := p.Change.Op.(host.Write); ok {
			commands = append(commands, write.VerifiesInPlace()...)
		}
	}
	for i, text := range commands {
		if slices.Index(commands, text) == i {
			check := providers.Proposal{Check: &providers.Check{Command: host.Command{Argv: host.Shell(text)}}}
			proposals = append(slices.Clip(proposals), check)
		}
	}
	return proposals
}

// checkedPart returns how many of the proposals stand only if a check among them passes.
func checkedPart(proposals []providers.Proposal) int {
	for i, p := range slices.Backward(proposals) {
		if p.Check != nil && !p.Check.Covered {
			return i + 1
		}
	}
	return 0
}

// carryOutChecked is carryOutEach for proposals that end in a check. After any failure, their files are put back.
func (t *turn) carryOutChecked(ctx context.Context, proposals []providers.Proposal) error {
	set := t.run.verifier.begin()
	t.ownSets = append(t.ownSets, set)
	err := t.carryOutEach(ctx, proposals)
	t.ownSets = t.ownSets[:len(t.ownSets)-1]
	if err == nil {
		return t.run.verifier.commit(set)
	}
	t.attempt.tried = nil
	return t.run.verifier.reject(set, err)
}

// reject rolls back a set whose check did not pass, and adds what came of that to the cause.
func (v *verifier) reject(set *changeSet, cause error) error {
	said, err := v.rollBack(set)
	if said != "" {
		cause = fmt.Errorf("%w\n%s", cause, said)
	}
	return errors.Join(cause, err)
}

// runCheck runs a check. One that covers other steps is run only if they have changed.
func (t *turn) runCheck(ctx context.Context, check *providers.Check) error {
	if check.Covered && t.run.verifier.open[t.of.Key] == nil {
		return nil
	}
	if check.Covered {
		if err := t.outbox.raiseNotifications(ctx); err != nil {
			return err
		}
	}
	if t.run.dry {
		t.noteUnchecked(check.String())
	} else {
		t.run.machine.Unstage()
		ctx, cancel := t.querier().bounded(ctx)
		defer cancel()
		if err := t.run.machine.Verify(ctx, check.Command); err != nil {
			return fmt.Errorf("verify rejected the new content: %w", err)
		}
	}
	if check.Covered {
		change := Change{Summary: "accept the changes that it covers"}
		t.emit(Event{Kind: Changing, Change: &change})
		t.record.Changes = append(t.record.Changes, change)
		t.markChanged()
	}
	return nil
}

// endCovered commits or rolls back what the turn's step covers, by how the turn has gone.
func (t *turn) endCovered(err error) error {
	if !t.run.covers || !t.of.Covers() {
		return err
	}
	t.run.verifier.taken[t.of.Key] = true
	switch set := t.run.verifier.close(t.of.Key); {
	case set == nil:
		return err
	case err == nil:
		return t.run.verifier.commit(set)
	default:
		return t.run.verifier.reject(set, err)
	}
}

// openSet returns a set that may still take back some of the turn's changes, or nil.
func (t *turn) openSet() *changeSet {
	if i := slices.IndexFunc(t.sets, func(s *changeSet) bool { return !s.done }); i >= 0 {
		return t.sets[i]
	}
	return nil
}

// awaitsCheck reports whether some of the turn's changes may still be rolled back.
func (t *turn) awaitsCheck() bool { return t.openSet() != nil }

// releaseChecked sends or withdraws the notifications of the turns whose checks have ended,
// and reports whether the order may go on.
func (r *run) releaseChecked(ctx context.Context) bool {
	v, ok := r.verifier, true
	for {
		i := slices.IndexFunc(v.parked, func(t *turn) bool { return !t.awaitsCheck() })
		if i < 0 {
			return ok
		}
		t := v.parked[i]
		v.parked = slices.Delete(v.parked, i, i+1)
		r.notifier.endChange(t.outbox.raised, t.gains > 0)
		if t.gains > 0 && t.record.Status == Changed {
			ok = ok && t.outbox.notify(ctx)
		}
	}
}

// checkLate takes the checks of changes that notifications have made after the check's own turn.
func (r *run) checkLate(ctx context.Context) bool {
	for _, key := range slices.Clone(r.verifier.order) {
		if r.verifier.taken[key] && r.verifier.open[key] != nil && !r.takeCheck(ctx, key) {
			return false
		}
	}
	return true
}

func (r *run) takeCheck(ctx context.Context, key string) bool {
	s := r.index.find(key)
	return r.answer(ctx, nil, key, s.Actions[0], "a change that it covers", nil)
}

// endChecks sees to the sets whose checks the main order has not reached. Files that a failure
// has left incomplete are put back unchecked.
func (r *run) endChecks(ctx context.Context) {
	v := r.verifier
	for len(v.order) > 0 {
		key := v.order[0]
		if r.result.OK() && r.result.Waiting == nil && !r.reboot.now && !r.control.stopping(ctx) {
			r.takeCheck(ctx, key)
		}
		if set := v.close(key); set != nil {
			said, err := v.rollBack(set)
			r.report.fail(err)
			if said != "" {
				r.report.warn(r.index.find(key).ID + " did not run; " + said)
			}
		}
	}
	r.releaseChecked(ctx)
	for s := range r.plan.All() {
		if s.Covers() {
			v.taken[s.Key] = true
		}
	}
}
