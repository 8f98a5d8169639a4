package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"simmer/agent"
	"simmer/agent/service"
	"simmer/internal/settings"
)

func serviceCommand() command {
	sub := func(name, short, long string, run func(*call) error) command {
		return command{
			use: name, short: short, long: long, example: "simmer service " + name, run: run,
			reads:   readsNothing, // a broken config file must not keep anyone from stopping the service
			refuses: "repo state-dir node run-list environment signers",
			refusal: "the service does not take %s; set it in the config file",
		}
	}
	asRoot := func(do func() error) func(*call) error {
		return func(c *call) error { return changeService(c, do) }
	}
	return command{
		use:   "service",
		group: groupOperate,
		short: "Install and control the agent as a system service",
		long: "Makes this binary's agent a service of the machine's init system, where no package has done so. " +
			"The service takes its settings from the config file alone.",
		example: "simmer service install\nsimmer service start",
		subs: []command{
			sub("install", "Have the agent start at each boot",
				"Installs the service, and does not start it. The config file must set `repo`. "+
					"The service runs this binary where it is, with the same `--config`.",
				func(c *call) error {
					return changeService(c, func() error { return installService(optionsOf[configFile](c).Path) })
				}),
			sub("uninstall", "Stop the agent and remove the service",
				"Leaves the binary, the config file, the state directory and all managed files alone.", asRoot(service.Uninstall)),
			sub("start", "Start the agent", "Starts the service, unless it is running.", asRoot(service.Start)),
			sub("stop", "Stop the agent", "Stops the service. A run ends after the step at hand.", asRoot(service.Stop)),
			sub("status", "Say whether the service is running",
				"Prints running, stopped, failed or not installed, and exits with 3 unless it is running. "+
					"`simmer status` says how its runs went.",
				func(c *call) error { return showService(c, true) }),
		},
	}
}

func changeService(c *call, do func() error) error {
	if os.Geteuid() != 0 {
		return fmt.Errorf("only root can %s the service; try again with sudo", c.cmd.Name())
	}
	if err := do(); err != nil {
		return err
	}
	return showService(c, false)
}

func installService(config string) error {
	args, err := serviceArguments(config)
	if err != nil {
		return err
	}
	binary, err := agent.Binary()
	if err != nil {
		return err
	}
	return service.Install(binary, args)
}

// serviceArguments checks a config file as the agent will read it, without this process's
// flags and variables, and returns the agent's arguments.
func serviceArguments(config string) ([]string, error) {
	config, err := filepath.Abs(config)
	if err != nil {
		return nil, err
	}
	inherited, _ := rootCommand().settings(sharedSettings())
	_, values := agentCommand().settings(inherited)
	values, err = values.WithConfig(config, true)
	switch {
	case errors.Is(err, os.ErrNotExist) || err == nil && values.Source("repo") == settings.Default:
		return nil, fmt.Errorf("the agent would have nothing to converge; set repo in %s", config)
	case err != nil:
		return nil, err
	}
	return []string{"agent", "--config", config}, nil
}

func showService(c *call, mustRun bool) error {
	status, err := service.Status()
	if err != nil {
		return err
	}
	if err := c.done(map[string]service.State{"service": status}, string(status)); err != nil {
		return err
	}
	if mustRun && status != service.Running {
		return exitStatus(3)
	}
	return nil
}
