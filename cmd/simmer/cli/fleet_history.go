package cli

import (
	"context"
	"fmt"
	"strconv"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
)

func fleetHistoryCommand() command {
	return onNodes(command{
		use:   "history [NODE...]",
		short: "List each node's last runs",
		long: "Lists the last five runs and repairs of each node, newest first. Runs in a row that change nothing and end alike count as one. " +
			`"simmer history" on the node has more of them, with their changes.`,
		example: "simmer fleet history web1\nsimmer fleet history --state failing",
	}, func(ctx context.Context, _ *call, f fleetCall) error {
		v, err := operate.Take(ctx, f.fleet, f.nodes)
		if err != nil {
			return err
		}
		runs := map[string]fleet.Runs{}
		for _, n := range v.Nodes {
			runs[n.Name] = n.LastRuns()
		}
		return f.show(runs, func() { f.printer.Runs(v) })
	})
}

func rolloutHistoryCommand() command {
	return onFleet(command{
		use:     "history [ID]",
		short:   "List past rollouts, or show one",
		long:    "Lists the last rollout and the twenty before it, with who began each and how it ended. With ID, shows that one's stages and failures.",
		example: "simmer fleet rollout history\nsimmer fleet rollout history 12",
		most:    1,
	}, func(ctx context.Context, c *call, f fleetCall) error {
		v, err := operate.Take(ctx, f.fleet, operate.Selection{})
		if err != nil {
			return err
		}
		list := v.Rollouts()
		if len(list) == 0 {
			return operate.ErrNoRollout
		}
		if len(c.args) == 0 {
			return f.show(list, func() { f.printer.Rollouts(list) })
		}
		for _, r := range list {
			if strconv.Itoa(r.ID) == c.args[0] {
				return f.show(r, func() { f.printer.PastRollout(r) })
			}
		}
		return fmt.Errorf(`the fleet keeps no rollout %q; "simmer fleet rollout history" lists those that it does`, c.args[0])
	})
}
