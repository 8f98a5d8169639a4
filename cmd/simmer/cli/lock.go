package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"simmer/internal/atomicfile"
	"simmer/internal/settings"
	"simmer/runner/fetch"
)

func (a *app) lockCommand() *cobra.Command {
	var update, check bool
	cmd := &cobra.Command{
		Use:     "lock [COOKBOOK...]",
		GroupID: groupWrite,
		Short:   "Pin the cookbooks that simmer.yaml fetches",
		Long: "Chooses a version of each cookbook under \"cookbooks\" in simmer.yaml, and of all that they depend on, and writes their commits and hashes to simmer.lock. " +
			"What is pinned stays while it meets the constraints, unless it is named here or --update is given.",
		Example: "simmer lock\nsimmer lock --update ntp",
		RunE: func(cmd *cobra.Command, names []string) error {
			if _, err := os.Stat(filepath.Join(a.job.Repo, "simmer.yaml")); err != nil {
				return fmt.Errorf("there is nothing to lock: %w", err)
			}
			old, err := fetch.ReadLock(a.job.Repo)
			keep := &fetch.Lock{}
			if update && len(names) == 0 {
				if err != nil {
					old, err = keep, nil
				}
			} else if err == nil {
				keep, err = old.Without(names...)
			}
			if err != nil {
				return err
			}
			src, err := fetch.Open(a.sourceSpec())
			if err != nil {
				return err
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			lock, err := src.Resolve(ctx, a.job.Repo, keep)
			if err != nil {
				return err
			}
			return a.saveLock(lock, old, check)
		},
	}
	cmd.Flags().BoolVar(&update, "update", false, "take the newest versions that fit, of the named cookbooks or else of all")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail if simmer.lock would change")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "update", "check")
	return cmd
}

func (a *app) saveLock(lock, old *fetch.Lock, check bool) error {
	changes := lock.Changes(old)
	switch {
	case len(changes) == 0:
		changes = []string{fetch.LockFile + " is up to date."}
	case check:
		return errors.New(fetch.LockFile + ` is out of date; "simmer lock" would change:` + "\n" + strings.Join(changes, "\n"))
	default:
		if err := atomicfile.WriteText(filepath.Join(a.job.Repo, fetch.LockFile), 0o644, lock.Encode()); err != nil {
			return err
		}
	}
	return a.done(lock, strings.Join(changes, "\n"))
}

// done prints what a command did, as --json and --quiet ask.
func (a *app) done(document any, text string) (err error) {
	if a.display.JSON {
		return a.console.Document(document)
	}
	if !a.display.Quiet {
		_, err = fmt.Fprintln(a.stdout, text)
	}
	return err
}
