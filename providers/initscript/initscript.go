// Package initscript provides the service resource through the scripts in
// /etc/init.d, under OpenRC and under SysV init.
package initscript

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/etc"
	"simmer/providers/host"
	"simmer/resources"
)

const scripts = "/etc/init.d"

// errNoStatus is the error of a script that does not answer "status".
var errNoStatus = errors.New("set status_command")

// Providers returns fresh values of this package's providers.
func Providers() []*providers.Provider {
	const shared = " A start or restart fails unless the service then runs, and still does a second later." +
		" `stop` and `disable` succeed on a service that has no script, and `reload` leaves a stopped service stopped. There is no `mask`."
	return []*providers.Provider{
		provider("sysv", sysv{}, []string{"Devuan"},
			"Runs the service's script in `/etc/init.d`, and enables it with update-rc.d or else chkconfig. "+
				"Whether it runs is asked of `status_command`, or else of the script."+shared),
		provider("openrc", openrc{}, []string{"Alpine", "Gentoo"},
			"Manages services with rc-service and rc-update. A service that has crashed counts as stopped for `start`, and as running for `stop`."+shared),
	}
}

// A system is what differs between the init systems.
type system interface {
	// control returns the command that has the script take a verb.
	control(name, verb string) host.Command
	status(ctx context.Context, s service) (state, error)
	// enable and disable propose what the run levels need.
	enable(s service) error
	disable(s service) error
}

func provider(name string, sys system, distributions []string, doc string) *providers.Provider {
	action := func(decide func(service, context.Context) error) providers.Action {
		return func(ctx context.Context, t *providers.Turn) error {
			given := t.Props.Get("service_name")
			if err := resources.CheckFileName(given); err != nil {
				return fmt.Errorf("cannot use service_name: it %w", err)
			}
			if !t.Props.Get("user").IsNull() {
				return fmt.Errorf("cannot manage %s for a user: provider %s has only the system's services", given.Str(), name)
			}
			return decide(service{t, sys, given.Str()}, ctx)
		}
	}
	live := func(decide func(service, context.Context) error) providers.Action {
		return action(func(s service, ctx context.Context) error {
			if !s.Live(s.Action + " " + s.name) {
				return nil
			}
			return decide(s, ctx)
		})
	}
	return &providers.Provider{
		Name: name, Provides: []string{"service"}, Doc: doc,
		WhenDoc: "the fact service_provider is " + name + ", or it is none and os.name is " + strings.Join(distributions, " or "),
		When: func(facts providers.Facts) (bool, error) {
			if chosen, err := facts("service_provider"); err != nil || !chosen.IsNull() && chosen.Str() != "none" {
				return chosen.Str() == name, err
			}
			distribution, err := facts("os", "name")
			return slices.Contains(distributions, distribution.Str()), err
		},
		Actions: map[string]providers.Action{
			"start": live(service.start), "stop": live(service.stop),
			"restart": live(service.restart), "try_restart": live(service.tryRestart), "reload": live(service.reload),
			"enable": action(service.enable), "disable": action(service.disable),
		},
	}
}

// A state is whether a service runs, in words that suit a report.
type state string

const (
	running state = "running"
	stopped state = "stopped"
	crashed state = "crashed" // OpenRC holds it to be started, and its process is gone
	absent  state = "absent"  // it has no script
)

// A service is one turn of either provider.
type service struct {
	*providers.Turn
	system system
	name   string
}

func (s service) start(ctx context.Context) error {
	switch now, err := s.state(ctx); {
	case err != nil || now == running:
		return err
	case now == crashed: // start would do nothing, and succeed
		return s.propose("restart", now, running)
	default:
		return s.propose("start", now, running)
	}
}

func (s service) stop(ctx context.Context) error {
	now, err := s.state(ctx)
	if now == absent {
		s.doubtAbsence()
	}
	if err != nil || now == stopped || now == absent {
		return err
	}
	return s.propose("stop", now, stopped)
}

func (s service) restart(ctx context.Context) error {
	inTwoSteps := s.lacks("restart") || s.custom("start") != "" && s.custom("stop") != ""
	if s.custom("restart") != "" || !inTwoSteps {
		return s.propose("restart", "", "")
	}
	now, err := s.state(ctx)
	if err == nil && now != stopped { // without a script nothing can tell, so the stop is tried
		err = s.propose("stop", "", "")
	}
	if err != nil {
		return err
	}
	return s.propose("start", "", "")
}

func (s service) reload(ctx context.Context) error {
	if s.lacks("reload") && s.custom("reload") == "" {
		return fmt.Errorf("cannot reload %s: supports says that it cannot; restart it, or set reload_command", s.name)
	}
	return s.ifRunning(ctx, func() error { return s.propose("reload", "", "") })
}

func (s service) tryRestart(ctx context.Context) error {
	return s.ifRunning(ctx, func() error { return s.restart(ctx) })
}

func (s service) ifRunning(ctx context.Context, act func() error) error {
	switch now, err := s.state(ctx); {
	case err != nil:
		return err
	case now == absent: // a misspelt name must not pass for a stopped service
		return s.needScript()
	case now == running:
		return act()
	}
	return nil
}

func (s service) enable(context.Context) error {
	if err := s.needScript(); err != nil {
		return err
	}
	return s.system.enable(s)
}

func (s service) disable(context.Context) error {
	if found, err := s.hasScript(); err != nil {
		return err
	} else if !found {
		s.doubtAbsence()
		return nil
	}
	return s.system.disable(s)
}

func (s service) doubtAbsence() { s.Unsure("an earlier step may bring " + host.Join(scripts, s.name)) }

func (s service) hasScript() (bool, error) { return s.Host.Exists(host.Join(scripts, s.name)) }

func (s service) needScript() error {
	if found, err := s.hasScript(); found || err != nil {
		return err
	}
	return &host.MissingError{Need: host.NeedFile, Name: host.Join(scripts, s.name), Hint: "check the name, or install its package or write its script in an earlier step"}
}

// custom returns the resource's own command for verb, if it has one.
func (s service) custom(verb string) string { return s.Props.Get(verb + "_command").Str() }

// lacks reports whether supports denies that the service can do verb.
func (s service) lacks(verb string) bool {
	return s.Props.Get("supports").Map().Get(verb).Equal(value.Bool(false))
}

func (s service) state(ctx context.Context) (state, error) {
	if status := s.custom("status"); status != "" {
		if up, err := s.Host.Test(ctx, command(host.Shell(status)...)); !up {
			return stopped, err
		}
		return running, nil
	}
	if found, err := s.hasScript(); !found {
		return absent, err
	}
	if s.lacks("status") {
		return "", fmt.Errorf("cannot tell whether %s runs: supports says that its script cannot; set status_command", s.name)
	}
	return s.system.status(ctx, s)
}

func (s service) propose(verb string, from, to state) error {
	c := command(host.Shell(s.custom(verb))...)
	if s.custom(verb) == "" {
		if err := s.needScript(); err != nil {
			return err
		}
		c = s.system.control(s.name, verb)
	}
	s.Propose(providers.Change{Summary: verb + " " + s.name, From: string(from), To: string(to), Op: host.Run{Command: c}})
	if verb != "start" && verb != "restart" {
		return nil
	}
	return s.watch()
}

// watch proposes to see that the service runs, if anything can tell.
func (s service) watch() error {
	if s.custom("status") == "" {
		if found, err := s.hasScript(); !found || s.lacks("status") {
			return err
		}
	}
	etc.WatchStatus(s.Turn, s.name, func(ctx context.Context) (bool, error) {
		now, err := s.state(ctx)
		if errors.Is(err, errNoStatus) { // a restart needs no status
			return true, nil
		}
		return now == running, err
	})
	return nil
}

// command returns a command whose messages are in English. The locale is left as
// it is, since a daemon inherits it.
func command(argv ...string) host.Command {
	return host.Command{Argv: argv, Dir: "/", Env: []string{"LANGUAGE=C"}, StandardPath: true}
}

func (s service) change(summary string, argv ...string) {
	s.Propose(providers.Change{Summary: summary, Op: host.Run{Command: command(argv...)}})
}
