package cli

import (
	"errors"
	"strings"
	"time"

	"simmer/agent/control"
	"simmer/internal/settings"
)

type triggerOptions struct {
	Force     bool     `flag:"force" is:"flag-only" help:"run even during a pause or a freeze window"`
	Reason    string   `flag:"reason" is:"flag-only" help:"the {TEXT} that the history gives as the reason"`
	Only      []string `flag:"only" is:"flag-only" help:"run only the resources of these {LABELS}: recipes, definitions, or COOKBOOK::*"`
	ExitCodes exitCodes
}

func triggerCommand() command {
	return command{
		use:   "trigger",
		group: groupOperate,
		short: "Have the agent run now, and show the run",
		long: "Has the agent fetch and converge, once any run in progress has ended. It is refused during a pause or a freeze window, without --force. " +
			"It fails if the newest revision could not be used. " +
			"Ctrl-C stops the showing, and not the run. With --json it prints the run's record.",
		example: "simmer trigger --reason 'release 41'\nsimmer trigger --dry-run\nsimmer trigger --only nginx",
		takes:   "state-dir dry-run",
		options: triggerOptions{},
		run:     runTrigger,
	}
}

func runTrigger(c *call) error {
	o := optionsOf[triggerOptions](c)
	request := control.Request{DryRun: c.runner.Settings().DryRun, Force: o.Force, Reason: o.Reason, Only: o.Only}
	if len(o.Only) == 0 && c.values.Source("only") == settings.Typed {
		return errors.New("--only names nothing; leave it out to run everything")
	}
	view := c.console.StartRun(request.DryRun)
	record, err := c.agent().Trigger(c.cmd.Context(), request, view.Event)
	if err != nil {
		view.End(nil, 0)
		return err
	}
	view.End(record.Result, time.Duration(record.Seconds*float64(time.Second)))
	if c.console.JSON {
		err = c.console.Document(record)
	}
	switch {
	case err != nil:
		return err
	case record.Result == nil:
		return errors.New("the run could not begin:\n" + strings.TrimSpace(record.Error))
	case record.Stale != "" && c.console.JSON: // the record is the one document
		return exitStatus(1)
	case record.Stale != "":
		return errors.New("the newest revision did not run, and the last good one ran in its place:\n" + strings.TrimSpace(record.Stale))
	}
	return exitStatus(record.Result.ExitCode(o.ExitCodes.Detailed))
}
