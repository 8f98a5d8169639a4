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

// A rebooter keeps the request for a reboot, and carries it out after a run that succeeds.
type rebooter struct {
	state      *state.Dir
	report     *reporter
	dry        bool
	takingBack bool // the run is an undo or a restore, which never reboots

	request *state.Reboot // nil if none is owed
	now     bool          // the main order ends early for it
}

func (r *rebooter) bootID() (string, error) {
	id, err := r.state.Machine.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", fmt.Errorf("cannot tell one boot from the next, which a reboot needs: %w", err)
	}
	return strings.TrimSpace(string(id)), nil
}

// inherit takes up an earlier run's request, unless the machine has booted since.
func (r *rebooter) inherit() {
	request, err := r.state.Reboot()
	var boot string
	if request != nil {
		boot, err = r.bootID()
	}
	switch {
	case err != nil:
		r.report.warn(err.Error())
	case request != nil && request.Boot != boot:
		r.report.fail(r.state.SetReboot(nil))
	default:
		r.request = request
	}
}

// needless reports whether op asks for the reboot that is owed already, or cancels none.
func (r *rebooter) needless(op host.Op) bool {
	asked, ok := op.(host.Reboot)
	if have := r.request; ok && have != nil {
		return !asked.Cancel && !asked.Now && asked.DelayMinutes >= have.DelayMinutes
	}
	return ok && asked.Cancel
}

// note puts a request on disk, or takes it off.
func (r *rebooter) note(ctx context.Context, op host.Reboot) error {
	var request *state.Reboot
	if old := r.request; op.Cancel && old != nil && !old.Due.IsZero() {
		if err := r.shutdown(ctx, "-c"); err != nil {
			return err
		}
	} else if !op.Cancel {
		boot, err := r.bootID()
		if err != nil {
			return err
		}
		request = &state.Reboot{Boot: boot, Reason: r.report.masks.Hide(op.Reason), DelayMinutes: op.DelayMinutes}
		if old != nil && old.DelayMinutes <= op.DelayMinutes {
			request = old
		}
	}
	if err := r.state.SetReboot(request); err != nil {
		return err
	}
	r.request, r.now = request, op.Now || r.now
	return nil
}

// schedule fixes the time of a reboot, so that later runs do not put it off.
// A machine that a run has left half done is not rebooted.
func (r *rebooter) schedule() {
	request := r.request
	if request != nil && request.Due.IsZero() && r.report.result.OK() && !r.takingBack {
		request.Due = time.Now().Add(time.Duration(request.DelayMinutes) * time.Minute)
		r.report.fail(r.state.SetReboot(request))
	}
}

// start is the last thing that a run does, after the state is closed.
func (r *rebooter) start(ctx context.Context) {
	request := r.request
	switch {
	case request == nil:
		return
	case r.takingBack:
		r.report.warn("a reboot is owed, and waits for the next converge: " + request.Reason)
		return
	case !r.report.result.OK():
		r.report.warn("a reboot is still owed, and waits for a run that succeeds: " + request.Reason)
		return
	}
	minutes := min(max(int(math.Ceil(time.Until(request.Due).Minutes())), 0), request.DelayMinutes)
	text := "reboot now: "
	if minutes > 0 {
		text = fmt.Sprintf("reboot in %d min: ", minutes)
	}
	r.report.result.Reboot = request.Reason
	if r.dry {
		r.report.emit(Event{Kind: Logged, Level: slog.LevelInfo, Text: "would " + text + request.Reason})
		return
	}
	r.report.emit(Event{Kind: Logged, Level: slog.LevelWarn, Text: text + request.Reason})
	// The shutdown signals this process too, which must not kill the command.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	r.report.fail(r.shutdown(ctx, "-r", "--", fmt.Sprintf("+%d", minutes), request.Reason))
}

func (r *rebooter) shutdown(ctx context.Context, args ...string) error {
	command := host.Command{Argv: append([]string{"shutdown"}, args...), StandardPath: true}
	_, err := r.state.Machine.Apply(ctx, host.Run{Command: command}, host.NoJournal{}, nil)
	if failed, ok := errors.AsType[*host.CommandError](err); ok {
		if failed.Exit < 0 && failed.Cause == nil { // the shutdown has reached it
			return nil
		}
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(failed.Output))
	}
	return err
}
