package cooktest

import (
	"io"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/runner/compile"
	"simmer/runner/plan"
)

// A compiled is a plan, as a test sees it.
type compiled struct {
	*eval.Record
	plan  *plan.Plan
	steps []*plan.Step // in run order, each whole before its parts
}

// A resource is one step, as a test sees it.
type resource struct {
	*eval.Record
	of   *compiled
	step *plan.Step
}

func (r *resource) String() string { return r.step.ID }

func newPlan(result *compile.Result) *compiled {
	p := result.Plan
	c := &compiled{plan: p, steps: slices.Collect(p.All())}
	params, warnings := &value.Map{}, []string{}
	var recipes []string
	for _, r := range p.Recipes {
		recipes = append(recipes, r.Name)
		params.Set(r.Name, r.Params)
	}
	for _, d := range result.Warnings {
		warnings = append(warnings, d.Summary+": "+d.Detail)
	}
	data := map[string]value.Value{
		"ids": value.Strings(ids(p.Steps)...), "recipes": value.Strings(recipes...), "params": params.Value(), "attributes": p.Attributes,
		"tags": value.Strings(p.Tags...), "warnings": value.Strings(warnings...), "exports": p.Exports.Map().Value(),
		"throttles": settings(p, "throttle"), "health_checks": settings(p, "health_check"),
	}
	names := []string{"resource", "has", "resources", "ids", "recipes", "params", "attributes", "tags", "warnings", "exports", "throttles", "health_checks"}
	c.Record = &eval.Record{Kind: "plan", Names: names, Lookup: func(name string) (starlark.Value, error) {
		switch name {
		case "resources":
			return c.list(p.Steps), nil
		case "resource", "has":
			return eval.Builtin(name, c.lookUp), nil
		}
		return eval.FromValue(data[name]), nil
	}}
	return c
}

// settings returns those of a plan's throttles or health checks, by name.
func settings(p *plan.Plan, kind string) value.Value {
	byName := &value.Map{}
	for _, e := range p.Coordination() {
		if name, ok := strings.CutPrefix(e.ID, kind+"["); ok {
			byName.Set(strings.TrimSuffix(name, "]"), e.Settings.Value())
		}
	}
	return byName.Value()
}

func ids(steps []*plan.Step) []string {
	list := make([]string, len(steps))
	for i, s := range steps {
		list[i] = s.ID
	}
	return list
}

func (c *compiled) list(steps []*plan.Step) starlark.Value {
	items := make([]starlark.Value, len(steps))
	for i, s := range steps {
		items[i] = c.resource(s)
	}
	return starlark.NewList(items)
}

func (c *compiled) lookUp(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var id string
	if err := eval.Unpack(name, args, kwargs, "id", &id); err != nil {
		return nil, err
	}
	s, err := c.find(id)
	if name == "has" {
		return starlark.Bool(err == nil), nil
	}
	if err != nil {
		return nil, err
	}
	return c.resource(s), nil
}

// find returns the last step with an id: of the main order, or else of any parts.
func (c *compiled) find(id string) (*plan.Step, error) {
	for _, steps := range [][]*plan.Step{c.plan.Steps, c.steps} {
		for _, s := range slices.Backward(steps) {
			if s.ID == id {
				return s, nil
			}
		}
	}
	return nil, diag.New(diag.Pos{}, "assertion failed", "The plan has no %s.", id).WithHint(diag.Choices(id, ids(c.steps)))
}

func (c *compiled) resource(s *plan.Step) *resource {
	guards := func(list []plan.Guard) (items []value.Value) {
		for _, g := range list {
			switch {
			case g.Fixed != nil:
				items = append(items, value.Bool(*g.Fixed))
			case g.Exists.IsNull():
				items = append(items, g.Command)
			default:
				items = append(items, g.Exists)
			}
		}
		return items
	}
	fields := s.Props.Map().Clone()
	for name, v := range map[string]value.Value{
		"id": value.String(s.ID), "type": value.String(s.Type), "name": value.String(s.Name), "action": value.Strings(s.Actions...),
		"provider": value.String(s.Provider), "extra": s.Extra, "properties": s.Props, "sensitive": value.Bool(s.Sensitive),
		"only_if": value.List(guards(s.OnlyIf)...), "not_if": value.List(guards(s.NotIf)...), "throttles": value.Strings(s.ThrottleNames()...),
	} {
		if _, taken := fields.Lookup(name); !taken {
			fields.Set(name, v)
		}
	}
	names := append(slices.Sorted(slices.Values(fields.Keys())), "parts", "notifies")
	return &resource{of: c, step: s, Record: &eval.Record{Kind: s.ID, Names: names, Lookup: func(name string) (starlark.Value, error) {
		switch name {
		case "parts":
			var parts []*plan.Step
			for _, action := range s.Actions {
				parts = append(parts, s.Parts[action]...)
			}
			return c.list(parts), nil
		case "notifies":
			return c.notifications(s), nil
		}
		v, err := c.shown(fields.Get(name))
		return eval.FromValue(v), err
	}}}
}

func (c *compiled) notifications(s *plan.Step) *starlark.List {
	var items []starlark.Value
	for _, n := range s.Notifies {
		target := c.steps[slices.IndexFunc(c.steps, func(other *plan.Step) bool { return other.Key == n.Target })]
		items = append(items, starlark.Tuple{starlark.String(n.Action), starlark.String(target.ID), starlark.String(n.Timing)})
	}
	return starlark.NewList(items)
}

// shown returns v with a file's content as text, and a placeholder for what is deferred.
func (c *compiled) shown(v value.Value) (value.Value, error) {
	return v.Placeholders().Rewrite(func(leaf value.Value) (value.Value, error) {
		hash, size := leaf.Blob()
		if leaf.Kind() != value.BlobKind || size > value.MaxText {
			return leaf, nil
		}
		r, err := c.plan.Contents.Open(hash)
		if err != nil {
			return leaf, err
		}
		defer func() { _ = r.Close() }()
		data, err := io.ReadAll(r)
		return value.String(string(data)), err
	})
}
