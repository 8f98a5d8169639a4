package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"simmer/agent/control"
	"simmer/internal/settings"
	"simmer/internal/terminal"
)

func (a *app) pauseCommand() *cobra.Command {
	var pause control.Pause
	var span time.Duration
	cmd := &cobra.Command{
		Use:     "pause",
		GroupID: groupOperate,
		Short:   "Have the agent leave this machine alone",
		Long: "Holds off the agent's runs and repairs until \"simmer resume\", or for a time. Drift is still reported. " +
			"The pause survives restarts and reboots, and can be made while no agent is running. A run in progress goes on to its end.",
		Example: "simmer pause --reason 'debugging nginx' --for 2h",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			pause.By, pause.Since = cmp.Or(os.Getenv("SUDO_USER"), os.Getenv("USER")), time.Now()
			if span > 0 {
				pause.Until = pause.Since.Add(span)
			} else if cmd.Flags().Changed("for") {
				return errors.New(`--for must be more than zero; leave it out to pause until "simmer resume"`)
			}
			status, err := a.client().Pause(cmd.Context(), pause)
			if err != nil {
				return err
			}
			if status.State == control.Running {
				a.console.Log.Warn(`a run is in progress, and goes on to its end; see "simmer status"`)
			}
			return a.steered(status, "The agent is "+pause.String()+".")
		},
	}
	cmd.Flags().StringVar(&pause.Reason, "reason", "", "the `TEXT` that the status gives as the reason")
	cmd.Flags().Var(lasting(&span, 0), "for", "end the pause by itself after this long")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "reason", "for")
	return cmd
}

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
