package cli

import (
	"context"

	"github.com/spf13/cobra"

	"simmer/agent"
	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/agent/fleet/page"
	"simmer/internal/settings"
)

func (a *app) fleetServeCommand() *cobra.Command {
	address := agent.Address("127.0.0.1:9733")
	cmd := &cobra.Command{
		Use:   "serve [NODE...]",
		Short: "Serve a live page of the fleet",
		Long: "The page shows the nodes, the rollout and the throttles as they change. It can change nothing, and asks for no password, " +
			"so it listens on loopback unless --listen names another address.",
		Example: "simmer fleet serve\nsimmer fleet serve --listen 0.0.0.0:9733 --environment production",
	}
	cmd.Flags().Var(&address, "listen", "listen at this `ADDRESS`; a bare port is on loopback")
	settings.Mark(cmd.Flags(), settings.Machine, "listen")
	return a.onNodes(cmd, 0, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, _ []string) error {
		follow := func(ctx context.Context, tell func(*operate.Survey) bool) error {
			return operate.Follow(ctx, f, s, tell)
		}
		return page.Serve(ctx, string(address), follow, a.console.Log)
	})
}
