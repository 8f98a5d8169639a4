package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"simmer/agent"
	"simmer/agent/service"
	"simmer/internal/settings"
)

func (a *app) serviceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "service",
		GroupID: groupOperate,
		Short:   "Install and control the agent as a system service",
		Long: "Makes this binary's agent a service of the machine's init system, where no package has done so. " +
			"The service takes its settings from the config file alone.",
		Example: "simmer service install\nsimmer service start",
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		// A broken config file must not keep anyone from stopping the service.
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.configureService(cmd) },
	}
	add := func(name, short, long string, do func() error) {
		cmd.AddCommand(&cobra.Command{
			Use: name, Short: short, Long: long, Example: "simmer service " + name, Args: arguments(0, 0),
			RunE: func(*cobra.Command, []string) error {
				if name != "status" && os.Geteuid() != 0 {
					return fmt.Errorf("only root can %s the service; try again with sudo", name)
				}
				if err := do(); err != nil {
					return err
				}
				return a.showService(name == "status")
			},
		})
	}
	add("install", "Have the agent start at each boot",
		"Installs the service, and does not start it. The config file must set `repo`. The service runs this binary where it is, with the same `--config`.",
		a.installService)
	add("uninstall", "Stop the agent and remove the service", "Leaves the binary, the config file, the state directory and all managed files alone.", service.Uninstall)
	add("start", "Start the agent", "Starts the service, unless it is running.", service.Start)
	add("stop", "Stop the agent", "Stops the service. A run ends after the step at hand.", service.Stop)
	add("status", "Say whether the service is running",
		"Prints running, stopped, failed or not installed, and exits with 3 unless it is running. `simmer status` says how its runs went.",
		func() error { return nil })
	return cmd
}

// configureService refuses settings that the service would never see.
func (a *app) configureService(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch f.Name {
		case "config", "json", "quiet", "verbose", "color":
		default:
			err = fmt.Errorf("the service does not take --%s; set %s in %s", f.Name, settings.Key(f), a.config)
		}
	})
	if err == nil {
		err = settings.FromEnvironment(cmd.Flags(), a.withheld.getenv)
	}
	a.openConsole()
	return err
}

func (a *app) installService() error {
	args, err := serviceArguments(a.config)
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
	root := new(app).rootCommand()
	cmd, _, err := root.Find([]string{"agent"})
	if err == nil {
		err = cmd.ParseFlags(nil)
	}
	if err == nil {
		err = settings.File{Path: config, Required: true, Known: func() []*pflag.Flag { return allFlags(root) }}.Apply(cmd.Flags())
	}
	switch {
	case errors.Is(err, os.ErrNotExist) || err == nil && !cmd.Flags().Changed("repo"):
		return nil, fmt.Errorf("the agent would have nothing to converge; set repo in %s", config)
	case err != nil:
		return nil, err
	}
	return []string{"agent", "--config", config}, nil
}

func (a *app) showService(mustRun bool) error {
	state, err := service.Status()
	switch {
	case err != nil:
	case a.console.JSON:
		err = a.console.Document(map[string]service.State{"service": state})
	case !a.console.Quiet:
		_, err = fmt.Fprintln(a.console.Out, state)
	}
	if err == nil && mustRun && state != service.Running {
		return exitStatus(3)
	}
	return err
}
