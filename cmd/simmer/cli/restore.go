package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner/converge"
	"simmer/runner/history"
	"simmer/runner/state"
	"simmer/runner/undo"
)

func (a *app) restoreCommand() *cobra.Command {
	r := runFlags{record: history.Record{Cause: "restore"}}
	var list, forget bool
	var version int
	cmd := &cobra.Command{
		Use:     "restore PATH",
		GroupID: groupRun,
		Short:   "Put back a file that simmer replaced or deleted",
		Long: "Puts back the newest backup of a file, link or folder, with its owner, mode, ACLs and time, " +
			"and sends the notifications of the resources that manage it. " +
			"A folder comes back with all that the same run deleted or purged from it. " +
			"What is there now is backed up first, so a second restore of a file undoes the first.\n\n" +
			"It pauses nothing: the next converge changes the path again, unless its cookbook has been mended.",
		Example: "simmer restore --list\nsimmer restore /etc/nginx/nginx.conf\nsimmer restore /etc/nginx/nginx.conf --backup 2",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			path := "/"
			if len(args) == 1 {
				path, err = filepath.Abs(args[0])
			} else if !list {
				err = arguments(1, 1)(cmd, args)
			}
			if err != nil {
				return err
			}
			if list || forget {
				r.State.DryRun = r.State.DryRun || list
				return a.manageBackups(cmd.Context(), r.State, path, version, forget)
			}
			soft, hard, release := a.interrupts()
			defer release()
			r.record.Reason = "of " + path
			return a.takeBack(soft, r, func(o converge.Options) (*undo.Result, error) {
				return a.job.Restore(hard, path, version, o)
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&list, "list", false, "list the backups of PATH and all below it, or of everything, and restore nothing")
	flags.BoolVar(&forget, "forget", false, "delete the backups of PATH and all below it, originals too, and restore nothing")
	flags.Var(counting(&version, 0), "backup", "restore the version with this `NUMBER`, as --list gives it")
	a.takeBackFlags(flags, &r)
	settings.Mark(flags, settings.FlagOnly, "list", "forget", "backup")
	cmd.MarkFlagsMutuallyExclusive("list", "forget")
	return cmd
}

// manageBackups lists the backups at and below path, or deletes them. A version other than zero narrows them.
func (a *app) manageBackups(ctx context.Context, o state.Options, path string, version int, forget bool) (err error) {
	dir, err := state.Open(ctx, a.job.StateDir, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	backups, err := undo.Backups(dir, path, version)
	for _, damage := range dir.Damage {
		a.console.Log.Warn(terminal.Safe(damage))
	}
	if err != nil {
		return err
	}
	if !forget {
		return a.console.Backups(backups)
	}
	if err := dir.Backups.Forget(backups); err != nil {
		return err
	}
	return a.console.Forgotten(backups, o.DryRun)
}
