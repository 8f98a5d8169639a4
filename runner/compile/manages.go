package compile

import (
	"errors"
	"slices"

	"simmer/internal/diag"
	"simmer/internal/eval"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/providers/script"
	"simmer/resources"
)

// describeCustom gives each resource of a cookbook's type what plan.Step.Claims and
// plan.Step.Shows need, since the plan does not carry the type itself.
func (c *compiler) describeCustom() {
	for _, r := range c.resources {
		if r.typ.Pos.File == "" || !r.scope.live() {
			continue
		}
		r.Extends = base(r.typ)
		if resources.Find(r.typ.Name) != nil && r.Extends == "" {
			r.Manages = emptyMap() // so that it is not taken for its built-in namesake
		}
		i := slices.IndexFunc(r.typ.Props, func(p resources.Prop) bool { return p.FromName })
		if i >= 0 && r.Props.Map().Get(r.typ.Props[i].Name).Str() != r.Name {
			r.Subject = r.typ.Props[i].Name
		}
		if r.Sensitive || r.Hides != nil {
			r.Shown = shownProps(r)
		}
		c.inScope(r.scope, func() { c.callManages(r) })
	}
}

// base returns the name of t's nearest built-in ancestor, or else of its oldest one.
func base(t *resources.Type) (name string) {
	for t.Pos.File != "" && t.Parent != nil {
		t = t.Parent
		name = t.Name
	}
	return name
}

func shownProps(r *resource) (names []string) {
	for _, p := range r.typ.Props {
		if p.Shown() && !r.Props.Map().Get(p.Name).IsNull() {
			names = append(names, p.Name)
		}
	}
	return names
}

// callManages asks the nearest of r's type and its ancestors that has a manages function.
func (c *compiler) callManages(r *resource) {
	t := c.declaredTypes[r.typ]
	for t != nil && t.manages == nil {
		t = c.declaredTypes[t.typ.Parent]
	}
	if t == nil {
		return
	}
	view := providers.Resource{ID: r.ID, Type: r.typ.Name, Name: r.Name, Props: r.Props.Map(), Extra: r.Received.Map()}
	result, err := c.callback(t.manages, script.Resource(view, r.Actions[0], c.propNames(r.typ)))
	var listing value.Value
	if err == nil {
		listing, err = eval.ToValue(result, r.pos)
	}
	if err == nil {
		err = resources.CheckListing(listing)
	}
	if m, ok := errors.AsType[*resources.Mismatch](err); ok {
		err = diag.New(eval.Position(t.manages), "invalid manages", "The manages function of %s %s.", t.name, m.Problem).
			WithHint(m.Hint).WithNote(r.pos, "it was asked about %s", r.ID)
	}
	if err != nil {
		c.report(err)
		return
	}
	r.Manages, r.Absent = listing, r.removing()
}
