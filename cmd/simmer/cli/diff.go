package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/fetch"
	"simmer/runner/plan"
	"simmer/tools/plandiff"
)

func (a *app) diffCommand() *cobra.Command {
	format, all, detailed := "text", false, false
	cmd := &cobra.Command{
		Use:     "diff A B",
		GroupID: groupUnderstand,
		Short:   "Show what changes between two plans, folders or git revisions",
		Long: "Lists the resources that are added, removed, changed and moved, with diffs of their content and the notifications that would follow. " +
			"A and B are each a plan file, a repo's folder, or a git revision of --repo. It reads no machine's state.\n\n" +
			"With --all-nodes it compiles every node that has a file in nodes/ or saved facts in facts/, and groups those with the same change.",
		Example: "simmer diff HEAD . --node web1\nsimmer diff origin/main HEAD --all-nodes --format markdown\nsimmer diff old.plan new.plan",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := a.diff(cmd, args, all)
			switch {
			case err != nil:
			case format == "json" || a.display.JSON:
				err = a.console.Document(report)
			case format == "markdown":
				report.Markdown(a.console.Out)
			default:
				report.Text(a.console.Out, a.console.Colors)
			}
			switch {
			case err != nil:
				return err
			case report.Failed():
				return exitStatus(1)
			case detailed && len(report.Groups) > 0:
				return exitStatus(2)
			}
			return nil
		},
	}
	cmd.Flags().Var(settings.Choice{Value: &format, Words: []string{"text", "json", "markdown"}}, "format", "how to print the changes")
	cmd.Flags().BoolVar(&all, "all-nodes", false, "compare every node of the repo")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcodes", false, "exit with 2 if anything changes")
	settings.Mark(cmd.Flags(), settings.FlagOnly, "format", "all-nodes")
	return cmd
}

func (a *app) diff(cmd *cobra.Command, sides []string, all bool) (*plandiff.Report, error) {
	var jobs [2]runner.Job
	var plans [2]*plan.Plan
	repo, node := a.job.Repo, a.job.Node
	for i, side := range sides {
		info, err := os.Stat(side)
		if err == nil && !info.IsDir() {
			p, file, err := runner.OpenPlan(side)
			if err != nil {
				return nil, err
			}
			defer func() { _ = file.Close() }()
			plans[i] = p
			if node == "" {
				node = p.Node
			}
			continue
		}
		if err != nil && !fetch.Plain(repo) {
			return nil, fmt.Errorf("cannot find %s: it is no file or folder, and revisions are read from a clone; name one with --repo", side)
		}
		if err != nil {
			if side, err = plandiff.Checkout(cmd.Context(), repo, side); err != nil {
				return nil, err
			}
			defer func() { _ = os.RemoveAll(side) }()
		}
		if jobs[i], err = a.jobIn(cmd, side); err != nil {
			return nil, err
		}
	}
	if all && (plans[0] != nil || plans[1] != nil) {
		return nil, errors.New("cannot compare all nodes of a plan file, which is for one; name two folders or revisions")
	}
	if all {
		debug.SetGCPercent(800) // little stays alive from one node to the next
		return plandiff.AllNodes(cmd.Context(), jobs[0], jobs[1])
	}
	for i := range plans {
		if plans[i] == nil {
			compiled, err := jobs[i].For(node).Compile(cmd.Context())
			if err != nil {
				return nil, err
			}
			plans[i] = compiled.Plan
		}
	}
	return plandiff.One(plans[0], plans[1]), nil
}

// jobIn returns the job for the repo in dir, with that repo's own settings and locked cookbooks.
func (a *app) jobIn(cmd *cobra.Command, dir string) (runner.Job, error) {
	if err := a.settingsOf(cmd, dir); err != nil {
		return a.job, err
	}
	job, spec := a.job, a.sourceSpec()
	job.Repo, spec.Repo, job.Print = dir, dir, nil
	src, err := fetch.Open(spec)
	if err != nil {
		return job, err
	}
	warnings, err := src.Equip(cmd.Context(), &job)
	a.announce(src, &fetch.Revision{}, nil, warnings)
	return job, err
}
