package undo

import (
	"context"
	"fmt"
	"slices"

	"simmer/providers"
	"simmer/providers/firewall"
	"simmer/resources/claim"
	"simmer/runner/state"
)

// addLiveSteps has the task put back what the run replaced in the kernel.
func (t *task) addLiveSteps(action string) {
	for _, replaced := range t.live {
		it := &item{change: state.PathChange{Causes: []*state.Cause{replaced.Cause}}}
		t.addStep(it, action, t.undoneActions(), func(ctx context.Context, turn *providers.Turn) error {
			if replaced.Thing != claim.Firewall {
				return fmt.Errorf("cannot put back the %s; upgrade simmer", replaced.Thing)
			}
			return firewall.Restore(ctx, turn, replaced.State)
		})
	}
}

// putsBack reports whether a command belongs to a resource whose live state the task puts back.
func (t *task) putsBack(c state.Command) bool {
	return slices.ContainsFunc(t.live, func(r state.Replaced) bool { return r.Cause.Resource == c.Cause.Resource })
}
