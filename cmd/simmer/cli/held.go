package cli

import (
	"context"
	"fmt"

	"simmer/agent/control"
	"simmer/agent/fleet/member"
	"simmer/internal/terminal"
)

type forceOption struct {
	Force bool `flag:"force" is:"flag-only" help:"go on even though the node is paused"`
}

// A pausedError is the refusal of a run by hand.
type pausedError struct{ pause *control.Pause }

func (e pausedError) Error() string {
	return fmt.Sprintf(`the node is %s; to go on, run "simmer resume" or add --force`, terminal.Safe(e.pause.String()))
}

// heedPauses stops a run by hand on a paused node. A dry run or a forced one only draws a warning.
// Since a pause may also come while the run compiles or waits, it returns a runner.Request's Admit.
// single is nil without a fleet.
func (c *call) heedPauses(ctx context.Context, single *member.Single, passes bool) (admit func() error, err error) {
	if passes {
		if pause, _ := member.PauseOf(ctx, c.agent(), nil); pause != nil {
			c.console.Log.Warn(terminal.Safe("the node is " + pause.String()))
		}
		return nil, nil
	}
	refuse := func(single *member.Single) error {
		pause, err := member.PauseOf(ctx, c.agent(), single)
		if pause != nil {
			return pausedError{pause}
		}
		return err
	}
	return func() error { return refuse(nil) }, refuse(single)
}

// passes reports whether a run by hand may go on during a pause.
func (o forceOption) passes(c *call) bool { return o.Force || c.runner.Settings().DryRun }
