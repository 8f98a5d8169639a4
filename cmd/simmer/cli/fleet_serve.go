package cli

import (
	"context"

	"simmer/agent"
	"simmer/agent/fleet/operate"
	"simmer/agent/fleet/page"
)

type fleetServeOptions struct {
	Listen agent.Address `flag:"listen" is:"machine" default:"127.0.0.1:9733" help:"listen at this {ADDRESS}; a bare port is on loopback"`
}

func fleetServeCommand() command {
	return onNodes(command{
		use:   "serve [NODE...]",
		short: "Serve a live page of the fleet",
		long: "The page shows the nodes, the rollout and the throttles as they change. It can change nothing, and asks for no password, " +
			"so it listens on loopback unless --listen names another address.",
		example: "simmer fleet serve\nsimmer fleet serve --listen 0.0.0.0:9733 --environment production",
		options: fleetServeOptions{},
	}, func(ctx context.Context, c *call, f fleetCall) error {
		follow := func(ctx context.Context, tell func(*operate.Survey) bool) error {
			return operate.Follow(ctx, f.fleet, f.nodes, tell)
		}
		return page.Serve(ctx, string(optionsOf[fleetServeOptions](c).Listen), follow, c.console.Log)
	})
}
