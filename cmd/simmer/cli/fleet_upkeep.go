package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner/fetch"
)

// confirm says what a command has done, and to whom.
func (a *app) confirm(names []string, format string, args ...any) error {
	return a.show(map[string]any{"status": "ok", "names": append([]string{}, names...)}, func(p operate.Printer) {
		fmt.Fprintln(p.Out, terminal.Safe(fmt.Sprintf(format, args...)))
	})
}

func (a *app) fleetThrottleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "throttle",
		Short:   "List who is inside each throttle, or free a slot",
		Long:    "A node that fails or dies inside a throttle keeps its slot, until a run of its own passes the throttle's checks or the slot is freed.",
		Example: "simmer fleet throttle\nsimmer fleet throttle free db db3",
	}
	cmd.AddCommand(a.onFleet(&cobra.Command{
		Use:     "free THROTTLE NODE",
		Short:   "Take a slot from a node",
		Long:    "Lets the next node in. It does not stop the holder, so make sure that the cluster can spare both.",
		Example: "simmer fleet throttle free db db3",
	}, 2, 2, func(ctx context.Context, f *fleet.Fleet, args []string) error {
		if err := operate.Free(ctx, f, args[0], args[1]); err != nil {
			return err
		}
		return a.confirm(args[1:], "Freed the slot of %s in the throttle %s.", args[1], args[0])
	}))
	return a.onFleet(cmd, 0, 0, func(ctx context.Context, f *fleet.Fleet, _ []string) error {
		v, err := operate.Take(ctx, f, operate.Selection{})
		if err != nil {
			return err
		}
		return a.show(map[string]any{"slots": v.Slots, "waiting": v.Waiting}, func(p operate.Printer) { p.Slots(v) })
	})
}

func (a *app) fleetFactsCommand() *cobra.Command {
	return a.onNodes(&cobra.Command{
		Use:   "facts [NODE...]",
		Short: "Save the nodes' facts and exports in a repo",
		Long: "Writes facts/NODE.json and exports/NODE.json in the folder that --repo names. " +
			"\"simmer diff --all-nodes\" and \"simmer publish --plans\" compile each node from them, and search answers from them where there is no fleet.",
		Example: "simmer fleet facts && simmer diff origin/main . --all-nodes",
	}, 0, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, _ []string) error {
		if !fetch.Plain(a.job.Repo) {
			return errors.New("fleet facts writes into a folder; clone the repo, and name that with --repo")
		}
		if _, err := a.job.Files(); err != nil {
			return err
		}
		saved, skipped, err := operate.SaveFacts(ctx, f, s, a.job.Repo)
		for _, why := range skipped {
			a.console.Log.Warn(terminal.Safe(why.Error()))
		}
		if err != nil {
			return err
		}
		return a.confirm(saved, "Saved the facts and exports of %s in %s.", terminal.Count(len(saved), "node"), a.job.Repo)
	})
}

func (a *app) fleetForgetCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "forget [NODE...]",
		Short: "Remove silent nodes from the fleet",
		Long: "A silent node stays in the status and in searches, and keeps its slots, since it may only be cut off. " +
			"This removes it from all three. If its agent returns, it joins as a new node.",
		Example: "simmer fleet forget web7\nsimmer fleet forget --state silent --tag autoscaled",
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "also delete its user from etcd, which takes etcd's root role")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "revoke")
	return a.onNodes(cmd, 0, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, _ []string) error {
		nodes, err := operate.Forget(ctx, f, s, revoke)
		var names []string
		for _, n := range nodes {
			names = append(names, n.Name)
			if len(n.Holding) > 0 {
				a.console.Log.Warn(terminal.Safe("freed the slot of " + n.Name + " in " + strings.Join(n.Holding, ", ")))
			}
		}
		if err != nil {
			return err
		}
		return a.confirm(names, "Forgot %s.", terminal.Count(len(names), "node"))
	})
}

func (a *app) fleetEnrollCommand() *cobra.Command {
	e := operate.Enrolment{As: operate.AsNode}
	cmd := &cobra.Command{
		Use:   "enroll NAME...",
		Short: "Make etcd users for nodes or people",
		Long: "Makes each user, and the roles that it needs. A node can write only its own keys, an operator all of the fleet's, and a viewer none. " +
			"A user logs in with a certificate whose common name is NAME, or with --passwords by a password. It takes etcd's root role. Enrolling a user again replaces its roles in the fleet.",
		Example: "simmer fleet enroll web1.example.com web2.example.com\nsimmer fleet enroll deploy --as operator --passwords keys/",
	}
	flags := cmd.Flags()
	flags.Var(settings.Choice{Value: &e.As, Words: []string{operate.AsNode, operate.AsOperator, operate.AsViewer}}, "as", "what they are")
	flags.StringVar(&e.Passwords, "passwords", "", "give each the password in `DIR`/NAME.password, which is made up if there is none")
	flags.BoolVar(&e.NoSteward, "no-steward", false, "never let these nodes judge whether a stage of a rollout has passed")
	settings.Mark(flags, settings.FlagOnly, "as", "passwords", "no-steward")
	return a.onFleet(cmd, 1, 1<<30, func(ctx context.Context, f *fleet.Fleet, names []string) error {
		if err := operate.Enrol(ctx, f, e, names); err != nil {
			return err
		}
		return a.confirm(names, "Enrolled %s in the fleet %s.", terminal.Count(len(names), e.As), f.Name)
	})
}
