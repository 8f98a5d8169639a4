package cli

import (
	"fmt"
	"os"

	"simmer/agent/service"
	"simmer/tools/remote"
)

type receiveOptions struct {
	Pause   forceOption
	Scratch string `flag:"scratch" is:"flag-only" help:"run the programs of the cookbooks' facts.d from {DIR} (default: the temporary folder)"`
}

func receiveCommand() command {
	return command{
		use:   "receive",
		group: groupOperate,
		short: "Answer push or try, which start it themselves",
		long: "Reads questions about this machine from standard input, and then a plan, which it carries out. " +
			"If its input closes in mid-run, the run goes on to its end.",
		example: "simmer receive --dry-run",
		takes:   "signers state-dir node change converge by-hand",
		options: receiveOptions{},
		run:     runReceive,
	}
}

func runReceive(c *call) error {
	if s := c.runner.Settings(); s.Signers != "" && !s.DryRun {
		return fmt.Errorf("refusing the plan: this machine takes only what a key in %s has signed, and a plan that is sent is not; "+
			"if you mean to push to it, add --allow-unsigned", s.Signers)
	}
	soft, hard, release := c.interrupts()
	defer release()
	o := optionsOf[receiveOptions](c)
	admit, _ := c.heedPauses(soft, nil, o.Pause.passes(c)) // admit says it again, to the client
	server := remote.Server{Runner: c.runner, Admit: admit, Scratch: o.Scratch}
	server.InstallAgent = func(setup remote.AgentSetup) error {
		return service.Provision(service.Setup{
			Config: optionsOf[configFile](c).Path, Arguments: serviceArguments,
			Node: setup.Node, Repo: setup.Repo, Signers: setup.Signers,
		})
	}
	return server.Serve(soft, hard, os.Stdin, c.stdout)
}
