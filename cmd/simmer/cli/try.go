package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"simmer/tools/sandbox"
	"simmer/tools/trial"
)

type tryOptions struct {
	Root    string `flag:"root" is:"flag-only" default:"/" help:"lay the overlay over this {DIR}, in place of this machine"`
	Network bool   `flag:"network" is:"flag-only" help:"share this machine's network, as downloading packages needs"`
	Check   string `flag:"check" is:"flag-only" help:"afterwards, run this shell {COMMAND} inside, and fail if it does"`
	Shell   bool   `flag:"shell" is:"flag-only" help:"afterwards, open a shell inside, also after a failure"`
}

// opening is what a command takes that opens secrets for another machine.
const opening = " identity eyaml-keys data-bag-secret "

func tryCommand() command {
	return command{
		use:   "try",
		group: groupRun,
		short: "Converge a throw-away copy of this machine twice, and show what changed",
		long: "Converges for real in an overlay, which has its own mounts, processes, host name and network, and is then discarded. " +
			"It lists every path that changed, and fails if a second run changes anything. " +
			"What acts on the kernel or on running services is skipped and listed.\n\n" +
			"It needs no root where Linux allows user namespaces. It guards against mistakes, not malice.",
		example: "simmer try --repo site\nsimmer try --root debian --network --check 'nginx -t'",
		takes:   fetching + opening + "node classify enc compile secret-command select keep-going prune",
		options: tryOptions{},
		reads:   readsRepo,
		run:     runTry,
	}
}

func runTry(c *call) error {
	if os.Geteuid() != 0 {
		return c.repeatAsRoot()
	}
	o := optionsOf[tryOptions](c)
	root, err := c.openRoot(sandbox.Options{Root: o.Root, Network: o.Network})
	if err != nil {
		return err
	}
	defer root.Close()
	soft, hard, release := c.interrupts()
	outcome, failure := root.Try(soft, hard, c.console, o.Check)
	release()
	if outcome != nil && c.console.JSON {
		failure = errors.Join(failure, c.console.Document(outcome))
	}
	if o.Shell {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt) // which is now the shell's
		c.console.Log.Info("this shell is inside the overlay; leave it to discard that")
		failure = errors.Join(failure, root.Shell())
	}
	if failure == nil && !c.console.JSON && !c.console.Quiet {
		fmt.Fprintln(c.console.Out, "\nThe trial has passed, and its changes are discarded.")
	}
	return failure
}

func (c *call) openRoot(o sandbox.Options) (*trial.Root, error) {
	root := &trial.Root{Runner: c.runner, Job: *c.job(), Warn: c.console.Warnings}
	return root, root.Open(o)
}

// repeatAsRoot runs the command again in a user namespace, and ends as that does.
func (c *call) repeatAsRoot() error {
	env := append(c.withheld.environ(), "SIMMER_STATE_DIR="+c.stateDir(), trial.OwnStateDir+"=1")
	cmd, err := sandbox.AsRoot(os.Args[1:], env)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, c.stdout, c.stderr
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot make a user namespace: %w; allow them, or run this as root", err)
	}
	go func() {
		for s := range signals {
			if s != os.Interrupt { // the terminal has sent it that
				_ = cmd.Process.Signal(s)
			}
		}
	}()
	if ended, ok := errors.AsType[*exec.ExitError](cmd.Wait()); ok {
		return exitStatus(max(ended.ExitCode(), 1))
	}
	return nil
}
