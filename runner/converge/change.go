package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/runner/plan"
)

// carryOut makes the proposed changes in order, and takes the rounds among them.
func (t *turn) carryOut(ctx context.Context, proposals []providers.Proposal) error {
	proposals = t.withoutNeedless(ctx, proposals)
	if t.needsPostponed(proposals, nil) {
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
		if err := t.raiseNotifications(ctx); err != nil {
			return err
		}
	}
	proposed, protected := t.run.secretFiles.protect(t.of, proposed)
	change := t.describe(proposed)
	if protected {
		change.Note = strings.TrimSuffix("it holds a secret and has no mode, so only its owner can read it; "+change.Note, "; ")
	}
	t.emit(Event{Kind: Changing, Change: &change})
	if !proposed.Incidental && !proposed.Always {
		t.attempt.tried = append(t.attempt.tried, stateOf(proposed))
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
		t.run.ahead.stage(ctx, t, write)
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
		t.run.effects.history = append(t.run.effects.history, op)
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

// describe returns a change as people may see it.
func (t *turn) describe(proposed providers.Change) Change {
	c := t.describeBriefly(proposed)
	if write, ok := proposed.Op.(host.Write); ok {
		c.Diff, c.Note = t.diff(write)
	}
	return c
}

// describeBriefly is describe without the diff.
func (t *turn) describeBriefly(proposed providers.Change) Change {
	c := Change{Summary: proposed.Summary, From: proposed.From, To: proposed.To}
	switch op := proposed.Op.(type) {
	case host.Write:
		c.Op = "write"
	case host.Mkdir:
		c.Op = "mkdir"
	case host.Remove:
		c.Op = "remove"
	case host.Link:
		c.Op = "link"
		if c.From != "" && t.run.secretFiles.heldSecret(op.Path) {
			c.From = plan.Hidden
		}
	case host.SetMeta:
		c.Op = "metadata"
	case host.Batch:
		c.Op = "batch"
	case host.Reboot:
		c.Op = "reboot"
	case host.Contact:
		c.Op = "contact"
	case host.Run:
		c.Op = "run"
		if t.sensitive {
			c.Summary, c.From, c.To = strings.ReplaceAll(c.Summary, op.String(), plan.Hidden), "", ""
		}
	}
	if proposed.Op != nil {
		paths, _ := proposed.Op.Touches()
		for _, path := range paths {
			c.Paths = append(c.Paths, t.run.masks.Hide(path))
		}
	}
	masks := t.ownMasks()
	if c.From != "" && masks.Hide(c.To) != c.To { // what a secret replaces may be the old one
		c.From = plan.Hidden
	}
	c.Summary, c.From, c.To = masks.Hide(c.Summary), masks.Hide(c.From), masks.Hide(c.To)
	return c
}

// explain returns an error's text, and the output that goes with it, as people
// may see them.
func (t *turn) explain(err error) (text, output string) {
	text = err.Error()
	if command, ok := errors.AsType[*host.CommandError](err); ok {
		output = command.Output
		if t.sensitive {
			text = strings.Replace(text, command.Error(), "the command "+command.Ending(), 1)
		}
	}
	if syntax, ok := errors.AsType[*host.SyntaxError](err); ok {
		output = syntax.Detail
	}
	if t.sensitive && output != "" {
		output = plan.Hidden
	}
	masks := t.ownMasks()
	return masks.Hide(strings.TrimRight(text, "\n")), masks.Hide(output)
}
