package cli

import (
	"context"
	"fmt"

	"simmer/agent/fleet/member"
	"simmer/internal/terminal"
)

type forceOption struct {
	Force bool `flag:"force" is:"flag-only" help:"go on even though the node is paused"`
}

// refuseWhilePaused stops a run by hand on a paused node. A dry run or a forced one only draws a warning.
// single is nil without a fleet.
func (c *call) refuseWhilePaused(ctx context.Context, single *member.Single, o forceOption) error {
	passes := o.Force || c.runner.Settings().DryRun
	pause, err := member.PauseOf(ctx, c.agent(), single, !passes)
	switch {
	case pause != nil && passes:
		c.console.Log.Warn(terminal.Safe("the node is " + pause.String()))
	case pause != nil:
		return fmt.Errorf(`the node is %s; to go on, run "simmer resume" or add --force`, terminal.Safe(pause.String()))
	case !passes:
		return err
	}
	return nil
}
