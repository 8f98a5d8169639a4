package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"simmer/agent/fleet"
	"simmer/agent/fleet/operate"
	"simmer/internal/settings"
)

// answerWithin is how long a node that is in touch may take to accept an order.
const answerWithin = 5 * time.Second

func (a *app) fleetTriggerCommand() *cobra.Command {
	d := operate.Dispatch{Kind: fleet.TriggerOrder}
	cmd := &cobra.Command{
		Use:   "trigger [NODE...]",
		Short: "Have nodes run now",
		Long: "Has each selected node, or else each node, run at once. A node that a rollout has given a revision keeps it. " +
			"One that is paused or in a freeze window refuses, without --force, and one that is silent is not asked. It exits with 1 if any that is asked refuses, fails or does not answer.",
		Example: "simmer fleet trigger --tag web --wait\nsimmer fleet trigger 'db*' --dry-run",
	}
	flags, r := cmd.Flags(), &d.Order.Request
	flags.BoolVarP(&r.DryRun, "dry-run", "n", false, "have them report what they would change, and wait for that")
	flags.BoolVar(&r.Force, "force", false, "run even during a pause or a freeze window")
	flags.StringVar(&r.Reason, "reason", "", "the `TEXT` that their histories give as the reason")
	flags.BoolVar(&d.ToTheEnd, "wait", false, "wait for the runs to end, and say how they went")
	flags.Var(lasting(&d.Patience, 15*time.Minute), "timeout", "how long to wait for them to end")
	settings.Mark(flags, settings.FlagOnly, "dry-run", "force", "reason", "wait", "timeout")
	return a.onNodes(cmd, 0, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, _ []string) error {
		if d.ToTheEnd = d.ToTheEnd || r.DryRun; !d.ToTheEnd {
			d.Patience = answerWithin
		}
		return a.send(ctx, f, s, d, map[string]string{operate.Absent: "silent, and not asked"})
	})
}

func (a *app) fleetPauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause [NODE...]",
		Short: "Have nodes leave their machines alone",
		Long: "Does what \"simmer pause\" does on each selected node, or else on each node. " +
			"One that is silent takes up the pause when it returns, before it runs.",
		Example: "simmer fleet pause --environment production --reason 'incident 7' --for 2h",
	}
	pause := pauseFlags(cmd)
	return a.onNodes(cmd, 0, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, _ []string) error {
		p, err := pause()
		if err != nil {
			return err
		}
		d := operate.Dispatch{Kind: fleet.PauseOrder, Order: fleet.Order{Pause: &p}, Patience: answerWithin}
		return a.send(ctx, f, s, d, steeringPhrases(p.String()))
	})
}

func (a *app) fleetResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume [NODE...]",
		Short:   "End the pauses of nodes",
		Long:    "Does what \"simmer resume\" does on each selected node, or else on each node. That also ends a pause that was made on the node itself.",
		Example: "simmer fleet resume --environment production",
	}
	return a.onNodes(cmd, 0, func(ctx context.Context, f *fleet.Fleet, s operate.Selection, _ []string) error {
		return a.send(ctx, f, s, operate.Dispatch{Kind: fleet.PauseOrder, Patience: answerWithin}, steeringPhrases("resumed"))
	})
}

func steeringPhrases(done string) map[string]string {
	return map[string]string{operate.Done: done, operate.Absent: "silent; the order waits in etcd", operate.Unanswered: "no answer yet; the order waits in etcd"}
}

func (a *app) send(ctx context.Context, f *fleet.Fleet, s operate.Selection, d operate.Dispatch, phrases map[string]string) error {
	replies, err := operate.Send(ctx, f, s, d)
	if err != nil {
		return err
	}
	return a.showReplies(replies, d.Order.Revision, phrases)
}

func (a *app) showReplies(replies operate.Replies, revision string, phrases map[string]string) error {
	document := struct {
		Status   string          `json:"status"`
		Revision string          `json:"revision,omitempty"`
		Nodes    operate.Replies `json:"nodes"`
	}{"ok", revision, replies}
	if !replies.OK() {
		document.Status = "failed"
	}
	if err := a.show(document, func(p operate.Printer) { p.Replies(replies, phrases) }); err != nil || replies.OK() {
		return err
	}
	return exitStatus(1)
}
