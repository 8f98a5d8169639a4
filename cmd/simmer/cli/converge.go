package cli

import (
	"context"
	"errors"
	"os"

	"simmer/agent/control"
	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/tools/sandbox"
)

type exitCodes struct {
	Detailed bool `flag:"detailed-exitcodes" help:"exit with 2 for changes, 4 for failures and 6 for both"`
}

type convergeOptions struct {
	ExitCodes    exitCodes
	Pause        forceOption
	Root         string `flag:"root" is:"flag-only" help:"converge the image or chroot in {DIR}, with its own facts, accounts and packages, and start nothing"`
	UnlessPaused bool   `flag:"unless-paused" help:"run as a timer should: while the node is paused do nothing and succeed, and otherwise record the run"`
}

func convergeCommand() command {
	return command{
		use:   "converge",
		group: groupRun,
		short: "Bring this machine into the state that its cookbooks describe",
		long: "Compiles the node's plan and carries it out, one step at a time. A mistake in any cookbook changes nothing.\n\n" +
			"The first failure stops the main order, and delayed notifications still run. " +
			"Ctrl-C stops between steps, and a second one kills the running command.",
		example: "simmer converge --repo /srv/cookbooks --dry-run\nsimmer converge --run-list 'base,role[web]'",
		takes:   converging + "by-hand no-cache",
		options: convergeOptions{},
		reads:   readsTrustedSettings,
		run:     runConverge,
	}
}

func runConverge(c *call) error {
	if o := optionsOf[convergeOptions](c); o.Root != "" {
		return convergeRoot(c, o)
	}
	if c.cmd.Flags().Changed("root") { // as from a variable that is not set
		return errors.New("--root is empty; name the image's folder, or leave the flag out to converge this machine")
	}
	soft, hard, release := c.interrupts()
	defer release()
	single, err := c.joinFleet()
	if err != nil {
		return err
	}
	o := optionsOf[convergeOptions](c)
	request := c.request("converge")
	request.Timed = o.UnlessPaused
	request.Admit, err = c.heedPauses(soft, single, !o.UnlessPaused && o.Pause.passes(c))
	if err == nil && single == nil {
		request.Pin, err = c.storedPin()
	}
	var result *converge.Result
	if err == nil {
		result, err = c.converge(soft, hard, c.runner.Prepare(soft, request))
	}
	if paused, ok := errors.AsType[pausedError](err); ok && o.UnlessPaused {
		return c.skipPaused(paused.pause)
	}
	if err != nil {
		return err
	}
	return exitStatus(result.ExitCode(o.ExitCodes.Detailed))
}

// convergeRoot builds an image.
func convergeRoot(c *call, o convergeOptions) error {
	if os.Geteuid() != 0 {
		return c.repeatAsRoot()
	}
	image, _ := os.Stat(o.Root) // opening it says what is wrong
	machine, _ := os.Stat("/")
	if os.SameFile(image, machine) {
		return errors.New("--root is for an image or a chroot; leave it out to converge this machine")
	}
	if err := c.fetchRepo(readsNewestRepo); err != nil {
		return err
	}
	defer c.policy.Close()
	root, err := c.openRoot(sandbox.Options{Root: o.Root, Keep: true, Network: true})
	if err != nil {
		return err
	}
	defer root.Close()
	soft, hard, release := c.interrupts()
	defer release()
	result, err := root.Shown(soft, hard, c.console, "converge")
	if err == nil && c.console.JSON {
		err = c.console.Document(result)
	}
	if err != nil {
		return err
	}
	return exitStatus(result.ExitCode(o.ExitCodes.Detailed))
}

// converge shows a run that has been prepared, and closes it.
func (c *call) converge(soft, hard context.Context, run *runner.Run) (*converge.Result, error) {
	defer run.Close()
	if run.Policy != nil {
		c.usePolicy(run.Policy)
	}
	c.console.Warnings(run.Warnings)
	view := c.console.StartRun(run.DryRun())
	if run.Err != nil {
		view.End(nil, 0)
		run.Finish(nil, run.Err, view)
		return nil, run.Err
	}
	run.AllDiffs = c.console.Verbose
	result, err := run.Converge(soft, hard, view)
	if err == nil && c.console.JSON {
		err = c.console.Document(result)
	}
	return result, err
}

// skipPaused stands in for a run that a pause holds back.
func (c *call) skipPaused(pause *control.Pause) error {
	c.console.Log.Warn(terminal.Safe("not converging, since the node is " + pause.String()))
	if c.console.JSON {
		return c.console.Document(map[string]any{"status": "paused", "paused": pause})
	}
	return nil
}
