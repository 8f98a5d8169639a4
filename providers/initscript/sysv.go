package initscript

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
)

// multiUser holds the run levels that both update-rc.d and chkconfig can change.
const multiUser = "2345"

type sysv struct{}

func (sysv) control(name, verb string) host.Command {
	c := command(host.Join(scripts, name), verb)
	c.Login = true // a daemon should not keep simmer's environment
	return c
}

func (v sysv) status(ctx context.Context, s service) (state, error) {
	out, err := s.Host.Query(ctx, v.control(s.name, "status"))
	switch {
	case err != nil:
		return "", err
	case out.Exit == 0:
		return running, nil
	case out.Exit > 0 && out.Exit <= 3 && !strings.Contains(strings.ToLower(out.Stdout+out.Stderr), "usage:"):
		return stopped, nil // the LSB's three ways of not running
	}
	return "", fmt.Errorf("cannot tell whether %s runs; %w: %w", s.name, errNoStatus, out.Err())
}

// links returns the run levels that start the service, and whether any has a link to it.
func (sysv) links(s service) (starting string, linked bool, err error) {
	for _, level := range "S" + multiUser {
		names, err := etc.List(s.Host, "/etc/rc"+string(level)+".d")
		if err != nil {
			return "", false, err
		}
		if at := slices.IndexFunc(names, func(link string) bool {
			return len(link) > 3 && link[3:] == s.name && (link[0] == 'S' || link[0] == 'K')
		}); at >= 0 {
			linked = true
			if names[at][0] == 'S' {
				starting += string(level)
			}
		}
	}
	return starting, linked, nil
}

func (v sysv) enable(s service) error {
	have, linked, err := v.links(s)
	if err != nil {
		return err
	}
	want := s.Props.Get("run_levels").Strings()
	for _, level := range want {
		if len(level) != 1 || !strings.Contains(multiUser, level) {
			return fmt.Errorf("cannot enable %s in run level %s: provider sysv takes the levels 2 to 5", s.name, level)
		}
	}
	var on, off string
	for _, level := range multiUser {
		switch wanted, started := slices.Contains(want, string(level)), strings.ContainsRune(have, level); {
		case wanted && !started:
			on += string(level)
		case !wanted && len(want) > 0 && (started || !linked):
			off += string(level)
		}
	}
	if on == "" && off == "" && have != "" {
		return nil
	}
	tool, err := findLinker(s)
	if err != nil {
		return err
	}
	if !linked {
		s.change("link "+s.name+" into its run levels", tool.link()...)
	}
	if on != "" || len(want) == 0 {
		s.change("enable "+s.name, tool.turn(true, on)...)
	}
	if off != "" {
		s.change("disable "+s.name+" in run levels "+off, tool.turn(false, off)...)
	}
	return nil
}

func (v sysv) disable(s service) error {
	have, _, err := v.links(s)
	if err != nil || have == "" {
		return err
	}
	tool, err := findLinker(s)
	if err == nil {
		s.change("disable "+s.name, tool.turn(false, have)...)
	}
	return err
}

// A linker is the program that keeps a script's links in /etc/rc?.d.
type linker struct{ program, script string }

func findLinker(s service) (linker, error) {
	_, err := s.Host.LookPath("update-rc.d")
	if err == nil {
		return linker{"update-rc.d", s.name}, nil
	}
	if _, err := s.Host.LookPath("chkconfig"); err == nil {
		return linker{"chkconfig", s.name}, nil
	}
	return linker{}, providers.Brings(err, "init-system-helpers or chkconfig")
}

func (l linker) link() []string {
	if l.program == "chkconfig" {
		return []string{l.program, "--add", l.script}
	}
	return []string{l.program, l.script, "defaults"}
}

// turn switches the script on or off in the levels, or if there are none, in its usual ones.
func (l linker) turn(on bool, levels string) []string {
	setting, verb := "off", "disable"
	if on {
		setting, verb = "on", "enable"
	}
	switch {
	case l.program != "chkconfig":
		return append([]string{l.program, l.script, verb}, strings.Split(levels, "")...)
	case levels == "":
		return []string{l.program, l.script, setting}
	}
	return []string{l.program, "--level", levels, l.script, setting}
}
