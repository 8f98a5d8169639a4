package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/internal/diag"
	"simmer/internal/settings"
)

// A command declares what it needs. Nothing else about it depends on its name.
type command struct {
	use, group, short, long, example string

	least, most int // how many arguments it takes

	// takes names the shared settings that it obeys, or their groups, with spaces between.
	// shares names those that the commands beneath it obey too.
	takes, shares string
	// options is a struct that declares its own settings, if it has any.
	options any
	// selectsNodes gives a fleet command the flags that do so.
	selectsNodes bool
	// refuses names flags that a person might expect of it, and refusal says why not, with %s for the
	// flag. One that it also takes can still come from a variable or a file.
	refuses, refusal string

	reads reading
	state stateUse
	// forOthers says that it works on other machines, so that it reads no config file but one that is named.
	forOthers bool

	run  func(*call) error // nil for a command that only holds others
	subs []command

	// complete, which may be nil, completes the first argument in a shell.
	complete func(c *call, typed string) []string
}

// many is the most of a command that takes any number of arguments.
const many = math.MaxInt

// A reading says what is read for a command before it runs, beside its flags and variables.
type reading int

const (
	// readsConfig reads the config file, as all but the next do. It works while the repo is broken.
	readsConfig reading = iota
	// readsNothing works while the config file is broken.
	readsNothing
	// readsRepoSettings reads the simmer.yaml of a repo that is a plain folder.
	readsRepoSettings
	// readsTrustedSettings does so only without signers. It is for a command that changes the machine.
	readsTrustedSettings
	// readsFolder is readsRepoSettings, and refuses any other kind of repo.
	readsFolder
	// readsFiles fetches the repo, or else takes its last good revision.
	readsFiles
	// readsRepo is readsFiles, with the locked cookbooks and the inputs.
	readsRepo
	// readsNewestRepo is readsRepo, and never takes the last good revision.
	readsNewestRepo
	// readsAnyRepo is readsRepo, for a command that goes on without what cannot be fetched.
	readsAnyRepo
)

// only leaves out the commands that args do not name, since to build them all would slow each start.
func (cmd command) only(args []string) command {
	if slices.Equal(args, []string{"--version"}) {
		cmd.subs = nil
	}
	for _, sub := range cmd.subs {
		if name, _, _ := strings.Cut(sub.use, " "); len(args) > 0 && args[0] == name {
			cmd.subs = []command{sub}
			break
		}
	}
	return cmd
}

// settings returns what the commands beneath cmd inherit, and what cmd itself takes.
func (cmd command) settings(inherited settings.Values) (shared, own settings.Values) {
	shared = inherited.Take(strings.Fields(cmd.shares)...)
	own = shared.Take(strings.Fields(cmd.takes)...)
	if cmd.options != nil {
		own = own.Own(cmd.options)
	}
	if cmd.selectsNodes {
		own = own.Own(selectors{})
	}
	return shared, own
}

// build returns the cobra command, which runs as c.
func (cmd command) build(c *call, inherited settings.Values) *cobra.Command {
	built := &cobra.Command{Use: cmd.use, GroupID: cmd.group, Short: cmd.short, Long: cmd.long, Example: cmd.example}
	shared, own := cmd.settings(inherited)
	start := func(args []string) error { return c.start(cmd, built, own.WithFlags(built.Flags()), args) }
	above, beneath := len(inherited.Taken()), len(shared.Taken())
	for _, s := range shared.Taken()[above:] {
		s.AddFlag(built.PersistentFlags())
		completeFlag(built, s, c, start)
	}
	for _, s := range own.Taken()[beneath:] {
		if !cmd.refusesFlag(s.Name) {
			s.AddFlag(built.Flags())
			completeFlag(built, s, c, start)
		}
	}
	built.SetFlagErrorFunc(cmd.flagError)
	if above == 0 {
		completeRoot(built)
	} else {
		built.Args = arguments(cmd.least, cmd.most)
		built.RunE = func(_ *cobra.Command, args []string) error { return cmd.execute(c, built, start, args) }
	}
	if cmd.complete != nil {
		built.ValidArgsFunction = completeArgument(cmd.complete, c, start)
	}
	for _, sub := range cmd.subs {
		built.AddCommand(sub.build(c, shared))
	}
	return built
}

func (cmd command) execute(c *call, built *cobra.Command, start func([]string) error, args []string) error {
	if cmd.run == nil {
		return built.Help()
	}
	if err := start(args); err != nil {
		return err
	}
	defer c.policy.Close()
	return cmd.run(c)
}

func (cmd command) refusesFlag(name string) bool {
	return slices.Contains(strings.Fields(cmd.refuses), name)
}

func (cmd command) flagError(built *cobra.Command, err error) error {
	help := fmt.Sprintf(`see "%s --help"`, built.CommandPath())
	name, unknown := strings.CutPrefix(err.Error(), "unknown flag: --")
	switch {
	case !unknown:
		return fmt.Errorf("%w; %s", err, help)
	case cmd.refusesFlag(name):
		return fmt.Errorf(cmd.refusal+"; %s", "--"+name, help)
	case slices.ContainsFunc(allSettings(), func(s *settings.Setting) bool { return s.Name == name }):
		return fmt.Errorf("%s has no use for --%s; leave it out, or %s", built.CommandPath(), name, help)
	}
	var names []string
	built.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	if near := diag.Nearest("--"+name, names); near != "" {
		return fmt.Errorf("%w; did you mean %s?", err, near)
	}
	return fmt.Errorf("%w; %s", err, help)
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
