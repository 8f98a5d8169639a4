package converge

import (
	"context"
	"errors"
	"slices"
	"strings"

	"simmer/providers/host"
	"simmer/resources/claim"
	"simmer/runner/plan"
)

// A foresight is what a dry run knows of the commands that it has held back.
type foresight struct {
	// unknown is set once it has held back something whose effects it cannot see, after
	// which anything that is missing may only be early. accounts is that for users and groups.
	unknown, accounts bool
	// pending gives, for each thing with a name, the last action that would have changed it.
	pending map[claim.ID]pendingAction
}

type pendingAction struct {
	step   *plan.Step
	action string
}

// holdBack notes that the turn would do something whose effects cannot be seen.
func (t *turn) holdBack() {
	f := &t.run.foresight
	f.unknown = true
	f.accounts = f.accounts || t.of.MayAddAccounts() || t.run.plan.Scripted(t.of) || hasNameService(t.run.machine.View)
}

// hasNameService reports whether accounts may come from a directory such as LDAP, which
// any command may have made reachable.
func hasNameService(view *host.View) bool {
	config, _ := view.ReadFile("/etc/nsswitch.conf") // without one, there are only the files
	for line := range strings.Lines(string(config)) {
		line, _, _ = strings.Cut(line, "#")
		database, sources, _ := strings.Cut(strings.TrimSpace(line), ":")
		remote := func(source string) bool {
			return !slices.Contains([]string{"files", "compat", "systemd"}, source) && !strings.ContainsAny(source, "[]=")
		}
		if (database == "passwd" || database == "group") && slices.ContainsFunc(strings.Fields(sources), remote) {
			return true
		}
	}
	return false
}

// onlyEarly reports whether err may come only of a dry run's holding changes back.
func (t *turn) onlyEarly(err error) bool {
	if !t.run.dry {
		return false
	}
	f := &t.run.foresight
	if missing, ok := errors.AsType[*host.MissingError](err); ok {
		if missing.Need == host.NeedUser || missing.Need == host.NeedGroup {
			return missing.Pending || f.accounts
		}
		if missing.Pending || f.unknown {
			return true
		}
	}
	if errors.As(err, new(deferredError)) {
		return f.unknown || len(t.run.effects.history) > 0
	}
	// A tool that is asked about a pending account does not know it yet.
	return errors.As(err, new(*host.CommandError)) && slices.ContainsFunc(t.of.Claims(), func(c claim.Claim) bool {
		return c.Role == claim.Uses && f.pending[c.ID()].step != nil
	})
}

// assume counts the turn as a change that a dry run cannot spell out.
func (t *turn) assume(ctx context.Context, reason string) error {
	if err := t.prepare(ctx); err != nil {
		return err
	}
	t.holdBack()
	t.record.Assumed, t.record.Reason = true, reason
	t.markChanged()
	return nil
}

// namedThings returns the turn's claims on packages, units, accounts and the like.
func (t *turn) namedThings() []claim.Claim {
	return slices.DeleteFunc(t.of.Claims(), func(c claim.Claim) bool {
		return c.Thing.HasPath() || c.Role != claim.Owns || c.Inferred || !c.Known()
	})
}

// notePending remembers the things that a turn of a dry run would have changed.
func (t *turn) notePending() {
	f := &t.run.foresight
	if f.pending == nil {
		f.pending = map[claim.ID]pendingAction{}
	}
	for _, c := range t.namedThings() {
		f.pending[c.ID()] = pendingAction{t.of, t.record.Action}
	}
}

// isPending reports whether earlier steps of a dry run would have done all of the turn's work.
func (t *turn) isPending() bool {
	if !t.run.dry || t.run.foresight.pending == nil || t.alwaysActs() {
		return false
	}
	things := t.namedThings()
	return len(things) > 0 && !slices.ContainsFunc(things, func(c claim.Claim) bool {
		earlier := t.run.foresight.pending[c.ID()]
		if earlier.step == nil || earlier.action != t.record.Action || earlier.step.Provider != t.of.Provider {
			return true
		}
		for name, v := range t.of.Props.Map().All() {
			if name != c.From && !v.Equal(earlier.step.Props.Map().Get(name)) {
				return true
			}
		}
		return false
	})
}

// noteUnchecked records a check that a dry run cannot make.
func (t *turn) noteUnchecked(what string) {
	if t.silent {
		return
	}
	if t.sensitive {
		what = plan.Hidden
	}
	t.record.Unchecked = append(t.record.Unchecked, newDescriber(t).ownMasks().Hide(what))
	t.run.result.Unchecked++
}
