package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/runner/state"
)

func (a *app) restoreCommand() *cobra.Command {
	var o state.Options
	var list bool
	var version int
	cmd := &cobra.Command{
		Use:     "restore PATH",
		GroupID: groupRun,
		Short:   "Put back a file that simmer replaced or deleted",
		Long: "Puts back the newest backup of a file, link or folder, with its owner, mode and extended attributes. " +
			"A folder comes back with all that was deleted along with it. What is there now is backed up first, so a second restore undoes the first.\n\n" +
			"The next converge changes the path again, unless its cookbook has been mended.",
		Example: "simmer restore --list\nsimmer restore /etc/nginx/nginx.conf\nsimmer restore /etc/nginx/nginx.conf --backup 2",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var path string
			if len(args) == 1 {
				path, err = filepath.Abs(args[0])
			} else if !list {
				err = arguments(1, 1)(cmd, args)
			}
			if err != nil {
				return err
			}
			o.DryRun = o.DryRun || list
			dir, err := state.Open(cmd.Context(), a.job.StateDir, o)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, dir.Close()) }()
			if list {
				return a.listBackups(dir, path)
			}
			return a.restore(cmd.Context(), dir, path, version, o.DryRun)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&list, "list", false, "list the backups of PATH, or of everything, and restore nothing")
	flags.IntVar(&version, "backup", 0, "restore the version with this `NUMBER`, as --list gives it")
	flags.BoolVarP(&o.DryRun, "dry-run", "n", false, "show what would be restored, and change nothing")
	a.lockFlag(flags, &o)
	settings.Mark(flags, settings.FlagOnly, "list", "backup")
	return cmd
}

func (a *app) listBackups(dir *state.Dir, path string) error {
	list := dir.AllBackups
	if path != "" {
		list = func() ([]state.Backup, error) { return dir.Backups(path) }
	}
	backups, err := list()
	if err != nil {
		return err
	}
	return a.console.Backups(backups)
}

func (a *app) restore(ctx context.Context, dir *state.Dir, path string, version int, dry bool) error {
	restored, err := dir.Restore(ctx, path, version)
	if err != nil && (len(restored) == 0 || a.display.JSON) {
		return err
	}
	return errors.Join(err, a.console.Restored(restored, dry))
}
