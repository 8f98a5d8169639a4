package systemd

import (
	"context"
	"fmt"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/host"
)

// withJournal runs its arguments, the last of which is a unit, and after a
// failure shows why: systemctl itself only says where to look.
const withJournal = `"$@" </dev/null && exit
status=$?
for unit do :; done
journalctl --sync 2>/dev/null
[ "$2" = --user ] && scope=user-unit || scope=unit
journalctl --no-pager --quiet --boot --lines=15 "--$scope=$unit" >&2
exit "$status"
`

// clearStartLimit comes before withJournal. systemd counts every start toward a unit's limit,
// and past it refuses even a mended one. A unit that is not loaded has nothing to clear.
const clearStartLimit = `for unit do :; done
[ "$2" = --user ] && scope=--user || scope=--system
systemctl "$scope" reset-failed -- "$unit" </dev/null 2>/dev/null
`

func (s service) start(ctx context.Context) error {
	state, err := s.state(ctx, s.usableUnit)
	if err != nil || state.running() || s.ReadBack && state.finished() {
		return err
	}
	s.restoreSockets(state.id)
	return s.propose(ctx, "start", state.active, "active")
}

func (s service) restartsInTwoSteps() bool {
	return s.lacks("restart") || s.custom("start") != "" && s.custom("stop") != ""
}

func (s service) restart(ctx context.Context) error {
	if s.custom("restart") != "" || !s.restartsInTwoSteps() {
		return s.propose(ctx, "restart", "", "")
	}
	// Without a unit or a status_command nothing can tell, so the stop is tried.
	state := unit{active: "active"}
	if s.custom("status") != "" || s.custom("stop") == "" {
		var err error
		if state, err = s.state(ctx, s.usableUnit); err != nil {
			return err
		}
	}
	if !state.stopped() {
		if err := s.propose(ctx, "stop", "", ""); err != nil {
			return err
		}
	}
	return s.propose(ctx, "start", "", "")
}

func (s service) reload(ctx context.Context) error {
	if s.lacks("reload") && s.custom("reload") == "" {
		return fmt.Errorf("cannot reload %s: supports says that it cannot; restart it, or set reload_command", s.name)
	}
	return s.ifRunning(ctx, s.custom("reload"))
}

func (s service) tryRestart(ctx context.Context) error {
	if s.custom("restart") == "" && s.custom("status") == "" && !s.restartsInTwoSteps() {
		return s.tryAction(ctx)
	}
	state, err := s.state(ctx, s.usableUnit)
	if err != nil || !state.running() {
		return err
	}
	return s.restart(ctx)
}

func (s service) tryAction(ctx context.Context) error { return s.ifRunning(ctx, "") }

func (s service) reloadOrRestart(ctx context.Context) error {
	return s.proposeWith(ctx, "", s.verb(), "", "")
}

// verb returns the action as systemctl spells it.
func (s service) verb() string {
	if s.Action == "reload_or_try_restart" {
		return "try-reload-or-restart"
	}
	return strings.ReplaceAll(s.Action, "_", "-")
}

// ifRunning takes the action only on a unit that runs.
func (s service) ifRunning(ctx context.Context, custom string) error {
	state, err := s.state(ctx, s.unit)
	switch {
	case err != nil:
		return err
	case state.running():
		return s.proposeWith(ctx, custom, s.verb(), "", "")
	case state.missing(): // a misspelt name must not pass for a stopped service
		_, err = s.usableUnit(ctx)
	}
	return err
}

// custom returns the resource's own command for verb, if it has one.
func (s service) custom(verb string) string { return s.Props.Get(verb + "_command").Str() }

// lacks reports whether supports denies that the service can do verb.
func (s service) lacks(verb string) bool {
	return s.Props.Get("supports").Map().Get(verb).Equal(value.Bool(false))
}

// state tells whether the service runs: by status_command, or else by ask. A
// unit that runs is taken as it is, even if it was masked or removed since.
func (s service) state(ctx context.Context, ask func(context.Context) (unit, error)) (unit, error) {
	status := s.custom("status")
	if status == "" {
		if u, err := s.unit(ctx); err != nil || u.running() {
			return u, err
		}
		return ask(ctx)
	}
	running, err := s.ownStatus(ctx)
	if running {
		return unit{active: "active"}, err
	}
	return unit{active: "inactive"}, err
}

// propose asks for verb, by the resource's own command or else by systemctl.
func (s service) propose(ctx context.Context, verb, from, to string) error {
	return s.proposeWith(ctx, s.custom(verb), verb, from, to)
}

// proposeWith is given that command, since only some verbs have a property for one.
func (s service) proposeWith(ctx context.Context, custom, verb, from, to string) error {
	command := host.Command{Argv: host.Shell(custom), StandardPath: true}
	starts := verb != "stop" && verb != "reload"
	if custom == "" {
		ask := s.unit
		if starts {
			ask = s.usableUnit
		}
		u, err := ask(ctx)
		if err != nil {
			return err
		}
		if postpones(ctx, s.user, verb, u.id) {
			err := s.refresh(u)
			s.Propose(providers.Change{Summary: Postponed(verb, u.id), Always: true})
			return err
		}
		command = s.systemctl(verb, "--", u.id)
		if verb != "stop" {
			if err := s.refresh(u); err != nil {
				return err
			}
			command.Argv, command.Stdin = append([]string{"/bin/sh", "-s"}, command.Argv...), withJournal
		}
		if starts {
			command.Stdin = clearStartLimit + withJournal
		}
	}
	s.Propose(providers.Change{Summary: verb + " " + s.name, From: from, To: to, Op: host.Run{Command: command}})
	if !starts {
		return nil
	}
	return s.watch(ctx, custom != "")
}

// refresh has systemd reread its units, if it needs to for u.
func (s service) refresh(u unit) error {
	stale, err := s.needsReload(u)
	if stale {
		s.Propose(s.reread())
	}
	return err
}
