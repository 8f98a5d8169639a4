package cli

import (
	"context"
	"slices"

	"simmer/agent/fleet/operate"
	"simmer/internal/terminal"
)

type fleetStatusOptions struct {
	Watch bool `flag:"watch,w" is:"flag-only" help:"go on until Ctrl-C"`
	Check bool `flag:"check" is:"flag-only" help:"exit with 1 if a selected node is failing, unhealthy, drifted or silent"`
}

func fleetStatusCommand() command {
	return onNodes(command{
		use:   "status [NODE...]",
		short: "Say how each node stands",
		long: "Lists the nodes with their revisions, and says which are failing, unhealthy, drifted, paused, frozen, waiting for a throttle or silent. " +
			"With --watch it shows each change, and with --json as well it prints a line of JSON for each.",
		example: "simmer fleet status --tag web --fact os.family=Debian\nsimmer fleet status --state failing,silent --watch",
		options: fleetStatusOptions{},
	}, func(ctx context.Context, c *call, f fleetCall) error {
		o := optionsOf[fleetStatusOptions](c)
		if o.Watch {
			return f.printer.Watch(ctx, f.fleet, f.nodes, c.console.JSON, func() int { return terminal.Height(c.stdout) })
		}
		v, err := operate.Take(ctx, f.fleet, f.nodes)
		if err == nil {
			err = f.show(v, func() { f.printer.Status(v) })
		}
		if err == nil && o.Check && slices.ContainsFunc(v.Nodes, (*operate.Node).NeedsPerson) {
			return exitStatus(1)
		}
		return err
	})
}
