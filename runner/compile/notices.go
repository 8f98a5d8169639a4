package compile

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/manual"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/plan"
)

// A notice is a notification as written, whose ends may not be declared yet.
type notice struct {
	from, to value.Value // each a handle or an id
	action   string
	timing   plan.Timing
	// throttles names those that the target's action is inside.
	throttles []string
	site
}

func relationBuiltins() []builtin {
	return []builtin{{
		Entry: manual.Entry{
			Name: "notify", Usage: `notify(source, target, action, timing = "delayed", optional = False, throttle = None)`,
			Doc: "Asks an action of the target when the source changes. Each is a handle, `\"type[name]\"` or a list of them, and may point forward. " +
				"As a source `\"recipe[name]\"` is all its resources, and as a target those that have the action. " +
				"The timing is `\"delayed\"` (once, at the end of the run), `\"immediately\"` or `\"before\"`. It never reorders anything. " +
				"An unknown source or target is an error, unless `optional` is set.\n\n" +
				"`throttle`, a handle or a name, puts that one action of the target inside a throttle, whatever asks for it.",
			Example: "conf = file(\"/etc/ntp.conf\", content = \"server pool.ntp.org\\n\")\nnotify(conf, service(\"ntp\"), action = \"restart\")",
		},
		where: inRecipe | inExpansion, call: (*compiler).notify,
	}}
}

func (c *compiler) notify(args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var from, to starlark.Value
	var throttle starlark.Value = starlark.None
	n := notice{site: site{pos: c.machine.Caller(), scope: c.scope}}
	timing := string(plan.Delayed)
	err := eval.Unpack("notify", args, kwargs, "source", &from, "target", &to, "action", &n.action, "timing?", &timing, "optional?", &n.optional, "throttle?", &throttle)
	if err == nil {
		n.timing, err = parseTiming(timing)
	}
	c.reportAt(n.pos, "timing", err)
	if err == nil {
		n.from, n.to = c.argument(n.pos, "source", from), c.argument(n.pos, "target", to)
		n.throttles = c.throttleNames(c.argument(n.pos, "throttle", throttle), n.pos)
		c.notices = append(c.notices, n)
	}
	return starlark.None, nil
}

func parseTiming(name string) (plan.Timing, error) {
	names := []string{string(plan.Delayed), string(plan.Immediately), string(plan.Before)}
	switch {
	case name == "immediate": // Chef takes both spellings
		return plan.Immediately, nil
	case slices.Contains(names, name):
		return plan.Timing(name), nil
	}
	return "", diag.New(diag.Pos{}, "unknown timing", "There is no timing %q.", name).WithHint(diag.Choices(name, names))
}

// addNotices reads the notifies or subscribes of r: a list of (action, resource)
// or (action, resource, timing), or one of those alone.
func (c *compiler) addNotices(r *resource, d *resources.Draft, key string, given value.Value) {
	entries := given.Items()
	if len(entries) > 0 && entries[0].Kind() == value.StringKind {
		entries = []value.Value{given}
	}
	for _, entry := range entries {
		fields := entry.List()
		if len(fields) < 2 || len(fields) > 3 || fields[0].Kind() != value.StringKind {
			d.Fail(key, fmt.Sprintf(`Write %s = [("restart", "service[name]", "delayed")].`, key),
				"Each entry in %q of %s must be an action, a resource and perhaps a timing, not %s.", key, d.Label, entry.Brief())
			continue
		}
		n := notice{
			from: value.Opaque(r), to: fields[1], action: fields[0].Str(), timing: plan.Delayed,
			site: site{pos: r.pos, argument: key, scope: c.scope},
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
		c.reportAt(n.pos, key, err)
		if err == nil {
			c.notices = append(c.notices, n)
		}
	}
}

// resolveNotice gives a notification to its sources.
func (c *compiler) resolveNotice(n notice) {
	from, to := c.resolve(n.from, n.site), c.resolve(n.to, n.site)
	named := to.singles
	from, to = contrast(from, to)
	sources := slices.DeleteFunc(from.flatten(), func(r *resource) bool { return r.removed })
	// Of a recipe, the resources that have the action take it.
	targets := slices.DeleteFunc(to.flatten(), func(r *resource) bool { return !r.typ.HasAction(n.action) && !slices.Contains(named, r) })
	if len(targets) == 0 && len(to.recipes) > 0 && !n.optional {
		c.reportAt(n.pos, n.argument, unlessEcho(c.recipesCutShort, diag.New(n.pos, "unknown action", "No resource of recipe %s has action %q.", to.recipes[0].name, n.action).
			WithHint("Name the resource that should take it.")))
	}
	if n.throttles != nil {
		handles := make([]value.Value, len(targets))
		for i, target := range targets {
			handles[i] = value.Opaque(target)
		}
		c.putInside(n.throttles, value.List(handles...), n.action, n.site)
	}
	for _, target := range targets {
		if len(sources) == 0 || target.removed || !c.ask(target, n) {
			continue
		}
		for _, from := range sources {
			if from.top().removed && from.top() != target.top() { // a part of what is removed
				continue
			}
			from.Notifies = append(from.Notifies, plan.Notification{Action: n.action, Target: target.Key, Timing: n.timing, Source: source(n.pos)})
			if n.timing != plan.Delayed && n.action != resources.Nothing {
				from.prompts = append(from.prompts, prompt{target, n.pos})
			}
		}
	}
}

// ask checks that r can take the action that n asks of it.
func (c *compiler) ask(r *resource, n notice) bool {
	if n.action == resources.Nothing || slices.Contains(r.needs(), n.action) {
		return true
	}
	if !r.typ.HasAction(n.action) {
		c.reportAt(n.pos, n.argument, unknownAction(n.pos, r.ID, r.typ, n.action))
		return false
	}
	c.reportAt(n.pos, n.argument, r.canTake(n.action, n.pos))
	r.notified = append(r.notified, n.action)
	before := c.mistakes
	c.require(r, n.action)
	r.faulty = r.faulty || c.mistakes > before
	c.expand(r, n.action)
	return true
}

// A prompt is a notification that is not delayed, and so can recurse.
type prompt struct {
	target *resource
	pos    diag.Pos
}

// checkNoticeCycles reports a circle of notifications that would never end.
func (c *compiler) checkNoticeCycles() {
	cleared := map[*resource]bool{} // false while a resource is on the path
	var path []prompt
	var visit func(p prompt)
	visit = func(p prompt) {
		done, seen := cleared[p.target]
		if done || len(p.target.prompts)+len(p.target.parts) == 0 {
			return
		}
		path = append(path, p)
		if seen {
			start := slices.IndexFunc(path, func(q prompt) bool { return q.target == p.target })
			c.report(noticeCycle(path[start:]))
		} else {
			cleared[p.target] = false
			for _, next := range p.target.prompts {
				visit(next)
			}
			for _, action := range p.target.needs() {
				for _, part := range p.target.parts[action].all() {
					if part.Actions[0] != resources.Nothing {
						visit(prompt{part, part.pos})
					}
				}
			}
			cleared[p.target] = true
		}
		path = path[:len(path)-1]
	}
	for _, r := range c.resources {
		visit(prompt{target: r})
	}
}

func noticeCycle(circle []prompt) *diag.Diagnostic {
	d := diag.New(circle[len(circle)-1].pos, "circular notifications", "%s", circle[0].target.ID).WithHint("Make one of them delayed, or remove it.")
	for i, p := range circle[1:] {
		d.Detail += " -> " + p.target.ID
		d.WithNote(p.pos, "%s sets off %s", circle[i].target.ID, p.target.ID)
	}
	d.Detail += "."
	return d
}
