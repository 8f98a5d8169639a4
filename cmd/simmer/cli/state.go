package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"simmer/agent"
	"simmer/agent/control"
	"simmer/internal/datafile"
	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/internal/value"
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
// It returns the settings to go on with.
func (c *call) passBrokenConfig(fault error) (settings.Values, error) {
	values := c.values
	if values.Source("state-dir") == settings.Default {
		dir, known := stateDirDespiteFault(optionsOf[configFile](c).Path)
		if !known {
			return values, errors.Join(fault, errors.New("cannot tell where the state directory is, so name it with --state-dir"))
		}
		var err error
		values, err = values.WithEnvironment(func(name string) string { return map[string]string{"SIMMER_STATE_DIR": dir}[name] })
		if err != nil {
			return values, errors.Join(fault, err)
		}
	}
	for _, d := range diag.From(fault) {
		c.console.Log.Warn("going on despite a fault in the config file: "+d.Summary, "at", d.Pos.String(), "detail", d.Detail)
	}
	c.configBroken = true
	return values, nil
}

// stateDirDespiteFault finds the state directory of a config file that cannot be read whole. dir is "" for the default.
// What a line names is believed only if simmer has kept state there, and nothing else in the file might name another.
func stateDirDespiteFault(path string) (dir string, known bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", false
	}
	text, err := diag.Text(path, data)
	if err != nil {
		return "", false
	}
	var mentions []string
	for line := range strings.Lines(text) {
		if mentionsStateDir(line) {
			mentions = append(mentions, line)
		}
	}
	if len(mentions) != 1 {
		return "", len(mentions) == 0
	}
	line, err := datafile.YAML(path, []byte(mentions[0]))
	named := line.Map().Get("state_dir")
	if err != nil || named.Kind() != value.StringKind {
		return "", false
	}
	dir = named.Str()
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(path), dir)
	}
	return dir, control.Files(dir).Used()
}

// mentionsStateDir reports whether a line of a config file tries to set state_dir, however badly.
func mentionsStateDir(line string) bool {
	setting, _, _ := strings.Cut(strings.ToLower(line), "#")
	key := strings.TrimSpace(setting)
	if end := strings.IndexAny(key, ":=/"); end >= 0 {
		key = key[:end]
	}
	return strings.Contains(setting, "state_dir") || strings.Contains(key, "stat") || strings.Contains(key, "dir")
}

// warnOfAgentSettings tells of what the config file says that only the agent reads, and that it would refuse.
func (c *call) warnOfAgentSettings() {
	if c.configBroken {
		return
	}
	_, values := agentCommand().settings(sharedSettings())
	values, err := values.WithConfig(optionsOf[configFile](c).Path, false)
	if err == nil {
		err = settings.Get[agent.Settings](values).Check()
	}
	for _, d := range diag.From(err) {
		c.console.Log.Warn("the agent would refuse the config file: "+d.Summary, "at", d.Pos.String(), "detail", d.Detail)
	}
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
	if err != nil || status.State != control.Stopped || use == readsState && status.LastRun != nil {
		return err
	}
	return fmt.Errorf("this machine's state is in %s, which takes root; use sudo, or for your own add --state-dir %s",
		runner.MachineStateDir, c.stateDir())
}
