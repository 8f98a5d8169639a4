package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// carryOut makes the proposed changes in order, and takes the rounds among them.
func (t *turn) carryOut(ctx context.Context, proposals []providers.Proposal) error {
	proposals = t.yielder.withoutNeedless(ctx, proposals)
	if t.yielder.needsPostponed(proposals, nil) {
		return errPostponedFirst
	}
	if len(proposals) > 0 && t.mustPrepare() && counts(proposals) {
		return errPrepareFirst
	}
	proposals = withChecks(proposals)
	checked := checkedPart(proposals)
	if checked > 0 {
		if err := t.carryOutChecked(ctx, proposals[:checked]); err != nil {
			return err
		}
	}
	return t.carryOutEach(ctx, proposals[checked:])
}

func (t *turn) carryOutEach(ctx context.Context, proposals []providers.Proposal) error {
	for _, p := range proposals {
		var err error
		switch {
		case p.Doubt != "":
			if t.run.foresight.unknown {
				err = t.assume(ctx, t.run.masks.Hide(p.Doubt))
			}
		case p.Check != nil:
			err = t.runCheck(ctx, p.Check)
		case p.Parts:
			err = t.runParts(ctx, t.of.Parts[t.record.Action])
		case t.run.reboot.needless(p.Change.Op):
		case p.Round == nil:
			err = t.apply(ctx, p.Change)
		case t.run.dry && !p.Foreseen && (t.record.changed || len(t.record.Changes) > 0):
			return t.assume(ctx, "it may change more once this is done")
		default:
			err = t.takeRound(ctx, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// maxRounds bounds the rounds that each ask for the next. It is listed in docs/reference/limits.md.
const maxRounds = 1000

var errEndlessRounds = fmt.Errorf("its provider has asked for %d rounds in a row; give its ctx.then an end", maxRounds)

func (t *turn) takeRound(ctx context.Context, p providers.Proposal) error {
	if t.rounds == maxRounds {
		return errEndlessRounds
	}
	t.rounds++
	defer func() { t.rounds-- }()
	more, err := p.Round(ctx)
	if err != nil {
		return err
	}
	return t.carryOut(ctx, more)
}

// counts reports whether the proposals hold more than groundwork.
func counts(proposals []providers.Proposal) bool {
	return slices.ContainsFunc(proposals, providers.Proposal.Counts)
}

func (t *turn) apply(ctx context.Context, proposed providers.Change) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if t.prunes() {
		if err := t.run.pruner.allow(ctx, proposed.Op); err != nil {
			return err
		}
	}
	if err := t.run.secretFiles.markWrite(proposed.Op, t.sensitive); err != nil {
		return err
	}
	if !proposed.Incidental && proposed.Op != nil {
		if err := t.run.control.consent(); err != nil {
			return err
		}
	}
	if !proposed.Incidental {
		t.noteAbsence(ctx)
		if err := t.outbox.raiseNotifications(ctx); err != nil {
			return err
		}
	}
	proposed, protected := t.run.secretFiles.protect(t.of, proposed)
	change := newDescriber(t).describe(proposed)
	if protected {
		change.Note = strings.TrimSuffix("it holds a secret and has no mode, so only its owner can read it; "+change.Note, "; ")
	}
	t.emit(Event{Kind: Changing, Change: &change})
	if !proposed.Incidental && !proposed.Always {
		t.attempt.tried = append(t.attempt.tried, stateOf(proposed))
	}
	if proposed.Replaces != nil {
		if err := t.run.state.Replacing(*proposed.Replaces); err != nil {
			return err
		}
	}
	sets := t.changeSets(proposed.Op)
	outcome, err := t.performIn(ctx, sets, proposed.Op)
	if outcome.Changed && !proposed.Incidental {
		t.markChanged()
		t.noteGain(sets)
	}
	if write, ok := proposed.Op.(host.Write); ok && t.run.dry {
		for _, command := range write.Verify {
			if strings.Contains(command, "%{path}") {
				t.noteUnchecked(command)
			}
		}
	}
	if err != nil {
		return err
	}
	t.run.claims.noteTouched(t.of, proposed.Op)
	if outcome.Note != "" {
		change.Note = strings.TrimPrefix(change.Note+"; "+outcome.Note, "; ")
	}
	t.record.Changes = append(t.record.Changes, change)
	t.emit(Event{Kind: Applied, Change: &change, Text: outcome.Note})
	return nil
}

func (t *turn) perform(ctx context.Context, op host.Op) (host.Outcome, error) {
	if op == nil {
		return host.Outcome{Changed: true}, nil
	}
	if reboot, ok := op.(host.Reboot); ok {
		err := t.run.reboot.note(ctx, reboot)
		return host.Outcome{Changed: err == nil}, err
	}
	if write, ok := op.(host.Write); !ok {
		t.run.machine.Unstage()
	} else if t.linedUp && !t.run.dry {
		t.run.ahead.stage(ctx, &t.provider, write)
	}
	var output func(host.Stream, []byte)
	_, everything := op.Touches()
	if everything && !t.sensitive {
		lines := &liner{masks: t.run.masks.current, emit: func(line string) { t.emit(Event{Kind: Printed, Text: line}) }}
		defer lines.flush()
		output = lines.add
	}
	outcome, err := t.run.machine.Apply(ctx, op, t.run.state, output)
	if err == nil || outcome.Changed || everything && !t.run.dry {
		t.run.effects.history = append(t.run.effects.history, withoutContent(op))
		t.run.claims.noteChange(op)
	}
	switch {
	case everything && t.run.dry && err == nil && !outcome.Foreseen:
		t.holdBack()
	case everything && !t.run.dry:
		clear(t.run.effects.cache)
	}
	// A command that was killed may have done any part of its work.
	if cut, ok := errors.AsType[*host.CommandError](err); ok && everything && cut.Cause != nil && t.run.control.stopping(ctx) {
		outcome.Changed = true
	}
	return outcome, err
}

// withoutContent returns op as the history keeps it. Many edits of one file would leave every version of it there.
func withoutContent(op host.Op) host.Op {
	if write, ok := op.(host.Write); ok {
		write.Content = host.Content{}
		return write
	}
	return op
}
