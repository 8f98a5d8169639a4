package cli

import (
	"errors"
	"path/filepath"

	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/undo"
)

type restoreOptions struct {
	List    bool `flag:"list" is:"flag-only" help:"list the backups of PATH and all below it, or of everything, and restore nothing"`
	Forget  bool `flag:"forget" is:"flag-only" help:"delete the backups of PATH and all below it, originals too, and restore nothing"`
	Version int  `flag:"backup" is:"flag-only" help:"restore the version with this {NUMBER}, as --list gives it"`
}

func restoreCommand() command {
	return command{
		use:   "restore PATH",
		group: groupRun,
		short: "Put back a file that simmer replaced or deleted",
		long: "Puts back the newest backup of a file, link or folder, with its owner, mode, ACLs and time, " +
			"and sends the notifications of the resources that manage it. " +
			"A folder comes back with all that the same run deleted or purged from it. " +
			"What is there now is backed up first, so a second restore of a file undoes the first.\n\n" +
			"It pauses nothing: the next converge changes the path again, unless its cookbook has been mended.",
		example: "simmer restore --list\nsimmer restore /etc/nginx/nginx.conf\nsimmer restore /etc/nginx/nginx.conf --backup 2",
		most:    1,
		takes:   changing,
		options: restoreOptions{},
		state:   readsState,
		reads:   readsTrustedSettings,
		run:     runRestore,
	}
}

func runRestore(c *call) (err error) {
	o, path := optionsOf[restoreOptions](c), "/"
	switch {
	case o.List && o.Forget:
		err = errors.New("--list and --forget cannot go together")
	case len(c.args) == 1:
		path, err = filepath.Abs(c.args[0])
	case !o.List:
		err = arguments(1, 1)(c.cmd, c.args)
	}
	if err != nil {
		return err
	}
	if o.List || o.Forget {
		return manageBackups(c, path, o)
	}
	soft, hard, release := c.interrupts()
	defer release()
	req := c.request("restore")
	req.Reason = "of " + path
	return c.takeBack(soft, req, func(job *runner.Job, options converge.Options) (*undo.Result, error) {
		return job.Restore(hard, path, o.Version, options)
	})
}

func manageBackups(c *call, path string, o restoreOptions) error {
	open := c.runner.Settings().State(func(text string) { c.console.Log.Info(text) })
	open.DryRun = open.DryRun || o.List
	backups, damage, err := runner.Backups(c.cmd.Context(), c.stateDir(), open, path, o.Version, o.Forget)
	for _, text := range damage {
		c.console.Log.Warn(terminal.Safe(text))
	}
	switch {
	case err != nil:
		return err
	case o.Forget:
		return c.console.Forgotten(backups, open.DryRun)
	}
	return c.console.Backups(backups)
}
