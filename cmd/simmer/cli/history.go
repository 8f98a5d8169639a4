package cli

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner/converge"
	"simmer/runner/history"
)

func (a *app) historyCommand() *cobra.Command {
	var q history.Query
	cmd := &cobra.Command{
		Use:     "history [PATH]",
		GroupID: groupOperate,
		Short:   "List past runs, or say when and why a file changed",
		Long: "Lists the agent's runs, and each converge or apply that changed or failed something, newest first. " +
			"With --run it shows one run's changes and diffs, and with a PATH those made to that file, or under that folder. It needs no agent.",
		Example: "simmer history\nsimmer history --run 12\nsimmer history /etc/nginx/nginx.conf",
		Args:    arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				if q.Path, err = filepath.Abs(args[0]); err != nil {
					return err
				}
			}
			return a.showHistory(q)
		},
	}
	cmd.Flags().Var(counting(&q.ID, 0), "run", "show the changes of the run with this `NUMBER`")
	cmd.Flags().Var(counting(&q.Limit, 20), "limit", "show at most this `NUMBER` of runs; 0 shows all")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "run", "limit")
	return cmd
}

func (a *app) showHistory(q history.Query) error {
	records, damage, err := history.Store{StateDir: a.job.StateDir}.Find(q)
	for _, text := range damage {
		a.console.Log.Warn(terminal.Safe(text))
	}
	switch {
	case err != nil:
		return err
	case len(records) == 0 && q.ID != 0 && q.Path == "":
		return fmt.Errorf(`the history has no run %d; "simmer history" lists those that are kept`, q.ID)
	case a.display.JSON:
		return a.console.Document(records)
	case len(records) == 0 && q.Path != "":
		fmt.Fprintf(a.console.Out, "No recorded run changed %s. What a command or a package writes is not recorded by path.\n", terminal.Safe(q.Path))
	case len(records) == 0:
		fmt.Fprintf(a.console.Out, "No run is recorded in %s.\n", a.job.StateDir)
	case q.Path == "" && q.ID == 0:
		return history.List(a.console, records)
	}
	for i, r := range records {
		if i > 0 {
			fmt.Fprintln(a.console.Out)
		}
		history.Show(a.console, r)
	}
	return nil
}

func historyFlag(flags *pflag.FlagSet, keep *int) {
	flags.Var(counting(keep, history.DefaultKeep), "history-keep", "how many runs that changed or failed something to keep in the history; 0 keeps no history")
	settings.Mark(flags, settings.Machine, "history-keep")
}

// remember adds a single run to the history, unless it had nothing to do or only looked.
func (a *app) remember(record history.Record, result *converge.Result, keep int) {
	if result == nil || result.DryRun {
		return
	}
	store := history.Store{StateDir: a.job.StateDir, Keep: keep}
	if result.OK() && result.Changed+result.Ignored == 0 {
		store.Tidy()
		return
	}
	if record.Began.IsZero() {
		record.Began = a.began
	}
	record.Finish(result, nil)
	if err := store.Add(&record); err != nil {
		a.console.Log.Warn(err.Error())
	}
}

func took(r *history.Record) time.Duration { return time.Duration(r.Seconds * float64(time.Second)) }
