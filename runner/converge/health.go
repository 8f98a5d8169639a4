package converge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"simmer/providers/host"
	"simmer/runner/plan"
)

// A check is what must hold for a node to count as well: a health check, or the until
// of a throttle.
type check struct {
	what    string // names it, with its source line
	guards  []plan.Guard
	timeout time.Duration
	until   string // the throttle whose check it is, if any
}

func healthCheck(h plan.HealthCheck) check {
	return check{fmt.Sprintf("health check %q (%s)", h.Name, h.Source), h.Check, seconds(h.Timeout), ""}
}

func until(t plan.Throttle) check {
	return check{fmt.Sprintf("the check of throttle %q (%s)", t.Name, t.Source), t.Until, seconds(t.Timeout), t.Name}
}

// Probe tries each of p's health checks, and the until of each of its throttles, once.
// It takes no lock, and returns the first failure, with its throttle if it is an until.
func Probe(ctx context.Context, p *plan.Checks) (throttle string, err error) {
	var checks []check
	for _, h := range p.Health {
		checks = append(checks, healthCheck(h))
	}
	for _, t := range p.Throttles {
		checks = append(checks, until(t))
	}
	view := host.NewView(host.OS())
	for _, c := range checks {
		if err := c.try(ctx, view); err != nil {
			masks, why := plan.NewMasker(p.Masks), err.Error()
			if !p.Discreet {
				why = withOutput(err, masks)
			}
			return c.until, errors.New(masks.Hide(c.what + " fails: " + why))
		}
	}
	return "", nil
}

// A healthChecker waits for checks to pass, at the end of a run.
type healthChecker struct {
	checks  []plan.HealthCheck
	view    *host.View
	report  *reporter
	control *control
	offline bool

	checked bool
	failure error
}

// checkAll waits for the plan's health checks, once in a run, and returns their failures.
func (h *healthChecker) checkAll(ctx context.Context) error {
	if !h.checked {
		h.checked = true
		for _, c := range h.checks {
			h.failure = errors.Join(h.failure, h.await(ctx, healthCheck(c)))
		}
	}
	return h.failure
}

// await tries c until it passes, its time is up or the run is asked to stop.
func (h *healthChecker) await(ctx context.Context, c check) error {
	const firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	if h.offline {
		h.report.forgo(Forgone{Summary: "wait for " + c.what})
		return nil
	}
	tries, cancel := context.WithCancel(ctx)
	defer cancel()
	go h.control.cancelOnStop(tries, cancel)
	end, told := time.Now().Add(c.timeout), false
	for pause := firstPause; !h.control.stopping(ctx); pause = min(2*pause, longestPause) {
		err := c.try(tries, h.view)
		switch left := time.Until(end); {
		case err == nil:
			return nil
		case h.control.stopping(ctx):
			return errInterrupted
		case left <= 0:
			return fmt.Errorf("%s did not pass within %v: %s", c.what, c.timeout, withOutput(err, h.report.masks.current))
		case !told:
			told = true
			h.report.info(fmt.Sprintf("waiting up to %v for %s", c.timeout, c.what))
		}
		select {
		case <-time.After(min(pause, time.Until(end))):
		case <-tries.Done():
		}
	}
	return errInterrupted
}

// try returns why the check does not pass now, if it does not.
func (c check) try(ctx context.Context, view *host.View) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, timeout{c.timeout})
	defer cancel()
	for _, g := range c.guards {
		if g.Exists.IsNull() {
			if err := view.Check(ctx, host.Command{Argv: host.Shell(g.Command.Str())}); err != nil {
				return err
			}
			continue
		}
		dir, _ := os.Getwd() // without one, relative names start from the root
		if there, err := view.Exists(host.Join(dir, g.Exists.Str())); err != nil {
			return err
		} else if !there {
			return fmt.Errorf("%s does not exist", g.Exists.Str())
		}
	}
	return nil
}

// withOutput returns an error's text, and the last lines of its command if it has one.
func withOutput(err error, masks plan.Masker) string {
	const most = 10
	command, ok := errors.AsType[*host.CommandError](err)
	if !ok || strings.TrimSpace(command.Output) == "" {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(masks.Hide(command.Output)), "\n") // a secret that is cut would not be recognised
	return err.Error() + ", and printed: " + strings.Join(lines[max(0, len(lines)-most):], "\n")
}
