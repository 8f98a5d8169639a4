package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"simmer/agent/control"
	"simmer/agent/fleet/member"
	"simmer/internal/buildinfo"
	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/fetch"
	"simmer/runner/report"
)

// A call is one use of a command.
type call struct {
	began          time.Time
	withheld       withheld
	stdout, stderr io.Writer

	// These are set before the command runs.
	cmd     *cobra.Command
	args    []string
	typed   settings.Values // from the flags alone
	values  settings.Values // from all that the command reads
	console *report.Console
	runner  runner.Runner  // for a command that reads the config file
	policy  *runner.Policy // for a command that has the repo fetched

	configBroken bool // the command goes on despite a fault in the config file, and has said so
}

// optionsOf returns one of the structs that hold c's settings.
func optionsOf[T any](c *call) T { return settings.Get[T](c.values) }

// start reads what a command has declared that it needs.
func (c *call) start(cmd command, built *cobra.Command, typed settings.Values, args []string) error {
	c.cmd, c.args, c.typed = built, args, typed
	values, err := c.typed.WithEnvironment(c.withheld.getenv)
	c.use(values)
	if err != nil || cmd.reads == readsNothing {
		return err
	}
	if !cmd.forOthers || values.Source("config") != settings.Default {
		values, err = withConfig(values)
	}
	c.use(values)
	if err != nil && cmd.state != 0 {
		values, err = c.passBrokenConfig(err)
		c.use(values)
		cmd.reads = readsConfig // the file may name signers, which would rule out the repo's settings
	}
	if err != nil {
		return err
	}
	s := optionsOf[runner.Settings](c)
	plain := fetch.Plain(s.Job.Repo)
	if plain && cmd.reads != readsConfig && (cmd.reads != readsTrustedSettings || s.Signers == "") {
		values, err = values.WithRepo(s.Job.Repo)
		c.use(values)
		if err != nil {
			return err
		}
	}
	c.runner, err = runner.New(values)
	if err != nil {
		return err
	}
	c.runner.Print = func(pos diag.Pos, text string) { c.console.Log.Info(text, "at", pos.String()) }
	if cmd.state != 0 {
		if err := c.refuseOwnState(cmd.state); err != nil {
			return err
		}
	}
	switch cmd.reads {
	case readsFolder:
		if !plain {
			name := strings.TrimPrefix(built.CommandPath(), "simmer ")
			return fmt.Errorf("%s works on a folder; clone the repo, and name that with --repo", name)
		}
	case readsFiles, readsRepo, readsNewestRepo:
		return c.fetchRepo(cmd.reads)
	case readsAnyRepo:
		if err := c.fetchRepo(cmd.reads); err != nil && !errors.Is(err, runner.ErrPlansOnly) {
			c.console.Log.Warn("going on without what cannot be fetched: " + err.Error())
		}
	}
	return nil
}

// machineSettings completes the flags from the variables, and from the config file as it now is.
func (c *call) machineSettings() (settings.Values, error) {
	values, err := c.typed.WithEnvironment(c.withheld.getenv)
	if err != nil {
		return values, err
	}
	return withConfig(values)
}

// withConfig completes values from the config file that they name.
func withConfig(values settings.Values) (settings.Values, error) {
	return values.WithConfig(settings.Get[configFile](values).Path, values.Source("config") != settings.Default)
}

// use takes up settings, and a console that goes by them.
func (c *call) use(values settings.Values) {
	c.values = values
	if display := optionsOf[report.Options](c); c.console == nil || c.console.Options != display {
		c.console = report.NewConsole(c.stdout, c.stderr, display)
	}
}

// usePolicy takes up the settings of a revision.
func (c *call) usePolicy(p *runner.Policy) {
	c.use(p.Runner.Values())
	if p.Revision.ID != "" && p.Stale == nil {
		c.console.Log.Debug("fetched", "source", p.Source(), "revision", p.Revision.ID, "signer", p.Revision.Signer)
	}
}

func (c *call) fetchRepo(reads reading) (err error) {
	ctx, stop := c.untilInterrupted()
	defer stop()
	c.policy, err = c.runner.Checkout(ctx, reads == readsNewestRepo)
	if err != nil {
		return err
	}
	c.runner = c.policy.Runner
	c.usePolicy(c.policy)
	if reads != readsFiles {
		err = c.policy.FetchExtras(ctx)
	}
	c.console.Warnings(c.policy.AllWarnings())
	return err
}

// job returns the job for the repo, as far as that has been fetched.
func (c *call) job() *runner.Job {
	if c.policy != nil {
		return new(c.policy.Job)
	}
	job := c.runner.Settings().Job
	if !fetch.Plain(job.Repo) {
		job.Repo = ""
	}
	return &job
}

func (c *call) stateDir() string { return c.runner.Settings().Job.StateDir }

func (c *call) agent() control.Client { return control.Client{Files: control.Files(c.stateDir())} }

// joinFleet gives the runner the fleet that the settings name, and returns it. That is nil if they name none.
func (c *call) joinFleet() (*member.Single, error) {
	joined, err := member.OpenFor(c.runner, buildinfo.Version(), c.console.Log)
	if joined == nil {
		return nil, err
	}
	single := joined.Single()
	c.runner.Fleet = single
	return &single, nil
}

// request returns that of a run which began with the command.
func (c *call) request(cause string) runner.Request {
	return runner.Request{Cause: cause, Began: c.began, DryRun: c.runner.Settings().DryRun}
}

// done prints what a command did, as --json and --quiet ask.
func (c *call) done(document any, text string) (err error) {
	if c.console.JSON {
		return c.console.Document(document)
	}
	if !c.console.Quiet {
		_, err = fmt.Fprintln(c.stdout, text)
	}
	return err
}
