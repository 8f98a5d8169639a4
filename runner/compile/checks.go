package compile

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/interp"
	"simmer/runner/load"
	"simmer/runner/plan"
)

// checks holds the health checks, and reads the guards that they share with throttles.
type checks struct {
	star  *interp.Interpreter
	errs  *interp.Reporter
	props *load.Props
	frame *frame

	declared []declaredCheck
}

func (ch *checks) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: `health_check(name, check, timeout = "1m")`,
		Doc: "Fails the run unless the check passes within `timeout` of its last step. A check is a shell command (which passes when it exits 0), `exists(path)` or a list of them. " +
			"It is tried again and again, so it must only read.\n\n" +
			"Dry runs, drift repairs and runs of part of a plan skip it, and so does a run that ends in a reboot or waits for a throttle. It needs no fleet.",
		Example: `health_check("site", "curl -fsS http://localhost/healthz", timeout = "30s")`,
		Where:   interp.InRecipe | interp.InExpansion, Call: ch.healthCheck,
	}, {
		Usage:   "exists(path)",
		Doc:     "A guard for `only_if` and `not_if` that is true if the path leads to something at the resource's turn. It starts no process.",
		Example: `execute("newaliases", only_if = exists("/etc/aliases"), not_if = exists("/etc/aliases.db"))`,
		Where:   interp.Anywhere, Call: ch.exists,
	}, {
		Usage: "offline()",
		Doc: "A guard for `not_if`, on a resource that needs a running service. `simmer try` and `converge --root` start none, " +
			"so they skip the resource, with its other guards, and list it.",
		Example: `execute("createdb shop", user = "postgres", not_if = [offline(), "psql -d shop -c ''"])`,
		Where:   interp.Anywhere &^ interp.InTemplate, Call: ch.offline,
	}}
}

func (ch *checks) offline(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := eval.Unpack("offline", args, kwargs); err != nil {
		return nil, err
	}
	return ch.exists(starlark.Tuple{starlark.String(plan.OfflineMark)}, nil)
}

// A declaredCheck is one call of health_check.
type declaredCheck struct {
	plan.HealthCheck
	callSite
}

func (ch *checks) healthCheck(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	h := declaredCheck{callSite: callSite{pos: ch.star.Caller(), scope: ch.frame.scope}}
	var check, timeout starlark.Value
	if err := eval.Unpack("health_check", args, kwargs, "name", &h.Name, "check", &check, "timeout??", &timeout); err != nil {
		return nil, err
	}
	if err := checkLabel("name of a health check", h.Name); err != nil {
		return nil, err
	}
	before := ch.errs.Mistakes
	d := ch.errs.Draft(fmt.Sprintf("health check %q", h.Name), "argument", h.pos, nil)
	h.Check, h.Timeout, h.Source = ch.guards(d, "check", check), ch.timeout(d, timeout), source(h.pos)
	if len(h.Check) == 0 && ch.errs.Mistakes == before {
		d.Fail("check", "Give it a command or exists(path).", "%s checks nothing.", d.Label)
	}
	if ch.errs.Mistakes == before {
		ch.declared = append(ch.declared, h)
	}
	return starlark.None, nil
}

// resolve returns each check once.
func (ch *checks) resolve() (all []plan.HealthCheck) {
	seen := map[string]declaredCheck{}
	for _, h := range ch.declared {
		switch first, taken := seen[h.Name]; {
		case !h.scope.live() || !h.scope.canRun():
		case !taken:
			seen[h.Name], all = h, append(all, h.HealthCheck)
		case h.Timeout != first.Timeout || !sameChecks(h.Check, first.Check):
			ch.frame.reportConflict(ch.errs, h.callSite, first.callSite, diag.New(h.pos, "health checks conflict",
				"Health check %q has other settings here than before.", h.Name).
				WithHint("Make them agree, or use two names."))
		}
	}
	return all
}

// guards reads guards that must be usable outside a run, where nothing opens secrets.
func (ch *checks) guards(d *resources.Draft, key string, given starlark.Value) (list []plan.Guard) {
	if given == nil {
		return nil
	}
	for _, v := range ch.star.Argument(d.Pos, key, given).Items() {
		g := plan.Guard{Command: v}
		if e, ok := v.Opaque().(*existence); ok {
			g, v = plan.Guard{Exists: e.path}, e.path
		}
		switch {
		case interp.IsBroken(v):
		case v.HasDeferred():
			d.Fail(key, "Have the command read what it needs by itself.",
				"%q of %s is also tried between runs, so it cannot hold deferred text or a secret.", key, d.Label)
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

// timeout returns the seconds that a check has to pass.
func (ch *checks) timeout(d *resources.Draft, given starlark.Value) float64 {
	return ch.setting(d, resources.Prop{Name: "timeout", Kind: resources.Duration, Default: value.Int(60), Check: resources.Positive}, given).Float()
}

// setting checks a builtin's argument, which is nil if it was left out, as if it were a property.
func (ch *checks) setting(d *resources.Draft, p resources.Prop, given starlark.Value) value.Value {
	if given == nil {
		return p.Default
	}
	if v := ch.star.Argument(d.Pos, p.Name, given); !interp.IsBroken(v) {
		ch.props.Set(d, &p, v)
	}
	return d.Props.Get(p.Name)
}

// An existence is what exists(path) returns.
type existence struct {
	interp.StandIn
	errs *interp.Reporter
	path value.Value
}

// Truth reports "if exists(...)", which would otherwise always hold.
func (e *existence) Truth() starlark.Bool {
	e.errs.Report(diag.New(diag.Pos{}, "guard is not known yet", "exists(...) is checked at a resource's turn, so it is neither true nor false while compiling.").
		WithHint(e.Use))
	return false
}

func (ch *checks) exists(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var given starlark.Value
	if err := eval.Unpack("exists", args, kwargs, "path", &given); err != nil {
		return nil, err
	}
	path, err := eval.ToValue(given, ch.star.Caller())
	if err == nil && (!path.IsText() || path.Equal(value.String(""))) {
		err = diag.New(diag.Pos{}, "invalid call", "exists takes a path, not %s.", path.Brief()).WithHint(`Write exists("/path").`)
	}
	return &existence{interp.NewStandIn("exists(...)", "Pass it as only_if or not_if, alone or in a list."), ch.errs, path}, err
}
