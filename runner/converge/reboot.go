package converge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"simmer/providers/host"
	"simmer/runner/state"
)

// A pendingReboot is what a run knows of the reboot that is owed.
type pendingReboot struct {
	request *state.Reboot // nil if none is
	now     bool          // the main order ends early for it
}

func (r *run) bootID() (string, error) {
	id, err := r.machine.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", fmt.Errorf("cannot tell one boot from the next, which a reboot needs: %w", err)
	}
	return strings.TrimSpace(string(id)), nil
}

// inheritReboot takes up an earlier run's request, unless the machine has booted since.
func (r *run) inheritReboot() {
	request, err := r.state.Reboot()
	var boot string
	if request != nil {
		boot, err = r.bootID()
	}
	switch {
	case err != nil:
		r.warn(err.Error())
	case request != nil && request.Boot != boot:
		r.fail(r.state.SetReboot(nil))
	default:
		r.reboot.request = request
	}
}

// needless reports whether op asks for the reboot that is owed already, or cancels none.
func (r *run) needless(op host.Op) bool {
	asked, ok := op.(host.Reboot)
	if have := r.reboot.request; ok && have != nil {
		return !asked.Cancel && !asked.Now && asked.DelayMinutes >= have.DelayMinutes
	}
	return ok && asked.Cancel
}

// noteReboot puts a request on disk, or takes it off.
func (r *run) noteReboot(ctx context.Context, op host.Reboot) error {
	var request *state.Reboot
	if old := r.reboot.request; op.Cancel && old != nil && !old.Due.IsZero() {
		if err := r.shutdown(ctx, "-c"); err != nil {
			return err
		}
	} else if !op.Cancel {
		boot, err := r.bootID()
		if err != nil {
			return err
		}
		request = &state.Reboot{Boot: boot, Reason: r.masks.Hide(op.Reason), DelayMinutes: op.DelayMinutes}
		if old != nil && old.DelayMinutes <= op.DelayMinutes {
			request = old
		}
	}
	if err := r.state.SetReboot(request); err != nil {
		return err
	}
	r.reboot = pendingReboot{request, op.Now || r.reboot.now}
	return nil
}

// scheduleReboot fixes the time of a reboot, so that later runs do not put it off.
// A machine that a run has left half done is not rebooted.
func (r *run) scheduleReboot() {
	if request := r.reboot.request; request != nil && request.Due.IsZero() && r.result.OK() && r.TakeBack == nil {
		request.Due = time.Now().Add(time.Duration(request.DelayMinutes) * time.Minute)
		r.fail(r.state.SetReboot(request))
	}
}

// startReboot is the last thing that a run does, after the state is closed.
func (r *run) startReboot(ctx context.Context) {
	request := r.reboot.request
	switch {
	case request == nil:
		return
	case r.TakeBack != nil:
		r.warn("a reboot is owed, and waits for the next converge: " + request.Reason)
		return
	case !r.result.OK():
		r.warn("a reboot is still owed, and waits for a run that succeeds: " + request.Reason)
		return
	}
	minutes := min(max(int(math.Ceil(time.Until(request.Due).Minutes())), 0), request.DelayMinutes)
	text := "reboot now: "
	if minutes > 0 {
		text = fmt.Sprintf("reboot in %d min: ", minutes)
	}
	r.result.Reboot = request.Reason
	if r.dry {
		r.emit(Event{Kind: Logged, Level: slog.LevelInfo, Text: "would " + text + request.Reason})
		return
	}
	r.emit(Event{Kind: Logged, Level: slog.LevelWarn, Text: text + request.Reason})
	// The shutdown signals this process too, which must not kill the command.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	r.fail(r.shutdown(ctx, "-r", "--", fmt.Sprintf("+%d", minutes), request.Reason))
}

func (r *run) shutdown(ctx context.Context, args ...string) error {
	command := host.Command{Argv: append([]string{"shutdown"}, args...), StandardPath: true}
	_, err := r.machine.Apply(ctx, host.Run{Command: command}, host.NoJournal{}, nil)
	if failed, ok := errors.AsType[*host.CommandError](err); ok {
		if failed.Exit < 0 && failed.Cause == nil { // the shutdown has reached it
			return nil
		}
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(failed.Output))
	}
	return err
}
