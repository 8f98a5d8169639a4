package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/agent"
	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/fetch"
	"simmer/runner/report"
)

const defaultConfig = "/etc/simmer/config.yaml"

// The groups of commands in the help.
const (
	groupRun        = "run"
	groupUnderstand = "understand"
	groupWrite      = "write"
	groupOperate    = "operate"
)

// An app holds what the commands share.
type app struct {
	began          time.Time
	args           []string // the command line, which the agent reads again
	withheld       withheld
	stdout, stderr io.Writer
	console        *report.Console // nil until the settings are read

	allFlags   []*pflag.Flag // nil until a config file needs them
	config     string
	runList    string
	errand     bool // the run list was typed, and so is not the node's own
	only, skip []string
	display    report.Options
	job        runner.Job
	from       sourcing
	fleet      membership
	agent      agent.Config
	agentRun   runFlags
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "simmer",
		Short: "Keep a machine in the state that its cookbooks describe",
		Long: "simmer keeps a machine in the state that its cookbooks describe.\n\n" +
			"Flags beat SIMMER_* variables, which beat the config file, which beats the repo's simmer.yaml: " +
			"--state-dir is also SIMMER_STATE_DIR and the key state_dir.",
		Example:           "simmer init demo\nsimmer converge --repo demo",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.configure(cmd) },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(flagError)
	a.sharedFlags(root.PersistentFlags())
	a.sourceFlags(root.PersistentFlags())
	root.AddGroup(
		&cobra.Group{ID: groupRun, Title: "Run:"},
		&cobra.Group{ID: groupUnderstand, Title: "Understand:"},
		&cobra.Group{ID: groupWrite, Title: "Write:"},
		&cobra.Group{ID: groupOperate, Title: "Operate:"},
	)
	// To build every command takes a tenth of an empty run, and these are the ones that timers start.
	switch append(slices.Clip(a.args), "")[0] {
	case "converge":
		root.AddCommand(a.convergeCommand())
	case "apply":
		root.AddCommand(a.applyCommand())
	default:
		a.addCommands(root)
		a.addCompletions(root)
	}
	return root
}

func (a *app) addCommands(root *cobra.Command) {
	root.AddCommand(a.convergeCommand(), a.compileCommand(), a.applyCommand(), a.undoCommand(), a.restoreCommand(), a.watchCommand())
	root.AddCommand(a.showCommand(), a.diffCommand(), a.factsCommand(), a.explainCommand(), a.graphCommand(), a.lookupCommand(), a.docCommand())
	root.AddCommand(a.initCommand(), a.secretCommand(), a.checkCommand(), a.fmtCommand(), a.testCommand(), a.lspCommand(), a.lockCommand(), a.publishCommand())
	root.AddCommand(a.agentCommand(), a.serviceCommand(), a.statusCommand(), a.historyCommand(), a.triggerCommand(), a.pauseCommand(), a.resumeCommand(), a.dismissCommand(), a.fleetCommand())
}

// everyFlag returns the flags of all commands, and not only of the one that is running.
func (a *app) everyFlag() []*pflag.Flag {
	if a.allFlags == nil {
		a.allFlags = allFlags(new(app).rootCommand())
	}
	return slices.Clone(a.allFlags)
}

func (a *app) sharedFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.job.Repo, "repo", ".", "the `DIR` that holds cookbooks/, or the URL of a git repository, an archive or a release")
	flags.StringVar(&a.job.StateDir, "state-dir", "", "the `DIR` for backups, owed notifications and the lock (default /var/lib/simmer for root, else ~/.local/state/simmer)")
	flags.StringVar(&a.runList, "run-list", "", "run this `LIST`, such as a,b::c,role[d], in place of the node's own")
	flags.StringVar(&a.job.Node, "node", "", "the node's `NAME` (default: this machine's fully qualified name)")
	flags.StringVar(&a.job.Environment, "environment", "", "the environment's `NAME`, in place of the node's own")
	flags.StringVarP(&a.job.NodeFile, "json-attributes", "j", "", "read the node's run list and attributes from `FILE`, in place of nodes/")
	flags.StringVar(&a.job.FactsFile, "facts", "", "read facts from a JSON `FILE`, in place of this machine's")
	flags.StringVar(&a.job.ENC, "enc", "", "classify the node with this `COMMAND`, a Puppet ENC, which gets the node's name")
	flags.DurationVar(&a.job.ENCTimeout, "enc-timeout", runner.DefaultENCTimeout, "how long the ENC may take")
	flags.StringSliceVar(&a.job.Identities, "identity", nil, "open secrets with the age or SSH private keys in these `FILES` (default: the host's keys for root, and the user's own)")
	flags.StringVar(&a.job.SecretCommand, "secret-command", "", "fetch each secret that the repo lacks with this `COMMAND`, which gets its name")
	flags.StringSliceVar(&a.job.SecretBags, "secret-data-bags", nil, "the data `BAGS` whose strings must be encrypted")
	flags.StringVar(&a.config, "config", defaultConfig, "read settings from `FILE`")
	flags.BoolVar(&a.display.JSON, "json", false, "print one JSON document, and nothing else, on standard output")
	flags.BoolVarP(&a.display.Verbose, "verbose", "v", false, "also show what did not change, whole diffs and debug logs")
	flags.BoolVarP(&a.display.Quiet, "quiet", "q", false, "show only failures and warnings")
	a.display.Color = "auto"
	flags.Var(settings.Choice{Value: &a.display.Color, Words: []string{"auto", "always", "never"}}, "color", "when to use colour")
	settings.Mark(flags, settings.Path, "repo", "state-dir", "json-attributes", "facts", "identity")
	settings.Mark(flags, settings.Command, "enc", "secret-command")
	settings.Mark(flags, settings.Machine, "identity", "repo", "state-dir")
}

// configure completes the flags from the environment and the config files.
func (a *app) configure(cmd *cobra.Command) (err error) {
	flags := cmd.Flags()
	a.errand = flags.Changed("run-list")
	if err := settings.FromEnvironment(flags, a.withheld.getenv); err != nil {
		return err
	}
	if cmd.Name() != "agent" {
		a.job.Origin.OneOff = runner.OneOff{RunList: flags.Changed("run-list"), NodeFile: flags.Changed("json-attributes"), Environment: flags.Changed("environment")}
	}
	repoGiven := flags.Changed("repo") || flags.Changed("config")
	if err := (settings.File{Path: a.config, Required: flags.Changed("config"), Known: a.everyFlag}).Apply(flags); err != nil {
		return err
	}
	a.job.Origin.Repo = fetch.Identity(a.job.Repo)
	a.job.Origin.OwnRepo = cmd.Name() == "agent" || flags.Changed("repo") && !repoGiven
	if err := a.repoSettings(cmd); err != nil {
		return err
	}
	a.openConsole()
	if flags.Changed("run-list") {
		a.job.RunList = &a.runList
	}
	a.job.Print = func(pos diag.Pos, text string) { a.console.Log.Info(text, "at", pos.String()) }
	if a.job.StateDir == "" {
		a.job.StateDir, err = runner.DefaultStateDir()
	} else {
		a.job.StateDir, err = filepath.Abs(a.job.StateDir)
	}
	if err != nil {
		return err
	}
	return a.readyRepo(cmd)
}

func (a *app) openConsole() { a.console = report.NewConsole(a.stdout, a.stderr, a.display) }

func allFlags(cmd *cobra.Command) (all []*pflag.Flag) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { all = append(all, f) })
	for _, sub := range cmd.Commands() {
		all = append(all, allFlags(sub)...)
	}
	return all
}

func flagError(cmd *cobra.Command, err error) error {
	if name, unknown := strings.CutPrefix(err.Error(), "unknown flag: "); unknown {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		if near := diag.Nearest(name, names); near != "" {
			return fmt.Errorf("%w; did you mean %s?", err, near)
		}
	}
	return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
}

// arguments accepts from least to most arguments, and otherwise shows the usage.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; the usage is: %s", cmd.UseLine())
		}
		return nil
	}
}

// stampedVersion is set by the linker, in a build for packaging.
var stampedVersion string

func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
