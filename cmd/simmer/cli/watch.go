package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"simmer/agent/watch"
	"simmer/runner/compile"
	"simmer/runner/fetch"
	"simmer/runner/history"
)

func (a *app) watchCommand() *cobra.Command {
	r := runFlags{record: history.Record{Cause: "watch"}}
	var o watch.Options
	cmd := &cobra.Command{
		Use:     "watch",
		GroupID: groupRun,
		Short:   "Converge each time a file of the repo is saved",
		Long: "Converges, and then on each save compiles again, says what changed in the plan, and converges that. " +
			"A mistake is printed, and waits for the next save. Editors' swap files are ignored, and a git checkout counts as one save.",
		Example: "simmer watch --repo demo\nsimmer watch --dry-run --only web",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.display.JSON {
				return errors.New(`watch has no end, and so no one JSON document; use "simmer converge --json"`)
			}
			soft, hard, release := a.interrupts()
			defer release()
			spec := a.sourceSpec()
			spec.Signers = "" // with signers, only a dry run gets this far
			src, err := fetch.Open(spec)
			if err != nil {
				return err
			}
			dry := r.State.DryRun
			o.Repo, o.StateDir, o.Outside, o.Console = a.job.Repo, a.job.StateDir, []string{a.job.NodeFile, a.job.FactsFile}, a.console
			o.Compile = func() (*compile.Result, error) {
				if err := a.settingsOf(cmd, o.Repo); err != nil {
					return nil, err
				}
				warnings, err := src.Equip(soft, &a.job)
				if err != nil {
					return nil, err
				}
				a.announce(src, &fetch.Revision{}, nil, warnings)
				return a.compile(soft)
			}
			o.Converge = func(compiled *compile.Result, saved time.Time) bool {
				run := r
				// No edit of simmer.yaml turns a dry watch into a real one.
				a.began, run.detailed, run.State.DryRun = saved, false, dry || r.State.DryRun
				err := a.carryOut(soft, hard, compiled, run, nil)
				status, ended := errors.AsType[exitStatus](err)
				if !ended {
					a.console.Failure(err)
				}
				return ended && status == 0
			}
			return watch.Run(soft, o)
		},
	}
	a.runFlags(cmd.Flags(), &r)
	_ = cmd.Flags().MarkHidden("detailed-exitcodes") // the flag is there
	watchLimitFlag(cmd.Flags(), &o.Limit)
	return cmd
}
