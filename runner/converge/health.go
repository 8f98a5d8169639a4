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
}

func healthCheck(h plan.HealthCheck) check {
	return check{fmt.Sprintf("health check %q (%s)", h.Name, h.Source), h.Check, seconds(h.Timeout)}
}

func until(t plan.Throttle) check {
	return check{fmt.Sprintf("the until of throttle %q (%s)", t.Name, t.Source), t.Until, seconds(t.Timeout)}
}

// Probe tries each of p's health checks, and the until of each of its throttles, once.
// It takes no lock, and returns the first failure.
func Probe(ctx context.Context, p *plan.Plan) error {
	var checks []check
	for _, h := range p.HealthChecks {
		checks = append(checks, healthCheck(h))
	}
	for _, t := range p.Throttles {
		checks = append(checks, until(t))
	}
	view := host.NewView(host.OS())
	for _, c := range checks {
		if err := c.try(ctx, view); err != nil {
			return errors.New(plan.NewMasker(p.Masks).Hide(c.what + " fails: " + withOutput(err)))
		}
	}
	return nil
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
func withOutput(err error) string {
	const most = 10
	command, ok := errors.AsType[*host.CommandError](err)
	if !ok || strings.TrimSpace(command.Output) == "" {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(command.Output), "\n")
	return err.Error() + ", and printed: " + strings.Join(lines[max(0, len(lines)-most):], "\n")
}
