package compile

import (
	"slices"

	"go.starlark.net/starlark"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/runner/interp"
	"simmer/runner/load"
	"simmer/runner/plan"
)

// An expander gives resources their parts, by running the expand functions of providers.
type expander struct {
	star      *interp.Interpreter
	errs      *interp.Reporter
	types     *load.Types
	providers *load.Providers
	frame     *frame
	tree      *resourceTree

	skipped  []*resource // those that never act
	thorough bool        // see expandSkipped
}

// maxNesting bounds resources inside each other. It is listed in docs/reference/limits.md.
const maxNesting = 64

// expand gives r its parts for an action, unless it has them or needs none.
func (ex *expander) expand(r *resource, action string) {
	p, inherited := ex.providers.Expander(r.provider, action)
	if p == nil || r.parts[action] != nil || r.waiting != nil {
		return
	}
	if r.NeverActs() && !ex.thorough { // its guard may be what keeps the expansion from failing
		ex.skipped = append(ex.skipped, r)
		return
	}
	if r.faulty || r.top().endless || ex.star.Machine.Stopped() {
		ex.errs.RecipesCutShort = true
		return
	}
	if err := r.checkNesting(action); err != nil {
		ex.errs.Report(err)
		r.top().endless, ex.errs.RecipesCutShort = true, true
		return
	}
	if r.parts == nil {
		r.parts = map[string]*scope{}
	}
	r.parts[action] = &scope{owner: r, action: action, prefix: r.Key + "/" + action + "/", generation: r.generation}
	if inherited {
		r.Super = append(r.Super, action)
	}
	outer := *ex.frame
	*ex.frame = frame{recipe: r.recipe, scope: r.parts[action], labels: r.Labels}
	defer func() { *ex.frame = outer }()
	defer ex.star.Enter(interp.InExpansion)()
	if err := ex.runExpansion(r, action, p); err != nil {
		ex.errs.Report(err)
		ex.errs.RecipesCutShort = true
	}
}

// expandSkipped gives parts to the resources that never act, for a reference that has found nothing else.
// It reports whether there were any.
func (ex *expander) expandSkipped() bool {
	skipped := ex.skipped
	ex.skipped, ex.thorough = nil, true
	for _, r := range skipped {
		for _, action := range r.needs() {
			ex.expand(r, action)
		}
	}
	return skipped != nil
}

func (ex *expander) runExpansion(r *resource, action string, p *load.DeclaredProvider) error {
	ctx := &eval.Record{Kind: "ctx", Names: []string{"action", "super"}, Lookup: func(name string) (starlark.Value, error) {
		if name == "action" {
			return starlark.String(action), nil
		}
		return eval.Builtin("ctx.super", func(_ *starlark.Thread, name string, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			if err := eval.Unpack(name, args, kwargs); err != nil {
				return nil, err
			}
			return ex.super(r, action, p)
		}), nil
	}}
	_, err := ex.star.Machine.Call(p.Expand[action], ctx, r.view(action, ex.types))
	return err
}

// super serves ctx.super() in an expand function of p.
func (ex *expander) super(r *resource, action string, p *load.DeclaredProvider) (starlark.Value, error) {
	ancestor := p.Provider.Parent.Owner(action)
	if ancestor == nil {
		return nil, diag.New(diag.Pos{}, "action has no provider", "No ancestor of provider %s has action %q.", p.Name(), action).
			WithHint("Remove the call, or extend a provider that has it.").WithNote(p.Provider.Pos, "%s is declared here", p.Name())
	}
	if above := ex.providers.Declaration(ancestor); above != nil && above.Expand[action] != nil {
		return starlark.None, ex.runExpansion(r, action, above)
	}
	// The ancestor inspects the machine, so it gets a part to do that in.
	if err := ex.tree.checkRoom(); err != nil {
		return nil, err
	}
	ex.star.Machine.AllowResource()
	part := ex.tree.newResource(r.typ, r.Name, r.pos)
	part.provider, part.Provider, part.Actions = ancestor, ancestor.Name, []string{action}
	part.Props, part.Extra, part.Received, part.Timeout = r.Props.Map().Clone().Value(), r.Extra, r.Received, r.Timeout
	part.inherits = r
	ex.expand(part, action)
	ex.frame.scope.add(part)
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

// steps returns the steps of a scope, with their parts.
func (s *scope) steps() []*plan.Step {
	steps := make([]*plan.Step, len(s.resources))
	for i, r := range s.resources {
		steps[i] = r.Step
		for action, parts := range r.parts {
			if r.Parts == nil {
				r.Parts = map[string][]*plan.Step{}
			}
			r.Parts[action] = parts.steps()
		}
	}
	return steps
}
