package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/fetch"
)

// sourcing is what the commands know of where their repo comes from.
type sourcing struct {
	spec     fetch.Spec // without Repo, StateDir and Node, which are the job's
	limitMiB uint32
	pin      string
	undo     func()          // takes back the settings of the last simmer.yaml
	revision *fetch.Revision // keeps what a command reads from being pruned
}

func (a *app) sourceFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.from.spec.Signers, "signers", "", "refuse a policy that no key in this allowed_signers `FILE` has signed")
	flags.StringVar(&a.from.pin, "revision", "", "use the commit or serial `ID` of a fetched repo, in place of its newest")
	flags.DurationVar(&a.from.spec.Timeout, "fetch-timeout", fetch.DefaultTimeout, "how long one fetch may take")
	flags.Uint32Var(&a.from.limitMiB, "fetch-limit", fetch.DefaultLimit>>20, "the most that one fetch may download or unpack, in `MIB`")
	settings.Mark(flags, settings.Path, "signers")
	settings.Mark(flags, settings.Machine, "signers", "revision", "fetch-timeout", "fetch-limit")
}

// sourceSpec returns the source that the machine's settings name.
func (a *app) sourceSpec() fetch.Spec {
	spec := a.from.spec
	spec.StateDir, spec.Limit = a.job.StateDir, int64(a.from.limitMiB)<<20
	return spec
}

// repoSettings applies the simmer.yaml of a plain folder. That of a fetched revision waits
// for the fetch, and a command that changes a machine with signers reads none unchecked.
func (a *app) repoSettings(cmd *cobra.Command) error {
	a.from.spec.Repo, a.from.spec.Node = a.job.Repo, a.job.Node
	if operates(cmd) { // they must work while the repo is broken
		return nil
	}
	if !fetch.Plain(a.job.Repo) || a.from.spec.Signers != "" && changesMachine(cmd) {
		return nil
	}
	return a.settingsOf(cmd, a.job.Repo)
}

func operates(cmd *cobra.Command) bool {
	return cmd.GroupID == groupOperate || strings.HasPrefix(cmd.CommandPath(), "simmer fleet ")
}

func changesMachine(cmd *cobra.Command) bool {
	name := cmd.Name()
	return name == "converge" || name == "apply" || name == "agent" || name == "restore"
}

// settingsOf puts the settings of the repo in dir, which may be "", in place of those of the last one.
func (a *app) settingsOf(cmd *cobra.Command, dir string) (err error) {
	if a.from.undo != nil {
		a.from.undo()
	}
	a.from.undo = nil
	if dir != "" {
		a.from.undo, err = settings.File{Path: filepath.Join(dir, "simmer.yaml"), InRepo: true, Known: a.everyFlag}.Try(cmd.Flags())
	}
	a.job.RunList = nil
	if cmd.Flags().Changed("run-list") {
		a.job.RunList = new(a.runList)
	}
	return err
}

// revisionJob returns the Job of a fetch.Use. Each call of it sets cmd's flags anew.
func (a *app) revisionJob(cmd *cobra.Command) func(dir string) (runner.Job, error) {
	return func(dir string) (runner.Job, error) {
		err := a.settingsOf(cmd, dir)
		return a.job, err
	}
}

// loadPolicy readies the plan of a single run.
func (a *app) loadPolicy(ctx context.Context, cmd *cobra.Command, spec fetch.Spec, dryRun bool) (*fetch.Policy, error) {
	src, err := fetch.Open(spec)
	if err != nil {
		return nil, err
	}
	display := a.display
	// A folder has no revisions for a fleet to choose from, and apply names its own.
	governed := src
	if fetch.Plain(spec.Repo) || cmd.Name() == "apply" {
		governed = nil
	}
	use, err := a.brief(ctx, governed)
	if err != nil {
		return nil, err
	}
	moving := governed != nil && a.fleet.briefing != nil && !dryRun
	use.Job, use.Pin, use.DryRun = a.revisionJob(cmd), cmp.Or(a.from.pin, use.Pin), dryRun || moving
	if fetch.Plain(spec.Repo) && spec.Signers == "" { // its settings have been read
		use.Job = func(string) (runner.Job, error) { return a.job, nil }
	}
	policy, err := src.Load(ctx, use)
	if a.display != display {
		a.openConsole()
	}
	a.warnOfFleet()
	if err != nil {
		return nil, err
	}
	if moving {
		a.beginMove(ctx, policy)
	}
	a.job = policy.Job
	a.announce(src, policy.Revision, policy.Stale, policy.Warnings)
	return policy, nil
}

// applyRelease converges from a published plan, named by its release or by the file beside that.
func (a *app) applyRelease(soft, hard context.Context, cmd *cobra.Command, name string, r *runFlags) error {
	spec := a.sourceSpec()
	spec.Repo = name
	if fetch.Plain(name) {
		spec.Repo = strings.TrimSuffix(name, ".plan") + fetch.ReleaseSuffix
		if _, err := os.Stat(spec.Repo); err != nil {
			return fmt.Errorf(`refusing %s: it is not signed, since %s is not beside it; write both with "simmer publish --plans"`, name, spec.Repo)
		}
	}
	policy, err := a.loadPolicy(soft, cmd, spec, r.State.DryRun)
	if err != nil {
		return err
	}
	defer policy.Close()
	if fetch.Plain(name) && !policy.Revision.SameAs(name) {
		return fmt.Errorf("refusing %s: it is not the plan that %s signs", name, spec.Repo)
	}
	return a.carryOut(soft, hard, policy.Compiled, *r, nil)
}

func (a *app) announce(src *fetch.Source, rev *fetch.Revision, stale error, warnings []error) {
	if stale != nil {
		a.console.Log.Warn(fmt.Sprintf("%v; using the last good revision, %s of %s", stale, rev.ID, rev.Time.Format("2006-01-02 15:04 MST")))
	} else if rev.ID != "" {
		a.console.Log.Debug("fetched", "source", src.String(), "revision", rev.ID, "signer", rev.Signer)
	}
	for _, warning := range warnings {
		a.console.Log.Warn(warning.Error())
	}
}

// readyRepo points the job at a folder, for the commands that work on a repo and leave
// the fetching to this.
func (a *app) readyRepo(cmd *cobra.Command) error {
	plain := fetch.Plain(a.job.Repo)
	switch name := strings.TrimPrefix(cmd.CommandPath(), "simmer "); name {
	case "compile", "explain", "graph", "lookup", "check", "test", "publish":
		return a.fetchRepo(cmd, true)
	case "secret get", "secret list":
		return a.fetchRepo(cmd, false)
	case "facts", "doc": // they have much to say without a repo
		if err := a.fetchRepo(cmd, true); err != nil && !errors.Is(err, errPlansOnly) {
			a.console.Log.Warn("going on without what cannot be fetched: " + err.Error())
		}
		if !plain && a.from.revision == nil {
			a.job.Repo = ""
		}
	case "watch", "fmt", "lock", "secret set", "secret edit", "secret rekey":
		if !plain {
			return fmt.Errorf("%s works on a folder; clone the repo, and name that with --repo", name)
		}
		if dry, _ := cmd.Flags().GetBool("dry-run"); name == "watch" && !dry && a.from.spec.Signers != "" {
			return errors.New("this machine has trusted signers, and edits are not signed; watch with --dry-run")
		}
	}
	return nil
}

// untilInterrupted lets a signal end git, which has a session of its own.
func untilInterrupted(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
}

var errPlansOnly = errors.New(`--repo names a compiled plan, and this needs a repo; see the plan with "simmer converge --dry-run"`)

// fetchRepo leaves the last good revision as it is. A plain folder is read unchecked,
// since nothing here changes the machine.
func (a *app) fetchRepo(cmd *cobra.Command, equip bool) error {
	src, err := fetch.Open(a.sourceSpec())
	if err != nil {
		return err
	}
	rev := &fetch.Revision{Dir: a.job.Repo}
	var stale error
	if !fetch.Plain(a.job.Repo) {
		ctx, stop := untilInterrupted(cmd)
		defer stop()
		if rev, err = src.Fetch(ctx, a.from.pin); errors.Is(err, fetch.ErrDown) && ctx.Err() == nil && a.from.pin == "" && cmd.Name() != "publish" {
			if good, _ := src.LastGood(); good != nil {
				rev, stale, err = good, err, nil
			}
		}
		if err != nil {
			return err
		}
		if rev.Dir == "" {
			return errPlansOnly
		}
		a.from.revision, a.job.Repo = rev, rev.Dir
		if err := a.settingsOf(cmd, rev.Dir); err != nil {
			return err
		}
		a.openConsole()
	}
	var warnings []error
	if equip {
		warnings, err = src.Equip(cmd.Context(), &a.job)
	}
	a.announce(src, rev, stale, warnings)
	return err
}
