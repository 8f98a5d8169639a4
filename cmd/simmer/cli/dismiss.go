package cli

import (
	"errors"
	"fmt"

	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/runner/state"
)

type dismissOptions struct {
	All       bool `flag:"all" is:"flag-only" help:"drop all that is owed, or with --unmanaged, all that is unmanaged"`
	Unmanaged bool `flag:"unmanaged" is:"flag-only" help:"stop reporting things that simmer created and no longer manages, and leave them be"`
}

func dismissCommand() command {
	return command{
		use:   "dismiss [TARGET...]",
		group: groupOperate,
		short: "Drop a notification that is owed, or forget an unmanaged thing",
		long: "A restart or other notification stays owed until a run has acted on it, even if its target has left the plan. " +
			"\"simmer status\" lists what is owed. Dismiss one that you have seen to by hand, or that is no longer wanted.",
		example: "simmer dismiss 'service[nginx]'\nsimmer dismiss --all\nsimmer dismiss --unmanaged 'user[ann]'",
		most:    many,
		takes:   "state-dir lock-wait",
		options: dismissOptions{},
		run:     runDismiss,
	}
}

func runDismiss(c *call) error {
	if optionsOf[dismissOptions](c).All == (len(c.args) > 0) {
		return errors.New(`name the targets that "simmer status" shows as owed or unmanaged, or give --all`)
	}
	open := c.runner.Settings().State(func(text string) { c.console.Log.Info(text) })
	if optionsOf[dismissOptions](c).Unmanaged {
		return dismissUnmanaged(c, open)
	}
	dismissed, err := runner.Dismiss(c.cmd.Context(), c.stateDir(), open, c.args)
	if err != nil {
		return err
	}
	if c.console.JSON {
		return c.console.Document(map[string]any{"status": "ok", "dismissed": orEmpty(dismissed)})
	}
	for _, owed := range dismissed {
		fmt.Fprintf(c.console.Out, "Dismissed %s of %s.\n", terminal.Safe(owed.Action), terminal.Safe(owed.Target))
	}
	if len(dismissed) == 0 {
		fmt.Fprintln(c.console.Out, "Nothing is owed.")
	}
	return nil
}

func dismissUnmanaged(c *call, open state.Options) error {
	dismissed, err := runner.DismissUnmanaged(c.cmd.Context(), c.stateDir(), open, c.args)
	if err != nil {
		return err
	}
	if c.console.JSON {
		return c.console.Document(map[string]any{"status": "ok", "dismissed": orEmpty(dismissed)})
	}
	for _, thing := range dismissed {
		fmt.Fprintf(c.console.Out, "Dismissed %s, which stays on the machine.\n", terminal.Safe(thing.Label()))
	}
	if len(dismissed) == 0 {
		fmt.Fprintln(c.console.Out, "Nothing is unmanaged.")
	}
	return nil
}

// orEmpty returns a list that is never null in JSON.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
