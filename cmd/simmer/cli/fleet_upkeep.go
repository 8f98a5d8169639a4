package cli

import (
	"context"
	"errors"
	"strings"

	"simmer/agent/fleet/operate"
	"simmer/internal/terminal"
	"simmer/runner/fetch"
)

func fleetThrottleCommand() command {
	return onFleet(command{
		use:     "throttle",
		short:   "List who is inside each throttle, or free a slot",
		long:    "A node that fails or dies inside a throttle keeps its slot, until a run of its own passes the throttle's checks or the slot is freed.",
		example: "simmer fleet throttle\nsimmer fleet throttle free db db3",
		subs:    []command{throttleFreeCommand()},
	}, func(ctx context.Context, _ *call, f fleetCall) error {
		v, err := operate.Take(ctx, f.fleet, operate.Selection{})
		if err != nil {
			return err
		}
		return f.show(map[string]any{"slots": v.Slots, "waiting": v.Waiting}, func() { f.printer.Slots(v) })
	})
}

func throttleFreeCommand() command {
	return onFleet(command{
		use:     "free THROTTLE NODE",
		short:   "Take a slot from a node",
		long:    "Lets the next node in. It does not stop the holder, so make sure that the cluster can spare both.",
		example: "simmer fleet throttle free db db3",
		least:   2, most: 2,
	}, func(ctx context.Context, c *call, f fleetCall) error {
		throttle, holder := c.args[0], c.args[1]
		if err := operate.Free(ctx, f.fleet, throttle, holder); err != nil {
			return err
		}
		return f.confirm([]string{holder}, "Freed the slot of %s in the throttle %s.", holder, throttle)
	})
}

func fleetFactsCommand() command {
	return onNodes(command{
		use:   "facts [NODE...]",
		short: "Save the nodes' facts and exports in a repo",
		long: "Writes facts/NODE.json and exports/NODE.json in the folder that --repo names. " +
			"\"simmer diff --all-nodes\" and \"simmer publish --plans\" compile each node from them, and search answers from them where there is no fleet.",
		example: "simmer fleet facts && simmer diff origin/main . --all-nodes",
		takes:   "repo",
	}, func(ctx context.Context, c *call, f fleetCall) error {
		job := c.runner.Settings().Job
		if !fetch.Plain(job.Repo) {
			return errors.New("fleet facts writes into a folder; clone the repo, and name that with --repo")
		}
		if _, err := job.Files(); err != nil {
			return err
		}
		saved, skipped, err := operate.SaveFacts(ctx, f.fleet, f.nodes, job.Repo)
		c.console.Warnings(skipped)
		if err != nil {
			return err
		}
		return f.confirm(saved, "Saved the facts and exports of %s in %s.", terminal.Count(len(saved), "node"), job.Repo)
	})
}

type forgetOptions struct {
	Revoke bool `flag:"revoke" is:"flag-only" help:"also delete its user from etcd, which takes etcd's root role"`
}

func fleetForgetCommand() command {
	return onNodes(command{
		use:   "forget [NODE...]",
		short: "Remove silent nodes from the fleet",
		long: "A silent node stays in the status and in searches, and keeps its slots, since it may only be cut off. " +
			"This removes it from all three. If its agent returns, it joins as a new node.",
		example: "simmer fleet forget web7\nsimmer fleet forget --state silent --tag autoscaled",
		options: forgetOptions{},
	}, func(ctx context.Context, c *call, f fleetCall) error {
		nodes, err := operate.Forget(ctx, f.fleet, f.nodes, optionsOf[forgetOptions](c).Revoke)
		var names []string
		for _, n := range nodes {
			names = append(names, n.Name)
			if len(n.Holding) > 0 {
				c.console.Log.Warn(terminal.Safe("freed the slot of " + n.Name + " in " + strings.Join(n.Holding, ", ")))
			}
		}
		if err != nil {
			return err
		}
		return f.confirm(names, "Forgot %s.", terminal.Count(len(names), "node"))
	})
}

type enrollOptions struct {
	As        string `flag:"as" is:"flag-only" choices:"node operator viewer" default:"node" help:"what they are"`
	Passwords string `flag:"passwords" is:"flag-only" help:"give each the password in {DIR}/NAME.password, which is made up if there is none"`
	NoSteward bool   `flag:"no-steward" is:"flag-only" help:"never let these nodes judge whether a stage of a rollout has passed"`
}

func fleetEnrollCommand() command {
	return onFleet(command{
		use:   "enroll NAME...",
		short: "Make etcd users for nodes or people",
		long: "Makes each user, and the roles that it needs. A node can write only its own keys, an operator all of the fleet's, and a viewer none. " +
			"A user logs in with a certificate whose common name is NAME, or with --passwords by a password. It takes etcd's root role. Enrolling a user again replaces its roles in the fleet.",
		example: "simmer fleet enroll web1.example.com web2.example.com\nsimmer fleet enroll deploy --as operator --passwords keys/",
		least:   1, most: many,
		options: enrollOptions{},
	}, func(ctx context.Context, c *call, f fleetCall) error {
		e := operate.Enrolment(optionsOf[enrollOptions](c))
		if err := operate.Enrol(ctx, f.fleet, e, c.args); err != nil {
			return err
		}
		return f.confirm(c.args, "Enrolled %s in the fleet %s.", terminal.Count(len(c.args), e.As), f.fleet.Name)
	})
}
