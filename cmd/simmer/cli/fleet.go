package cli

import (
	"context"
	"fmt"
	"slices"

	"simmer/agent/fleet"
	"simmer/agent/fleet/member"
	"simmer/agent/fleet/operate"
	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner/report"
)

func fleetCommand() command {
	return command{
		use:   "fleet",
		group: groupOperate,
		short: "See and steer many nodes, through etcd",
		long: "Agents that have the same fleet settings make themselves known in etcd. These commands show how they stand, send them orders, " +
			"and move them to a new revision a few at a time.",
		example: "simmer fleet status --fleet https://etcd1:2379,https://etcd2:2379\nsimmer fleet rollout main --stages 1,10%,50%,100% --soak 5m",
		shares:  "fleet",
		subs: []command{
			fleetStatusCommand(), fleetHistoryCommand(), fleetTriggerCommand(), fleetPauseCommand(), fleetResumeCommand(), fleetRolloutCommand(),
			fleetThrottleCommand(), fleetFactsCommand(), fleetServeCommand(), fleetEnrollCommand(), fleetForgetCommand(),
		},
	}
}

// A fleetCall is one use of a fleet command.
type fleetCall struct {
	console *report.Console
	printer operate.Printer
	fleet   *fleet.Fleet
	nodes   operate.Selection // for a command that selects some
}

// A fleetRun is the body of a fleet command. Its context ends with Ctrl-C.
type fleetRun func(ctx context.Context, c *call, f fleetCall) error

// onFleet completes a command that works on the fleet.
func onFleet(cmd command, run fleetRun) command {
	// Each looks as if it narrowed the command down.
	cmd.refuses += " facts run-list"
	if !cmd.selectsNodes {
		cmd.refuses += " node environment revision"
	}
	cmd.refusal = "%s does not select nodes here"
	cmd.run = func(c *call) error {
		opened, err := fleet.Open(optionsOf[member.Settings](c).Fleet())
		if err != nil {
			return err
		}
		defer opened.Close()
		ctx, stop := c.untilInterrupted()
		defer stop()
		printer := operate.Printer{Out: c.console.Out, Colors: c.console.Colors, Width: terminal.Width(c.stdout)}
		return run(ctx, c, fleetCall{console: c.console, printer: printer, fleet: opened})
	}
	return cmd
}

type selectors struct {
	Names       []string `flag:"node" is:"flag-only repeated" help:"select the nodes of this {NAME}, which may hold * and ?"`
	Tags        []string `flag:"tag" is:"flag-only repeated" help:"select the nodes that have this {TAG}"`
	Roles       []string `flag:"role" is:"flag-only repeated" help:"select the nodes that have this {ROLE}"`
	Environment string   `flag:"environment" is:"flag-only" help:"select the nodes of the environment {NAME}"`
	Facts       []string `flag:"fact" is:"flag-only repeated" help:"select the nodes that have a fact, as {NAME=VALUE}"`
	Conditions  []string `flag:"state" is:"flag-only" help:"select the nodes that are in any of these {STATES}: ok, failing, unhealthy, silent, drifted, paused, frozen, waiting"`
	Revision    string   `flag:"revision" is:"flag-only" help:"select the nodes whose revision starts with {ID}"`
}

// onNodes completes a command that selects nodes, by flags and by the arguments after those that it must have.
func onNodes(cmd command, run fleetRun) command {
	cmd.most, cmd.selectsNodes = many, true
	return onFleet(cmd, func(ctx context.Context, c *call, f fleetCall) error {
		for _, s := range (settings.Values{}).Own(selectors{}).Taken() {
			// An unset shell variable must not select every node.
			if flag := c.cmd.Flag(s.Name); flag.Changed && flag.Value.String() == "" {
				return fmt.Errorf("--%s is empty; give it a value, or leave it out", s.Name)
			}
		}
		f.nodes = operate.Selection(optionsOf[selectors](c))
		f.nodes.Names = slices.Concat(f.nodes.Names, c.args[cmd.least:])
		return run(ctx, c, f)
	})
}

// show prints a document under --json, and otherwise calls text.
func (f fleetCall) show(document any, text func()) error {
	if f.console.JSON {
		return f.console.Document(document)
	}
	text()
	return nil
}

// confirm says what a command has done, and to whom.
func (f fleetCall) confirm(names []string, text string, args ...any) error {
	return f.show(map[string]any{"status": "ok", "names": orEmpty(names)}, func() {
		fmt.Fprintln(f.console.Out, terminal.Safe(fmt.Sprintf(text, args...)))
	})
}
