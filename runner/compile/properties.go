package compile

import (
	"slices"
	"strings"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources"
	"simmer/runner/interp"
	"simmer/runner/plan"
)

// applyCommon reads into r the properties that every resource takes, but for extra.
func (dc *declarer) applyCommon(r *resource, given *value.Map) {
	d := *dc.errs.Draft(r.ID, "property", r.pos, given)
	for key, v := range given.All() {
		if dc.types.Common.Find(key) == nil || r.typ.Props.Find(key) != nil || key == "extra" || interp.IsBroken(v) {
			continue
		}
		switch key {
		case "only_if", "not_if":
			if !waits(v) {
				r.addGuards(&d, key, v)
			}
		case "notifies", "subscribes":
			dc.notifier.addFromProperty(r, &d, key, v)
		case "throttle":
			dc.throttles.putInside(dc.throttles.names(v, r.pos), value.Opaque(r), "", callSite{pos: r.pos, scope: dc.frame.scope})
		default:
			dc.props.Set(&d, dc.types.Common.Find(key), v)
		}
	}
	get := func(key string) value.Value {
		if v := d.Props.Get(key); !v.IsNull() && !v.HasDeferred() {
			return v
		} else if !v.IsNull() {
			d.Fail(key, "Give it plain text.", "%q of %s is needed while compiling, so it cannot be deferred.", key, d.Label)
		}
		return dc.types.Common.Find(key).Default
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
	if r.provider = dc.providers.Choose(&d, r.typ, get("provider")); r.provider != nil {
		r.Provider = r.provider.Name
		for _, action := range r.Actions {
			dc.errs.ReportAt(r.pos, "action", r.canTake(action, r.pos))
		}
	}
}

func actions(d *resources.Draft, t *resources.Type, given value.Value) []string {
	if given.IsNull() {
		return t.Defaults()
	}
	names := slices.DeleteFunc(given.Strings(), func(name string) bool {
		if !t.HasAction(name) {
			d.Report("action", interp.UnknownAction(d.Pos, d.Label, t, name))
		}
		return !t.HasAction(name)
	})
	if len(names) == 0 {
		return []string{resources.Nothing}
	}
	return names
}

// addGuards reads only_if or not_if.
func (r *resource) addGuards(d *resources.Draft, key string, given value.Value) {
	switch {
	case key == "not_if":
		r.NotIf = append(r.NotIf, guards(d, key, given)...)
	case given.IsNull():
		d.Fail(key, "Pass bool(...) to skip it when the value is not set, or True for no guard.",
			"%q of %s is None, which could mean never or always.", key, d.Label)
	default:
		r.OnlyIf = append(r.OnlyIf, guards(d, key, given)...)
	}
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

// applyOwn checks and stores the properties of r's own type, and its extra.
func (dc *declarer) applyOwn(r *resource, d *resources.Draft, given *value.Map) {
	t, before := r.typ, dc.errs.Mistakes
	d.Name, d.Actions = r.Name, r.Actions
	for key, v := range given.All() {
		if p := t.Props.Find(key); p != nil && dc.porter.passesOn(r, v) {
			d.Props.Set(key, v)
		} else if p != nil {
			dc.props.Set(d, p, v)
		} else if dc.types.Common.Find(key) == nil {
			dc.refuse(d, t, key)
		}
	}
	r.Hides = dc.props.Complete(d, t.Props)
	r.noteEmptyEnded(given, d.Props)
	if t.Validate != nil && dc.errs.Mistakes == before {
		t.Validate(d)
	}
	r.Props, r.Extra = d.Props.Value(), dc.providers.CheckExtra(d, t, given.Get("extra"))
	if dc.providers.Declaration(r.provider) != nil {
		dc.receive(r, d)
	}
}

// require reports the properties that r lacks for actions that it was not declared with.
func (dc *declarer) require(r *resource, actions ...string) {
	d := dc.errs.Draft(r.ID, "property", r.pos, nil)
	d.Actions, d.Props = actions, r.Props.Map()
	for i := 0; i < len(r.typ.Props) && r.waiting == nil && len(actions) > 0; i++ {
		d.Require(&r.typ.Props[i])
	}
}

// refuse reports a property that t lacks: by name if Chef has it.
func (dc *declarer) refuse(d *resources.Draft, t *resources.Type, key string) {
	for _, refusal := range slices.Concat(t.Refused, resources.CommonRefused()) {
		if refusal.Name == key {
			d.Report(key, diag.New(d.Pos, "unsupported property", "%s cannot take Chef's property %q.", d.Label, key).WithHint(refusal.Remedy))
			return
		}
	}
	known := t.Props.Names()
	if diag.Nearest(key, dc.types.Common.Names()) != "" || len(known) == 0 {
		known = append(known, dc.types.Common.Names()...)
	}
	d.Unknown(key, known)
}

// receive works out what a cookbook's provider gets of r's extra. Every key of its
// schema is there, so that one which is unset reads as None.
func (dc *declarer) receive(r *resource, owner *resources.Draft) {
	schema := r.provider.ExtraSchema()
	if len(schema) == 0 {
		return
	}
	d := *owner
	d.Label, d.Noun, d.Props = "the extra of "+r.ID+" for "+r.Provider, "key", &value.Map{}
	d.Report = func(_ string, fault *diag.Diagnostic) { owner.Report("extra", fault) }
	for _, ancestor := range r.provider.Lineage() {
		for key, v := range r.Extra.Map().Get(ancestor.Name).Map().All() {
			d.Props.Set(key, v)
		}
	}
	r.Hides = append(r.Hides, dc.props.Complete(&d, schema)...)
	received := value.NewMap(len(schema))
	for _, name := range schema.Names() {
		received.Set(name, d.Props.Get(name))
	}
	r.Received = received.Value()
}
