package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/internal/settings"
	"simmer/internal/terminal"
)

func (a *app) fleetStatusCommand() *cobra.Command {
	var watch, check bool
	cmd := &cobra.Command{
		Use:   "status [NODE...]",
		Short: "Say how each node stands",
		Long: "Lists the nodes with their revisions, and says which are failing, unhealthy, drifted, paused, frozen, waiting for a throttle or silent. " +
			"With --watch it shows each change, and with --json as well it prints a line of JSON for each.",
		Example: "simmer fleet status --tag web --fact os.family=Debian\nsimmer fleet status --state failing,silent --watch",
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "go on until Ctrl-C")
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if a selected node is failing, unhealthy, drifted or silent")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "watch", "check")
	return a.onNodes(cmd, 0, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, _ []string) error {
		if watch {
			return a.printer().Watch(ctx, f, s, a.display.JSON, func() int { return terminal.Height(a.stdout) })
		}
		v, err := operate.Take(ctx, f, s)
		if err == nil {
			err = a.show(v, func(p operate.Printer) { p.Status(v) })
		}
		if err == nil && check && slices.ContainsFunc(v.Nodes, (*operate.Node).NeedsPerson) {
			return exitStatus(1)
		}
		return err
	})
}
