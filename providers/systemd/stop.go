package systemd

import (
	"context"
	"path"
	"slices"

	"simmer/providers"
	"simmer/providers/host"
)

func (s service) stop(ctx context.Context) error {
	if s.user != "" && s.custom("status") == "" {
		if up, err := s.up(s.Host); err != nil || !up {
			return err
		}
	}
	state, err := s.state(ctx, s.unit)
	if err != nil {
		return err
	}
	if state.missing() && state.stopped() {
		return s.stopFormerAlias(ctx, state)
	}
	return s.stopUnit(ctx, state)
}

func (s service) stopUnit(ctx context.Context, u unit) error {
	for _, trigger := range u.triggers {
		if path.Ext(trigger) != ".socket" {
			continue
		}
		socket, err := s.show(ctx, trigger)
		if err != nil {
			return err
		}
		if _, kept := s.planned(trigger); !kept && !socket.stopped() {
			stop := host.Run{Command: s.systemctl("stop", "--", trigger)}
			s.Propose(providers.Change{Summary: "stop " + trigger + ", which would start it again", Op: stop})
		}
	}
	if u.stopped() {
		return nil
	}
	return s.propose(ctx, "stop", u.active, "inactive")
}

// restoreSockets starts the sockets that this run stopped along with a service, as around an upgrade.
func (s service) restoreSockets(id string) {
	history := s.History()
	stop := slices.IndexFunc(history, func(op host.Op) bool { return s.runs(op, "stop", "--", id) })
	for _, op := range slices.Backward(history[:max(stop, 0)]) {
		run, ok := op.(host.Run)
		if !ok {
			return
		}
		socket := run.Argv[len(run.Argv)-1]
		if removed, _ := s.planned(socket); removed || path.Ext(socket) != ".socket" || !s.runs(op, "stop", "--", socket) {
			return
		}
		s.Propose(providers.Change{Summary: "start " + socket, Op: host.Run{Command: s.systemctl("start", "--", socket)}})
	}
}

func (s service) aliasNote(alias string) string { return "systemd alias " + s.user + " " + alias }

// rememberAlias notes which unit the resource's name stands for, if disabling that unit is
// about to take the name away. A stop that follows could not find the unit otherwise.
func (s service) rememberAlias(u unit) {
	if name, err := unitName(s.name); err == nil && name != u.id {
		s.Scratch.Remember(s.aliasNote(name), []byte(u.id))
	}
}

// stopFormerAlias stops the unit for which a missing one's name stood until it was disabled.
func (s service) stopFormerAlias(ctx context.Context, alias unit) error {
	id := string(s.Scratch.Recall(s.aliasNote(alias.id)))
	if id == "" {
		s.doubtAbsence(alias)
		return nil
	}
	s.name = id
	u, err := s.unit(ctx)
	if err != nil {
		return err
	}
	if err := s.stopUnit(ctx, u); err != nil || s.Proposed() {
		return err
	}
	s.Scratch.Remember(s.aliasNote(alias.id), nil)
	return nil
}
