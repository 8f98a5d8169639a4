package systemd

import (
	"context"
	"fmt"
	"log/slog"

	"simmer/providers"
	"simmer/providers/host"
)

func (s service) enable(ctx context.Context) error {
	u, err := s.usableUnit(ctx)
	if err != nil {
		return err
	}
	return s.setBootState(u, "disabled", "enabled")
}

func (s service) disable(ctx context.Context) error {
	u, err := s.unit(ctx)
	if err != nil || u.missing() || u.masked() {
		s.doubtAbsence(u)
		return err
	}
	return s.setBootState(u, "enabled", "disabled")
}

func (s service) preset(ctx context.Context) error {
	u, err := s.usableUnit(ctx)
	switch {
	case err != nil:
		return err
	case u.missing(): // systemd has yet to read its file, so it cannot say what the policy is
		s.change("", "", "--", u.id)
	case u.preset == "enabled":
		return s.setBootState(u, "disabled", "enabled")
	case u.preset == "disabled":
		return s.setBootState(u, "enabled", "disabled")
	}
	return nil
}

func (s service) reenable(ctx context.Context) error {
	u, err := s.usableUnit(ctx)
	if err == nil {
		s.change("", "", "--", u.id)
	}
	return err
}

func (s service) setBootState(u unit, from, to string) error {
	state, err := bootState(s.Host, u)
	switch {
	case err != nil:
		return err
	case state == from:
		s.change(from, to, "--", u.id)
	case state == "bad" || state == "" && u.load != "loaded":
		return fmt.Errorf("cannot %s %s: systemd cannot read its file; see `systemctl status %[2]s`", s.Action, u.id)
	case state != to:
		s.Log(slog.LevelDebug, fmt.Sprintf("%s is %s, so there is nothing to %s", u.id, state, s.Action))
	}
	return nil
}

func (s service) mask(ctx context.Context) error {
	u, err := s.unit(ctx)
	if err == nil && (!u.masked() || u.fileState == "masked-runtime") {
		s.change(u.fileState, "masked", "--", u.id)
	}
	return err
}

func (s service) unmask(ctx context.Context) error {
	u, err := s.unit(ctx)
	if err != nil || !u.masked() {
		return err
	}
	for _, place := range [][]string{{s.admin}, {s.runtime, "--runtime"}} {
		path, info, err := s.Host.Follow(host.Join(place[0], u.id))
		if err != nil {
			return err
		}
		if path == "/dev/null" || info.Kind == host.Regular && info.Size == 0 {
			s.change("masked", "unmasked", append(place[1:], "--", u.id)...)
		}
	}
	if !s.Proposed() {
		return fmt.Errorf("cannot unmask %s: a package or generator masks it, which systemctl cannot undo; write a unit of that name in %s", u.id, s.admin)
	}
	return nil
}

// change proposes the systemctl verb that has the action's name.
func (s service) change(from, to string, args ...string) {
	command := s.systemctl(append([]string{s.Action}, args...)...)
	s.Propose(providers.Change{Summary: s.Action + " " + s.name, From: from, To: to, Op: host.Run{Command: command}})
}
