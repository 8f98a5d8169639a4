package converge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// carryOut makes the proposed changes in order, and takes the rounds among them.
func (t *turn) carryOut(ctx context.Context, proposals []providers.Proposal) error {
	if len(proposals) > 0 && t.mustPrepare() && counts(proposals) {
		return errPrepareFirst
	}
	for _, p := range proposals {
		var err error
		switch {
		case p.Doubt != "":
			if t.unknown {
				err = t.assume(ctx, t.masks.Hide(p.Doubt))
			}
		case p.Parts:
			err = t.runParts(ctx, t.of.Parts[t.record.Action])
		case t.needless(p.Change.Op):
		case p.Round == nil:
			err = t.apply(ctx, p.Change)
		case t.dry && !p.Foreseen && (t.record.changed || len(t.record.Changes) > 0):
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

// maxRounds bounds the rounds that each ask for the next. It is listed in docs/limits.md.
const maxRounds = 1000

func (t *turn) takeRound(ctx context.Context, p providers.Proposal) error {
	if t.rounds == maxRounds {
		return fmt.Errorf("its provider has asked for %d rounds in a row; give its ctx.then an end", maxRounds)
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
	for _, p := range proposals {
		if p.Round == nil && !p.Parts && p.Doubt == "" && !p.Change.Incidental {
			return true
		}
	}
	return false
}

func (t *turn) apply(ctx context.Context, proposed providers.Change) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := t.checkPruning(ctx, proposed.Op); err != nil {
		return err
	}
	if err := t.markSecretWrite(proposed.Op); err != nil {
		return err
	}
	if !proposed.Incidental && proposed.Op != nil {
		if err := t.consent(); err != nil {
			return err
		}
	}
	if !proposed.Incidental {
		t.noteAbsence(ctx)
		if err := t.openDebts(ctx); err != nil {
			return err
		}
	}
	proposed, protected := t.protect(t.of, proposed)
	change := t.describe(proposed)
	if protected {
		change.Note = strings.TrimSuffix("it holds a secret and has no mode, so only its owner can read it; "+change.Note, "; ")
	}
	t.emit(Event{Kind: Changing, Step: t.record, Change: &change})
	outcome, err := t.perform(ctx, proposed.Op)
	if outcome.Changed && !proposed.Incidental {
		t.markChanged()
	}
	if err != nil {
		return err
	}
	t.rememberTouched(proposed.Op)
	if outcome.Note != "" {
		change.Note = strings.TrimPrefix(change.Note+"; "+outcome.Note, "; ")
	}
	t.record.Changes = append(t.record.Changes, change)
	t.emit(Event{Kind: Applied, Step: t.record, Change: &change, Text: outcome.Note})
	return nil
}

func (t *turn) perform(ctx context.Context, op host.Op) (host.Outcome, error) {
	if op == nil {
		return host.Outcome{Changed: true}, nil
	}
	if reboot, ok := op.(host.Reboot); ok {
		err := t.noteReboot(ctx, reboot)
		return host.Outcome{Changed: err == nil}, err
	}
	if write, ok := op.(host.Write); ok {
		t.stageAhead(ctx, write)
	} else {
		t.machine.Unstage()
	}
	var output func(host.Stream, []byte)
	_, everything := op.Touches()
	if everything && !t.sensitive {
		lines := &liner{masks: t.masks, emit: func(line string) { t.emit(Event{Kind: Printed, Step: t.record, Text: line}) }}
		defer lines.flush()
		output = lines.add
	}
	outcome, err := t.machine.Apply(ctx, op, t.state, output)
	if err == nil || outcome.Changed || everything && !t.dry {
		t.history = append(t.history, op)
	}
	switch {
	case everything && t.dry:
		t.unknown = t.unknown || err == nil
	case everything:
		clear(t.cache)
	}
	// A command that was killed may have done any part of its work.
	if cut, ok := errors.AsType[*host.CommandError](err); ok && everything && cut.Cause != nil && t.stopping(ctx) {
		outcome.Changed = true
	}
	return outcome, err
}

// describe returns a change as people may see it.
func (t *turn) describe(proposed providers.Change) Change {
	c := Change{Summary: proposed.Summary, From: proposed.From, To: proposed.To}
	switch op := proposed.Op.(type) {
	case host.Write:
		c.Op = "write"
		c.Diff, c.Note = t.diff(op)
	case host.Mkdir:
		c.Op = "mkdir"
	case host.Remove:
		c.Op = "remove"
	case host.Link:
		c.Op = "link"
		if c.From != "" && t.heldSecret(op.Path) {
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
			c.Paths = append(c.Paths, t.masks.Hide(path))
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

// OpenBlob implements providers.Run.
func (t *turn) OpenBlob(hash string) (io.ReadCloser, error) { return t.plan.Contents.Open(hash) }

// History implements providers.Run.
func (t *turn) History() []host.Op { return t.history }

// Cache implements providers.Run.
func (t *turn) Cache() map[string]any { return t.cache }

// Log implements providers.Run.
func (t *turn) Log(level slog.Level, message string) {
	if t.silent {
		return
	}
	message = t.masks.Hide(message)
	if t.sensitive {
		message = plan.Hidden
	}
	t.record.Messages = append(t.record.Messages, message)
	t.emit(Event{Kind: Logged, Step: t.record, Level: level, Text: message})
}

// Peers implements providers.Run.
func (t *turn) Peers() (peers []providers.Resource) {
	var gather func(steps []*plan.Step, certain bool)
	gather = func(steps []*plan.Step, certain bool) {
		for _, s := range steps {
			certain := certain && unguarded(s)
			if s.Provider == t.of.Provider && !s.Props.HasDeferred() {
				removed := certain && slices.ContainsFunc(subjects(s), func(c claim.Claim) bool { return c.Absent })
				peers = append(peers, providers.Resource{ID: s.ID, Type: s.Type, Name: s.Name, Props: s.Props.Map(), Source: s.Source, Removed: removed})
			}
			for _, action := range s.PartActions() {
				gather(s.Parts[action], certain && slices.Contains(s.Actions, action))
			}
		}
	}
	gather(t.plan.Steps, true)
	return peers
}

// unguarded reports whether all of a step's guards were known, while compiling, to let it act.
func unguarded(s *plan.Step) bool {
	asked := func(g plan.Guard) bool { return g.Fixed == nil }
	return !neverActs(s) && !slices.ContainsFunc(s.OnlyIf, asked) && !slices.ContainsFunc(s.NotIf, asked)
}
