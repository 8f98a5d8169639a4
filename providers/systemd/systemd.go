// Package systemd provides the service resource through systemctl.
package systemd

import (
	"context"
	"fmt"
	"slices"

	"simmer/providers"
	"simmer/providers/host"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{{
		Name: "systemd", Provides: []string{"service"},
		Doc: "Manages units with systemctl. A name without a suffix such as `.timer` is a `.service`. " +
			"When a unit's files have changed, systemd rereads them before the unit is started, restarted or reloaded. " +
			"If one of those fails, the unit's last lines in the journal are shown.\n\n" +
			"`enable` and `disable` leave alone a unit that has nothing to enable: one that is static, indirect or generated. " +
			"`stop` and `disable` succeed on a unit that is masked or missing. `reload` leaves a stopped unit stopped.\n\n" +
			"Whether the service runs is asked of `status_command` if that is set, and else of systemd, whatever `supports` says of `status`. " +
			"With `start_command` and `stop_command` but no `restart_command`, a restart is those two. " +
			"A service that has `status_command` and a command for each of its actions needs no systemd.",
		Actions: map[string]providers.Action{
			"start": action(service.start), "stop": action(service.stop),
			"restart": action(service.restart), "reload": action(service.reload),
			"enable": action(service.enable), "disable": action(service.disable),
			"mask": action(service.mask), "unmask": action(service.unmask),
		},
	}}
}

// A service is one turn of the provider.
type service struct {
	*providers.Turn
	name string // as the recipe gave it
}

func action(decide func(service, context.Context) error) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		return decide(service{t, t.Props.Get("service_name").Str()}, ctx)
	}
}

func systemctl(args ...string) host.Command {
	return host.Command{
		Argv:         append([]string{"systemctl"}, args...),
		Env:          []string{"LC_ALL=C", "LANGUAGE"},
		StandardPath: true,
	}
}

// unit returns the service's unit as systemd has it.
func (s service) unit(ctx context.Context) (unit, error) {
	name, err := unitName(s.name)
	if err != nil {
		return unit{}, err
	}
	return show(ctx, s.Turn, name)
}

// usableUnit is unit for an action that needs one that can be started.
func (s service) usableUnit(ctx context.Context) (unit, error) {
	u, err := s.unit(ctx)
	switch {
	case err != nil:
		return u, err
	case u.masked():
		// A query does not see an unmask that a dry run held back.
		unmasks := func(op host.Op) bool {
			return runs(op, "unmask", "--", u.id) || runs(op, "unmask", "--runtime", "--", u.id)
		}
		if !slices.ContainsFunc(s.History(), unmasks) {
			return u, fmt.Errorf("cannot %s %s: it is masked; put the action \"unmask\" first", s.Action, u.id)
		}
		u.fileState = "disabled"
	case u.missing():
		if found, err := hasFile(s.Host, u.id); err != nil {
			return u, err
		} else if !found {
			return u, &host.MissingError{Need: host.NeedUnit, Name: u.id, Hint: "check the name, or install its package or write its file in an earlier step"}
		}
		u.fileState, u.changedOnDisk = "disabled", true
	}
	return u, nil
}
