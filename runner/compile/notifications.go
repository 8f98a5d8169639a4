package compile

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// A notifier holds notifications until their ends are known, and then gives them to their sources.
type notifier struct {
	star      *interp.Interpreter
	errs      *interp.Reporter
	frame     *frame
	declarer  *declarer
	expander  *expander
	resolver  *resolver
	throttles *throttles

	pending []notification
}

// A notification is a notification as written, whose ends may not be declared yet.
type notification struct {
	from, to value.Value // each a handle or an id
	action   string
	timing   plan.Timing
	// throttles names those that the target's action is inside.
	throttles []string
	callSite
}

func (nt *notifier) builtins() []interp.Builtin {
	return []interp.Builtin{{
		Usage: `notify(source, target, action, timing = "delayed", optional = False, throttle = None)`,
		Doc: "Asks an action of the target when the source changes. Each is a handle, `\"type[name]\"` or a list of them, and may point forward. " +
			"As a source `\"recipe[name]\"` is all its resources, and as a target those that have the action. " +
			"The timing is `\"delayed\"` (once, at the end of the run), `\"immediately\"`, `\"before\"`, " +
			"or `\"in_order\"` (once, right after the target's own actions, or at the end if those have passed). It never reorders anything. " +
			"An unknown source or target is an error, unless `optional` is set.\n\n" +
			"`throttle`, a handle or a name, puts that one action of the target inside a throttle, whatever asks for it.",
		Example: "conf = file(\"/etc/ntp.conf\", content = \"server pool.ntp.org\\n\")\nnotify(conf, service(\"ntp\"), action = \"restart\")",
		Where:   interp.InRecipe | interp.InExpansion, Call: nt.notify,
	}}
}

func (nt *notifier) notify(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var from, to starlark.Value
	var throttle starlark.Value = starlark.None
	n := notification{callSite: callSite{pos: nt.star.Caller(), scope: nt.frame.scope}}
	timing := string(plan.Delayed)
	err := eval.Unpack("notify", args, kwargs, "source", &from, "target", &to, "action", &n.action,
		"timing?", &timing, "optional?", &n.optional, "throttle?", &throttle)
	if err == nil {
		n.timing, err = parseTiming(timing)
	}
	nt.errs.ReportAt(n.pos, "timing", err)
	if err == nil {
		n.from, n.to = nt.star.Argument(n.pos, "source", from), nt.star.Argument(n.pos, "target", to)
		n.throttles = nt.throttles.names(nt.star.Argument(n.pos, "throttle", throttle), n.pos)
		nt.pending = append(nt.pending, n)
	}
	return starlark.None, nil
}

func parseTiming(name string) (plan.Timing, error) {
	names := []string{string(plan.Delayed), string(plan.Immediately), string(plan.Before), string(plan.InOrder)}
	switch {
	case name == "immediate": // Chef takes both spellings
		return plan.Immediately, nil
	case slices.Contains(names, name):
		return plan.Timing(name), nil
	}
	return "", diag.New(diag.Pos{}, "unknown timing", "There is no timing %q.", name).WithHint(diag.Choices(name, names))
}

// addFromProperty reads the notifies or subscribes of r: a list of (action, resource)
// or (action, resource, timing), or one of those alone.
func (nt *notifier) addFromProperty(r *resource, d *resources.Draft, key string, given value.Value) {
	entries := given.Items()
	if len(entries) > 0 && entries[0].Kind() == value.StringKind {
		entries = []value.Value{given}
	}
	for _, entry := range entries {
		fields := entry.List()
		optional := len(fields) == 4 && fields[3].Str() == "optional"
		if optional {
			fields = fields[:3]
		}
		if len(fields) < 2 || len(fields) > 3 || fields[0].Kind() != value.StringKind {
			d.Fail(key, fmt.Sprintf(`Write %s = [("restart", "service[name]", "delayed")].`, key),
				"Each entry in %q of %s must be an action, a resource and perhaps a timing, not %s.", key, d.Label, entry.Brief())
			continue
		}
		n := notification{
			from: value.Opaque(r), to: fields[1], action: fields[0].Str(), timing: plan.Delayed,
			callSite: callSite{pos: r.pos, argument: key, scope: nt.frame.scope, optional: optional},
		}
		if entry.Origin.File == r.pos.File {
			n.pos = entry.Origin
		}
		if key == "subscribes" {
			n.from, n.to = n.to, n.from
		}
		var err error
		if len(fields) == 3 {
			n.timing, err = parseTiming(fields[2].String())
		}
		nt.errs.ReportAt(n.pos, key, err)
		if err == nil {
			nt.pending = append(nt.pending, n)
		}
	}
}

// resolvePending resolves the notifications so far. Unless it must insist, it takes out and returns
// those whose ends are not declared, which may be parts that are not there yet.
func (nt *notifier) resolvePending(insist bool) (early []notification, progressed bool) {
	pending := slices.DeleteFunc(nt.pending, func(n notification) bool { return !n.scope.live() })
	nt.pending = nil
	for _, n := range pending {
		if insist || nt.resolver.resolves(n.from, n.callSite) && nt.resolver.resolves(n.to, n.callSite) {
			nt.frame.inScope(n.scope, func() { nt.resolve(n) })
		} else {
			early = append(early, n)
		}
	}
	return early, len(early) < len(pending)
}

// needsTargets reports whether some notification still lacks an end that it must have.
func (nt *notifier) needsTargets() bool {
	return slices.ContainsFunc(nt.pending, func(n notification) bool { return !n.optional })
}

// resolve gives a notification to its sources.
func (nt *notifier) resolve(n notification) {
	from, to := nt.resolver.resolve(n.from, n.callSite), nt.resolver.resolve(n.to, n.callSite)
	named := to.singles
	from, to = contrast(from, to)
	sources := slices.DeleteFunc(from.flatten(), func(r *resource) bool { return r.removed })
	// Of a recipe, the resources that have the action take it.
	targets := slices.DeleteFunc(to.flatten(), func(r *resource) bool { return !r.typ.HasAction(n.action) && !slices.Contains(named, r) })
	if len(targets) == 0 && len(to.recipes) > 0 && !n.optional {
		nt.errs.ReportAt(n.pos, n.argument, interp.UnlessEcho(nt.errs.RecipesCutShort, diag.New(n.pos, "unknown action",
			"No resource of recipe %s has action %q.", to.recipes[0].name, n.action).
			WithHint("Name the resource that should take it.")))
	}
	if n.throttles != nil {
		handles := make([]value.Value, len(targets))
		for i, target := range targets {
			handles[i] = value.Opaque(target)
		}
		nt.throttles.putInside(n.throttles, value.List(handles...), n.action, n.callSite)
	}
	for _, target := range targets {
		if len(sources) == 0 || target.removed || !nt.ask(target, n) {
			continue
		}
		for _, from := range sources {
			if from.top().removed && from.top() != target.top() { // a part of what is removed
				continue
			}
			from.Notifies = append(from.Notifies, plan.Notification{Action: n.action, Target: target.Key, Timing: n.timing, Source: source(n.pos)})
			if n.timing.AtOnce() && n.action != resources.Nothing {
				from.immediates = append(from.immediates, immediate{target, n.pos})
			}
		}
	}
}

// ask checks that r can take the action that n asks of it.
func (nt *notifier) ask(r *resource, n notification) bool {
	if n.action == resources.Nothing || slices.Contains(r.needs(), n.action) {
		return true
	}
	if !r.typ.HasAction(n.action) {
		nt.errs.ReportAt(n.pos, n.argument, interp.UnknownAction(n.pos, r.ID, r.typ, n.action))
		return false
	}
	nt.errs.ReportAt(n.pos, n.argument, r.canTake(n.action, n.pos))
	r.notified = append(r.notified, n.action)
	before := nt.errs.Mistakes
	nt.declarer.require(r, n.action)
	r.faulty = r.faulty || nt.errs.Mistakes > before
	nt.expander.expand(r, n.action)
	return true
}

// An immediate is a notification that is not queued, and so can recurse.
type immediate struct {
	target *resource
	pos    diag.Pos
}

// checkCycles reports a circle of notifications that would never end.
func (nt *notifier) checkCycles(all []*resource) {
	cleared := map[*resource]bool{} // false while a resource is on the path
	var path []immediate
	var visit func(p immediate)
	visit = func(p immediate) {
		done, seen := cleared[p.target]
		if done || len(p.target.immediates)+len(p.target.parts) == 0 {
			return
		}
		path = append(path, p)
		if seen {
			start := slices.IndexFunc(path, func(q immediate) bool { return q.target == p.target })
			nt.errs.Report(notificationCycle(path[start:]))
		} else {
			cleared[p.target] = false
			for _, next := range p.target.immediates {
				visit(next)
			}
			for _, action := range p.target.needs() {
				for _, part := range p.target.parts[action].all() {
					if part.Actions[0] != resources.Nothing {
						visit(immediate{part, part.pos})
					}
				}
			}
			cleared[p.target] = true
		}
		path = path[:len(path)-1]
	}
	for _, r := range all {
		visit(immediate{target: r})
	}
}

func notificationCycle(circle []immediate) *diag.Diagnostic {
	d := diag.New(circle[len(circle)-1].pos, "circular notifications", "%s", circle[0].target.ID).WithHint("Make one of them delayed, or remove it.")
	for i, p := range circle[1:] {
		d.Detail += " -> " + p.target.ID
		d.WithNote(p.pos, "%s sets off %s", circle[i].target.ID, p.target.ID)
	}
	d.Detail += "."
	return d
}
