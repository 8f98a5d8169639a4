package compile

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/plan"
)

func healthBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "health_check", Usage: `health_check(name, check, timeout = "1m")`,
			Doc: "Fails the run unless the check passes within `timeout` of its last step. A check is a shell command (which passes when it exits 0), `exists(path)` or a list of them. " +
				"It is tried again and again, so it must only read.\n\n" +
				"Dry runs, drift repairs and runs of part of a plan skip it, and so does a run that ends in a reboot or waits for a throttle. It needs no fleet.",
			Example: `health_check("site", "curl -fsS http://localhost/healthz", timeout = "30s")`,
		},
		where: inRecipe | inExpansion, yields: true, call: (*compiler).healthCheck,
	}}
}

// A declaredCheck is one call of health_check.
type declaredCheck struct {
	plan.HealthCheck
	site
}

func (c *compiler) healthCheck(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	h := declaredCheck{site: site{pos: c.machine.Caller(), scope: c.scope}}
	var check, timeout starlark.Value
	if err := eval.Unpack("health_check", args, kwargs, "name", &h.Name, "check", &check, "timeout??", &timeout); err != nil {
		return nil, err
	}
	if err := checkLabel("name of a health check", h.Name); err != nil {
		return nil, err
	}
	before := c.mistakes
	d := c.draft(fmt.Sprintf("health check %q", h.Name), "argument", h.pos, nil)
	h.Check, h.Timeout, h.Source = c.checks(d, "check", check), c.checkTimeout(d, timeout), source(h.pos)
	if len(h.Check) == 0 && c.mistakes == before {
		d.Fail("check", "Give it a command or exists(path).", "%s checks nothing.", d.Label)
	}
	if c.mistakes == before {
		c.healthChecks = append(c.healthChecks, h)
	}
	return starlark.None, nil
}

// settleHealthChecks gives the plan each check once.
func (c *compiler) settleHealthChecks() {
	seen := map[string]declaredCheck{}
	for _, h := range c.healthChecks {
		switch first, taken := seen[h.Name]; {
		case !h.scope.live() || !h.scope.contributes():
		case !taken:
			seen[h.Name], c.plan.HealthChecks = h, append(c.plan.HealthChecks, h.HealthCheck)
		case h.Timeout != first.Timeout || !sameChecks(h.Check, first.Check):
			c.reportConflict(h.site, first.site, diag.New(h.pos, "health checks conflict", "Health check %q has other settings here than before.", h.Name).
				WithHint("Make them agree, or use two names."))
		}
	}
}

// checks reads guards that must be usable outside a run, where nothing opens secrets.
func (c *compiler) checks(d *resources.Draft, key string, given starlark.Value) (list []plan.Guard) {
	if given == nil {
		return nil
	}
	for _, v := range c.argument(d.Pos, key, given).Items() {
		g := plan.Guard{Command: v}
		if e, ok := v.Opaque().(*existence); ok {
			g, v = plan.Guard{Exists: e.path}, e.path
		}
		switch {
		case isBroken(v):
		case v.HasDeferred():
			d.Fail(key, "Have the command read what it needs by itself.", "%q of %s is also tried between runs, so it cannot hold deferred text or a secret.", key, d.Label)
		case strings.TrimSpace(v.Str()) == "":
			d.Fail(key, "Give it something that can be tried on the machine.",
				"%q of %s must be a command, exists(path) or a list of them, not the %s %s.", key, d.Label, v.Kind(), v.Brief())
		default:
			list = append(list, g)
		}
	}
	return list
}

func sameChecks(a, b []plan.Guard) bool {
	return slices.EqualFunc(a, b, func(a, b plan.Guard) bool { return a.Command.Equal(b.Command) && a.Exists.Equal(b.Exists) })
}

// checkTimeout returns the seconds that a check has to pass.
func (c *compiler) checkTimeout(d *resources.Draft, given starlark.Value) float64 {
	return c.setting(d, resources.Prop{Name: "timeout", Kind: resources.Duration, Default: value.Int(60), Check: resources.Positive}, given).Float()
}

// setting checks a builtin's argument, which is nil if it was left out, as if it were a property.
func (c *compiler) setting(d *resources.Draft, p resources.Prop, given starlark.Value) value.Value {
	if given == nil {
		return p.Default
	}
	if v := c.argument(d.Pos, p.Name, given); !isBroken(v) {
		c.set(d, &p, v)
	}
	return d.Props.Get(p.Name)
}
