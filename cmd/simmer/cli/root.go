package cli

import (
	"github.com/spf13/cobra"

	"simmer/agent"
	"simmer/agent/fleet/member"
	"simmer/internal/buildinfo"
	"simmer/internal/settings"
	"simmer/runner"
	"simmer/runner/report"
)

// The groups of commands in the help.
const (
	groupRun        = "run"
	groupUnderstand = "understand"
	groupWrite      = "write"
	groupOperate    = "operate"
)

// The shared settings that several commands take, by their names and groups.
const (
	// fetching reads the repo from wherever it is. The node's name may be part of the address.
	fetching = " repo state-dir node source fetch "
	// compiling compiles a node's plan.
	compiling = " state-dir node facts classify enc compile secret-command "
	// changing changes this machine, if only to take a change back.
	changing = " repo signers state-dir node facts identity eyaml-keys data-bag-secret secret-command change fleet "
	// converging carries out a plan.
	converging = fetching + compiling + changing + " select converge "
)

type configFile struct {
	Path string `flag:"config" is:"no-key" default:"/etc/simmer/config.yaml" help:"read settings from {FILE}"`
}

// sharedSettings declares the settings that are not one command's own.
func sharedSettings() settings.Values {
	return settings.Values{}.Knowing(allSettings).
		Declare(configFile{}, report.Options{}, runner.Settings{}, member.Settings{}, agent.Settings{})
}

// allSettings returns the settings of every command.
func allSettings() []*settings.Setting {
	var all []*settings.Setting
	var visit func(cmd command, inherited settings.Values)
	visit = func(cmd command, inherited settings.Values) {
		shared, own := cmd.settings(inherited)
		all = append(all, own.Taken()...)
		for _, sub := range cmd.subs {
			visit(sub, shared)
		}
	}
	visit(rootCommand(), sharedSettings())
	return all
}

func rootCommand() command {
	return command{
		use:   "simmer",
		short: "Keep a machine in the state that its cookbooks describe",
		long: "simmer keeps a machine in the state that its cookbooks describe.\n\n" +
			"Flags beat SIMMER_* variables, which beat the config file, which beats the repo's simmer.yaml: " +
			"--state-dir is also SIMMER_STATE_DIR and the key state_dir. " +
			"A command takes only the flags that it lists, and passes over the variables and keys that it has no use for.",
		example: "simmer init demo\nsimmer converge --repo demo",
		shares:  "output config",
		subs: []command{
			convergeCommand(), tryCommand(), pushCommand(), resourceCommand(),
			compileCommand(), applyCommand(), undoCommand(), restoreCommand(), watchCommand(),
			showCommand(), diffCommand(), factsCommand(), explainCommand(), graphCommand(), lookupCommand(), docCommand(),
			initCommand(), secretCommand(), checkCommand(), fmtCommand(), testCommand(), lspCommand(), lockCommand(),
			importCommand(),
			publishCommand(), agentCommand(), serviceCommand(), statusCommand(), historyCommand(), triggerCommand(),
			pauseCommand(), resumeCommand(), pinCommand(), unpinCommand(), dismissCommand(), fleetCommand(), receiveCommand(),
		},
	}
}

// completeRoot adds what only the top of the tree has.
func completeRoot(root *cobra.Command) {
	root.Version, root.SilenceErrors, root.SilenceUsage = buildinfo.Version(), true, true
	root.AddGroup(
		&cobra.Group{ID: groupRun, Title: "Run:"},
		&cobra.Group{ID: groupUnderstand, Title: "Understand:"},
		&cobra.Group{ID: groupWrite, Title: "Write:"},
		&cobra.Group{ID: groupOperate, Title: "Operate:"},
	)
}
