package cli

import (
	"context"
	"time"

	"simmer/agent/control"
	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
)

// answerWithin is how long a node that is in touch may take to accept an order.
const answerWithin = 5 * time.Second

type fleetTriggerOptions struct {
	DryRun  bool          `flag:"dry-run,n" is:"flag-only" help:"have them report what they would change, and wait for that"`
	Force   bool          `flag:"force" is:"flag-only" help:"run even during a pause or a freeze window"`
	Reason  string        `flag:"reason" is:"flag-only" help:"the {TEXT} that their histories give as the reason"`
	Wait    bool          `flag:"wait" is:"flag-only" help:"wait for the runs to end, and say how they went"`
	Timeout time.Duration `flag:"timeout" is:"flag-only" default:"15m0s" help:"how long to wait for them to end"`
}

func fleetTriggerCommand() command {
	return onNodes(command{
		use:   "trigger [NODE...]",
		short: "Have nodes run now",
		long: "Has each selected node, or else each node, run at once. A node that a rollout has given a revision keeps it. " +
			"One that is paused or in a freeze window refuses, without --force, and one that is silent is not asked. It exits with 1 if any that is asked refuses, fails or does not answer.",
		example: "simmer fleet trigger --tag web --wait\nsimmer fleet trigger 'db*' --dry-run",
		options: fleetTriggerOptions{},
	}, func(ctx context.Context, c *call, f fleetCall) error {
		o := optionsOf[fleetTriggerOptions](c)
		d := operate.Dispatch{Kind: fleet.TriggerOrder, ToTheEnd: o.Wait || o.DryRun, Timeout: answerWithin}
		d.Order.Request = control.Request{DryRun: o.DryRun, Force: o.Force, Reason: o.Reason}
		if d.ToTheEnd {
			d.Timeout = o.Timeout
		}
		return f.send(ctx, d, map[string]string{operate.Absent: "silent, and not asked"})
	})
}

func fleetPauseCommand() command {
	return onNodes(command{
		use:   "pause [NODE...]",
		short: "Have nodes leave their machines alone",
		long: "Does what \"simmer pause\" does on each selected node, or else on each node. " +
			"One that is silent takes up the pause when it returns, before it runs.",
		example: "simmer fleet pause --environment production --reason 'incident 7' --for 2h",
		options: pauseOptions{},
	}, func(ctx context.Context, c *call, f fleetCall) error {
		pause, err := optionsOf[pauseOptions](c).pause(c)
		if err != nil {
			return err
		}
		d := operate.Dispatch{Kind: fleet.PauseOrder, Order: fleet.Order{Pause: &pause}, Timeout: answerWithin}
		return f.send(ctx, d, pausePhrases(pause.String()))
	})
}

func fleetResumeCommand() command {
	return onNodes(command{
		use:     "resume [NODE...]",
		short:   "End the pauses of nodes",
		long:    "Ends the pauses that \"fleet pause\" made on each selected node, or else on each node. It fails for a node that stays paused.",
		options: resumeOptions{},
		example: "simmer fleet resume --environment production",
	}, func(ctx context.Context, c *call, f fleetCall) error {
		order := fleet.Order{All: optionsOf[resumeOptions](c).All}
		return f.send(ctx, operate.Dispatch{Kind: fleet.PauseOrder, Order: order, Timeout: answerWithin}, pausePhrases("resumed"))
	})
}

func pausePhrases(done string) map[string]string {
	return map[string]string{
		operate.Done:       done,
		operate.Absent:     "silent; the order waits in etcd",
		operate.Unanswered: "no answer yet; the order waits in etcd",
	}
}

func (f fleetCall) send(ctx context.Context, d operate.Dispatch, phrases map[string]string) error {
	replies, err := operate.Send(ctx, f.fleet, f.nodes, d)
	if err != nil {
		return err
	}
	return f.showReplies(replies, d.Order.Revision, phrases)
}

func (f fleetCall) showReplies(replies operate.Replies, revision string, phrases map[string]string) error {
	document := struct {
		Status   string          `json:"status"`
		Revision string          `json:"revision,omitempty"`
		Nodes    operate.Replies `json:"nodes"`
	}{"ok", revision, replies}
	if !replies.OK() {
		document.Status = "failed"
	}
	if err := f.show(document, func() { f.printer.Replies(replies, phrases) }); err != nil || replies.OK() {
		return err
	}
	return exitStatus(1)
}
