package cli

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"simmer/agent/control"
	"simmer/internal/settings"
	"simmer/internal/terminal"
)

func (a *app) pauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pause",
		GroupID: groupOperate,
		Short:   "Have the agent leave this machine alone",
		Long: "Holds off the agent's runs and repairs until \"simmer resume\", or for a time. Drift is still reported. " +
			"The pause survives restarts and reboots, and can be made while no agent is running. A run in progress goes on to its end.",
		Example: "simmer pause --reason 'debugging nginx' --for 2h",
		Args:    arguments(0, 0),
	}
	asked := pauseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		pause, err := asked()
		if err != nil {
			return err
		}
		status, err := a.client().Pause(cmd.Context(), pause)
		if err != nil {
			return err
		}
		if status.State == control.Running {
			a.console.Log.Warn(`a run is in progress, and goes on to its end; see "simmer status"`)
		}
		return a.steered(status, "The agent is "+pause.String()+".")
	}
	return cmd
}

// pauseFlags gives cmd the flags of a pause, and returns what reads them.
func pauseFlags(cmd *cobra.Command) func() (control.Pause, error) {
	var pause control.Pause
	var span time.Duration
	cmd.Flags().StringVar(&pause.Reason, "reason", "", "the `TEXT` that the status gives as the reason")
	cmd.Flags().Var(lasting(&span, 0), "for", "end the pause by itself after this long")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "reason", "for")
	return func() (control.Pause, error) {
		pause.By, pause.Since = person(), time.Now()
		if span > 0 {
			pause.Until = pause.Since.Add(span)
		} else if cmd.Flags().Changed("for") {
			return pause, fmt.Errorf(`--for must be more than zero; leave it out to pause until "%s resume"`, cmd.Parent().CommandPath())
		}
		return pause, nil
	}
}

// person returns who is giving a command, as far as the environment tells.
func person() string { return cmp.Or(os.Getenv("SUDO_USER"), os.Getenv("USER")) }

// steered shows what a pause or its end has led to.
func (a *app) steered(status control.Status, text string) error {
	if a.display.JSON {
		return a.console.Document(status)
	}
	if status.State == control.Stopped {
		text += " None is running now with the state directory " + a.job.StateDir + "."
	}
	fmt.Fprintln(a.console.Out, terminal.Safe(text))
	return nil
}

// skipPaused stands in for a run that a pause holds back.
func (a *app) skipPaused(pause *control.Pause) error {
	a.console.Log.Warn(terminal.Safe("not converging, since the node is " + pause.String()))
	if a.display.JSON {
		return a.console.Document(map[string]any{"status": "paused", "paused": pause})
	}
	return nil
}
