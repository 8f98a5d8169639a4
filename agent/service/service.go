// Package service makes the agent a service of the machine's init system. Under systemd
// it gets simmer's own unit, and elsewhere the script that kardianos/service writes.
package service

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	system "github.com/kardianos/service"

	"simmer/systemd"
)

const (
	name          = "simmer"
	installedUnit = "/etc/systemd/system/simmer.service"
	packagedUnit  = "/usr/lib/systemd/system/simmer.service"
)

// A State is how the service stands with the init system.
type State string

// The states of the service.
const (
	Running      State = "running"
	Stopped      State = "stopped"
	Failed       State = "failed"
	NotInstalled State = "not installed"
)

// Install has the init system start binary with args at each boot. It does not start it now.
func Install(binary string, args []string) error {
	if exists(packagedUnit) {
		return errors.New(`the package has installed the service already; turn it on with "systemctl enable --now simmer"`)
	}
	text, err := unit(binary, args)
	if err != nil {
		return err
	}
	return control("install", system.Config{Executable: binary, Arguments: args, Option: system.KeyValue{
		"SystemdScript": text, "RunAtLoad": true, // launchd would otherwise wait to be asked
	}}, func(s system.Service) error {
		if state, _ := stateOf(s); state != "" && state != NotInstalled {
			return errors.New(`it is installed already; to replace it, run "simmer service uninstall" first`)
		}
		return s.Install()
	})
}

// Uninstall stops the agent and undoes Install. The state directory stays.
func Uninstall() error {
	if exists(packagedUnit) && !exists(installedUnit) {
		return errors.New(`the service belongs to the package; remove that, or run "systemctl disable --now simmer"`)
	}
	return controlInstalled("uninstall", func(s system.Service, state State) error {
		if state == Running {
			if err := s.Stop(); err != nil {
				return err
			}
		}
		return s.Uninstall()
	})
}

// Start starts the agent, unless it is running.
func Start() error {
	return controlInstalled("start", func(s system.Service, state State) error {
		if state == Running {
			return nil
		}
		return s.Start()
	})
}

// Stop stops the agent, if it is running.
func Stop() error {
	return controlInstalled("stop", func(s system.Service, state State) error {
		if state == Stopped {
			return nil
		}
		return s.Stop()
	})
}

// Status asks the init system how the service stands.
func Status() (state State, err error) {
	err = control("find", system.Config{}, func(s system.Service) (err error) {
		state, err = stateOf(s)
		return err
	})
	return state, err
}

func stateOf(s system.Service) (State, error) {
	status, err := s.Status()
	switch {
	case errors.Is(err, system.ErrNotInstalled) && s.Platform() == "linux-systemd" && (exists(installedUnit) || exists(packagedUnit)):
		return Running, nil // the library takes a unit that is reloading or stopping for a missing one
	case errors.Is(err, system.ErrNotInstalled):
		return NotInstalled, nil
	case err != nil && err.Error() == "service in failed state": // it has no variable for this
		return Failed, nil
	case err != nil:
		return "", err
	case status == system.StatusRunning:
		return Running, nil
	}
	return Stopped, nil
}

func controlInstalled(verb string, do func(system.Service, State) error) error {
	return control(verb, system.Config{}, func(s system.Service) error {
		state, err := stateOf(s)
		if err != nil {
			return err
		}
		if state == NotInstalled {
			return errors.New(`it is not installed; "simmer service install" does that`)
		}
		return do(s, state)
	})
}

func control(verb string, c system.Config, do func(system.Service) error) error {
	c.Name, c.DisplayName, c.Description = name, name, "simmer agent"
	s, err := system.New(nil, &c) // the agent has its own loop, so the library runs no program
	if err == nil {
		err = do(s)
	}
	if err != nil {
		return fmt.Errorf("cannot %s the service: %w", verb, err)
	}
	return nil
}

// unit returns the packaged unit with another command.
func unit(binary string, args []string) (string, error) {
	if strings.ContainsAny(binary, `"'\$`) {
		return "", fmt.Errorf("a service cannot run %q; move it to a path without quotes, backslashes or $", binary)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$", "{", `\x7b`) // braces are the library's
	line := "ExecStart="
	for _, word := range append([]string{binary}, args...) {
		if strings.ContainsFunc(word, unicode.IsControl) {
			return "", fmt.Errorf("a service's command cannot hold %q; choose a name without control characters", word)
		}
		line += `"` + escape.Replace(word) + `" `
	}
	return strings.Replace(systemd.Agent, "ExecStart=/usr/bin/simmer agent", strings.TrimSpace(line), 1), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
