package systemd

import (
	"context"
	"fmt"
	"path"
	"strings"

	"simmer/providers/etc"
	"simmer/providers/host"
)

// watch proposes to see that the service runs, after a start or restart.
func (s service) watch(ctx context.Context, byOwnCommand bool) error {
	if s.custom("status") != "" {
		etc.WatchStatus(s.Turn, s.name, s.ownStatus)
		return nil
	}
	if byOwnCommand {
		// The command may manage something of which systemd knows nothing.
		if up, err := s.up(s.Host); !up {
			return err
		}
	}
	u, err := s.unit(ctx)
	if err != nil || byOwnCommand && s.Action != "start" && !u.running() {
		return err
	}
	etc.Watch(s.Turn, s.name, func(ctx context.Context) error { return s.staysUp(ctx, u.id) })
	return nil
}

func (s service) ownStatus(ctx context.Context) (bool, error) {
	return s.Host.Test(ctx, host.Command{Argv: host.Shell(s.custom("status")), StandardPath: true})
}

// staysUp fails unless a unit that was just started runs, and still does a moment later.
// systemctl calls most services started as soon as their process exists.
func (s service) staysUp(ctx context.Context, id string) error {
	units, err := s.query(ctx, []string{id})
	if err != nil {
		return err
	}
	first := units[id]
	switch {
	case !first.running():
		return s.explainEnd(ctx, first)
	case path.Ext(id) != ".service" || first.sub == "exited": // it has no process that could end
		return nil
	}
	if err := etc.Sleep(ctx, etc.StayUp); err != nil {
		return err
	}
	if units, err = s.query(ctx, []string{id}); err != nil {
		return err
	}
	if later := units[id]; !later.running() || later.invocation != first.invocation {
		return s.explainEnd(ctx, later)
	}
	return nil
}

// statusScript prints a unit's state with its last lines in the journal, once those are written.
const statusScript = `journalctl --sync 2>/dev/null; "$@" 2>&1`

// explainEnd returns why a unit that was just started has not kept running, or nil if it was not meant to.
func (s service) explainEnd(ctx context.Context, u unit) error {
	command := s.systemctl("status", "--no-pager", "--full", "--lines=15", "--", u.id)
	command.Argv = append(append(host.Shell(statusScript), "sh"), command.Argv...)
	out, err := s.Host.Query(ctx, command)
	if err != nil {
		return err
	}
	status := &host.CommandError{Command: "systemctl status " + u.id, Exit: out.Exit, Output: out.Stdout}
	// systemd soon forgets a stopped unit that no other names, and then only the journal tells.
	said := strings.ToLower(strings.TrimSpace(out.Stdout))
	last := said[strings.LastIndexByte(said, '\n')+1:]
	switch {
	case u.unmetCondition() || strings.Contains(last, "condition") && strings.Contains(last, "skipped"):
		return fmt.Errorf("systemd did not start %s, since one of its conditions does not hold; "+
			"meet it, or guard the resource: %w", u.id, status)
	case u.finished():
		return nil
	}
	return fmt.Errorf("%s stopped right after it was started: %w", u.id, status)
}
