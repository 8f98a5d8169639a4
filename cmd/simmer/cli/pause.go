package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"time"

	"simmer/agent/control"
	"simmer/internal/settings"
	"simmer/internal/terminal"
)

type pauseOptions struct {
	Reason string        `flag:"reason" is:"flag-only" help:"the {TEXT} that the status gives as the reason"`
	For    time.Duration `flag:"for" is:"flag-only" help:"end the pause by itself after this long"`
}

func pauseCommand() command {
	return command{
		use:   "pause",
		group: groupOperate,
		short: "Have the agent leave this machine alone",
		long: "Holds off the agent's runs and repairs until \"simmer resume\", or for a time. Drift is still reported. Other pauses stay as they are. " +
			"The pause survives restarts and reboots, and can be made while no agent is running. A run in progress goes on to its end.",
		example: "simmer pause --reason 'debugging nginx' --for 2h",
		takes:   "state-dir",
		options: pauseOptions{},
		state:   steersState,
		run:     runPause,
	}
}

func runPause(c *call) error {
	pause, err := optionsOf[pauseOptions](c).pause(c)
	if err != nil {
		return err
	}
	status, err := c.agent().Pause(c.cmd.Context(), pause)
	if err != nil {
		return err
	}
	if status.Paused == nil { // a very short one may have ended already
		status.Paused = &pause
	}
	if status.State == control.Running {
		c.console.Log.Warn(`a run is in progress, and goes on to its end; see "simmer status"`)
	}
	return c.showPause(status, "The agent is "+status.Paused.String()+".")
}

func (o pauseOptions) pause(c *call) (control.Pause, error) {
	pause := control.Pause{Reason: o.Reason, By: person(), Since: time.Now()}
	if o.For > 0 {
		pause.Until = pause.Since.Add(o.For)
	} else if c.values.Source("for") == settings.Typed {
		return pause, fmt.Errorf(`--for must be more than zero; leave it out to pause until "%s resume"`, c.cmd.Parent().CommandPath())
	}
	return pause, nil
}

// person returns who is giving a command, as far as the environment tells.
func person() string {
	if name := cmp.Or(os.Getenv("SUDO_USER"), os.Getenv("USER")); name != "" {
		return name
	}
	account, err := user.Current() // cron and containers often set neither
	if err != nil {
		return ""
	}
	return account.Username
}

// showPause shows what a pause or its end has led to.
func (c *call) showPause(status control.Status, text string) error {
	if c.console.JSON {
		return c.console.Document(status)
	}
	if status.State == control.Stopped {
		text += " None is running now with the state directory " + c.stateDir() + "."
	}
	fmt.Fprintln(c.console.Out, terminal.Safe(text))
	return nil
}
