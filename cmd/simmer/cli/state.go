package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"simmer/agent/control"
	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/runner"
)

// A stateUse marks a command that an operator needs in an emergency. It works while the config
// file is broken, and fails rather than act on a state directory that is not the machine's.
type stateUse int

const (
	readsState  stateUse = iota + 1 // it tells of past runs, or takes one back
	steersState                     // it speaks for the machine's agent
)

// passBrokenConfig turns a fault in the config file into a warning, if the state directory is known all the same.
func (c *call) passBrokenConfig(fault error) error {
	if c.values.Source("state-dir") == settings.Default {
		text, err := os.ReadFile(optionsOf[configFile](c).Path)
		if err != nil || mentionsStateDir(text) {
			return errors.Join(fault, errors.New("cannot tell where the state directory is, so name it with --state-dir"))
		}
	}
	for _, d := range diag.From(fault) {
		c.console.Log.Warn("going on despite a fault in the config file: "+d.Summary, "at", d.Pos.String(), "detail", d.Detail)
	}
	return nil
}

// mentionsStateDir reports whether a config file tries to set state_dir, however badly.
func mentionsStateDir(config []byte) bool {
	for line := range bytes.Lines(bytes.ToLower(config)) {
		setting, _, _ := bytes.Cut(line, []byte("#"))
		key, _, _ := bytes.Cut(setting, []byte(":"))
		if bytes.Contains(setting, []byte("state_dir")) || bytes.Contains(key, []byte("stat")) || bytes.Contains(key, []byte("dir")) {
			return true
		}
	}
	return false
}

// refuseOwnState keeps a user without root from taking their own state directory for the machine's.
func (c *call) refuseOwnState(use stateUse) error {
	if c.values.Source("state-dir") != settings.Default || c.stateDir() == runner.MachineStateDir {
		return nil
	}
	if _, err := os.Stat(runner.MachineStateDir); err != nil {
		return nil
	}
	status, err := c.agent().Status(c.cmd.Context())
	if err != nil || status.State != control.Stopped || use == readsState && (status.LastRun != nil || status.RanByHand) {
		return err
	}
	return fmt.Errorf("this machine's state is in %s, which takes root; use sudo, or for your own add --state-dir %s",
		runner.MachineStateDir, c.stateDir())
}
