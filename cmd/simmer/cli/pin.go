package cli

import (
	"context"
	"errors"
	"fmt"

	"simmer/agent/control"
	"simmer/agent/fleet/member"
	"simmer/internal/settings"
	"simmer/runner/fetch"
	"simmer/runner/history"
)

func pinCommand() command {
	return command{
		use:   "pin [REVISION]",
		group: groupOperate,
		short: "Hold this node to one revision",
		long: "Has the agent and \"simmer converge\" use one revision in place of the newest, until \"simmer unpin\". " +
			"REVISION is a commit or a serial, or the start of one that this node has run. Without it, the node keeps its last good revision. " +
			"The pin survives restarts, and starts no run.",
		example: "simmer pin\nsimmer pin 4f1c9e2 && simmer trigger",
		most:    1,
		takes:   fetching + "fleet",
		run:     runPin,
	}
}

func unpinCommand() command {
	return command{
		use:     "unpin",
		group:   groupOperate,
		short:   "Let this node follow the newest revision again",
		long:    "Lifts what \"simmer pin\" set. It starts no run.",
		example: "simmer unpin && simmer trigger",
		takes:   "state-dir",
		state:   steersState,
		run:     runUnpin,
	}
}

func runPin(c *call) error {
	if err := c.refuseOwnState(steersState); err != nil {
		return err
	}
	ctx, stop := c.untilInterrupted()
	defer stop()
	status, err := c.agent().Status(ctx)
	switch {
	case err != nil:
		return err
	case status.Fleet != nil || len(optionsOf[member.Settings](c).Endpoints) > 0:
		return errors.New(`this node's fleet chooses its revision; use "simmer fleet rollout", or hold the node with "simmer pause"`)
	case c.runner.Settings().Revision != "":
		return errors.New("the setting revision already names one, and beats a pin; remove it first")
	}
	revision, err := c.revisionToPin(ctx, status)
	if err != nil {
		return err
	}
	status, err = c.agent().Pin(ctx, revision)
	if err != nil {
		return err
	}
	text := "The node is pinned to " + history.Short(revision) + "."
	if status.Revision != revision {
		text += " Its next run takes that revision."
	}
	return c.done(status, text)
}

// revisionToPin returns the whole id of the revision that is meant, once the node is known to be able to get it.
func (c *call) revisionToPin(ctx context.Context, status control.Status) (string, error) {
	src, err := c.nodeSource(status)
	if err != nil {
		return "", err
	}
	if len(c.args) == 0 {
		good, err := src.LastGood()
		if err != nil {
			return "", err
		}
		if good == nil {
			return "", fmt.Errorf("no revision of %s has converged on this node; name the one to pin", src)
		}
		defer good.Close()
		return good.ID, nil
	}
	if c.args[0] == "" {
		return "", errors.New(`the revision is empty; to lift a pin, run "simmer unpin"`)
	}
	id, err := c.runner.Settings().History().Revision(c.args[0])
	if err != nil {
		return "", err
	}
	revision, err := src.Fetch(ctx, id, nil)
	if err != nil {
		return "", fmt.Errorf("nothing is pinned: %w", err)
	}
	defer revision.Close()
	return revision.ID, nil
}

// nodeSource opens the repo that the settings name, or else the agent's, as the agent would.
func (c *call) nodeSource(status control.Status) (*fetch.Source, error) {
	r := c.runner
	r.Unattended = true
	switch {
	case c.values.Source("repo") != settings.Default:
		return r.OpenSource()
	case status.Source != "":
		return r.OpenAddress(status.Source)
	}
	return nil, errors.New("cannot tell which repo this node runs; name it with --repo")
}

func runUnpin(c *call) error {
	status, err := c.agent().Pin(c.cmd.Context(), "")
	if err != nil {
		return err
	}
	return c.done(status, "The node is not pinned.")
}

// storedPin returns the revision that a converge is held to, or "". A folder is converged as it is,
// unless it is the one that the agent takes its revisions from.
func (c *call) storedPin() (string, error) {
	files, s := c.agent().Files, c.runner.Settings()
	pin, err := files.Pin()
	if pin == "" || s.Revision != "" {
		return "", err
	}
	if fetch.Plain(s.Job.Repo) {
		src, err := c.runner.OpenSource()
		if err != nil {
			return "", err
		}
		status, err := files.Status()
		if err != nil || status.Source != src.String() {
			return "", err
		}
	}
	c.console.Log.Warn("the node is pinned to revision " + history.Short(pin) + `; "simmer unpin" lifts that`)
	return pin, nil
}
