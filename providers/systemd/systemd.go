// Package systemd provides the service and systemd_unit resources through systemctl.
package systemd

import (
	"cmp"
	"context"
	"slices"

	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	return []*providers.Provider{{
		Name: "systemd", Provides: []string{"service", "systemd_unit"},
		Doc: "Manages units with systemctl. A name without a suffix such as `.timer` is a `.service`. " +
			"With nothing to change, one `systemctl show` serves all the system's units, and one more each user's. " +
			"When a unit's files have changed, systemd rereads them before the unit is started, restarted or reloaded.\n\n" +
			"A start or restart clears the unit's start limit. It fails, and shows the unit's last lines in the journal, " +
			"if a condition does not hold or the service does not keep running for a second. A oneshot need only succeed. " +
			"`stop` also stops the sockets that would start the service again, unless a resource keeps them.\n\n" +
			"`enable` makes every link that `[Install]` declares, for the units of `Also` too, and moves them when `WantedBy` changes. " +
			"`enable` and `disable` leave alone a unit that has nothing to enable, such as a static one. " +
			"`stop` and `disable` succeed on a unit that is masked or missing, and `disable` removes the links that a missing one has left. " +
			"`mask` keeps a file that is in its way as `UNIT.masked`, and `unmask` puts it back. `reload` leaves a stopped unit stopped.\n\n" +
			"Whether the service runs is asked of `status_command` if that is set, and else of systemd, whatever `supports` says of `status`. " +
			"With `start_command` and `stop_command` but no `restart_command`, a restart is those two. " +
			"A service that has `status_command` and a command for each of its actions needs no systemd.",
		Extra: resources.Schema{
			{Name: "linger", Kind: resources.Bool, Doc: "With `user`: if true, has that user's systemd run from boot, whether or not the user is logged in. It is never turned off."},
		},
		Actions: map[string]providers.Action{
			"start": live(service.start), "stop": live(service.stop),
			"restart": live(service.restart), "reload": live(service.reload),
			"enable": action(service.enable), "disable": action(service.disable),
			"mask": action(service.mask), "unmask": action(service.unmask),

			"create": action(service.create), "delete": action(service.delete), "revert": action(service.revert),
			"preset": action(service.preset), "reenable": action(service.reenable),
			"try_restart": live(service.tryRestart), "reload_or_try_restart": live(service.tryAction),
			"reload_or_restart": live(service.reloadOrRestart),
		},
	}}
}

// A service is one turn of the provider.
type service struct {
	*providers.Turn
	manager
	name string // as the recipe gave it
}

func nameOf(r providers.Resource) string {
	return cmp.Or(r.Props.Get("unit_name").Str(), r.Props.Get("service_name").Str())
}

// live is action for one that needs systemd to be running. Offline, it only sees that a unit to start is there.
func live(decide func(service, context.Context) error) providers.Action {
	return action(func(s service, ctx context.Context) error {
		if s.Live(s.verb() + " " + s.name) {
			return decide(s, ctx)
		}
		if s.Action == "stop" || s.custom("start") != "" || s.custom("restart") != "" || s.custom("reload") != "" {
			return nil
		}
		_, err := s.usableUnit(ctx)
		return err
	})
}

func action(decide func(service, context.Context) error) providers.Action {
	return func(ctx context.Context, t *providers.Turn) error {
		s := service{t, systemManager(), nameOf(t.Resource)}
		user := providers.Text(t.Props.Get("user"))
		if user == "" {
			return decide(s, ctx)
		}
		account, err := t.Host.User(ctx, user)
		if err != nil {
			return err
		}
		s.manager = userManager(user, account)
		if t.Offline() && !slices.Contains([]string{"create", "delete", "revert"}, t.Action) && !t.Live(s.verb()+" "+s.name+" for "+user) {
			return nil
		}
		lingers := t.Extra.Get("linger").Bool() && !slices.Contains([]string{"stop", "delete"}, t.Action)
		if lingers && t.Live("let the units of "+user+" run without a login") {
			if err := s.linger(account); err != nil {
				return err
			}
		}
		if !t.Proposed() {
			return decide(s, ctx)
		}
		t.Then(func(ctx context.Context, _ *providers.Turn) error { return decide(s, ctx) })
		return nil
	}
}

// unit returns the service's unit as systemd has it.
func (s service) unit(ctx context.Context) (unit, error) {
	name, err := instanceName(s.name)
	if err != nil {
		return unit{}, err
	}
	return s.show(ctx, name)
}

// usableUnit is unit for an action that needs one that can be started.
func (s service) usableUnit(ctx context.Context) (unit, error) {
	u, err := s.unit(ctx)
	switch {
	case err != nil:
		return u, err
	case u.masked():
		if err := s.checkUnmasked(u.id); err != nil {
			return u, err
		}
		u.fileState = "disabled"
	case u.missing():
		if found, err := s.unitFiles().hasFile(u.id); err != nil {
			return u, err
		} else if !found {
			return u, &host.MissingError{Need: host.NeedUnit, Name: u.id, Hint: "check the name, or install its package or write its file in an earlier step"}
		}
		u.fileState, u.changedOnDisk = "disabled", true
	}
	return u, nil
}

// doubtAbsence tells a dry run that a missing unit may yet come, with a package
// that enables and starts it.
func (s service) doubtAbsence(u unit) {
	if u.missing() {
		s.Unsure("an earlier step may bring " + u.id)
	}
}
