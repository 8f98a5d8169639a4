package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/internal/settings"
	"simmer/internal/terminal"
)

func (a *app) fleetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fleet",
		GroupID: groupOperate,
		Short:   "See and steer many nodes, through etcd",
		Long: "Agents that have the same fleet settings make themselves known in etcd. These commands show how they stand, send them orders, " +
			"and move them to a new revision a few at a time.",
		Example: "simmer fleet status --fleet https://etcd1:2379,https://etcd2:2379\nsimmer fleet rollout main --stages 1,10%,50%,100% --soak 5m",
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().AddFlagSet(a.fleetFlags())
	cmd.AddCommand(a.fleetStatusCommand(), a.fleetTriggerCommand(), a.fleetPauseCommand(), a.fleetResumeCommand(), a.fleetRolloutCommand(),
		a.fleetThrottleCommand(), a.fleetFactsCommand(), a.fleetServeCommand(), a.fleetEnrollCommand(), a.fleetForgetCommand())
	return cmd
}

// fleetFlags returns the flags that say how to reach a fleet, which its commands share.
func (a *app) fleetFlags() *pflag.FlagSet {
	if a.fleet.flags != nil {
		return a.fleet.flags
	}
	flags, c := pflag.NewFlagSet("", pflag.ContinueOnError), &a.fleet.Config
	flags.StringSliceVar(&c.Endpoints, "fleet", nil, "the `URLS` of the etcd that holds the fleet")
	flags.StringVar(&c.Name, "fleet-name", "default", "the fleet's `NAME`, among those in that etcd")
	flags.StringVar(&c.CA, "fleet-ca", "", "trust the authorities in this `FILE` for etcd, in place of the system's")
	flags.StringVar(&c.Cert, "fleet-cert", "", "show etcd the certificate in `FILE`, whose common name is the user")
	flags.StringVar(&c.Key, "fleet-key", "", "the `FILE` of that certificate's key")
	flags.StringVar(&c.User, "fleet-user", "", "log in to etcd under this `NAME`, with a password")
	flags.StringVar(&c.PasswordFile, "fleet-password-file", "", "the `FILE` that holds that password")
	flags.Var(lasting(&c.Timeout, 5*time.Second), "fleet-timeout", "how long one member of etcd may take to answer")
	flags.VisitAll(func(f *pflag.Flag) { settings.Mark(flags, settings.Machine, f.Name) })
	settings.Mark(flags, settings.Path, "fleet-ca", "fleet-cert", "fleet-key", "fleet-password-file")
	a.fleet.flags = flags
	return flags
}

// A fleetRun is the body of a fleet command. Its context ends with Ctrl-C.
type fleetRun func(ctx context.Context, f *fleet.Fleet, args []string) error

// onFleet completes a command that takes from least to most arguments.
func (a *app) onFleet(cmd *cobra.Command, least, most int, run fleetRun) *cobra.Command {
	cmd.Args = cobra.MatchAll(arguments(least, most), func(cmd *cobra.Command, _ []string) error {
		// Each looks as if it narrowed the command down. To ignore it would be to act on every node.
		for _, name := range []string{"facts", "run-list", "node", "environment", "revision"} {
			if f := cmd.InheritedFlags().Lookup(name); f != nil && f.Changed { // settings have not been read yet, so it was typed
				return fmt.Errorf(`--%s does not select nodes here; see "%s --help"`, name, cmd.CommandPath())
			}
		}
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f, err := fleet.Open(a.fleet.Config.Config)
		if err != nil {
			return err
		}
		defer f.Close()
		ctx, stop := untilInterrupted(cmd)
		defer stop()
		return run(ctx, f, args)
	}
	return cmd
}

// onNodes completes a command that selects nodes, by flags and by the arguments after its first few.
func (a *app) onNodes(cmd *cobra.Command, few int, run func(context.Context, *fleet.Fleet, operate.Selection, []string) error) *cobra.Command {
	var s operate.Selection
	flags := cmd.Flags()
	flags.StringArrayVar(&s.Names, "node", nil, "select the nodes of this `NAME`, which may hold * and ?")
	flags.StringArrayVar(&s.Tags, "tag", nil, "select the nodes that have this `TAG`")
	flags.StringArrayVar(&s.Roles, "role", nil, "select the nodes that have this `ROLE`")
	flags.StringVar(&s.Environment, "environment", "", "select the nodes of the environment `NAME`")
	flags.StringArrayVar(&s.Facts, "fact", nil, "select the nodes that have a fact, as `NAME=VALUE`")
	flags.StringSliceVar(&s.Conditions, "state", nil, "select the nodes that are in any of these `STATES`: "+strings.Join(operate.Conditions(), ", "))
	flags.StringVar(&s.Revision, "revision", "", "select the nodes whose revision starts with `ID`")
	selectors := []string{"node", "tag", "role", "environment", "fact", "state", "revision"}
	settings.Mark(flags, settings.FlagOnly, selectors...)
	return a.onFleet(cmd, few, 1<<30, func(ctx context.Context, f *fleet.Fleet, args []string) error {
		for _, name := range selectors { // an unset shell variable must not select every node
			if f := flags.Lookup(name); f.Changed && strings.Trim(f.Value.String(), `[]"`) == "" {
				return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
			}
		}
		s.Names = append(s.Names, args[few:]...)
		return run(ctx, f, s, args[:few])
	})
}

func (a *app) printer() operate.Printer {
	return operate.Printer{Out: a.console.Out, Colors: a.console.Colors, Width: terminal.Width(a.stdout)}
}

// show prints a document under --json, and otherwise calls text.
func (a *app) show(document any, text func(operate.Printer)) error {
	if a.display.JSON {
		return a.console.Document(document)
	}
	text(a.printer())
	return nil
}
