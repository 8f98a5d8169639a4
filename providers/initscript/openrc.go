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

const runLevels = "/etc/runlevels"

type openrc struct{}

func (openrc) control(name, verb string) host.Command { return command("rc-service", name, verb) }

func (o openrc) status(ctx context.Context, s service) (state, error) {
	out, err := s.Host.Query(ctx, o.control(s.name, "status"))
	if err != nil {
		return "", providers.Brings(err, "openrc")
	}
	switch out.Exit {
	case 0, 8, 16: // started, starting, or inactive until something that it waits for comes
		return running, nil
	case 3, 4: // stopped or stopping
		return stopped, nil
	case 32, 64: // its process is gone, or else its supervisor
		return crashed, nil
	}
	if strings.Contains(out.Stderr, "does not exist") { // the view sees a script that a dry run held back
		return "", &host.MissingError{Need: host.NeedFile, Name: host.Join(scripts, s.name), Pending: true}
	}
	return "", fmt.Errorf("cannot ask OpenRC whether %s runs: %w", s.name, out.Err())
}

// levels returns the run levels that have the service, and all that there are.
func (openrc) levels(s service) (have, all []string, err error) {
	if _, err := s.Host.LookPath("rc-update"); err != nil {
		return nil, nil, providers.Brings(err, "openrc")
	}
	if all, err = etc.List(s.Host, runLevels); err != nil {
		return nil, nil, err
	}
	for _, level := range all {
		names, err := etc.List(s.Host, host.Join(runLevels, level))
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(names, s.name) {
			have = append(have, level)
		}
	}
	return have, all, nil
}

func (o openrc) enable(s service) error {
	have, all, err := o.levels(s)
	if err != nil {
		return err
	}
	want := s.Props.Get("run_levels").Strings()
	if len(want) == 0 {
		if len(have) > 0 {
			return nil
		}
		want = []string{"default"}
	}
	for _, level := range want {
		if !slices.Contains(all, level) {
			return &host.MissingError{Need: "run level", Name: level, Hint: "this machine has " + strings.Join(all, ", ")}
		}
	}
	o.update(s, have, want)
	return nil
}

func (o openrc) disable(s service) error {
	have, _, err := o.levels(s)
	o.update(s, have, nil)
	return err
}

func (openrc) update(s service, have, want []string) {
	for _, level := range slices.Compact(slices.Sorted(slices.Values(want))) {
		if !slices.Contains(have, level) {
			s.change(fmt.Sprintf("add %s to run level %s", s.name, level), "rc-update", "add", s.name, level)
		}
	}
	for _, level := range have {
		if !slices.Contains(want, level) {
			s.change(fmt.Sprintf("take %s from run level %s", s.name, level), "rc-update", "del", s.name, level)
		}
	}
}
