package service

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"simmer/internal/atomicfile"
	"simmer/internal/diag"
)

// installedBinary is where Provision puts simmer on a machine that lacks the package.
const installedBinary = "/usr/local/bin/simmer"

// A Setup is what a new machine's agent needs.
type Setup struct {
	Config     string // the config file's path
	Node, Repo string
	Signers    string // the text of an allowed_signers file; if it is "", the machine's setting stays
	// Arguments checks the config file, and returns the agent's arguments.
	Arguments func(config string) ([]string, error)
}

// Provision makes this binary the machine's agent, with the Setup in its config file, and starts it.
// The file's other keys stay. If a step fails, those before it are taken back.
func Provision(s Setup) error {
	var p provisioning
	err := p.run(s)
	if err == nil {
		return nil
	}
	for _, undo := range slices.Backward(p.undo) {
		err = errors.Join(err, undo())
	}
	return fmt.Errorf("cannot install the agent: %w", err)
}

type provisioning struct {
	undo []func() error // one for each change so far
}

func (p *provisioning) run(s Setup) error {
	if err := p.configure(s); err != nil {
		return err
	}
	args, err := s.Arguments(s.Config)
	if err != nil {
		return err
	}
	state, err := Status()
	if err != nil {
		return err
	}
	if exists(packagedUnit) {
		if out, err := exec.Command("systemctl", "enable", name).CombinedOutput(); err != nil {
			return fmt.Errorf("cannot enable the service: %w: %s", err, bytes.TrimSpace(out))
		}
	} else if err := p.install(state, args); err != nil {
		return err
	}
	if state == Running && len(p.undo) > 0 {
		if err := Stop(); err != nil {
			return err
		}
		p.undo = slices.Insert(p.undo, 0, Start)
	}
	return Start()
}

func (p *provisioning) configure(s Setup) error {
	data, err := os.ReadFile(s.Config)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	config := setKey(setKey(diag.Decode(data), "repo", s.Repo), "node", s.Node)
	if s.Signers != "" {
		file := filepath.Join(filepath.Dir(s.Config), "allowed_signers")
		if err := p.write(file, s.Signers, 0o644); err != nil {
			return err
		}
		config = setKey(config, "signers", file)
	}
	return p.write(s.Config, config, 0o600) // the address may hold a token
}

// setKey sets a key at the top of a YAML file, in place of its line and any that continue it.
func setKey(config, key, text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	line := key + ": " + string(quoted) + "\n"
	if config != "" && config[len(config)-1] != '\n' {
		config += "\n"
	}
	old := regexp.MustCompile(`(?m)^` + key + `[ \t]*:.*\n([ \t]+[^#\s].*\n)*`)
	if !old.MatchString(config) {
		return config + line
	}
	return old.ReplaceAllLiteralString(config, line)
}

func (p *provisioning) install(state State, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	if err := p.write(installedBinary, string(binary), 0o755); err != nil {
		return err
	}
	if state != NotInstalled {
		return nil
	}
	p.undo = append(p.undo, func() error {
		if state, _ := Status(); state == "" || state == NotInstalled { // an install can fail before or after it writes
			return nil
		}
		return Uninstall()
	})
	return Install(installedBinary, args)
}

func (p *provisioning) write(path, text string, mode fs.FileMode) error {
	old, err := os.ReadFile(path)
	if err == nil && string(old) == text {
		return nil
	}
	undo := func() error { return os.Remove(path) }
	if !errors.Is(err, fs.ErrNotExist) {
		info, statErr := os.Stat(path)
		if err := errors.Join(err, statErr); err != nil {
			return err
		}
		undo = func() error { return atomicfile.WriteText(path, info.Mode().Perm(), string(old)) }
	}
	if folder := filepath.Dir(path); !exists(folder) {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		p.undo = append(p.undo, func() error { return os.Remove(folder) })
	}
	if err := atomicfile.WriteText(path, mode, text); err != nil {
		return err
	}
	p.undo = append(p.undo, undo)
	return nil
}
