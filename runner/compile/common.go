package compile

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/plan"
)

// applyCommon reads into r the properties that every resource takes, but for extra.
func (c *compiler) applyCommon(r *resource, given *value.Map) {
	d := *c.draft(r.ID, "property", r.pos, given)
	for key, v := range given.All() {
		if c.common.Find(key) == nil || r.typ.Props.Find(key) != nil || key == "extra" || isBroken(v) {
			continue
		}
		switch key {
		case "only_if":
			if v.IsNull() {
				d.Fail(key, "Pass bool(...) to skip it when the value is not set, or True for no guard.",
					"%q of %s is None, which could mean never or always.", key, d.Label)
			}
			r.OnlyIf = guards(&d, key, v)
		case "not_if":
			r.NotIf = guards(&d, key, v)
		case "notifies", "subscribes":
			c.addNotices(r, &d, key, v)
		case "throttle":
			c.putInside(c.throttleNames(v, r.pos), value.Opaque(r), "", site{pos: r.pos, scope: c.scope})
		default:
			c.set(&d, c.common.Find(key), v)
		}
	}
	get := func(key string) value.Value {
		if v := d.Props.Get(key); !v.IsNull() && !v.HasDeferred() {
			return v
		} else if !v.IsNull() {
			d.Fail(key, "Give it plain text.", "%q of %s is needed while compiling, so it cannot be deferred.", key, d.Label)
		}
		return c.common.Find(key).Default
	}

	r.Actions = actions(&d, r.typ, get("action"))
	r.IgnoreFailure = !get("ignore_failure").Equal(value.Bool(false))
	r.Private = r.Private || get("sensitive").Bool()
	r.Sensitive = r.Sensitive || r.Private
	if r.Retries = int(get("retries").Int()); r.Retries > 0 {
		r.RetryDelay = get("retry_delay").Float()
	}
	if r.Timeout = get("timeout").Float(); r.Timeout == 0 {
		r.Timeout = r.typ.Timeout.Seconds()
	}
	if r.provider = c.choose(&d, r.typ, get("provider")); r.provider != nil {
		r.Provider = r.provider.Name
		for _, action := range r.Actions {
			c.reportAt(r.pos, "action", r.canTake(action, r.pos))
		}
	}
}

func actions(d *resources.Draft, t *resources.Type, given value.Value) []string {
	if given.IsNull() {
		return []string{t.Actions[0].Name}
	}
	names := slices.DeleteFunc(given.Strings(), func(name string) bool {
		if !t.HasAction(name) {
			d.Report("action", unknownAction(d.Pos, d.Label, t, name))
		}
		return !t.HasAction(name)
	})
	if len(names) == 0 {
		return []string{resources.Nothing}
	}
	return names
}

func unknownAction(pos diag.Pos, label string, t *resources.Type, name string) *diag.Diagnostic {
	return diag.New(pos, "unknown action", "%s has no action %q.", label, name).WithHint(diag.Choices(name, t.ActionNames()))
}

func guards(d *resources.Draft, key string, given value.Value) []plan.Guard {
	var list []plan.Guard
	for _, v := range given.Items() {
		e, isExistence := v.Opaque().(*existence)
		switch {
		case isExistence:
			list = append(list, plan.Guard{Exists: e.path})
		case v.Kind() == value.BoolKind:
			list = append(list, plan.Guard{Fixed: new(v.Bool())})
		case v.Kind() == value.DeferredKind || strings.TrimSpace(v.Str()) != "":
			list = append(list, plan.Guard{Command: v})
		default:
			d.Fail(key, "For a condition that is known while compiling, pass bool(...).",
				"%q of %s must be a command, a bool, exists(path) or a list of them, not the %s %s.", key, d.Label, v.Kind(), v.Brief())
		}
	}
	return list
}
