package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/agent"
	"simmer/agent/schedule"
	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/runner"
	"simmer/runner/cookbook"
	"simmer/runner/facts"
	"simmer/runner/fetch"
)

func (a *app) agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent",
		GroupID: groupOperate,
		Short:   "Keep this machine converged: fetch, run on a schedule, and repair drift",
		Long: "Runs once at the start and then on a schedule, and between runs watches the files that the plan manages. " +
			"If the source is down or a new revision does not compile, it goes on with the last good one.\n\n" +
			"SIGHUP rereads the settings, and keeps the old ones if the new are bad. SIGTERM ends the step at hand, records the run and exits. " +
			"With --json, its log is JSON lines.",
		Example: "simmer agent --repo https://git.example.com/site.git\nsimmer agent --schedule 'TZ=Europe/Berlin 30 2 * * *' --splay 20m --drift report",
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.runAgent(cmd) },
	}
	a.agentFlags(cmd.Flags())
	return cmd
}

func (a *app) agentFlags(flags *pflag.FlagSet) {
	c := &a.agent
	c.Schedule, c.Drift = schedule.Every(30*time.Minute), agent.Repair
	flags.Var(&c.Schedule, "schedule", "when to run: a `SCHEDULE` such as \"@every 30m\" or \"TZ=UTC 30 2 * * *\"")
	flags.Var(lasting(&c.Splay, 5*time.Minute), "splay", "delay scheduled runs by a part of this, which the node's name decides")
	flags.BoolVar(&c.RunAtStart, "run-at-start", true, "run as soon as the agent starts")
	flags.Var(lasting(&c.Backoff.First, 30*time.Second), "backoff", "the wait after a failed run, which doubles with each failure in a row")
	flags.Var(lasting(&c.Backoff.Most, 15*time.Minute), "max-backoff", "the longest wait after a failed run")
	flags.Var(counting(&c.Backoff.Retries, 3), "retries", "how many times to try a failed run again without waiting for the schedule")
	flags.Var(&c.Freeze, "freeze", "change nothing in these `WINDOWS`, such as \"0 17 * * FRI for 63h\" or \"2026-12-20 to 2027-01-04\"")
	flags.Var(settings.Choice{Value: &c.Drift, Words: []string{agent.Repair, agent.Report, agent.Off}}, "drift", "what to do when a managed file is changed between runs")
	flags.Var(&c.MetricsListen, "metrics-listen", "serve Prometheus metrics at this `ADDRESS`; a bare port is on loopback")
	flags.StringVar(&c.MetricsFile, "metrics-file", "", "keep Prometheus metrics in this `FILE`, for a textfile collector")
	flags.Var(&c.ReportCommand, "report-command", "give each run's record, as JSON, to this `COMMAND`")
	flags.StringVar((*string)(&c.ReportURL), "report-url", "", "post each run's record, as JSON, to this `URL`")
	flags.Var(lasting(&c.ReportTimeout, 30*time.Second), "report-timeout", "how long a report may take")
	flags.Var(lasting(&a.fleet.Lease, 30*time.Second), "fleet-lease", "how long after its last word the fleet counts this node as silent")
	flags.Var(lasting(&a.fleet.HealthInterval, 10*time.Second), "health-interval", "how often a node of a fleet tries its health checks between runs")
	flags.AddFlagSet(a.fleetFlags())
	watchLimitFlag(flags, &c.WatchLimit)
	flags.VisitAll(func(f *pflag.Flag) { settings.Mark(flags, settings.Machine, f.Name) })
	settings.Mark(flags, settings.Path, "metrics-file")
	settings.Mark(flags, settings.Command, "report-command")

	r := &a.agentRun
	flags.BoolVarP(&r.State.DryRun, "dry-run", "n", false, "only ever report what would change")
	flags.BoolVarP(&r.KeepGoing, "keep-going", "k", false, "after a failure, skip only what hangs on it")
	flags.BoolVar(&r.Prune, "prune", false, "remove owned parts that have left the plan, if simmer created them and nobody has changed them")
	a.selectionFlags(flags)
	a.lockFlag(flags, &r.State)
	historyFlag(flags, &c.HistoryKeep)
}

func watchLimitFlag(flags *pflag.FlagSet, limit *int) {
	flags.Var(counting(limit, 8192), "watch-limit", "the most folders to watch, beyond which simmer polls; 0 leaves it to the system")
	settings.Mark(flags, settings.Machine, "watch-limit")
}

// agentConfig returns the agent's settings, once cmd's have been read.
func (a *app) agentConfig(cmd *cobra.Command) (agent.Config, error) {
	c, spec := a.agent, a.sourceSpec()
	// A service starts in /, which must not be taken for a repo and copied.
	if _, err := os.Stat(cookbook.Root); err != nil && !cmd.Flags().Changed("repo") {
		return c, fmt.Errorf("the agent has no repo; set repo in %s, or name one with --repo", a.config)
	}
	spec.Snapshot = true
	src, err := fetch.Open(spec)
	if err != nil {
		return c, err
	}
	c.StateDir, c.Source, c.Version, c.Log = a.job.StateDir, src.String(), cmd.Root().Version, agent.NewLog(a.stderr, a.display)
	if c.Node = a.job.Node; c.Node == "" {
		c.Node = facts.Hostname()
	}
	a.job.Print = func(pos diag.Pos, text string) { c.Log.Info(terminal.Safe(text), "at", pos.String()) }
	if err := a.openFleet(c.Log); err != nil {
		return c, err
	}
	c.Fleet, c.Job = a.fleet.node, runner.Job{FactsFile: a.job.FactsFile}
	c.Load = func(ctx context.Context, u fetch.Use) (*agent.Work, error) {
		u.Job, u.Pin = a.revisionJob(cmd), cmp.Or(a.from.pin, u.Pin)
		policy, err := src.Load(ctx, u)
		if err != nil {
			return nil, err
		}
		selected, _, err := policy.Compiled.Plan.Select(a.only, a.skip)
		if err != nil {
			policy.Close()
			return nil, err
		}
		for _, warning := range policy.Compiled.Warnings {
			policy.Warnings = append(policy.Warnings, warning)
		}
		work := &agent.Work{Policy: policy, Plan: selected, Options: a.agentRun.Options}
		work.Options.Whole = len(a.only)+len(a.skip) == 0
		return work, nil
	}
	return c, nil
}

// rereadAgent reads the command line and all the settings again, into an app of their own.
func (a *app) rereadAgent() (agent.Config, error) {
	fresh := &app{began: time.Now(), args: a.args, withheld: a.withheld, stdout: a.stdout, stderr: a.stderr}
	cmd, args, err := fresh.rootCommand().Find(a.args)
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err == nil {
		err = fresh.configure(cmd)
	}
	if err != nil {
		return agent.Config{}, err
	}
	return fresh.agentConfig(cmd)
}

func (a *app) runAgent(cmd *cobra.Command) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer signal.Stop(signals)
	environment := a.withheld.environ()
	binary, _ := agent.Binary() // without it, no replacement is noticed
	manager := agent.FindManager()
	c, err := a.agentConfig(cmd)
	if err != nil {
		return err
	}
	running, err := agent.New(c)
	if err != nil {
		return err
	}
	hard, endHard := context.WithCancelCause(context.Background())
	soft, endSoft := context.WithCancelCause(hard)
	defer endHard(nil)
	defer endSoft(nil)
	go func() {
		for cause := errors.New("the agent is stopping"); hard.Err() == nil; {
			switch s := <-signals; {
			case s == syscall.SIGPIPE:
			case s == syscall.SIGHUP && soft.Err() == nil:
				manager.Reloading()
				running.Reload(a.rereadAgent)
				manager.Ready()
			case soft.Err() == nil:
				c.Log.Info("stopping after the step at hand, if any; another signal kills its command")
				endSoft(cause)
			case s != syscall.SIGHUP:
				endHard(cause)
			}
		}
	}()
	if err = running.Run(soft, hard, manager); !errors.Is(err, agent.ErrReplaced) {
		return err
	}
	if soft.Err() != nil {
		return nil
	}
	// An installer's reload may come before the new binary is listening for it.
	signal.Ignore(syscall.SIGHUP)
	return fmt.Errorf("cannot start %s: %w", binary, syscall.Exec(binary, os.Args, environment))
}

// A count is a flag's value that cannot be negative.
type count int

func counting(n *int, usual int) *count {
	*n = usual
	return (*count)(n)
}

func (c count) String() string { return strconv.Itoa(int(c)) }
func (count) Type() string     { return "int" }

func (c *count) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("must be a whole number, and not negative")
	}
	*c = count(n)
	return nil
}

// A length is a flag's value of time that cannot be negative.
type length time.Duration

func lasting(d *time.Duration, usual time.Duration) *length {
	*d = usual
	return (*length)(d)
}

func (l length) String() string { return time.Duration(l).String() }
func (length) Type() string     { return "duration" }

func (l *length) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return errors.New(`must be a time such as "90s", "5m" or "48h", and not negative`)
	}
	*l = length(d)
	return nil
}
