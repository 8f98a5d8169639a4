package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/script"
	"simmer/resources"
	"simmer/runner/plan"
)

// maxNesting bounds resources inside each other. It is listed in docs/limits.md.
const maxNesting = 64

// expander returns the provider whose expand function makes the parts for an action
// of r, if one does. It is an ancestor's if the action gets there through ctx.super().
func (c *compiler) expander(r *resource, action string) (p *declaredProvider, inherited bool) {
	for owner := r.provider.Owner(action); ; owner, inherited = owner.Parent.Owner(action), true {
		switch p = c.declaration(owner); {
		case p == nil || p.expand[action] != nil:
			return p, inherited
		case !c.callsSuper(p, action):
			return nil, false
		}
	}
}

// expand gives r its parts for an action, unless it has them or needs none.
func (c *compiler) expand(r *resource, action string) {
	p, inherited := c.expander(r, action)
	if p == nil || r.parts[action] != nil || r.waiting != nil {
		return
	}
	if r.faulty || r.top().runaway || c.machine.Stopped() {
		c.recipesCutShort = true
		return
	}
	if err := r.checkNesting(action); err != nil {
		c.report(err)
		r.top().runaway, c.recipesCutShort = true, true
		return
	}
	if r.parts == nil {
		r.parts = map[string]*scope{}
	}
	r.parts[action] = (&scope{owner: r, action: action, prefix: r.Key + "/" + action + "/"})
	if inherited {
		r.Super = append(r.Super, action)
	}
	outer := c.frame
	c.frame = frame{recipe: r.recipe, scope: r.parts[action], labels: r.Labels}
	defer func() { c.frame = outer }()
	defer c.enter(inExpansion)()
	if err := c.runExpansion(r, action, p); err != nil {
		c.report(err)
		c.recipesCutShort = true
	}
}

func (c *compiler) runExpansion(r *resource, action string, p *declaredProvider) error {
	ctx := &eval.Record{Kind: "ctx", Names: []string{"action", "super"}, Lookup: func(name string) (starlark.Value, error) {
		if name == "action" {
			return starlark.String(action), nil
		}
		return eval.Builtin("ctx.super", func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			if err := eval.Unpack(name, args, kwargs); err != nil {
				return nil, err
			}
			return c.super(r, action, p)
		}), nil
	}}
	view := providers.Resource{ID: r.ID, Type: r.typ.Name, Name: r.Name, Props: r.Props.Map(), Extra: r.Received.Map()}
	_, err := c.machine.Call(p.expand[action], ctx, script.Resource(view, action, c.propNames(r.typ)))
	return err
}

// super serves ctx.super() in an expand function of p.
func (c *compiler) super(r *resource, action string, p *declaredProvider) (starlark.Value, error) {
	ancestor := p.provider.Parent.Owner(action)
	if ancestor == nil {
		return nil, diag.New(diag.Pos{}, "action has no provider", "No ancestor of provider %s has action %q.", p.name, action).
			WithHint("Remove the call, or extend a provider that has it.").WithNote(p.provider.Pos, "%s is declared here", p.name)
	}
	if above := c.declaration(ancestor); above != nil && above.expand[action] != nil {
		return starlark.None, c.runExpansion(r, action, above)
	}
	// The ancestor inspects the machine, so it gets a part to do that in.
	part := c.newResource(r.typ, r.Name, r.pos)
	part.provider, part.Provider, part.Actions = ancestor, ancestor.Name, []string{action}
	part.Props, part.Extra, part.Received, part.Timeout = r.Props.Map().Clone().Value(), r.Extra, r.Received, r.Timeout
	c.expand(part, action)
	c.scope.add(part)
	return part, nil
}

// checkNesting refuses an expansion that would never end.
func (r *resource) checkNesting(action string) error {
	var chain []*resource
	for s := r.scope; s.owner != nil; s = s.owner.scope {
		outer := s.owner
		chain = append(chain, outer)
		if outer.ID == r.ID && s.action == action && outer.provider == r.provider && outer.Props.Equal(r.Props) {
			d := diag.New(r.pos, "resource expands into itself", "").WithHint("To have the parent provider do its work, call ctx.super().")
			for _, member := range slices.Backward(chain) {
				d.Detail += member.ID + " -> "
			}
			d.Detail += r.ID + "."
			return d
		}
	}
	if len(chain) < maxNesting {
		return nil
	}
	return diag.New(r.pos, "resource expands into itself", "%s is nested in %d other resources, from %s down.", r.ID, len(chain), r.top().ID).
		WithHint("Give the recursion an end.")
}

// inspects reports whether a provider takes the turn for any action that r needs,
// in place of parts.
func (r *resource) inspects() bool {
	return len(r.parts) == 0 || slices.ContainsFunc(r.needs(), func(action string) bool { return r.parts[action] == nil || slices.Contains(r.Super, action) })
}

// receive works out what a cookbook's provider gets of r's extra. Every key of its
// schema is there, so that one which is unset reads as None.
func (c *compiler) receive(r *resource, owner *resources.Draft) {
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
	r.Hides = append(r.Hides, c.complete(&d, schema)...)
	received := value.NewMap(len(schema))
	for _, name := range schema.Names() {
		received.Set(name, d.Props.Get(name))
	}
	r.Received = received.Value()
}

// steps returns the steps of a scope, with their parts.
func (s *scope) steps() []*plan.Step {
	steps := make([]*plan.Step, len(s.resources))
	for i, r := range s.resources {
		steps[i] = &r.Step
		for action, parts := range r.parts {
			if r.Parts == nil {
				r.Parts = map[string][]*plan.Step{}
			}
			r.Parts[action] = parts.steps()
		}
	}
	return steps
}
