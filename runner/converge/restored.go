package converge

import (
	"slices"

	"simmer/resources/claim"
	"simmer/runner/plan"
	"simmer/runner/state"
)

// managers returns the paths whose resources notify anybody, for a restore to do the same.
// around holds the notifications of the wholes that steps are the parts of.
func (r *run) managers(steps []*plan.Step, around []plan.Notification) (found []state.Manager) {
	for _, s := range steps {
		notifies := slices.Concat(s.Notifies, around)
		for _, action := range s.PartActions() {
			found = append(found, r.managers(s.Parts[action], notifies)...)
		}
		if len(notifies) == 0 {
			continue
		}
		for _, c := range s.Claims() {
			if c.Fixed() && c.Decides() {
				found = append(found, state.Manager{
					Path: state.Name(c.Name), Below: c.Thing == claim.Tree || c.Purges || c.Recursive && c.Absent,
					Cause: &state.Cause{Resource: r.masks.Hide(s.ID), Source: s.Source, Notifies: notifies},
				})
			}
		}
	}
	return found
}

// oweRestored owes the notifications that a restore could not send, because no journal named them.
func (r *run) oweRestored() error {
	if r.opts.TakeBack != nil {
		return nil
	}
	restored, err := r.state.Restored()
	if err != nil || len(restored) == 0 {
		return err
	}
	var owed []state.Notification
	for _, m := range r.managers(r.plan.Whole().Steps, nil) {
		covers := m.Covers(r.machine.View)
		if !slices.ContainsFunc(restored, func(path state.Name) bool { return covers(string(path)) }) {
			continue
		}
		for _, n := range m.Cause.Notifies {
			if outlasts(n) {
				owed = append(owed, state.Notification{Target: n.Target, Action: n.Action, Cause: m.Cause.Resource})
			}
		}
	}
	if err := r.state.Notifications.Owe(owed...); err != nil {
		return err
	}
	if !r.whole() && r.plan.Whole().Partial { // the node's own plan may manage them too
		return nil
	}
	return r.state.SetRestored(nil)
}
